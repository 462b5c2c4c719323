//! The agent's settings.

use std::{path::PathBuf, str::FromStr, time::Duration};

use anyhow::Context;
use bridge_llm::Model;
use bridge_providers::claude::names as claude;

use crate::secrets::Secrets;

/// The folders in which a project may keep its settings, in order of preference.
pub(crate) const PROJECT_FOLDERS: [&str; 3] =
    [".agent-bridge", ".ccserver", claude::PROJECT_FOLDER];

pub struct Config {
    /// Only a pipeline with no agent step can run without a model.
    pub model: Option<Model>,
    pub data_dir: PathBuf,
    /// The user's settings file for Agent Bridge, which the file tools refuse to touch.
    pub settings_file: Option<PathBuf>,
    /// The user's settings file for Claude Code, whose deny and ask rules hold here too.
    pub claude_settings: Option<PathBuf>,
    /// The project's directory, with its symlinks resolved.
    pub project_dir: Option<PathBuf>,
    /// The id of a library that replaces some of the prompts.
    pub prompt_lib: Option<String>,
    /// Text to add to the system prompt.
    pub system_text: String,
    /// Where a new conversation keeps its messages.
    pub storage: Storage,
    pub context_tokens: usize,
    /// How many requests to the model one turn may make.
    pub max_rounds: usize,
    /// Whether the agent may edit files without asking.
    pub may_edit: bool,
    /// How long a question or a permission request waits for its answer.
    pub answer_timeout: Duration,
    pub secrets: Secrets,
}

#[derive(Clone)]
pub enum Storage {
    File,
    Sqlite,
    #[cfg(feature = "mongodb")]
    MongoDb(crate::database::Database),
}

/// A store as the user names it.
#[derive(Clone, Copy)]
pub enum StorageKind {
    File,
    Sqlite,
    MongoDb,
}

impl Config {
    pub fn model(&self) -> anyhow::Result<&Model> {
        self.model.as_ref().context(
            "no model is set; give AGENT_MODEL, with AGENT_API_KEY or a local AGENT_BASE_URL",
        )
    }
}

impl Storage {
    /// `secret` finds the value of a setting.
    #[cfg_attr(not(feature = "mongodb"), expect(unused_variables))]
    pub fn new(kind: StorageKind, secret: impl Fn(&str) -> Option<String>) -> anyhow::Result<Self> {
        match kind {
            StorageKind::File => Ok(Self::File),
            StorageKind::Sqlite => Ok(Self::Sqlite),
            #[cfg(feature = "mongodb")]
            StorageKind::MongoDb => {
                let url = secret("AGENT_MONGODB_URL")
                    .context("AGENT_STORAGE=mongodb needs AGENT_MONGODB_URL")?;
                let cache_url = secret("AGENT_REDIS_URL");
                crate::database::Database::new(&url, cache_url.as_deref()).map(Self::MongoDb)
            }
            #[cfg(not(feature = "mongodb"))]
            StorageKind::MongoDb => {
                anyhow::bail!("this build has no MongoDB; install it with `--features mongodb`")
            }
        }
    }
}

impl FromStr for StorageKind {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.trim().to_ascii_lowercase() {
            "file" | "jsonl" => Ok(Self::File),
            "sqlite" => Ok(Self::Sqlite),
            "mongodb" => Ok(Self::MongoDb),
            _ => Err("the stores are file, sqlite and mongodb"),
        }
    }
}
