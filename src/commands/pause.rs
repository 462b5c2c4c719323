//! `agent-bridge pause`, `agent-bridge resume` and `agent-bridge retire`

use std::time::Duration;

use anyhow::bail;
use bridge_client::Rest;
use bridge_protocol::{Agent, Time};

use crate::{
    console_args::ConsoleArgs,
    settings::Settings,
    terminal::{plain, say},
    values::period,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How long it gets no new tasks [default: until it is resumed]
    #[arg(long = "for", default_value = "100years", hide_default_value = true, value_name = "DURATION", value_parser = period)]
    length: Duration,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub(crate) struct Target {
    /// An agent's id, name or project/name
    agent: String,
    #[command(flatten)]
    console: ConsoleArgs,
}

pub(crate) async fn pause(args: Args, settings: &Settings) -> anyhow::Result<()> {
    pause_until(args.target, chrono::Utc::now() + args.length, settings).await
}

pub(crate) async fn resume(target: Target, settings: &Settings) -> anyhow::Result<()> {
    pause_until(target, Time::UNIX_EPOCH, settings).await
}

pub(crate) async fn retire(target: Target, settings: &Settings) -> anyhow::Result<()> {
    let console = target.console.open(settings)?;
    let agent = console.hub.retire(find(&console.hub, &target.agent).await?.id).await?;
    console
        .show(&agent, || say(plain(&format!("No more tasks are routed to {}.", agent.address()))))
}

async fn pause_until(target: Target, until: Time, settings: &Settings) -> anyhow::Result<()> {
    let console = target.console.open(settings)?;
    let agent = console.hub.pause(&find(&console.hub, &target.agent).await?, until).await?;
    let state = match agent.pause(chrono::Utc::now()) {
        Some(paused) => format!("is {paused}"),
        None => "takes new tasks again".into(),
    };
    console.show(&agent, || say(plain(&format!("{} {state}.", agent.address()))))
}

async fn find(hub: &Rest, address: &str) -> anyhow::Result<Agent> {
    let mut agents = hub.agents(&[]).await?;
    agents.retain(|it| {
        [it.id.to_string(), it.name.clone(), it.address()]
            .iter()
            .any(|name| name.to_lowercase() == address.to_lowercase())
    });
    match &agents[..] {
        [agent] => Ok(agent.clone()),
        [] => bail!("there is no agent {address:?}; `agent-bridge agents` lists them"),
        several => bail!(
            "{address:?} could be any of {}",
            several.iter().map(Agent::address).collect::<Vec<_>>().join(", ")
        ),
    }
}
