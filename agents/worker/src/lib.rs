//! Does tasks unattended, by running an agent CLI, the built-in agent or any command for each.

mod confinement;
mod crew;
mod engine;
mod job;
mod journal;
mod obstacles;
mod readiness;
mod relay;
mod slot;
mod verdict;
mod worker;

use std::{ffi::OsString, path::PathBuf, sync::Arc, time::Duration};

use bridge_client::Endpoint;
use bridge_protocol::Name;
use bridge_providers::{Provider, headless::Permissions};

pub use worker::run;

pub struct Config {
    pub endpoint: Endpoint,
    pub engine: Engine,
    pub name: Option<Name>,
    pub project: Option<Name>,
    pub skills: Vec<Name>,
    /// The names of the tokens whose work it takes. Empty means everyone's.
    pub allow_from: Vec<Name>,
    /// Where the work is done.
    pub dir: PathBuf,
    /// Where it keeps its journal and its worktrees.
    pub data_dir: PathBuf,
    /// Where a command's files go.
    pub output_dir: PathBuf,
    /// How many tasks run at once.
    pub jobs: usize,
    pub isolation: Isolation,
    /// How long the worktree of an ended task is kept.
    pub keep: Duration,
    /// Exits after this many tasks.
    pub max_tasks: Option<usize>,
    /// How long a task may run, not counting the time in which it waits.
    pub task_timeout: Duration,
}

/// Where a task's runs work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    /// In `dir` itself.
    InPlace,
    /// In a worktree with a branch of its own, whose change goes to the hub.
    Worktree,
}

/// What does the work.
pub enum Engine {
    /// `proxy` is the path of `agent-bridge-proxy`.
    Cli { provider: Provider, permissions: Permissions, model: Option<String>, proxy: PathBuf },
    /// Our own agent, in this process.
    Builtin { config: Arc<bridge_runtime::Config>, proxy: PathBuf },
    /// It gets the description (or else the title) on stdin, and its stdout is the result. The
    /// program is as the user typed it.
    Command { program: OsString, arguments: Vec<OsString> },
}
