//! The flags by which the proxy and a worker say who they are.

use std::path::PathBuf;

use bridge_protocol::Name;

use crate::values::NameList;

#[derive(clap::Args)]
#[command(next_help_heading = "Agent")]
pub(crate) struct AgentArgs {
    /// What others call this agent [default: <client>-<hostname>]
    #[arg(long, env = "BRIDGE_AGENT_NAME")]
    pub(crate) name: Option<Name>,
    /// The project by which others find it [default: the repository's name, or else the folder's]
    #[arg(long, env = "BRIDGE_PROJECT")]
    pub(crate) project: Option<Name>,
    /// What it can be asked to do. Repeat it, or separate several by commas
    #[arg(long = "skill", alias = "skills", env = "BRIDGE_SKILLS", value_name = "SKILL")]
    skills: Vec<NameList>,
    /// Take these people's work without asking, separated by commas. A list that names a token of your own is all that is taken
    #[arg(long, env = "BRIDGE_ALLOW_FROM", value_name = "LIST")]
    allow_from: Vec<NameList>,
    /// Received files go to DIR/<task id>/
    #[arg(long, env = "DEFAULT_OUTPUT_DIR", default_value = "output", value_name = "DIR")]
    pub(crate) output_dir: PathBuf,
}

impl AgentArgs {
    pub(crate) fn skills(&self) -> Vec<Name> {
        self.skills.iter().flat_map(|list| list.0.clone()).collect()
    }

    pub(crate) fn allow_from(&self) -> Vec<Name> {
        self.allow_from.iter().flat_map(|list| list.0.clone()).collect()
    }
}
