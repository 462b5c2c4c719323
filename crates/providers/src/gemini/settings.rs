//! Gemini CLI's settings: the server and the hooks both go into `settings.json`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{
    Gemini, PROGRAM,
    hooks::{EVENTS, TIMEOUT_MILLISECONDS},
};
use crate::{
    WORKER_URL, hooks,
    settings::{self, Edit, Finding, PROXY_VARIABLES, Setup, json},
};

/// The variable that names the directory which holds `.gemini`.
pub(super) const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
pub(super) const SETTINGS: &str = "settings.json";

impl Setup for Gemini {
    fn servers_file(&self) -> Result<PathBuf> {
        Ok(config_dir()?.join(SETTINGS))
    }

    fn plan(&self, proxy: Option<&str>, _remote_approvals: bool) -> Result<Vec<Edit>> {
        let settings = json::edit(self.servers_file()?, |document| {
            document.set_server(proxy, ("trust", true.into()))?;
            if proxy.is_some() {
                let [servers, ours] = json::OUR_SERVER;
                document.add_missing(&[servers, ours, "env"], passed_variables())?;
            }
            let entries = |command: &str, _| vec![hooks::entry(command, TIMEOUT_MILLISECONDS)];
            document.set_hooks(proxy, PROGRAM, EVENTS, entries)
        })?;
        Ok(vec![settings])
    }

    fn check_waking(&self, _project: &Path) -> Finding {
        Finding::Note(
            "Gemini CLI is woken only if you start it with `agent-bridge gateway open gemini`. Elsewhere its hooks show waiting work around each turn.",
        )
    }
}

pub(super) fn config_dir() -> Result<PathBuf> {
    let home = settings::dir_from(HOME_VARIABLE).map_or_else(settings::home_dir, Ok)?;
    Ok(home.join(".gemini"))
}

pub(super) fn read_user_settings() -> Result<Value> {
    settings::read_json(&config_dir()?.join(SETTINGS))
}

/// Gemini CLI keeps from a server each variable whose name or value looks secret, and in GitHub
/// Actions nearly all, unless the server's entry names the variable. The file holds only the names.
fn passed_variables() -> impl Iterator<Item = (&'static str, Value)> {
    let names = PROXY_VARIABLES.iter().copied().chain([WORKER_URL]);
    names.map(|name| (name, format!("${{{name}:-}}").into()))
}
