//! Claude Code's settings: the server goes into `.claude.json`, and the hooks and the permission into
//! `settings.json`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{Claude, PROGRAM, hooks};
use crate::{
    SERVER_NAME,
    settings::{self, Edit, Finding, Setup, json},
};

/// The folder in which a project keeps its settings.
pub(super) const PROJECT_FOLDER: &str = ".claude";
const CONFIG_DIR_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

impl Setup for Claude {
    fn servers_file(&self) -> Result<PathBuf> {
        let dir = settings::dir_from(CONFIG_DIR_VARIABLE).map_or_else(settings::home_dir, Ok)?;
        Ok(dir.join(".claude.json"))
    }

    fn plan(&self, proxy: Option<&str>, remote_approvals: bool) -> Result<Vec<Edit>> {
        let server =
            json::edit(self.servers_file()?, |it| it.set_server(proxy, ("type", "stdio".into())))?;
        let settings = json::edit(config_dir()?.join("settings.json"), |document| {
            let rule = Value::from(our_tools());
            let wanted = proxy.map(|_| rule.clone());
            document.set_entry(&["permissions", "allow"], |it| *it == rule, wanted)?;
            let entries = |command: &str, event| hooks::entries(command, event, remote_approvals);
            document.set_hooks(proxy, PROGRAM, hooks::EVENTS, entries)
        })?;
        Ok(vec![server, settings])
    }

    fn check_waking(&self, project: &Path) -> Finding {
        if accepts_messages(project) {
            return Finding::Pass(
                "Claude Code is woken through its inbox socket, with a hook as fallback.",
            );
        }
        Finding::Fail {
            problem: "Claude Code is not woken, because its crossSessionInbound setting turns messages away.",
            fix: "set it to \"accept\", or set BRIDGE_WAKE=off if that is what you want",
        }
    }
}

/// The file of the settings that hold in all the user's projects.
pub fn user_settings() -> Option<PathBuf> {
    config_dir().ok().map(|dir| dir.join("settings.json"))
}

pub(super) fn config_dir() -> Result<PathBuf> {
    let usual = || Ok(settings::home_dir()?.join(".claude"));
    settings::dir_from(CONFIG_DIR_VARIABLE).map_or_else(usual, Ok)
}

/// The permission rule that matches all the proxy's tools.
pub(super) fn our_tools() -> String {
    format!("mcp__{SERVER_NAME}")
}

/// Whether the `crossSessionInbound` setting lets other programs start turns in `project`.
pub(super) fn accepts_messages(project: &Path) -> bool {
    let of_project = ["settings.local.json", "settings.json"]
        .map(|name| project.join(PROJECT_FOLDER).join(name));
    let files = of_project.into_iter().chain(user_settings());
    let mut values = files.filter_map(|file| read_string(&file, "crossSessionInbound"));
    values.all(|value| value == "accept")
}

/// A top-level string in one of Claude Code's JSON files. A file that cannot be read has none.
pub(super) fn read_string(file: &Path, name: &str) -> Option<String> {
    let content = json::parse_leniently(&settings::read_text(file).ok()?)?;
    content[name].as_str().map(str::to_owned)
}
