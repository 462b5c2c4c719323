//! `agent-bridge retry`

use std::process::ExitCode;

use anyhow::ensure;
use bridge_protocol::{Name, Title, params::Delegate};

use crate::{console_args::Target, sending, settings::Settings};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    target: Target,
    /// The agent that a worker is to run this time, such as codex
    #[arg(long)]
    provider: Option<Name>,
    /// What to start from this time, as for `delegate` [default: what it was sent with]
    #[arg(long)]
    base: Option<Title>,
    /// Show its progress, and print its result
    #[arg(long)]
    wait: bool,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    let console = args.target.console.open(settings)?;
    let (hub, old) = (&console.hub, console.hub.task(args.target.id).await?.task);
    ensure!(old.status.has_ended(), "{} is still {}; cancel it first", old.id, old.status);
    let mut params = Delegate {
        repeats: Some(old.id),
        provider: args.provider,
        base: args.base,
        ..Delegate::titled(old.title.parse()?)
    };
    if params.base.is_some() {
        // The commits to send depend on which workers the task may go to.
        let name = |text: Option<String>| Name::nearest(&text?);
        (params.to_project, params.skill) = (name(old.to_project), name(old.skill));
        if params.candidates().is_none() {
            params.to_agent = old.to_agent.map(|id| id.to_string().parse()).transpose()?;
        }
        sending::add_base(hub, &mut params).await?;
    }
    let new = sending::send(hub, params).await?;
    sending::report(&console, &[new], args.wait).await
}
