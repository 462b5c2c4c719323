//! Finds what is wrong with a pipeline before any of it runs.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Context, bail, ensure};
use serde_json::Value;

use super::{
    file::{CommandStep, END, Edge, File, Step},
    templates::{is_template, variables},
};

/// Programs whose first argument after the options is code, or the name of a file of code.
const INTERPRETERS: [&str; 15] = [
    "bash",
    "cmd",
    "dash",
    "fish",
    "ksh",
    "node",
    "perl",
    "php",
    "powershell",
    "pwsh",
    "python",
    "python3",
    "ruby",
    "sh",
    "zsh",
];

pub(super) fn check(file: &File) -> anyhow::Result<()> {
    ensure!(!file.nodes.is_empty(), "it has no nodes");
    ensure!(file.max_steps > 0, "max_steps must be at least 1");
    let known = known_values(file)?;
    let reads_known =
        |template: &str| match variables(template)?.iter().find(|name| !known.contains(*name)) {
            Some(name) => bail!("it reads the unknown variable {name}; there are {known:?}"),
            None => Ok(()),
        };
    let exists = |name: &str| {
        let names: Vec<_> = file.nodes.keys().collect();
        file.nodes
            .get(name)
            .map(drop)
            .with_context(|| format!("there is no node {name}; there are {names:?}"))
    };

    exists(file.start()).context("start")?;
    for (name, node) in &file.nodes {
        let checked =
            templates(&node.step).and_then(|all| all.into_iter().try_for_each(reads_known));
        checked.with_context(|| format!("node {name}"))?;
    }
    for Edge { from, to, when } in &file.edges {
        let check = || {
            exists(from)?;
            if to != END {
                exists(to)?;
            }
            when.iter().try_for_each(|when| reads_known(&format!("{{{{ {when} }}}}")))
        };
        check().with_context(|| format!("the edge from {from} to {to}"))?;
    }
    file.result.as_deref().map_or(Ok(()), reads_known).context("result")?;
    check_reachable(file)
}

/// The names that a template may read. Fails if a node's name is not valid.
fn known_values(file: &File) -> anyhow::Result<BTreeSet<String>> {
    let mut known: BTreeSet<_> = file.inputs.keys().cloned().chain(["input".into()]).collect();
    for (name, node) in &file.nodes {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        ensure!(
            is_plain && name != END,
            "node {name:?}: a name has letters, digits, `_` and `-`, and is not `{END}`"
        );
        known.insert(node.output_key(name).into());
        if matches!(node.step, Step::Command(_)) {
            known.insert(format!("{}_status", node.output_key(name)));
        }
    }
    Ok(known)
}

/// Checks a step's other fields, and returns its templates.
fn templates(step: &Step) -> anyhow::Result<Vec<&str>> {
    Ok(match step {
        Step::Agent(it) => vec![&it.prompt],
        Step::Mcp(it) => it.arguments.values().flat_map(texts_within).collect(),
        Step::Command(it) => {
            check_command(it)?;
            it.command.iter().chain([&it.stdin]).map(String::as_str).collect()
        }
        Step::Task(it) => {
            let is_routed = it.to_project.is_some() || it.skill.is_some();
            ensure!(
                it.to_agent.is_some() != is_routed,
                "give to_agent, or else to_project and/or skill"
            );
            let targets = [&it.to_agent, &it.to_project, &it.skill].into_iter().flatten();
            [&it.title, &it.description].into_iter().chain(targets).map(String::as_str).collect()
        }
    })
}

/// Fails if a template could choose the program, or would be run as code by an interpreter.
fn check_command(CommandStep { command: words, stdin, .. }: &CommandStep) -> anyhow::Result<()> {
    let program = words.first().context("its command is empty")?;
    ensure!(!is_template(program), "its program may not be a template");
    let Some(at) = words.iter().position(|word| is_interpreter(word)) else { return Ok(()) };
    let arguments = &words[at + 1..];

    // The script is the first word that is no option, after any option that announces code.
    let code_option = arguments.iter().rposition(|word| announces_code(word));
    let from = code_option.map_or(0, |at| at + 1);
    let script = from + arguments[from..].iter().take_while(|word| is_option(word)).count();
    let reads_script_from_stdin = code_option.is_none()
        && (script == arguments.len() || arguments.iter().any(|word| word == "-s" || word == "-"));
    let mut code =
        arguments.iter().take(script + 1).chain(reads_script_from_stdin.then_some(stdin));
    ensure!(
        !code.any(|text| is_template(text)),
        "a template in the script of {} would be run as shell text or code; pass the value as a later argument, or on stdin",
        words[at]
    );
    Ok(())
}

fn is_interpreter(word: &str) -> bool {
    Path::new(word).file_stem().is_some_and(|stem| INTERPRETERS.iter().any(|name| stem == *name))
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') || word.eq_ignore_ascii_case("/c")
}

/// Whether an interpreter's argument may be an option such as `-c`, after which code follows.
fn announces_code(word: &str) -> bool {
    let word = word.to_lowercase();
    match word.strip_prefix("--") {
        Some(long) => ["command", "eval", "print"].contains(&long),
        None => is_option(&word) && word.contains(['c', 'e', 'p', 'r']),
    }
}

fn texts_within(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_within).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_within).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

/// Fails if an edge can never be taken, or a node can never be reached.
fn check_reachable(file: &File) -> anyhow::Result<()> {
    let mut reached = BTreeSet::new();
    let mut to_visit = vec![file.start()];
    while let Some(name) = to_visit.pop() {
        if !reached.insert(name) {
            continue;
        }
        let mut edges = file.edges_from(name);
        for edge in edges.by_ref() {
            to_visit.push(&edge.to);
            if edge.when.is_none() {
                break;
            }
        }
        if let Some(Edge { to, .. }) = edges.next() {
            bail!(
                "the edge from {name} to {to} is never taken, because one before it has no `when`"
            );
        }
    }
    match file.nodes.keys().find(|name| !reached.contains(name.as_str())) {
        Some(name) => bail!("node {name} cannot be reached from the start"),
        None => Ok(()),
    }
}
