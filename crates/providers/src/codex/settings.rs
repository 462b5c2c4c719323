//! Codex's settings: the server goes into `config.toml`, and the hooks into `hooks.json`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml_edit::{Array, InlineTable, Item, Table, value};

use super::{Codex, PROGRAM, hooks::EVENTS};
use crate::{
    SERVER_NAME,
    hooks::{self, Event, REMOTE_APPROVALS},
    settings::{self, Edit, Finding, PROXY_VARIABLES, Setup, json, toml},
};

const HOME_VARIABLE: &str = "CODEX_HOME";
/// The fields that make a server's entry a remote one.
const REMOTE_FIELDS: [&str; 4] =
    ["url", "bearer_token_env_var", "http_headers", "env_http_headers"];
/// Codex's daemon keeps a thread for this long after its terminal has quit, and tells nobody of that. The
/// thread would be woken for tasks with nobody to see it.
const UNLOAD_DELAY: &str = "thread_unload_delay_secs";
/// Tells our value from one that the user has set.
const UNLOAD_COMMENT: &str =
    " # agent-bridge: a conversation whose terminal has quit takes no task";

impl Setup for Codex {
    fn servers_file(&self) -> Result<PathBuf> {
        config_file()
    }

    fn plan(&self, proxy: Option<&str>, remote_approvals: bool) -> Result<Vec<Edit>> {
        let server = Edit::plan(config_file()?, |text| match proxy {
            Some(proxy) => add_server(text, proxy),
            None => remove_server(text),
        })?;
        let entries = |command: &str, event| {
            let command = match event == Event::Dialog && remote_approvals {
                true => format!("{command} {REMOTE_APPROVALS}"),
                false => command.into(),
            };
            vec![hooks::entry(&command, hooks::TIMEOUT_SECONDS)]
        };
        let hooks = json::edit(hooks_file()?, |it| it.set_hooks(proxy, PROGRAM, EVENTS, entries))?;
        Ok(vec![server, hooks])
    }

    fn advice(&self) -> Option<&'static str> {
        Some(
            "Codex will ask you once to review the new hooks, and can be woken from its first prompt on.",
        )
    }

    fn check_waking(&self, _project: &Path) -> Finding {
        if has_reviewed_hooks().unwrap_or(false) {
            return Finding::Pass("Codex is woken by `codex queue`, from its first prompt on.");
        }
        Finding::Fail {
            problem: "Codex runs no hooks until you have reviewed them, so it is woken only after it has used a tool of ours.",
            fix: "start `codex`, and trust the hooks when it asks",
        }
    }
}

pub(super) fn config_file() -> Result<PathBuf> {
    Ok(config_dir()?.join("config.toml"))
}

pub(super) fn hooks_file() -> Result<PathBuf> {
    Ok(config_dir()?.join("hooks.json"))
}

/// Codex gives an MCP server only the variables that the server's entry names. The proxy needs its
/// settings and the user's directories, and `codex queue` needs to find its way back to Codex.
pub(super) fn passed_variables() -> impl Iterator<Item = &'static str> {
    let directories = [HOME_VARIABLE, "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"];
    PROXY_VARIABLES.iter().copied().chain(directories)
}

pub(super) fn server_names(text: &str) -> Option<Vec<String>> {
    let document = toml::parse(text).ok()?;
    let servers = document.get("mcp_servers")?.as_table_like()?;
    Some(servers.iter().map(|(name, _)| name.to_owned()).collect())
}

pub(super) fn config_dir() -> Result<PathBuf> {
    settings::dir_from(HOME_VARIABLE).map_or_else(|| Ok(settings::home_dir()?.join(".codex")), Ok)
}

/// Whether the user has been through Codex's review of new hooks, before which it runs none.
fn has_reviewed_hooks() -> Result<bool> {
    Ok(settings::read_text(&config_file()?)?.contains("trusted_hash"))
}

fn remove_server(text: &str) -> Result<String> {
    let mut document = toml::parse(text)?;
    let servers = document.get_mut("mcp_servers").and_then(Item::as_table_like_mut);
    let was_there = servers.and_then(|servers| servers.remove(SERVER_NAME)).is_some();
    let delay = document.get(UNLOAD_DELAY).and_then(Item::as_value);
    if delay.and_then(|it| it.decor().suffix()?.as_str()) == Some(UNLOAD_COMMENT) {
        document.remove(UNLOAD_DELAY);
    }
    Ok(if was_there { document.to_string() } else { text.into() })
}

fn add_server(text: &str, proxy: &str) -> Result<String> {
    let mut document = toml::parse(text)?;
    let mut is_changed = !document.contains_key(UNLOAD_DELAY);
    let no_delay = toml_edit::Value::from(0).decorated(" ", UNLOAD_COMMENT);
    document.entry(UNLOAD_DELAY).or_insert(no_delay.into());
    let mut heading_only = Table::new();
    heading_only.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(heading_only.into());
    let empty =
        if servers.is_inline_table() { value(InlineTable::new()) } else { Table::new().into() };
    let server = (servers.as_table_like_mut())
        .and_then(|servers| servers.entry(SERVER_NAME).or_insert(empty).as_table_like_mut())
        .context("its `mcp_servers` does not hold tables")?;

    is_changed |= REMOTE_FIELDS.iter().filter_map(|field| server.remove(field)).count() > 0;
    for (field, wanted) in [("command", proxy), ("default_tools_approval_mode", "approve")] {
        if server.get(field).and_then(Item::as_str) != Some(wanted) {
            server.insert(field, value(wanted));
            is_changed = true;
        }
    }
    let passed = server.entry("env_vars").or_insert(value(Array::new()));
    let passed = passed.as_array_mut().context("its `env_vars` is not a list")?;
    for name in passed_variables() {
        if !passed.iter().any(|known| known.as_str() == Some(name)) {
            passed.push(name);
            is_changed = true;
        }
    }
    Ok(if is_changed { document.to_string() } else { text.into() })
}
