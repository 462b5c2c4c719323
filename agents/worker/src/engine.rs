//! What does a worker's tasks.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

use bridge_providers::Provider;

/// `proxy` is the path of `agent-bridge-proxy`, and a `program` is as the user typed it.
pub enum Engine {
    Cli {
        provider: Provider,
        proxy: PathBuf,
    },
    /// Any other agent that speaks the Agent Client Protocol.
    Acp {
        program: OsString,
        arguments: Vec<OsString>,
        proxy: PathBuf,
    },
    /// Our own agent, in this process.
    Builtin {
        config: Arc<bridge_runtime::Config>,
        proxy: PathBuf,
    },
    /// It gets the description (or else the title) on stdin, and its stdout is the result.
    Command {
        program: OsString,
        arguments: Vec<OsString>,
    },
}

impl Engine {
    /// The value of `--provider`, and of a task's `provider`. A command has none.
    pub(crate) fn provider(&self) -> Option<&'static str> {
        match self {
            Self::Cli { provider, .. } => Some(provider.program()),
            Self::Acp { .. } => Some("acp"),
            Self::Builtin { .. } => Some("builtin"),
            Self::Command { .. } => None,
        }
    }

    /// The name at the start of a sentence.
    pub(crate) fn title(&self) -> String {
        match self {
            Self::Cli { provider, .. } => provider.to_string(),
            Self::Builtin { .. } => "The built-in agent".into(),
            Self::Acp { program, .. } | Self::Command { program, .. } => {
                format!("`{}`", Path::new(program).file_name().unwrap_or(program).display())
            }
        }
    }

    pub(crate) fn is_command(&self) -> bool {
        self.provider().is_none()
    }

    /// Whether a run is sure to report its cost. Some of the others do too, depending on their model.
    pub(crate) fn reports_cost(&self) -> bool {
        match self {
            Self::Cli { provider, .. } => provider.reports_cost(),
            Self::Builtin { config, .. } => config.model.as_ref().is_some_and(|it| it.has_price()),
            Self::Acp { .. } | Self::Command { .. } => false,
        }
    }

    pub(crate) fn proxy(&self) -> Option<&Path> {
        match self {
            Self::Cli { proxy, .. } | Self::Acp { proxy, .. } | Self::Builtin { proxy, .. } => {
                Some(proxy)
            }
            Self::Command { .. } => None,
        }
    }
}
