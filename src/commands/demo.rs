//! `agent-bridge demo`: the main job from start to end, on a throwaway hub and repository.

pub(crate) mod script;

use std::{net::TcpListener, path::Path, time::Duration};

use anyhow::Context;
use bridge_client::{Endpoint, Rest};
use bridge_protocol::{AgentId, Land, params::Delegate};
use bridge_server::Server;
use bridge_worker::{Engine, Isolation, Steps};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{shutdown, terminal::say};

const PROJECT: &str = "shop";
const WORKER: &str = "demo-agent";
/// How long a call waits for a hub that is away.
const OUTAGE_WAIT: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The port to listen on [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<()> {
    let signal = shutdown::signal()?;
    let dir = tempfile::Builder::new().prefix("agent-bridge-demo-").tempdir()?;
    let (repository, data_dir) = (dir.path().join(PROJECT), dir.path().join("data"));
    script::create_repository(&repository).await?;
    let listener = TcpListener::bind(("127.0.0.1", args.port))
        .with_context(|| format!("cannot listen on port {}", args.port))?;
    let url = format!("http://{}", listener.local_addr()?);
    let server = Server::open(bridge_server::Config::new(data_dir.clone()), listener).await?;
    let endpoint = Endpoint::new(url.parse().map_err(anyhow::Error::msg)?, None, None, None)?;
    let worker = worker(endpoint.clone(), &repository, &data_dir)?;
    let (joined, person) = (worker.joined.subscribe(), Rest::new(endpoint)?);

    // The worker stops first, so that it can still tell the hub.
    let (worker_stops, hub_stops) = (CancellationToken::new(), CancellationToken::new());
    let work = async {
        let _then_the_hub = hub_stops.drop_guard_ref();
        bridge_worker::run(worker, worker_stops.cancelled()).await
    };
    let show = async {
        let _then_the_worker = worker_stops.drop_guard_ref();
        let invite = async {
            invite(&person, joined, &url, &repository).await?;
            std::future::pending().await
        };
        tokio::select! {
            () = signal => Ok(()),
            failure = invite => failure,
        }
    };
    tokio::try_join!(server.run(hub_stops.cancelled()), work, show)?;
    Ok(dir.close()?)
}

fn worker(
    endpoint: Endpoint,
    repository: &Path,
    data_dir: &Path,
) -> anyhow::Result<bridge_worker::Config> {
    let engine = Engine::Command {
        program: std::env::current_exe()?.into(),
        arguments: vec!["demo-job".into(), "--log-level=warn".into()],
    };
    Ok(bridge_worker::Config {
        name: Some(WORKER.parse()?),
        project: Some(PROJECT.parse()?),
        credentials: crate::settings::variables::credentials().collect(),
        isolation: Isolation::Worktree,
        steps: Steps { check: Some(script::CHECK.into()), fix_rounds: 2, ..Steps::default() },
        land: vec![Land::Merge],
        ..bridge_worker::Config::new(endpoint, engine, repository.into(), data_dir.into())
    })
}

/// Sends the task once the worker is there, and says what to do.
async fn invite(
    person: &Rest,
    mut joined: watch::Receiver<Option<AgentId>>,
    url: &str,
    repository: &Path,
) -> anyhow::Result<()> {
    joined.wait_for(Option::is_some).await?;
    let (description, to_project) = (Some(script::DESCRIPTION.parse()?), Some(PROJECT.parse()?));
    let task = Delegate { description, to_project, ..Delegate::titled(script::TITLE.parse()?) };
    let (id, repository) = (person.delegate(task).await?.value.id, repository.display());
    Ok(say(format!(
        "The demo's dashboard is at {url}\n\n\
         An agent has a task in the throwaway repository {repository}.\n\
         A script stands in for its model. Open {url}/#/tasks/{id}\n\n  \
         1. Watch its log, and approve the command that it asks for.\n  \
         2. Its first try fails the repository's tests, so it is sent back to mend that.\n  \
         3. Read the diff, and merge it.\n\n\
         Ctrl-C stops it all and deletes its data."
    ))?)
}
