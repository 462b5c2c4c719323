//! `agent-bridge up`

pub(crate) mod foreground;
pub(super) mod plan;

use std::{fs, time::Duration};

use anyhow::{Context, Result, bail};
use bridge_server::Tokens;
use bridge_service::{Home, HubState, Manager, Remote, Report};
use tokio::time::{sleep, timeout};

use self::plan::{Plan, ServiceArgs};
use super::{serve, setup};
use crate::{
    settings::{Given, Settings},
    terminal::{plain, say},
};

/// A hub may have a large store to migrate.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const START_POLL: Duration = Duration::from_millis(25);

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Args {
    #[command(flatten)]
    given: Given,
    /// Connect the agent CLIs without asking
    #[arg(long, short)]
    yes: bool,
    /// Be the service, in this terminal, and install nothing
    #[arg(long)]
    foreground: bool,
    /// The process has the service's environment already.
    #[arg(long, hide = true, requires = "foreground")]
    prepared: bool,
    #[command(flatten)]
    service: ServiceArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> Result<()> {
    if args.foreground {
        return foreground::run(args, settings).await;
    }
    let mut plan = Plan::new(&args, settings)?;
    if setup::installed().is_empty() {
        say("No agent CLI is on your PATH. When one is, run `agent-bridge up` again.")?;
    } else if let Err(error) = setup::connect_all(args.yes).await {
        eprintln!("{error:#}. `agent-bridge setup` connects the agent CLIs later.");
    }
    plan.launch.capture_environment();
    plan.save(settings)?;

    if let Some(running) = Remote::find(&plan.home).await? {
        running.stop().await?;
    }
    let (manager, service) = (Manager::detect().await, plan.invocation(settings)?);
    match manager {
        Some(manager) => manager.start(&plan.home, &service).await?,
        None => service.detach(&plan.home)?,
    }
    let report = started(&plan.home).await?;
    match manager {
        Some(manager) => say(format!(
            "The service is running, as {manager}. {}",
            manager.advice().unwrap_or_default()
        ))?,
        None => say(
            "The service is running. There is no service manager here, so it will not survive a reboot. After one, run \
             `agent-bridge up` again.",
        )?,
    }
    say(format!(
        "It has this shell's environment, and its log is {}",
        plan.home.log_path().display()
    ))?;
    describe_hub(&plan, report.hub).await?;
    if plan.home.projects().is_empty() {
        say(
            "Next, in a repository that should take work with nobody there:\n  agent-bridge project add",
        )?;
    }
    Ok(())
}

/// Waits until the service has tried to start its hub.
async fn started(home: &Home) -> Result<Report> {
    let wait = async {
        loop {
            match Remote::find(home).await? {
                Some(Remote { report, .. }) if report.hub != HubState::Starting => {
                    return Ok(report);
                }
                Some(_) | None => sleep(START_POLL).await,
            }
        }
    };
    timeout(START_TIMEOUT, wait).await.with_context(|| {
        let log = fs::read_to_string(home.log_path()).unwrap_or_default();
        let last = log.lines().last().unwrap_or("It has logged nothing.");
        format!("the service did not start. `agent-bridge up --foreground` shows why. {last}")
    })?
}

async fn describe_hub(plan: &Plan, state: HubState) -> Result<()> {
    let url = &plan.url;
    match state {
        HubState::Serving { url, is_guarded: true } => {
            let storage = plan
                .hub
                .as_ref()
                .context("the service keeps a hub after all")?
                .server
                .storage
                .clone();
            let link =
                tokio::task::spawn_blocking(move || Tokens::open(&storage)?.note_guarded_start());
            say(serve::guarded_advice(&url, link.await??).trim_end())?;
        }
        HubState::Serving { is_guarded: false, .. } | HubState::Starting => {
            say(format!("The dashboard is at {url}"))?
        }
        HubState::Joined => {
            say(format!("This machine has joined the hub at {url}, so the service keeps none."))?
        }
        HubState::RunByHand => say(format!("The dashboard is at {url}. {RUN_BY_HAND}"))?,
        HubState::Failed { problem } => {
            bail!("its hub cannot start, and it keeps trying: {}", plain(&problem))
        }
    }
    Ok(())
}

pub(super) const RUN_BY_HAND: &str =
    "A hub is already running by hand. Stop that `agent-bridge serve`, and the service takes over.";
