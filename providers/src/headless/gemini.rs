//! Holds Gemini CLI to a run's limits, by a policy beside the user's own.

use std::{collections::BTreeSet, env, fs, path::Path};

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde_json::{Value, json};
use tokio::process::Command;

use super::Limits;
use crate::{
    Provider,
    restrictions::gemini::{policy_paths, users_settings},
    settings::{config_dir, inline_toml, read_json},
};

/// What can run commands, in a project's `.gemini`.
const NEEDS_TRUST: [&str; 4] = ["settings.json", "agents", "policies", ".env"];
/// What it takes even from the `.env` of a folder that it does not trust.
const SIGN_IN: [&str; 4] =
    ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"];
/// A rule of the user's own beats one of ours at the first priority, and none beats the second.
const LOWEST: u32 = 0;
const HIGHEST: u32 = 999;

pub(super) fn check(limits: &Limits) -> Result<()> {
    let users = config_dir(Provider::Gemini)?;
    let folders = limits.site.folders().into_iter().map(|dir| dir.join(".gemini"));
    let mut paths =
        folders.filter(|it| *it != users).flat_map(|it| NEEDS_TRUST.map(|name| it.join(name)));
    if let Some(path) = paths.find(|path| !limits.is_trusted && path.exists()) {
        bail!(
            "{} can run commands as you, and Gemini CLI cannot be kept from loading it; if you trust the project, pass --trust",
            path.display()
        );
    }
    let mode = setting(limits, "/general/defaultApprovalMode")?;
    limits.require_leave_to_edit(mode != "plan", "Gemini CLI's defaultApprovalMode")
}

pub(super) fn confine(command: &mut Command, limits: &Limits, policy_file: &Path) -> Result<()> {
    check(limits)?;
    // A folder that it does not trust gets no MCP servers at all, not even ours. So `check` and the
    // blank variables keep an untrusted project from it instead.
    if !limits.is_trusted {
        command.envs(projects_variables(limits).into_iter().map(|name| (name, "")));
    }
    command.env("GEMINI_CLI_TRUST_WORKSPACE", "true");

    let policy = format!("rule = {}\n", inline_toml(&rules(limits).into()));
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

/// The variables that the project's `.env` could set, such as `NODE_OPTIONS`. It leaves alone one
/// that is set already, even if that is blank.
fn projects_variables(limits: &Limits) -> Vec<String> {
    let assignment =
        Regex::new(r"(?:^|[\s\x{feff}])([\w.-]+)[\s\x{feff}]*[=:]").expect("a valid pattern");
    let folders =
        limits.site.folders().into_iter().filter(|dir| Some(*dir) != env::home_dir().as_deref());
    let mut names = Vec::new();
    for bytes in folders.filter_map(|dir| fs::read(dir.join(".env")).ok()) {
        let text = String::from_utf8_lossy(&bytes);
        names.extend(assignment.captures_iter(&text).map(|found| found[1].to_owned()));
    }
    names.retain(|name| env::var_os(name).is_none() && !SIGN_IN.contains(&&**name));
    names
}

/// The project's value, or else the user's.
fn setting(limits: &Limits, pointer: &str) -> Result<Value> {
    let of_project = read_json(&limits.site.dir.join(".gemini/settings.json"))?;
    let of_user = users_settings()?;
    Ok(of_project.pointer(pointer).or(of_user.pointer(pointer)).cloned().unwrap_or_default())
}

fn rules(limits: &Limits) -> Vec<Value> {
    let deny = |tools: &[&str], arguments: Option<String>, priority: u32, message: &str| {
        json!({
            "toolName": tools, "argsPattern": arguments, "decision": "deny", "priority": priority,
            "denyMessage": message,
        })
    };
    // It silently drops a rule whose pattern has a quantifier after a group.
    let naming = |name: &str| {
        let name = regex::escape(json!(name).to_string().trim_matches('"'));
        Some(format!(r#"(?i)"(?:file|dir)_path":"(?:|[^"]*[^\w.-]){name}\.*[^\w.-]"#))
    };
    let settings = "An unattended worker does not change what configures commands.";
    let mut rules = vec![
        deny(&["web_fetch"], None, LOWEST, "An unattended worker does not fetch from the web."),
        deny(&["write_file", "replace"], naming(".gemini"), HIGHEST, settings),
        // It decodes such a path after the policy has seen it.
        deny(
            &["*"],
            Some(r#""(?:file|dir)_path":"[^"]*%[0-7][0-9a-fA-F]"#.into()),
            HIGHEST,
            "Write the path without percent-encoding.",
        ),
    ];

    let hidden: Vec<_> = limits.hidden_at_site().collect();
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
