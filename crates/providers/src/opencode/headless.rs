//! Runs `opencode acp`, which by default asks about nothing.
//!
//! The run gets an agent of its own. An agent's rules come after the user's, and the last rule that
//! matches decides. So ours make everything ask, and then repeat what the user's settings deny.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Map, Value, json};
use tokio::process::Command;

use super::{OpenCode, SETTINGS_PATHS};
use crate::{
    SERVER_NAME,
    acp::{self, Dialect},
    driver::Session,
    headless::{Headless, Launch, Limits},
    json::members,
    settings::{self, read_json},
};

const AGENT: &str = "agent-bridge-worker";
const SETTINGS_FILES: [&str; 3] = ["config.json", "opencode.json", "opencode.jsonc"];
/// The tools that only look, besides `read` and `grep`.
const HARMLESS: [&str; 5] = ["glob", "list", "lsp", "skill", "todowrite"];

impl Headless for OpenCode {
    fn resume_flag(&self) -> &'static str {
        "--session"
    }

    fn reports_cost(&self) -> bool {
        true
    }

    fn check(&self, limits: &Limits) -> Result<()> {
        let rules = rules(limits)?;
        limits.check_edits("OpenCode's permission", rules["edit"] != "deny")
    }

    fn prepare(&self, command: &mut Command, launch: &Launch) -> Result<Session> {
        let agent = json!({"mode": "primary", "permission": rules(&launch.limits)?});
        let config = json!({"default_agent": AGENT, "agent": {AGENT: agent}});
        command.arg("acp").env("OPENCODE_CONFIG_CONTENT", config.to_string());
        if !launch.limits.is_trusted {
            command.env("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
        }
        let dialect = Dialect {
            sets_model: true,
            joins_prompts: true,
            protected_names: Some(SETTINGS_PATHS.into()),
            ..Dialect::CONFIGURED
        };
        Ok(acp::session(dialect, launch))
    }
}

/// For each tool, what happens, or a map from patterns to that.
fn rules(limits: &Limits) -> Result<Value> {
    let all = |action: &str| json!({"*": action});
    // A subagent would have its own rules, and nobody is there for a question.
    let mut rules = json!({"*": all("ask"), "edit": all("ask"), "read": all("allow"), "task": all("deny"), "question": all("deny")});
    rules[format!("{SERVER_NAME}_*")] = all("allow");
    HARMLESS.iter().for_each(|tool| rules[tool] = all("allow"));
    // A rule cannot keep a search from finding a secret.
    rules["grep"] = all(if limits.hidden_in_work_dir().next().is_some() { "ask" } else { "allow" });

    for file in settings_files(limits)? {
        add_denials(&mut rules, &read_json(&file)?["permission"]);
    }
    // OpenCode matches a path from the top of the checkout, so a secret is named by its last part.
    for name in limits.hidden.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy())) {
        for pattern in
            [format!("{name}"), format!("*/{name}"), format!("{name}/*"), format!("*/{name}/*")]
        {
            rules["read"][&pattern] = "deny".into();
            rules["edit"][&pattern] = "deny".into();
        }
    }
    // Some tools take no patterns.
    for patterns in rules.as_object_mut().into_iter().flat_map(Map::values_mut) {
        if members(patterns).all(|(pattern, _)| pattern == "*") {
            *patterns = patterns["*"].take();
        }
    }
    Ok(rules)
}

/// Repeats the denials in a `permission` of the user's. The exceptions that follow a denial ask.
fn add_denials(rules: &mut Value, permission: &Value) {
    for (tool, given) in members(permission).filter(|(tool, _)| *tool != "*") {
        let patterns = given
            .as_object()
            .cloned()
            .unwrap_or_else(|| Map::from_iter([("*".into(), given.clone())]));
        for (pattern, action) in patterns.into_iter().skip_while(|(_, action)| action != "deny") {
            rules[tool][pattern] = if action == "deny" { action } else { "ask".into() };
        }
    }
}

/// The user's settings, and then the project's, whose restrictions hold even if it is not trusted.
fn settings_files(limits: &Limits) -> Result<Vec<PathBuf>> {
    let config = settings::dir_from("XDG_CONFIG_HOME")
        .map_or_else(|| settings::home_dir().map(|it| it.join(".config")), Ok)?;
    let of_user = SETTINGS_FILES.map(|name| config.join("opencode").join(name));
    let folders = limits.checkout.folders().into_iter();
    let of_project = folders.flat_map(|dir| SETTINGS_FILES[1..].iter().map(|name| dir.join(name)));
    Ok(of_user.into_iter().chain(of_project).collect())
}
