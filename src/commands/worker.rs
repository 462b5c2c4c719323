//! `agent-bridge worker`

mod engines;
mod flags;
pub(super) mod of_project;
mod recipe;

use std::{
    ffi::OsString,
    num::NonZero,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, ensure};
use bridge_protocol::{Land, Seconds};
use bridge_providers::headless::Permissions;
use bridge_runtime::{AllowedCommands, Trust};
use bridge_worker::{Approvals, Config, Isolation, RecipeFile, Steps};
use bridge_workspace::Repository;

use self::engines::AgentKind;
use crate::{
    agent_args::AgentArgs,
    hub_args::HubArgs,
    model_args::ModelArgs,
    recipe_approval,
    settings::{Given, Settings, variables},
    shutdown,
    values::{Words, dollars, period},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    explicit: Given,
    /// The agent that does the tasks: claude, codex, gemini, opencode, qwen or copilot; builtin, for any model; or acp, with its COMMAND. Repeat it to let senders choose; the first is the default
    #[arg(long)]
    provider: Vec<AgentKind>,
    /// Or any command. It gets the description (or else the title) on stdin, and its stdout is the result
    #[arg(last = true)]
    command: Vec<OsString>,
    /// Where the work is done [default: here, or with builtin, AGENT_PROJECT_DIR]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// How many tasks run at once
    #[arg(long, default_value = "1", value_name = "COUNT")]
    jobs: NonZero<u16>,
    /// Give each task a git worktree and branch of its own, and return its change [default: for an agent that may edit a repository]
    #[arg(long)]
    worktree: bool,
    /// Work in the folder itself, on one task at a time
    #[arg(long, conflicts_with = "worktree")]
    in_place: bool,
    /// How long the worktree of an ended task is kept
    #[arg(long, default_value = "7d", value_name = "DURATION")]
    keep: Seconds,
    /// What the agent may do unasked: read, or edit files too. Anything more needs an approval
    #[arg(long, default_value = "read")]
    permissions: Permissions,
    /// A command that the agent may run unasked, such as "npm test *". Repeat it for several
    #[arg(long, value_name = "RULE")]
    allow: Vec<String>,
    /// What happens to a call that needs permission: ask a person, or deny it
    #[arg(long, default_value = "ask", value_name = "MODE")]
    approvals: Approvals,
    /// How long a run waits for an answer before it is ended. The answer then resumes it
    #[arg(long, default_value = "10m", value_name = "DURATION", value_parser = period)]
    approval_wait: Duration,
    /// The most that one task may cost, in US dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    budget: Option<f64>,
    /// The most that its tasks may cost in a day, in US dollars. It then starts no other until midnight UTC
    #[arg(long, value_name = "USD", value_parser = dollars)]
    daily_budget: Option<f64>,
    /// Take what these flags leave open from .agent-bridge/worker.toml, once you have approved that
    #[arg(long)]
    recipe: bool,
    /// Approve a new or changed recipe without asking
    #[arg(long, short)]
    yes: bool,
    /// A command that runs once in each new worktree, such as "npm ci"
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,
    /// A command that says whether the work is good, such as "npm test"
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// Another provider, which reads the checked change
    #[arg(long, value_name = "PROVIDER")]
    reviewer: Option<AgentKind>,
    /// How often a failed check or a review's objections go back to the agent
    #[arg(long, default_value_t = 2, value_name = "COUNT")]
    fix_rounds: u16,
    /// What comes before the setup, the run and the check, such as a sandbox or "mise exec --"
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    wrap: Option<Words>,
    /// What a person may have the worker do with a change, from the dashboard: merge or pr. Repeat it for both
    #[arg(long, value_name = "ACTION")]
    land: Vec<Land>,
    /// Exit after this many tasks
    #[arg(long, value_name = "COUNT")]
    max_tasks: Option<NonZero<usize>>,
    /// How long one task may run, not counting the time in which it waits
    #[arg(long, default_value = "1h", value_name = "DURATION", value_parser = period)]
    task_timeout: Duration,
    #[arg(skip)]
    model_of_recipe: Option<String>,
    #[command(flatten)]
    agent: AgentArgs,
    #[command(flatten)]
    hub: HubArgs,
    #[command(flatten)]
    model: ModelArgs,
}

impl Args {
    async fn isolation(&self, dir: &Path) -> anyhow::Result<Isolation> {
        let has_steps = self.setup.is_some() || self.check.is_some() || self.reviewer.is_some();
        ensure!(
            !has_steps || !self.in_place,
            "a setup, a check and a reviewer need a worktree; drop --in-place"
        );
        let is_recipes_default =
            self.recipe && self.permissions == Permissions::Edit && !self.in_place;
        if self.worktree || has_steps || is_recipes_default {
            return Ok(Isolation::Worktree);
        }
        if self.in_place {
            ensure!(
                self.jobs.get() == 1,
                "--in-place takes one job at a time, or tasks would edit the same files; drop --jobs"
            );
            return Ok(Isolation::InPlace);
        }
        if self.provider.is_empty() || !Repository::holds(dir) {
            return Ok(Isolation::InPlace);
        }
        if self.permissions == Permissions::Read {
            return Ok(Isolation::AsNeeded);
        }
        ensure!(
            !Repository::open(dir).await?.is_uncommitted(dir).await?,
            "{} has nothing committed, so a task's worktree would be empty; commit it, or pass --in-place",
            dir.display()
        );
        Ok(Isolation::Worktree)
    }
}

pub(crate) async fn run(mut args: Args, settings: &Settings) -> anyhow::Result<()> {
    ensure!(args.recipe || !args.yes, "--yes has no effect without --recipe");
    let agents_project =
        settings.value("AGENT_PROJECT_DIR").filter(|_| args.provider == [AgentKind::Builtin]);
    let dir = args.dir.clone().or(agents_project.map(PathBuf::from)).unwrap_or(".".into());
    let dir = bridge_disk::canonical(&dir)
        .with_context(|| format!("cannot work in {}", dir.display()))?;
    if args.recipe {
        args.fill_in(recipe_approval::approve(
            &RecipeFile::of(&dir, &args.hub.data_dir()?),
            args.yes,
        )?)?;
    }
    let shutdown = shutdown::signal()?;
    bridge_worker::run(configure(args, dir, settings).await?, shutdown).await
}

async fn configure(args: Args, dir: PathBuf, settings: &Settings) -> anyhow::Result<Config> {
    let isolation = args.isolation(&dir).await?;
    if !args.provider.is_empty() || !args.command.is_empty() {
        args.explicit.refuse_unused(&args.provider, isolation)?;
    }
    let (engines, reviewers) = (args.engines(&dir, settings)?, args.reviewers(&dir, settings)?);
    if args.explicit.has("trust") {
        Trust::of(&dir, &args.hub.data_dir()?).give()?;
    }
    // An empty flag turns the recipe's command off.
    let line = |line: Option<String>| Some(line?.trim().to_owned()).filter(|it| !it.is_empty());
    let wrap = args.wrap.map(|words| words.0).unwrap_or_default();
    Ok(Config {
        steps: Steps {
            setup: line(args.setup),
            check: line(args.check),
            fix_rounds: args.fix_rounds.into(),
            wrap,
        },
        reviewers,
        land: args.land,
        data_dir: std::path::absolute(args.hub.data_dir()?)?,
        endpoint: args.hub.endpoint(settings)?,
        engines,
        // AGENT_MODEL names the built-in agent's model, which a CLI may not know.
        model: args.explicit.value("model").or(args.model_of_recipe),
        permissions: args.permissions,
        allow: AllowedCommands::new(&args.allow)?,
        approvals: args.approvals,
        approval_wait: args.approval_wait,
        budget_usd: args.budget,
        daily_budget_usd: args.daily_budget,
        shared_slots: None,
        joined: Default::default(),
        secrets: settings.secrets(),
        skills: args.agent.skills(),
        allow_from: args.agent.allow_from(),
        name: args.agent.name,
        project: args.agent.project,
        output_dir: args.agent.output_dir,
        dir,
        credentials: variables::credentials().collect(),
        jobs: args.jobs.get().into(),
        isolation,
        keep: args.keep.0,
        max_tasks: args.max_tasks.map(NonZero::get),
        task_timeout: args.task_timeout,
    })
}
