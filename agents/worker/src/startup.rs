//! Starting a worker, and stopping it.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use bridge_client::{Link, Rest};
use bridge_protocol::{Name, RecipeSummary, limits, params::Register};
use bridge_workspace::checkout;
use tokio::{task::JoinSet, time::timeout};

use crate::{
    Config, Engine,
    daily_spending::DailySpending,
    dispatcher::Dispatcher,
    journal::Journal,
    known_secrets, readiness,
    worker::{HUB_TIMEOUT, Worker},
};

/// How long jobs get to report when the worker is stopped. The journal has what they could not.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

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
    registration.commits = match &repository {
        Some(repository) => Some(repository.landmarks().await?),
        None => Some(Vec::new()),
    };
    let journal = Journal::open(&config.data_dir, &identity)?;
    registration.instance = Some(journal.instance.parse()?);
    let (link, rest) = (
        Link::open(config.endpoint.clone(), registration, HUB_TIMEOUT),
        Rest::new(config.endpoint.clone())?,
    );
    let (obstacles, outages, received, last_self, untidy, stopping) = Default::default();
    let daily_spending = DailySpending::load(&journal).await;
    let worker = Arc::new(Worker {
        config,
        link,
        rest,
        journal,
        repository,
        obstacles,
        outages,
        daily_spending,
        last_self,
        received,
        untidy,
        stopping,
    });

    let mut dispatcher = Dispatcher::new(worker.clone());
    // This is a task of its own, so that stopping does not cut a merge short.
    let mut landing = JoinSet::new();
    if !worker.config.land.is_empty() {
        landing.spawn(worker.clone().keep_landing());
    }
    let outcome = tokio::select! {
        // A spent budget must be seen before the next task is.
        biased;
        Err(error) = worker.keep_daily_budget() => Err(error),
        outcome = dispatcher.take_tasks() => outcome,
        () = worker.keep_tidy() => Ok(()),
        () = worker.keep_telling_branch() => Ok(()),
        () = shutdown => Ok(()),
    };
    worker.stopping.cancel();
    let wind_down = async {
        dispatcher.join().await;
        landing.join_all().await;
        worker.prune_worktrees().await;
    };
    if timeout(SHUTDOWN_TIMEOUT, wind_down).await.is_err() {
        tracing::info!("stopping with jobs unreported, which the next start takes up");
    }
    Ok(outcome?)
}

async fn registration(config: &Config) -> anyhow::Result<Register> {
    let providers: Vec<_> = config.engines.iter().filter_map(Engine::provider).collect();
    let client = providers.first().map_or("worker".into(), |default| format!("{default}-worker"));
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
        providers: Some(providers.into_iter().filter_map(Name::nearest).collect()),
        budget_usd: config.budget_usd,
        recipe: Some(summary(config).await?),
        allow_from: Some(config.allow_from.clone()),
        ..Register::named(name)
    })
}

/// Every token may read the roster, so known secrets are blanked.
async fn summary(config: &Config) -> anyhow::Result<RecipeSummary> {
    let secrets = known_secrets::gather(config, vec![config.dir.clone()], Vec::new()).await?;
    let shown = |line: &String| {
        bridge_text::prefix(&secrets.redact(line.clone()), limits::TITLE_CHARS).to_owned()
    };
    Ok(RecipeSummary {
        jobs: config.jobs.try_into()?,
        setup: config.steps.setup.as_ref().map(shown),
        check: config.steps.check.as_ref().map(shown),
        reviewer: config.reviewers.first().and_then(Engine::provider).map(Into::into),
        daily_budget_usd: config.daily_budget_usd,
        land: Some(config.land.clone()),
    })
}
