//! `agent-bridge delegate`

use std::{path::PathBuf, process::ExitCode};

use anyhow::anyhow;
use bridge_protocol::{Name, Seconds, TaskId, Title, params::Delegate};

use crate::{
    console_args::ConsoleArgs,
    sending::{self, UPLOAD_OUTAGE_WAIT},
    settings::Settings,
    values::text_or_stdin,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").args(["to", "project", "skill", "follows"]).required(true).multiple(true))]
pub(crate) struct Args {
    /// What is to be done, in a line
    title: Title,
    /// All that the agent needs to know, or - to read it from stdin
    description: Option<String>,
    /// An agent's id, name or project/name
    #[arg(long, value_name = "AGENT")]
    to: Option<Title>,
    /// Any agent of this project
    #[arg(long)]
    project: Option<Name>,
    /// Any agent with this skill
    #[arg(long)]
    skill: Option<Name>,
    /// A task that must be DONE first
    #[arg(long, value_name = "ID", value_parser = crate::values::task_id)]
    depends_on: Vec<TaskId>,
    /// What a worker starts from: a branch, a commit, a task's change, or working, for this checkout as it is [default: its dependencies' changes, or else working, or else the project's branch]
    #[arg(long)]
    base: Option<Title>,
    /// An ended task to go on from, with the same agent and branch
    #[arg(long, value_name = "ID", value_parser = crate::values::task_id)]
    follows: Option<TaskId>,
    /// A file to send along
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Fail it if it has not ended by then
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Seconds>,
    /// Above 1, started work may be redone if its agent vanishes
    #[arg(long, value_name = "COUNT")]
    max_attempts: Option<u32>,
    /// The agent that a worker is to run, such as codex. Repeat it to send the same task to each
    #[arg(long)]
    provider: Vec<Name>,
    /// The model that a worker is to use
    #[arg(long, value_name = "NAME")]
    model: Option<Name>,
    /// The most that it may cost, in US dollars
    #[arg(long = "budget", value_name = "USD", value_parser = crate::values::dollars)]
    budget_usd: Option<f64>,
    /// Show its progress, print its result, and exit with 0 if DONE, 1 if FAILED or 3 if CANCELLED
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    let console = args.console.open(settings)?;
    let description = args.description.map(text_or_stdin).transpose()?;
    let mut files = Vec::new();
    for path in &args.files {
        files.push(console.hub.upload(path, UPLOAD_OUTAGE_WAIT).await?.id.to_string());
    }
    let mut params = Delegate {
        description: description
            .map(|text| text.parse())
            .transpose()
            .map_err(|it| anyhow!("the description {it}"))?,
        to_agent: args.to,
        to_project: args.project,
        skill: args.skill,
        depends_on: Some(args.depends_on),
        timeout_seconds: args.timeout,
        max_attempts: args.max_attempts,
        files: Some(files),
        base: args.base,
        follows: args.follows,
        model: args.model,
        budget_usd: args.budget_usd,
        ..Delegate::titled(args.title)
    };
    sending::add_base(&console.hub, &mut params).await?;
    let (mut providers, mut tasks) =
        (Vec::from_iter(args.provider.into_iter().map(Some)), Vec::new());
    if providers.is_empty() {
        providers.push(None);
    }
    for provider in providers {
        match sending::send(&console.hub, Delegate { provider, ..params.clone() }).await {
            Ok(task) => {
                params.repeats = Some(task.value.id);
                tasks.push(task);
            }
            // Those that were sent before it must still be named.
            Err(error) => return sending::report(&console, &tasks, false).await.and(Err(error)),
        }
    }
    sending::report(&console, &tasks, args.wait).await
}
