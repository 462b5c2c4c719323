//! Runs Gemini CLI over the Agent Client Protocol, and holds it to a run's limits by a policy beside the user's own.

use std::{collections::BTreeSet, env, fs, path::Path};

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Gemini, restrictions::policy_paths, settings::read_user_settings};
use crate::{
    SERVER_NAME,
    acp::{self, Dialect},
    driver::Session,
    headless::{Headless, Launch, Limits},
    settings::{read_json, toml},
};

/// The files of a project that can run commands.
const NEEDS_TRUST: [&str; 4] =
    [".gemini/settings.json", ".gemini/agents", ".gemini/policies", ".gemini/.env"];
/// The variables that Gemini CLI takes even from the `.env` of a folder that it does not trust.
const SIGN_IN: [&str; 4] =
    ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"];
/// At this priority, any rule of the user's beats ours.
const LOWEST: u32 = 0;
/// At this priority, no rule of the user's beats ours.
const HIGHEST: u32 = 999;

impl Headless for Gemini {
    fn check(&self, limits: &Limits) -> Result<()> {
        check(limits)
    }

    fn prepare(&self, command: &mut Command, launch: &Launch) -> Result<Session> {
        // Over this protocol `auto_edit` skips every policy on edits, so it asks about each, and we answer.
        command.args(["--acp", "--approval-mode", "default"]).args(launch.model_argument());
        apply_limits(command, &launch.limits, launch.policy_file)?;
        let dialect = Dialect {
            stops_at_refusal: false,
            titles_are_commands: true,
            protected_names: Some(vec![".gemini", ".env"]),
            ..Dialect::CONFIGURED
        };
        Ok(acp::session(dialect, launch))
    }
}

fn check(limits: &Limits) -> Result<()> {
    limits.require_trust_for("Gemini CLI", &NEEDS_TRUST)?;
    let mode = setting(limits, "/general/defaultApprovalMode")?;
    limits.check_edits("Gemini CLI's defaultApprovalMode", mode != "plan")
}

fn apply_limits(command: &mut Command, limits: &Limits, policy_file: &Path) -> Result<()> {
    check(limits)?;
    // In a folder that it does not trust, Gemini CLI starts no MCP server, not even ours. So it is told
    // to trust every folder, and `check` and the blank variables keep an untrusted project harmless.
    if !limits.is_trusted {
        command.envs(projects_variables(limits).into_iter().map(|name| (name, "")));
    }
    command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");

    let policy = format!("rule = {}\n", toml::inline(&rules(limits).into()));
    bridge_disk::write_private(policy_file, policy)
        .with_context(|| format!("cannot write {}", policy_file.display()))?;
    // The flag replaces the user's policies, unless it names them too.
    let mut paths = policy_paths(&json!({"policyPaths": setting(limits, "/policyPaths")?}))?;
    paths.push(policy_file.into());
    for path in paths {
        let has_comma = path.to_string_lossy().contains(',');
        ensure!(
            !has_comma,
            "Gemini CLI cannot load {}, as it splits that at the comma",
            path.display()
        );
        command.arg("--policy").arg(path);
    }
    Ok(())
}

/// The variables that the project's `.env` could set, such as `NODE_OPTIONS`. Gemini CLI leaves a
/// variable alone that is set already, even if it is blank.
fn projects_variables(limits: &Limits) -> Vec<String> {
    let assignment =
        Regex::new(r"(?:^|[\s\x{feff}])([\w.-]+)[\s\x{feff}]*[=:]").expect("a valid pattern");
    let folders = limits
        .work_dir
        .folders()
        .into_iter()
        .filter(|dir| Some(*dir) != env::home_dir().as_deref());
    let mut names = Vec::new();
    for bytes in folders.filter_map(|dir| fs::read(dir.join(".env")).ok()) {
        let text = String::from_utf8_lossy(&bytes);
        names.extend(assignment.captures_iter(&text).map(|found| found[1].to_owned()));
    }
    names.retain(|name| env::var_os(name).is_none() && !SIGN_IN.contains(&&**name));
    names
}

/// The project's value of a setting, or else the user's.
fn setting(limits: &Limits, pointer: &str) -> Result<Value> {
    let of_project = read_json(&limits.work_dir.dir.join(".gemini/settings.json"))?;
    let of_user = read_user_settings()?;
    Ok(of_project.pointer(pointer).or(of_user.pointer(pointer)).cloned().unwrap_or_default())
}

fn rules(limits: &Limits) -> Vec<Value> {
    let deny = |tools: &[&str], arguments: Option<String>, priority: u32, message: &str| {
        json!({
            "toolName": tools, "argsPattern": arguments, "decision": "deny", "priority": priority,
            "denyMessage": message,
        })
    };
    // Gemini CLI silently drops a rule whose pattern has a quantifier after a group.
    let naming = |name: &str| {
        let name = regex::escape(json!(name).to_string().trim_matches('"'));
        Some(format!(r#"(?i)"(?:file|dir)_path":"(?:|[^"]*[^\w.-]){name}\.*[^\w.-]"#))
    };
    let settings = "An unattended worker does not change what configures commands.";
    let mut rules = vec![
        json!({"mcpName": SERVER_NAME, "toolName": "*", "decision": "allow", "priority": LOWEST}),
        deny(&["web_fetch"], None, LOWEST, "An unattended worker does not fetch from the web."),
        deny(&["write_file", "replace"], naming(".gemini"), HIGHEST, settings),
        // Gemini CLI decodes such a path after the policy has seen it.
        deny(
            &["*"],
            Some(r#""(?:file|dir)_path":"[^"]*%[0-7][0-9a-fA-F]"#.into()),
            HIGHEST,
            "Write the path without percent-encoding.",
        ),
    ];

    let hidden: Vec<_> = limits.hidden_in_work_dir().collect();
    let names: BTreeSet<_> =
        hidden.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy())).collect();
    let secret = "That may hold a secret, so an unattended worker does not read it.";
    for name in &names {
        let tools = ["read_file", "grep_search", "replace", "write_file"];
        rules.push(deny(&tools, naming(name), HIGHEST, secret));
        let extension = regex::escape(name.rsplit('.').next().unwrap_or_default());
        let pattern = format!(r#"(?i)"include_pattern":"[^"]*\.{extension}""#);
        rules.push(deny(&["grep_search"], Some(pattern), HIGHEST, secret));
    }
    if hidden.is_empty() {
        return rules;
    }
    // A policy cannot filter what a search finds, so a search must be one that cannot meet a secret.
    let narrow = "This folder holds secrets. Search with an include_pattern that ends in one \
                  extension, such as **/*.rs, or read single files.";
    rules.push(deny(&["grep_search", "read_many_files"], Some(".".into()), LOWEST, narrow));
    if !hidden.iter().any(|path| path.is_dir()) {
        rules.push(json!({
            "toolName": "grep_search", "argsPattern": r#"\x00"include_pattern":"[\w*/.-]*\.\w+""#,
            "decision": "allow", "priority": LOWEST + 1,
        }));
    }
    rules
}
