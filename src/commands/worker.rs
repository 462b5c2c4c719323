//! `agent-bridge worker`

mod flags;

use std::{
    ffi::OsString,
    num::NonZero,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use anyhow::{Context, ensure};
use bridge_protocol::Seconds;
use bridge_providers::{Provider, headless::Permissions};
use bridge_runtime::Trust;
use bridge_worker::{Config, Engine, Isolation};
use bridge_workspace::Repository;

use self::flags::TypedFlags;
use super::setup::proxy_path;
use crate::{
    agent_args::AgentArgs,
    hub_args::HubArgs,
    model_args::{ModelArgs, ProjectArgs},
    settings::Settings,
    shutdown,
    values::period,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    // It comes first, because clap takes each later field out of the matches that it copies.
    #[command(flatten)]
    typed: TypedFlags,
    /// The agent CLI that does the tasks: claude, codex or gemini. Or builtin, for any model
    #[arg(long, conflicts_with = "command")]
    provider: Option<Doer>,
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
    /// What the CLI may do unasked: read, or edit files too. Anything more is denied, or with builtin, asked
    #[arg(long, default_value = "read")]
    permissions: Permissions,
    /// Exit after this many tasks
    #[arg(long, value_name = "COUNT")]
    max_tasks: Option<NonZero<usize>>,
    /// How long one task may run, not counting the time in which it waits
    #[arg(long, default_value = "1h", value_name = "DURATION", value_parser = period)]
    task_timeout: Duration,
    #[command(flatten)]
    agent: AgentArgs,
    #[command(flatten)]
    hub: HubArgs,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(Clone, Copy)]
enum Doer {
    Cli(Provider),
    Builtin,
}

impl FromStr for Doer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().eq_ignore_ascii_case("builtin") {
            true => Ok(Self::Builtin),
            false => text
                .parse()
                .map(Self::Cli)
                .or(Err("the providers are claude, codex, gemini and builtin")),
        }
    }
}

impl Args {
    async fn isolation(&self, dir: &Path) -> anyhow::Result<Isolation> {
        if self.worktree {
            return Ok(Isolation::Worktree);
        }
        if self.in_place {
            ensure!(
                self.jobs.get() == 1,
                "--in-place takes one job at a time, or tasks would edit the same files; drop --jobs"
            );
            return Ok(Isolation::InPlace);
        }
        let may_edit = self.provider.is_some() && self.permissions == Permissions::Edit;
        if !may_edit || !Repository::holds(dir) {
            return Ok(Isolation::InPlace);
        }
        ensure!(
            !Repository::open(dir).await?.is_uncommitted(dir).await?,
            "{} has nothing committed, so a task's worktree would be empty; commit it, or pass --in-place",
            dir.display()
        );
        Ok(Isolation::Worktree)
    }
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let shutdown = shutdown::signal()?;
    let agents_project = settings
        .secret("AGENT_PROJECT_DIR")
        .filter(|_| matches!(args.provider, Some(Doer::Builtin)));
    let dir = args.dir.clone().or(agents_project.map(PathBuf::from)).unwrap_or(".".into());
    let dir = dir.canonicalize().with_context(|| format!("cannot work in {}", dir.display()))?;
    let isolation = args.isolation(&dir).await?;
    if args.provider.is_some() || !args.command.is_empty() {
        args.typed.refuse_unused(args.provider, isolation)?;
    }
    let engine = match (args.provider, args.command.split_first()) {
        (Some(Doer::Builtin), _) => {
            let project = ProjectArgs { dir: Some(dir.clone()), permissions: args.permissions };
            let config = args.model.config(project, args.hub.data_dir()?, settings)?;
            config.model()?;
            Engine::Builtin { config: config.into(), proxy: proxy_path()? }
        }
        (Some(Doer::Cli(provider)), _) => {
            if args.typed.has("trust") {
                Trust::of(&dir, &args.hub.data_dir()?).give()?;
            }
            // AGENT_MODEL names the built-in agent's model, which a CLI may not know.
            let model = args.typed.value("model");
            Engine::Cli { provider, permissions: args.permissions, model, proxy: proxy_path()? }
        }
        (None, command) => {
            let (program, arguments) =
                command.context("say who does the work: `--provider claude` (or codex, gemini or builtin), or `-- COMMAND`")?;
            Engine::Command { program: program.into(), arguments: arguments.into() }
        }
    };
    let config = Config {
        data_dir: std::path::absolute(args.hub.data_dir()?)?,
        endpoint: args.hub.endpoint(settings)?,
        engine,
        skills: args.agent.skills(),
        allow_from: args.agent.allow_from(),
        name: args.agent.name,
        project: args.agent.project,
        output_dir: args.agent.output_dir,
        dir,
        jobs: args.jobs.get().into(),
        isolation,
        keep: args.keep.0,
        max_tasks: args.max_tasks.map(NonZero::get),
        task_timeout: args.task_timeout,
    };
    bridge_worker::run(config, shutdown).await
}
