//! One turn of a CLI without a terminal. The prompt goes to its stdin, and its stdout is a stream
//! of JSON lines.

mod stream;

use std::{path::Path, str::FromStr};

use serde_json::json;
use tokio::process::Command;

pub use stream::{Edits, Outage, Spending, Turn};

use crate::{INHERITED, Provider, SERVER_NAME, WORKER_URL};

/// What a worker's model may do unasked. Neither skips a permission check: what would need a
/// person's approval is denied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permissions {
    Read,
    Edit,
}

impl Provider {
    /// `proxy` is the MCP server for this run, and `conversation` the one to resume.
    pub fn headless(
        self,
        permissions: Permissions,
        proxy: &Path,
        conversation: Option<&str>,
    ) -> Command {
        let mut command = Command::new(self.program());
        let may_edit = permissions == Permissions::Edit;
        let proxy = proxy.to_string_lossy();
        match self {
            Self::Claude => {
                let servers = json!({"mcpServers": {SERVER_NAME: {"command": proxy}}});
                command.args(["-p", "--output-format", "stream-json", "--verbose"]);
                command
                    .args(["--permission-mode", if may_edit { "acceptEdits" } else { "dontAsk" }]);
                command.args(["--allowedTools", &format!("mcp__{SERVER_NAME}")]);
                command.args(["--mcp-config", &servers.to_string()]);
                command.args(conversation.iter().flat_map(|id| ["--resume", id]));
            }
            Self::Codex => {
                let server = format!(
                    r#"mcp_servers.{SERVER_NAME}={{command={},env_vars=["{WORKER_URL}"],default_tools_approval_mode="approve"}}"#,
                    json!(proxy),
                );
                command.args(["exec", "--json", "--skip-git-repo-check", "-c", &server]);
                command.args(["--sandbox", if may_edit { "workspace-write" } else { "read-only" }]);
                command.args(conversation.iter().flat_map(|id| ["resume", id])).arg("-");
            }
            // It takes no server for one run, so it uses the one that `setup` gave it. A folder that
            // it does not trust gets no servers at all, and a new worktree is never trusted.
            Self::Gemini => {
                command.args(["--output-format", "stream-json", "--skip-trust"]);
                command.args(["--approval-mode", if may_edit { "auto_edit" } else { "default" }]);
                command.args(conversation.iter().flat_map(|id| ["--resume", id]));
            }
        }
        for inherited in INHERITED {
            command.env_remove(inherited);
        }
        command
    }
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
