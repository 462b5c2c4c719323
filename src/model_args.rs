//! The settings of the built-in agent, which `chat`, `runtime`, `pipeline` and `worker` all take.

use std::{
    num::NonZero,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, ensure};
use bridge_llm::{Effort, Model, Options, Price, Vendor};
use bridge_providers::headless::Permissions;
use bridge_runtime::{Config, Storage, StorageKind, Trust};
use url::Url;

use crate::{settings::Settings, values::web_url};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Built-in agent")]
pub(crate) struct ModelArgs {
    #[command(flatten)]
    pub(crate) choice: ModelChoice,
    /// Let this project's hooks, MCP servers and allow rules apply, from now on
    #[arg(long)]
    trust: bool,
    /// The id of a prompt library
    #[arg(long, env = "AGENT_PROMPT_LIB", value_name = "ID")]
    prompt_lib: Option<String>,
    /// Text to add to the system prompt
    #[arg(long, env = "AGENT_SYSTEM_FILE", value_name = "FILE")]
    system_file: Option<PathBuf>,
    /// Where a new conversation keeps its messages: file, sqlite or mongodb
    #[arg(long, env = "AGENT_STORAGE", default_value = "file", value_name = "STORE")]
    storage: StorageKind,
    /// The size of the model's context
    #[arg(long, env = "AGENT_CONTEXT_TOKENS", default_value = "128000", value_name = "COUNT")]
    context_tokens: NonZero<usize>,
    /// How many requests to the model one turn may make
    #[arg(long, env = "AGENT_MAX_ROUNDS", default_value = "100", value_name = "COUNT")]
    max_rounds: NonZero<usize>,
}

/// Which model the agent asks, and how. `doctor` takes these too.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Built-in agent")]
pub(crate) struct ModelChoice {
    /// The model's name. Its key is in AGENT_API_KEY
    #[arg(long, env = "AGENT_MODEL", value_name = "NAME")]
    pub(crate) model: Option<String>,
    /// openai (for any endpoint with chat completions), responses, anthropic, gemini, or another vendor of docs/agent.md
    #[arg(long, env = "AGENT_PROVIDER", default_value = "openai")]
    api: Vendor,
    /// The endpoint, as the vendor's SDK takes it [default: the vendor's]
    #[arg(long, env = "AGENT_BASE_URL", value_name = "URL", value_parser = web_url)]
    base_url: Option<Url>,
    /// none, minimal, low, medium, high, xhigh or max [default: the model's]
    #[arg(long, env = "AGENT_REASONING_EFFORT", value_name = "EFFORT")]
    reasoning_effort: Option<Effort>,
    /// The most tokens in one reply, reasoning included [default: the model's]
    #[arg(long, env = "AGENT_MAX_OUTPUT_TOKENS", value_name = "COUNT")]
    max_output_tokens: Option<NonZero<u64>>,
    /// Dollars for a million tokens: INPUT/OUTPUT, and optionally /CACHE_READ and /CACHE_WRITE
    #[arg(long, env = "AGENT_PRICE")]
    price: Option<Price>,
}

/// Where the built-in agent works and what it may do there. A worker has flags of its own for both.
#[derive(clap::Args)]
pub(crate) struct ProjectArgs {
    /// The project to work in
    #[arg(long, env = "AGENT_PROJECT_DIR")]
    pub(crate) dir: Option<PathBuf>,
    /// What the agent may do unasked: read, or edit files too
    #[arg(long, default_value = "edit")]
    pub(crate) permissions: Permissions,
}

impl ModelArgs {
    /// In the config that this returns, the agent waits for a person's answer without a time limit.
    pub(crate) fn config(
        self,
        project: ProjectArgs,
        data_dir: PathBuf,
        settings: &Settings,
    ) -> anyhow::Result<Config> {
        let project_dir = project.dir.as_deref().map(directory).transpose()?;
        if self.trust {
            let dir = project_dir.as_ref().context("--trust needs a project; give --dir")?;
            Trust::of(dir, &data_dir).give()?;
        }
        let read = |path: &PathBuf| {
            bridge_runtime::read_text(path)
                .with_context(|| format!("cannot read {} (AGENT_SYSTEM_FILE)", path.display()))
        };
        Ok(Config {
            model: self.choice.connect(settings)?,
            system_text: self.system_file.as_ref().map(read).transpose()?.unwrap_or_default(),
            data_dir: std::path::absolute(data_dir)?,
            settings_file: settings.path().map(std::path::absolute).transpose()?,
            claude_settings: bridge_providers::claude::user_settings(),
            project_dir,
            prompt_lib: self.prompt_lib,
            storage: Storage::new(self.storage, |name| settings.value(name))?,
            context_tokens: self.context_tokens.get(),
            max_rounds: self.max_rounds.get(),
            may_edit: project.permissions == Permissions::Edit,
            answer_timeout: Duration::MAX,
            secrets: settings.secrets(),
        })
    }
}

impl ModelChoice {
    /// Returns `None` if no model is named.
    pub(crate) fn connect(&self, settings: &Settings) -> anyhow::Result<Option<Model>> {
        let Some(name) = &self.model else { return Ok(None) };
        let vendors_key =
            || settings.value("ANTHROPIC_API_KEY").filter(|_| self.api == Vendor::Anthropic);
        let key = settings.value("AGENT_API_KEY").or_else(vendors_key);
        ensure!(
            key.is_some() || self.base_url.is_some(),
            "set AGENT_API_KEY, or AGENT_BASE_URL for a local model"
        );
        let options = Options {
            effort: self.reasoning_effort,
            max_output_tokens: self.max_output_tokens.map(NonZero::get),
            price: self.price,
        };
        Ok(Some(Model::new(self.api, name, self.base_url.as_ref(), key)?.with(options)))
    }
}

fn directory(path: &Path) -> anyhow::Result<PathBuf> {
    let real = bridge_disk::canonical(path)
        .with_context(|| format!("cannot work in {}", path.display()))?;
    ensure!(real.is_dir(), "cannot work in {}: it is not a directory", path.display());
    Ok(real)
}
