//! What the service is started with. A service manager gives it none of the shell's environment, and the
//! agent CLIs may take their login, their proxy and their `node` from any variable. So `up` keeps them all.

use std::{collections::BTreeMap, env, process::Command};

use anyhow::Result;
use bridge_providers::footprints;
use serde::{Deserialize, Serialize};

use crate::home::{self, Home};

/// These describe one terminal or one agent, and would mislead the service's runs.
const NOT_KEPT: [&str; 19] = [
    "_",
    "BRIDGE_AGENT_NAME",
    "BRIDGE_PROJECT",
    "BRIDGE_SKILLS",
    "COLUMNS",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
    "GPG_TTY",
    "LINES",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "SSH_CLIENT",
    "SSH_CONNECTION",
    "SSH_TTY",
    "STY",
    "TMUX",
    "TMUX_PANE",
];
/// These change with each login, so the service manager's values are the fresher ones.
const LOGIN_VARIABLES: [&str; 6] = [
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "SSH_AUTH_SOCK",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
];

/// Each flag's name, with the words that give it on a command line.
pub type Flags = BTreeMap<String, Vec<String>>;

#[derive(Default, Serialize, Deserialize)]
pub struct Launch {
    pub flags: Flags,
    variables: BTreeMap<String, String>,
}

impl Launch {
    pub fn load(home: &Home) -> Result<Self> {
        Ok(home::read(&home.launch_path())?.unwrap_or_default())
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        home::write(&home.launch_path(), self)
    }

    /// Keeps this process's variables in place of the earlier ones.
    pub fn capture_environment(&mut self) {
        let of_conversations = || {
            footprints()
                .flat_map(|cli| cli.conversation_variables.iter().chain(cli.project_variables))
        };
        let is_kept = |name: &str| !NOT_KEPT.iter().chain(of_conversations()).any(|it| *it == name);
        let variables = env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        self.variables = variables.filter(|(name, _)| is_kept(name)).collect();
    }

    pub fn apply_environment(&self, command: &mut Command) {
        let is_fresher_here =
            |name: &str| LOGIN_VARIABLES.contains(&name) && env::var_os(name).is_some();
        command.envs(self.variables.iter().filter(|(name, _)| !is_fresher_here(name)));
        for name in NOT_KEPT {
            command.env_remove(name);
        }
    }
}
