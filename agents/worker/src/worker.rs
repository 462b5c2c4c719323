//! The worker as an agent: who it is, and what all its jobs share.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use bridge_client::{Link, Rest};
use bridge_protocol::{
    Agent, Error, ErrorKind, Name, Operation,
    params::{Register, UpdateStatus},
};
use bridge_workspace::{Repository, checkout};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{Config, Engine, crew::Crew, journal::Journal, obstacles::Obstacles, readiness};

/// How long one try waits for the hub. Whatever matters is then tried again.
pub(crate) const PATIENCE: Duration = Duration::from_secs(20);
/// How long jobs get to report when the worker is stopped. The journal has what they could not.
const FAREWELL: Duration = Duration::from_secs(5);
pub(crate) const RETRY: Duration = Duration::from_secs(1);
/// How often an idle worker looks for what it has kept long enough, at most.
const TIDY_PERIOD: Duration = Duration::from_secs(60 * 60);

pub(crate) struct Worker {
    pub(crate) config: Config,
    pub(crate) link: Link,
    pub(crate) rest: Rest,
    pub(crate) journal: Journal,
    /// `None` if it works in place.
    pub(crate) repository: Option<Repository>,
    pub(crate) obstacles: Obstacles,
    /// Signalled when a job has ended.
    pub(crate) untidy: Notify,
    pub(crate) stopping: CancellationToken,
}

/// Works until `shutdown`, or until it has done its `max_tasks`.
pub async fn run(config: Config, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
    let repository = readiness::check_at_start(&config).await?;
    let mut registration = registration(&config).await?;
    // The journal is named after this, so it must be spelt the same by every version.
    let identity = serde_json::to_string(&(
        config.endpoint.url().to_string(),
        &registration.name,
        &registration.project,
        config.dir.to_string_lossy(),
    ))?;
    let journal = Journal::open(&config.data_dir, &identity)?;
    registration.instance = Some(journal.instance.parse()?);
    let (link, rest) = (
        Link::open(config.endpoint.clone(), registration, PATIENCE),
        Rest::new(config.endpoint.clone())?,
    );
    let (obstacles, untidy, stopping) = Default::default();
    let worker =
        Arc::new(Worker { config, link, rest, journal, repository, obstacles, untidy, stopping });

    let mut crew = Crew::new(worker.clone());
    let outcome = tokio::select! {
        outcome = crew.take_tasks() => outcome,
        () = worker.keep_tidy() => Ok(()),
        () = shutdown => Ok(()),
    };
    worker.stopping.cancel();
    let farewell = async {
        crew.join().await;
        worker.prune_worktrees().await;
    };
    timeout(FAREWELL, farewell).await.ok();
    Ok(outcome?)
}

impl Worker {
    /// Calls until the hub answers, however long it is away. It is for calls that are harmless to repeat.
    pub(crate) async fn persist<O: Operation + Clone>(&self, params: O) -> Result<O::Reply, Error> {
        loop {
            match self.link.call(params.clone()).await {
                Err(error) if error.kind == ErrorKind::Unavailable => sleep(RETRY).await,
                answer => return answer,
            }
        }
    }

    /// This worker as the hub knows it. A status update that sets nothing only reads.
    pub(crate) async fn me(&self) -> Result<Agent, Error> {
        self.persist(UpdateStatus::default()).await
    }

    /// Never returns. It runs beside the jobs, so that a task seldom waits for another's cleaning up.
    async fn keep_tidy(&self) {
        let mut clock = tokio::time::interval(self.config.keep.clamp(RETRY, TIDY_PERIOD));
        clock.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                _ = clock.tick() => self.journal.prune(),
                () = self.untidy.notified() => {}
            }
            self.prune_worktrees().await;
        }
    }

    pub(crate) async fn prune_worktrees(&self) {
        if let Some(repository) = &self.repository
            && let Err(error) = repository.prune(self.journal.dir(), self.config.keep).await
        {
            tracing::warn!("cannot remove old worktrees: {error:#}");
        }
    }
}

async fn registration(config: &Config) -> anyhow::Result<Register> {
    let client = match &config.engine {
        Engine::Cli { provider, .. } => format!("{}-worker", provider.program()),
        Engine::Builtin { .. } => "builtin-worker".into(),
        Engine::Command { .. } => "worker".into(),
    };
    let machine = bridge_client::machine_name();
    let name = config.name.clone().unwrap_or_else(|| bridge_client::default_agent_name(&client));
    let project = match &config.project {
        Some(project) => Some(project.clone()),
        None => checkout::project_name(&config.dir).await,
    };
    let folder = project.as_ref().filter(|_| config.project.is_none());
    Ok(Register {
        repository: checkout::identify(&config.dir, folder).await,
        project,
        skills: Some(config.skills.clone()),
        machine,
        client: Some(client.parse::<Name>().context("a client's name")?),
        wake: Name::nearest("worker"),
        is_worker: Some(true),
        allow_from: Some(config.allow_from.clone()),
        ..Register::named(name)
    })
}
