//! Does tasks unattended, by running an agent CLI, the built-in agent or any command for each.

mod confinement;
mod daily_budget;
mod daily_spending;
mod dispatcher;
mod driver;
mod engine;
mod entry;
mod job;
mod journal;
mod known_secrets;
mod landing;
mod landing_requests;
mod log;
mod obstacles;
mod outages;
mod past_run;
mod readiness;
mod recipe;
mod slot;
mod startup;
mod state;
mod steps;
mod touches;
mod verdict;
mod worker;

use std::{path::PathBuf, sync::Arc, time::Duration};

use bridge_client::Endpoint;
use bridge_protocol::{AgentId, Land, Name};
use bridge_providers::{Provider, headless::Permissions};
use bridge_runtime::{AllowedCommands, Secrets};
use tokio::sync::watch;

pub use engine::Engine;
pub use landing::{Checker, Landing, MergeOptions, patch_of};
pub use past_run::PastRun;
pub use recipe::{Proposal, Recipe, RecipeFile};
pub use slot::Pool;
pub use startup::run;
pub use steps::Steps;

pub struct Config {
    pub endpoint: Endpoint,
    /// The default comes first. A command stands alone.
    pub engines: Vec<Engine>,
    /// The model of the default engine.
    pub model: Option<String>,
    pub permissions: Permissions,
    /// The commands that a run may use unasked.
    pub allow: AllowedCommands,
    pub approvals: Approvals,
    /// How long a run waits for an answer before it is ended. The answer then resumes it.
    pub approval_wait: Duration,
    /// The most that one task may cost.
    pub budget_usd: Option<f64>,
    /// The most that its tasks may cost in a day, after which it starts no other.
    pub daily_budget_usd: Option<f64>,
    pub steps: Steps,
    /// Who reads a checked change: the first of these that did not write it. They may only read.
    pub reviewers: Vec<Engine>,
    /// What a person may have it do with a change.
    pub land: Vec<Land>,
    pub name: Option<Name>,
    pub project: Option<Name>,
    pub skills: Vec<Name>,
    /// The other people, or the tokens, whose work it takes unasked.
    pub allow_from: Vec<Name>,
    /// Where the work is done.
    pub dir: PathBuf,
    /// Where it keeps its journal and its worktrees.
    pub data_dir: PathBuf,
    /// Where a command's files go.
    pub output_dir: PathBuf,
    /// The variables that give power over a hub or a chat, which no run inherits.
    pub credentials: Vec<&'static str>,
    /// The settings whose values must reach no log.
    pub secrets: Secrets,
    /// How many tasks run at once.
    pub jobs: usize,
    /// A limit that it shares with the other workers of this process.
    pub shared_slots: Option<Arc<Pool>>,
    /// Is given its id on the hub.
    pub joined: watch::Sender<Option<AgentId>>,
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
    /// In `dir`, unless the task brings commits to start from.
    AsNeeded,
    /// In a worktree with a branch of its own, whose change goes to the hub.
    Worktree,
}

/// What happens to a call that needs permission.
#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive, parse_err_ty = String, parse_err_fn = unknown_approvals)]
pub enum Approvals {
    /// A person is asked.
    Ask,
    Deny,
}

impl Config {
    /// A worker in `dir` that only reads, asks nobody and takes any task.
    pub fn new(endpoint: Endpoint, engine: Engine, dir: PathBuf, data_dir: PathBuf) -> Self {
        Self {
            endpoint,
            engines: vec![engine],
            model: None,
            permissions: Permissions::Read,
            allow: AllowedCommands::default(),
            approvals: Approvals::Deny,
            approval_wait: Duration::ZERO,
            budget_usd: None,
            daily_budget_usd: None,
            steps: Steps::default(),
            reviewers: Vec::new(),
            land: Vec::new(),
            name: None,
            project: None,
            skills: Vec::new(),
            allow_from: Vec::new(),
            dir,
            data_dir,
            output_dir: "output".into(),
            credentials: Vec::new(),
            secrets: Secrets::default(),
            jobs: 1,
            shared_slots: None,
            joined: watch::Sender::default(),
            isolation: Isolation::InPlace,
            keep: Duration::ZERO,
            max_tasks: None,
            task_timeout: Duration::from_secs(60 * 60),
        }
    }

    /// Fails if the worker could not start.
    pub async fn check(&self) -> anyhow::Result<()> {
        readiness::check_at_start(self).await.map(drop)
    }

    /// The agent CLIs that it may start.
    pub fn clis(&self) -> Vec<Provider> {
        let mut clis = Vec::new();
        for engine in self.engines.iter().chain(&self.reviewers) {
            if let Engine::Cli { provider, .. } = engine
                && !clis.contains(provider)
            {
                clis.push(*provider);
            }
        }
        clis
    }

    fn runs_a_command(&self) -> bool {
        self.engines.iter().any(Engine::is_command)
    }
}

fn unknown_approvals(_: &str) -> String {
    "use ask or deny".into()
}
