//! One turn of a CLI without a terminal. The prompt goes to its stdin, and its stdout is a stream
//! of JSON lines.

mod claude;
mod codex;
mod gemini;
mod stream;

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::Result;
use serde_json::json;
use tokio::process::Command;

pub use stream::{Edits, Outage, Spending, Turn};

use crate::{INHERITED, OUTPUT_DIR, Provider, SERVER_NAME, WORKER_URL, restrictions::Place};

/// What a worker's model may do unasked. Neither skips a permission check: what would need a
/// person's approval is denied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permissions {
    Read,
    Edit,
}

/// What a run may do, and where. The user's own settings can only narrow it.
pub struct Limits {
    pub permissions: Permissions,
    /// Whether the project's hooks, MCP servers and allow rules apply. Its restrictions always do.
    pub is_trusted: bool,
    /// The user's checkout, which has the settings that git ignores.
    pub checkout: Place,
    /// The checkout again, or a worktree of it.
    pub site: Place,
    /// The files and folders that the model may not read.
    pub hidden: Vec<PathBuf>,
}

pub struct Launch<'a> {
    pub limits: Limits,
    /// The MCP server for this run.
    pub proxy: &'a Path,
    pub model: Option<&'a str>,
    /// The conversation to resume.
    pub conversation: Option<&'a str>,
    /// A file that the run may have, for what its CLI takes only from one. It ends in `.toml`.
    pub policy_file: &'a Path,
}

impl Provider {
    /// Fails if the settings of the user or of the project rule a run with these limits out.
    pub fn check_limits(self, limits: &Limits) -> Result<()> {
        match self {
            Self::Claude => claude::arguments(limits).map(drop),
            Self::Codex => codex::arguments(limits).map(drop),
            Self::Gemini => gemini::check(limits),
        }
    }

    pub fn headless(self, launch: &Launch) -> Result<Command> {
        let Launch { limits, conversation, .. } = launch;
        let mut command = Command::new(self.program());
        let may_edit = limits.may_edit();
        let proxy = launch.proxy.to_string_lossy();
        let model = launch.model.iter().flat_map(|name| ["--model", name]);
        match self {
            Self::Claude => {
                let servers = json!({"mcpServers": {SERVER_NAME: {"command": proxy}}});
                command.args(["-p", "--output-format", "stream-json", "--verbose"]).args(model);
                command
                    .args(["--permission-mode", if may_edit { "acceptEdits" } else { "dontAsk" }]);
                command.args(["--allowedTools", &format!("mcp__{SERVER_NAME}")]);
                command.args(["--mcp-config", &servers.to_string()]);
                command.args(claude::arguments(limits)?);
                command.args(conversation.iter().flat_map(|id| ["--resume", id]));
            }
            Self::Codex => {
                let server = format!(
                    r#"mcp_servers.{SERVER_NAME}={{command={},env_vars=["{WORKER_URL}","{OUTPUT_DIR}"],default_tools_approval_mode="approve"}}"#,
                    json!(proxy),
                );
                command.args(["exec", "--json", "--skip-git-repo-check", "-c", &server]);
                command.args(model).args(codex::arguments(limits)?);
                command.args(conversation.iter().flat_map(|id| ["resume", id])).arg("-");
            }
            // It takes no server for one run, so it uses the one that `setup` gave it.
            Self::Gemini => {
                command.args(["--output-format", "stream-json"]).args(model);
                command.args(["--approval-mode", if may_edit { "auto_edit" } else { "default" }]);
                gemini::confine(&mut command, limits, launch.policy_file)?;
                command.args(conversation.iter().flat_map(|id| ["--resume", id]));
            }
        }
        for inherited in INHERITED {
            command.env_remove(inherited);
        }
        Ok(command)
    }
}

impl Limits {
    fn may_edit(&self) -> bool {
        self.permissions == Permissions::Edit
    }

    /// Those of `hidden` that a search of the working folder would meet.
    fn hidden_at_site(&self) -> impl Iterator<Item = &PathBuf> {
        self.hidden.iter().filter(|path| path.starts_with(&self.site.root))
    }

    fn require_leave_to_edit(&self, is_given: bool, setting: &str) -> Result<()> {
        anyhow::ensure!(
            is_given || !self.may_edit(),
            "{setting} allows no edits, and a worker never has more than your own settings give; \
             change that, or drop `--permissions edit`"
        );
        Ok(())
    }
}

/// A pattern that matches `path`. The CLIs escape differently, so a wildcard stands for each
/// character that would need it.
fn as_pattern(path: &Path) -> String {
    path.to_string_lossy().replace(['[', ']', '{', '}', '(', ')', '?', '\u{fffd}'], "*")
}

impl FromStr for Permissions {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.to_ascii_lowercase() {
            "read" => Ok(Self::Read),
            "edit" => Ok(Self::Edit),
            _ => Err("the permissions are read and edit"),
        }
    }
}
