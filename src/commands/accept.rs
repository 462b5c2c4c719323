//! `agent-bridge accept`, `agent-bridge decline` and `agent-bridge unshare`

use anyhow::{Result, ensure};
use bridge_protocol::{Acceptance, Agent, Name, Remark, Task, TaskId, params::Update};
use serde_json::json;

use crate::{
    console_args::{Console, ConsoleArgs, Target},
    settings::Settings,
    terminal::{ago, plain, say, table},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task's id [default: list the tasks that wait for your yes]
    #[arg(value_parser = crate::values::task_id)]
    id: Option<TaskId>,
    /// Accept that person's work in this project from now on, and their messages
    #[arg(long, requires = "id")]
    always: bool,
    #[command(flatten)]
    console: ConsoleArgs,
}

#[derive(clap::Args)]
pub(crate) struct DeclineArgs {
    #[command(flatten)]
    target: Target,
    /// Why, for its sender to read
    reason: Option<Remark>,
}

#[derive(clap::Args)]
pub(crate) struct UnshareArgs {
    /// The person whose work you have accepted with --always
    person: Name,
    /// Only in this project [default: in all of yours]
    #[arg(long)]
    project: Option<String>,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub(crate) async fn accept(args: Args, settings: &Settings) -> Result<()> {
    let console = args.console.open(settings)?;
    let Some(id) = args.id else { return list(&console).await };
    let answer = if args.always { Acceptance::Always } else { Acceptance::Once };
    let accepted = console.hub.update(Update { accept: Some(answer), ..Update::of(id) }).await?;
    let Task { from_owner: guest, to_name, .. } = &accepted.value;
    let mut words = format!("Accepted {id} for {}.", to_name.as_deref().unwrap_or_default());
    if args.always {
        words += &format!(
            " From now on the work of {guest} starts unasked in that project. To end that: agent-bridge unshare {}",
            shlex::try_quote(guest)?
        );
    }
    accepted.notice.iter().for_each(|notice| eprintln!("{}", plain(notice)));
    console.show(&accepted, || say(plain(&words)))
}

pub(crate) async fn decline(args: DeclineArgs, settings: &Settings) -> Result<()> {
    let (id, console) = (args.target.id, args.target.console.open(settings)?);
    let answer = Update { accept: Some(Acceptance::Decline), note: args.reason, ..Update::of(id) };
    console.show(&console.hub.update(answer).await?, || say(format!("Declined {id}.")))
}

pub(crate) async fn unshare(args: UnshareArgs, settings: &Settings) -> Result<()> {
    let (console, guest) = (args.console.open(settings)?, args.person.to_lowercase());
    let me = console.hub.whoami().await?.owner;
    let mut shared = console.hub.agents(&[("project", args.project)]).await?;
    shared.retain(|agent| agent.owned_by == me && agent.shared_with.contains(&guest));
    ensure!(!shared.is_empty(), "no such agent of yours is shared with {:?}", plain(&guest));
    // One agent stands for its whole project.
    let place = |agent: &Agent| agent.project.clone().unwrap_or(agent.name.clone());
    shared.sort_by_key(|agent| place(agent).to_lowercase());
    shared.dedup_by_key(|agent| place(agent).to_lowercase());
    let mut refusals = Vec::new();
    for agent in &shared {
        match console.hub.unshare(agent.id, &guest).await {
            Ok(now) => console.show(&now, || {
                say(plain(&format!(
                    "In {}, the work of {guest} waits for your yes again.",
                    place(agent)
                )))
            })?,
            Err(refusal) => refusals.push(refusal.message),
        }
    }
    ensure!(refusals.is_empty(), "{}", plain(&refusals.join(" ")));
    Ok(())
}

async fn list(console: &Console) -> Result<()> {
    let tasks = console.hub.tasks_to_accept().await?;
    let row = |task: &Task| {
        let (id, to) = (task.id.to_string(), task.to_name.clone().unwrap_or_default());
        vec![id, task.from_owner.clone(), to, ago(task.created_at), task.title.to_string()]
    };
    console.show(&json!({"tasks": tasks, "count": tasks.len()}), || {
        if tasks.is_empty() {
            return say("No task waits for your yes.");
        }
        table(&["ID", "FROM", "FOR", "SENT", "TITLE"], tasks.iter().map(row))?;
        say("Read one with `agent-bridge task ID`, and then `accept ID` or `decline ID`.")
    })
}
