//! The table of agent CLIs. The child modules give [`Provider`] the methods of each capability.

mod headless;
mod setup;
mod terminal;

use std::{fmt, io::ErrorKind, time::Duration};

use anyhow::{Result, anyhow, bail};
use semver::Version;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub use self::{headless::prepare_acp_run, terminal::record_hook};
use crate::{
    claude, codex, copilot, gemini,
    mcp_client::{self, McpClient},
    opencode, pi, qwen,
    restrictions::{ReadRules, WorkDir},
    row::{Footprint, Row},
};

/// Gemini CLI takes several seconds even to print its version.
const VERSION_TIMEOUT: Duration = Duration::from_secs(60);

/// An agent CLI. It displays as its title, and is serialized as its program's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, VariantArray)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Qwen,
    Copilot,
    Pi,
}

/// What a command needs of the CLI that its user names.
#[derive(Clone, Copy, Debug)]
pub enum Capability {
    /// `setup` can write the proxy and its hooks into the CLI's settings.
    Setup,
    /// A worker can run the CLI unattended.
    Headless,
    /// The gateway can drive the CLI in a terminal.
    Terminal,
}

impl Provider {
    pub const ALL: &[Self] = Self::VARIANTS;

    fn row(self) -> &'static Row {
        match self {
            Self::Claude => &claude::ROW,
            Self::Codex => &codex::ROW,
            Self::Gemini => &gemini::ROW,
            Self::OpenCode => &opencode::ROW,
            Self::Qwen => &qwen::ROW,
            Self::Copilot => &copilot::ROW,
            Self::Pi => &pi::ROW,
        }
    }

    /// Finds a CLI by its program's name or by its name as an MCP client, in any case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        Self::ALL.iter().copied().find(|it| it.program() == name || it.client_name() == name)
    }

    /// Finds a CLI by the name that it gives itself in MCP's `initialize`.
    pub fn of_mcp_client(name: &str) -> Option<Self> {
        let name = mcp_client::short_name(name);
        Self::ALL.iter().copied().find(|it| it.mcp_client().is_some_and(|it| it.name() == name))
    }

    pub fn program(self) -> &'static str {
        self.row().program
    }

    /// The npm package that installs the CLI.
    pub fn package(self) -> &'static str {
        self.row().package
    }

    /// The `client` of this CLI's agents on the hub.
    pub fn client_name(self) -> &'static str {
        self.mcp_client().map_or(self.program(), McpClient::name)
    }

    /// What a proxy can learn from this CLI, and how it can wake it.
    pub fn mcp_client(self) -> Option<&'static dyn McpClient> {
        self.row().mcp_client
    }

    /// Runs the CLI to see that it is installed and new enough. Returns `None` if it prints no version
    /// that can be read.
    pub async fn check_version(self) -> Result<Option<Version>> {
        let Row { program, package, oldest_version, .. } = self.row();
        let mut command = bridge_process::program(program);
        let output = bridge_process::capture_within(VERSION_TIMEOUT, command.arg("--version"), &[]);
        let output = output.await.map_err(|error| {
            let problem = if error.kind() == ErrorKind::TimedOut {
                format!("`{program} --version` did not finish")
            } else {
                format!("cannot run `{program}`; install {self} with `npm install -g {package}`")
            };
            anyhow!(error).context(problem)
        })?;
        let version = find_version(&String::from_utf8_lossy(&output.stdout));
        self.require_version(version.as_ref(), oldest_version.as_ref())?;
        Ok(version)
    }

    fn require_version(self, found: Option<&Version>, oldest: Option<&Version>) -> Result<()> {
        if let Some((found, oldest)) = found.zip(oldest).filter(|(found, oldest)| found < oldest) {
            let package = self.package();
            bail!(
                "{self} {found} is too old, as {oldest} is needed; run `npm install -g {package}`"
            );
        }
        Ok(())
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.row().title)
    }
}

impl Capability {
    /// The CLIs that have this capability.
    pub fn providers(self) -> impl Iterator<Item = Provider> {
        Provider::ALL.iter().copied().filter(move |provider| match self {
            Self::Setup => provider.row().setup.is_some(),
            Self::Headless => provider.row().headless.is_some(),
            Self::Terminal => provider.row().terminal.is_some(),
        })
    }

    /// Reads the name that a user typed. The error lists the CLIs that have this capability.
    pub fn parse_provider(self, name: &str) -> Result<Provider, String> {
        let named = Provider::named(name);
        let found = self.providers().find(|provider| Some(*provider) == named);
        found.ok_or_else(|| format!("the providers are {}", self.list_programs("")))
    }

    /// Lists the programs that have this capability as `a, b and c`, with `quote` around each.
    pub fn list_programs(self, quote: &str) -> String {
        let quoted = |provider: Provider| format!("{quote}{}{quote}", provider.program());
        let mut programs: Vec<_> = self.providers().map(quoted).collect();
        let last = programs.pop().unwrap_or_default();
        if programs.is_empty() { last } else { format!("{} and {last}", programs.join(", ")) }
    }
}

/// The files and variables of every CLI.
pub fn footprints() -> impl Iterator<Item = &'static Footprint> {
    Provider::ALL.iter().map(|provider| &provider.row().footprint)
}

/// The files and folders from which an agent CLI takes commands to run, even one that has no row here.
pub fn settings_paths() -> impl Iterator<Item = &'static str> {
    let others = [".agents", ".cursor"];
    footprints().flat_map(|cli| cli.settings_paths).copied().chain(others)
}

/// Loads the rules on what a client may read. A client that has no rules that we know is held to
/// those of the built-in agent. Settings that cannot be read are an error, since they may forbid
/// anything.
pub fn read_rules(provider: Option<Provider>, work_dir: &WorkDir) -> Result<ReadRules> {
    let own = provider.and_then(|provider| provider.row().read_rules);
    own.unwrap_or(claude::built_in_agents_read_rules)(work_dir)
}

/// The first `major.minor.patch` in `text`. A suffix such as `-nightly` is ignored.
fn find_version(text: &str) -> Option<Version> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.')
        .find_map(|word| word.trim_end_matches('.').parse().ok())
}
