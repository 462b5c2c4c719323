//! What we know of each agent CLI: how to wire it to the proxy, read its hooks, wake it and run it
//! without a terminal. Nothing here knows of the hub.

pub mod claude;
pub mod codex;
pub mod gateway;
pub mod headless;
pub mod hooks;
mod json;
mod one_shot;
pub mod restrictions;
pub mod settings;
pub mod terminal;

use std::{fmt, process::Stdio, str::FromStr, time::Duration};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};

/// The name under which every CLI knows the proxy.
pub const SERVER_NAME: &str = "agent-bridge";
/// Set by a worker for its CLI: where that CLI's proxy connects in place of the hub.
pub const WORKER_URL: &str = "BRIDGE_WORKER_URL";
/// Set by a worker for its CLI: where that CLI's proxy saves the files that it receives.
pub const OUTPUT_DIR: &str = "DEFAULT_OUTPUT_DIR";
/// When to try again if a CLI does not say when its quota comes back.
pub const QUOTA_PAUSE: Duration = Duration::from_secs(15 * 60);
/// The variables of a conversation. A CLI that is started from inside one is not part of it.
pub const INHERITED: &[&str] = &[
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
];

/// Gemini CLI takes several seconds over anything.
const VERSION_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Provider {
    Claude,
    Codex,
    Gemini,
}

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version([u32; 3]);

impl Provider {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    /// By the name that it gives itself as an MCP client.
    pub fn of_mcp_client(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| name.trim_end_matches("-mcp-client") == it.client_name())
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// An agent's `client`.
    pub fn client_name(self) -> &'static str {
        match self {
            Self::Claude => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini-cli",
        }
    }

    /// Runs the CLI to see that it is there and new enough. `None` is a version that is not understood.
    pub async fn check_version(self) -> anyhow::Result<Option<Version>> {
        let (program, (oldest, package)) = (self.program(), self.requirement());
        let mut command = tokio::process::Command::new(program);
        let output = command.arg("--version").stdin(Stdio::null()).kill_on_drop(true).output();
        let output = (tokio::time::timeout(VERSION_TIMEOUT, output).await)
            .with_context(|| format!("`{program} --version` did not finish"))?
            .with_context(|| {
                format!("cannot run `{program}`; install {self} with `npm install -g {package}`")
            })?;
        match Version::find(&String::from_utf8_lossy(&output.stdout)) {
            Some(found) if found < oldest => {
                bail!(
                    "{self} {found} is too old, as {oldest} is needed; run `npm install -g {package}`"
                )
            }
            found => Ok(found),
        }
    }

    /// Claude Code's inbox came with this version. For the others it is the oldest that was tried.
    fn requirement(self) -> (Version, &'static str) {
        match self {
            Self::Claude => (Version([2, 1, 224]), "@anthropic-ai/claude-code"),
            Self::Codex => (Version([0, 177, 0]), "@openai/codex"),
            Self::Gemini => (Version([0, 72, 0]), "@google/gemini-cli"),
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        })
    }
}

impl FromStr for Provider {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_meant =
            |it: &Self| [it.program(), it.client_name()].contains(&&*text.to_ascii_lowercase());
        Self::ALL.into_iter().find(is_meant).ok_or("the providers are claude, codex and gemini")
    }
}

impl Version {
    fn find(text: &str) -> Option<Self> {
        text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
            let numbers =
                word.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?;
            numbers.try_into().ok().map(Self)
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

/// The process that started this one. Hooks and the MCP server of one CLI have the same.
pub fn parent_process() -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    None
}
