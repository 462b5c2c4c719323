//! `agent-bridge demo`: a throwaway hub, and real workers that run this program's own small jobs.

pub(crate) mod jobs;

use std::{io::Write, net::TcpListener, path::Path, time::Duration};

use anyhow::Context;
use bridge_client::{Endpoint, Link, Rest};
use bridge_protocol::{
    Error,
    params::{Delegate, ListAgents, Register, Wait},
};
use bridge_server::Server;
use bridge_worker::Engine;
use clap::ValueEnum;
use futures_util::future::try_join_all;
use tokio_util::sync::CancellationToken;

use self::jobs::Job;
use crate::shutdown;

const PATIENCE: Duration = Duration::from_secs(20);
/// Between the tasks that keep the dashboard moving.
const CHORE_PERIOD: Duration = Duration::from_secs(8);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The port to listen on [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

pub(crate) async fn run(args: Args) -> anyhow::Result<()> {
    let signal = shutdown::signal()?;
    let dir = tempfile::Builder::new().prefix("agent-bridge-demo-").tempdir()?;
    let listener = TcpListener::bind(("127.0.0.1", args.port))
        .with_context(|| format!("cannot listen on port {}", args.port))?;
    let url = format!("http://{}", listener.local_addr()?);
    let server = Server::open(bridge_server::Config::new(dir.path().into()), listener).await?;
    let endpoint = Endpoint::new(url.parse().map_err(anyhow::Error::msg)?, None, None, None)?;
    let greeting = format!(
        "The demo's dashboard is at {url}\n\n\
         Three workers are doing small jobs. One will soon have a question for you, under \"Needs you\".\n\
         From another terminal, try:\n  agent-bridge watch --url {url}\n\n\
         Ctrl-C stops it all and deletes its data.\n"
    );
    std::io::stdout().write_all(greeting.as_bytes()).ok();

    // The workers stop first, so that they can still tell the hub.
    let (workers_stop, hub_stops) = (CancellationToken::new(), CancellationToken::new());
    let workers = Job::value_variants().iter().map(async |job| {
        bridge_worker::run(worker(*job, &endpoint, dir.path())?, workers_stop.cancelled()).await
    });
    let workers = async {
        let _then_the_hub = hub_stops.drop_guard_ref();
        try_join_all(workers).await
    };
    let direction = async {
        let _then_the_workers = workers_stop.drop_guard_ref();
        tokio::select! {
            () = signal => Ok(()),
            failure = plan(endpoint.clone(), Rest::new(endpoint.clone())?) => failure.map_err(anyhow::Error::from),
        }
    };
    tokio::try_join!(server.run(hub_stops.cancelled()), workers, direction)?;
    Ok(dir.close()?)
}

fn worker(job: Job, endpoint: &Endpoint, dir: &Path) -> anyhow::Result<bridge_worker::Config> {
    let (name, project, skill) = job.worker();
    Ok(bridge_worker::Config {
        endpoint: endpoint.clone(),
        engine: Engine::Command {
            program: std::env::current_exe()?.into(),
            arguments: vec!["demo-job".into(), skill.into()],
        },
        name: Some(name.parse()?),
        project: Some(project.parse()?),
        skills: vec![skill.parse()?],
        allow_from: Vec::new(),
        dir: dir.into(),
        data_dir: dir.into(),
        output_dir: "output".into(),
        jobs: 1,
        isolation: bridge_worker::Isolation::InPlace,
        keep: Duration::ZERO,
        max_tasks: None,
        task_timeout: PATIENCE,
    })
}

/// What an agent would do for a user who asked for a report. It returns only if it fails.
async fn plan(endpoint: Endpoint, person: Rest) -> Result<(), Error> {
    let me = Register { project: Some("demo".parse()?), ..Register::named("planner".parse()?) };
    let link = Link::open(endpoint, me, PATIENCE);
    let mut changes = link.changes();
    while link.call(ListAgents::default()).await?.len() <= Job::value_variants().len() {
        tokio::time::timeout(Duration::from_millis(50), changes.changed()).await.ok();
    }
    let primes = async |limit: u32| {
        let task =
            task(Job::Primes, &format!("Count the primes below {limit}"), &limit.to_string())?;
        Ok::<_, Error>(link.call(task).await?.value.id)
    };
    let words = task(Job::Words, "Find the commonest words", bridge_protocol::tools::INSTRUCTIONS)?;
    let depends_on = Some(vec![primes(100_000).await?, link.call(words).await?.value.id]);
    // Sent as a person, so that its question goes straight to one.
    let report = task(Job::Report, "Write a report of both results", "Ask what to call it.")?;
    person.delegate(Delegate { depends_on, ..report }).await?;
    for step in (2..50).cycle() {
        tokio::time::sleep(CHORE_PERIOD).await;
        link.call(Wait {
            task_ids: vec![primes(step * 100_000).await?],
            timeout_seconds: None,
            peek: false,
        })
        .await?;
    }
    Ok(())
}

fn task(job: Job, title: &str, input: &str) -> Result<Delegate, Error> {
    let (description, skill) = (Some(input.parse()?), Some(job.worker().2.parse()?));
    Ok(Delegate { description, skill, ..Delegate::titled(title.parse()?) })
}
