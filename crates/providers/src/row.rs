//! One CLI's row in the table of providers.

use anyhow::Result;
use semver::Version;

use crate::{
    headless::Headless,
    mcp_client::McpClient,
    restrictions::{ReadRules, WorkDir},
    settings::Setup,
    terminal::Terminal,
};

/// A capability is `None` if the CLI lacks it, or if we have not written it for that CLI.
pub(crate) struct Row {
    /// The name that people know it by.
    pub(crate) title: &'static str,
    /// The name of its executable, which is also what users type to choose it.
    pub(crate) program: &'static str,
    /// The npm package that installs it.
    pub(crate) package: &'static str,
    pub(crate) oldest_version: Option<Version>,
    pub(crate) footprint: Footprint,

    pub(crate) setup: Option<&'static dyn Setup>,
    pub(crate) mcp_client: Option<&'static dyn McpClient>,
    pub(crate) read_rules: Option<fn(&WorkDir) -> Result<ReadRules>>,
    pub(crate) headless: Option<&'static dyn Headless>,
    pub(crate) terminal: Option<&'static dyn Terminal>,
}

/// The files and variables of a CLI that matter even to code which never runs that CLI.
pub struct Footprint {
    /// The names of the files whose text the CLI obeys wherever it finds them.
    pub instruction_files: &'static [&'static str],
    /// The names of the files and folders from which the CLI takes commands to run.
    pub settings_paths: &'static [&'static str],
    /// The files that hold its credentials, in gitignore's syntax.
    pub secret_files: &'static [&'static str],
    /// The folders of a project that hold skills.
    pub skill_dirs: &'static [&'static str],
    pub server_lists: &'static [ServerList],
    /// The variables that the CLI sets to the directory that it was started in.
    pub project_variables: &'static [&'static str],
    /// The variables that tie a process to a conversation. A CLI that is started from inside a
    /// conversation is no part of it, and must not inherit them.
    pub conversation_variables: &'static [&'static str],
}

/// A file in which a project lists MCP servers.
pub struct ServerList {
    /// The path from the project's root.
    pub file: &'static str,
    pub(crate) parse: fn(&str) -> Option<Vec<String>>,
}

impl Footprint {
    pub(crate) const EMPTY: Self = Self {
        instruction_files: &[],
        settings_paths: &[],
        secret_files: &[],
        skill_dirs: &[],
        server_lists: &[],
        project_variables: &[],
        conversation_variables: &[],
    };
}

impl ServerList {
    /// The names of the servers in the file's `text`. A text that does not parse has none.
    pub fn names(&self, text: &str) -> Vec<String> {
        (self.parse)(text).unwrap_or_default()
    }
}
