//! Launches Codex in a terminal. It takes settings as `-c` flags. It runs a hook only if it has the hash
//! by which a user approved that hook, so we pass the hashes of our own.

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml_edit::{Array, InlineTable};

use super::{
    Codex,
    hooks::EVENTS,
    settings::{hooks_file, passed_variables},
};
use crate::{
    SERVER_NAME, hooks,
    json::items,
    settings,
    terminal::{Launch, LaunchCommand, Mode, Terminal},
};

/// What Codex calls the `-c` flags where it names a hook's file.
const FLAGS: &str = "/<session-flags>/config.toml";
/// The longest that Codex lets a hook run at an interrupt or at its exit.
const SHORT_HOOK_SECONDS: u64 = 3;

impl Terminal for Codex {
    fn prepare(&self, launch: &Launch) -> Result<LaunchCommand> {
        let (command, args) = launch.server()?;
        let server = json!({
            "command": command,
            "args": args,
            "env_vars": passed_variables().collect::<Vec<_>>(),
            "enabled": true,
            "default_tools_approval_mode": "approve",
        });
        let server = format!("mcp_servers.{SERVER_NAME}={}", toml(&server));
        let hooks = format!("hooks={}", toml(&hook_settings(launch)?));
        let sandbox = if launch.mode == Mode::Edit { "workspace-write" } else { "read-only" };
        // The daemon would share one MCP server among all the windows of a directory.
        let mut arguments = vec!["--no-daemon", "-c", &server, "-c", &hooks];
        arguments.extend(["--sandbox", sandbox, "--ask-for-approval", "on-request"]);
        // Codex would count in the user's settings how often it has shown a tip.
        arguments.extend(["-c", "tui.show_tooltips=false"]);
        Ok(LaunchCommand {
            argv: launch.arguments(&arguments, "resume"),
            env: Vec::new(),
            first_text: (launch.mode == Mode::Plan).then_some("/plan"),
        })
    }
}

fn hook_settings(launch: &Launch) -> Result<Value> {
    let mut hooks = json!({"state": {}});
    // The hooks from `setup` would open a review, and serve a proxy that this launch replaces.
    let file = hooks_file()?;
    let users = settings::read_json(&file).unwrap_or_default();
    for (event, _) in EVENTS {
        let name = snake_case(event);
        let group = launch.hook_group(timeout(&name, hooks::TIMEOUT_SECONDS))?;
        hooks["state"][format!("{FLAGS}:{name}:0:0")] =
            json!({"trusted_hash": hash(&name, &group["hooks"][0])});
        hooks[event] = json!([group]);

        let groups = items(&users["hooks"][event]).enumerate();
        for (index, group) in groups.filter(|(_, group)| hooks::is_our_group(group)) {
            hooks["state"][format!("{}:{name}:{index}:0", file.display())] =
                json!({"enabled": false, "trusted_hash": hash(&name, &group["hooks"][0])});
        }
    }
    Ok(hooks)
}

/// Hashes the hook as Codex normalizes it, with its members in alphabetical order.
fn hash(event: &str, hook: &Value) -> String {
    let timeout = timeout(event, hook["timeout"].as_u64().unwrap_or_default());
    let hook =
        json!({"async": false, "command": hook["command"], "timeout": timeout, "type": "command"});
    let identity = json!({"event_name": event, "hooks": [hook]});
    format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string())))
}

fn timeout(event: &str, seconds: u64) -> u64 {
    match event {
        "interrupt" | "session_end" => seconds.min(SHORT_HOOK_SECONDS),
        _ => seconds,
    }
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        snake.extend((letter.is_ascii_uppercase() && !snake.is_empty()).then_some('_'));
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Object(members) => {
            members.iter().map(|(name, it)| (name, toml(it))).collect::<InlineTable>().into()
        }
        Value::Array(items) => items.iter().map(toml).collect::<Array>().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().unwrap_or_default().into(),
        Value::String(text) => text.into(),
        Value::Null => "".into(),
    }
}
