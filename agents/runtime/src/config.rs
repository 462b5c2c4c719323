//! What the agent is set up with.

use std::{ffi::OsStr, path::PathBuf, str::FromStr, time::Duration};

use anyhow::Context;
use bridge_llm::Model;
use tokio::process::Command;

pub struct Config {
    /// A pipeline may do without.
    pub model: Option<Model>,
    pub data_dir: PathBuf,
    /// The user's own, which the file tools keep out of.
    pub settings_file: Option<PathBuf>,
    /// The user's own for Claude Code, whose deny and ask rules hold here too.
    pub claude_settings: Option<PathBuf>,
    /// With its symlinks resolved.
    pub project_dir: Option<PathBuf>,
    pub prompt_lib: Option<String>,
    /// Is added to the system prompt.
    pub system_text: String,
    /// Where a new conversation keeps its messages.
    pub storage: Storage,
    pub context_tokens: usize,
    pub max_rounds: usize,
    /// Whether files are edited unasked.
    pub may_edit: bool,
    /// How long a request waits for its answer.
    pub answer_timeout: Duration,
    pub secrets: Secrets,
}

#[derive(Clone, Copy, Debug)]
pub enum Storage {
    File,
    Sqlite,
}

/// Settings, by name and value, that must reach no tool and no transcript.
#[derive(Clone, Default)]
pub struct Secrets(pub Vec<(String, String)>);

impl Config {
    pub fn model(&self) -> anyhow::Result<&Model> {
        self.model.as_ref().context(
            "no model is set; give AGENT_MODEL, with AGENT_API_KEY or a local AGENT_BASE_URL",
        )
    }
}

impl Secrets {
    /// A shorter value is a local server's dummy key, and would be found in ordinary text.
    const SHORTEST: usize = 8;

    /// A command that does not inherit them.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in &self.0 {
            command.env_remove(name);
        }
        command
    }

    pub(crate) fn shell(&self, script: &str) -> Command {
        let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["bash", "-c"] };
        let mut command = self.command(shell);
        command.args([flag, script]);
        command
    }

    pub(crate) fn includes(&self, name: &str) -> bool {
        self.0.iter().any(|(secret, _)| secret == name)
    }

    pub(crate) fn redact(&self, text: String) -> String {
        self.blanks().fold(text, |text, (value, blank)| text.replace(value, &blank))
    }

    /// Each value that is kept from the model, and what the model is shown in its place.
    pub(crate) fn blanks(&self) -> impl Iterator<Item = (&str, String)> {
        let long = self.0.iter().filter(|(_, value)| value.len() >= Self::SHORTEST);
        long.map(|(name, value)| (&**value, format!("[{name}]")))
    }
}

impl FromStr for Storage {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.trim().to_ascii_lowercase() {
            "file" | "jsonl" => Ok(Self::File),
            "sqlite" => Ok(Self::Sqlite),
            _ => Err("the stores are file and sqlite"),
        }
    }
}
