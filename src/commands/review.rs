//! `agent-bridge review`

use std::{net::TcpListener, path::Path, pin::pin, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use bridge_client::{Endpoint, Rest, TaskEvent};
use bridge_protocol::{ErrorKind, Task, TaskStatus, params::Delegate};
use bridge_providers::{Capability, Provider};
use bridge_server::Server;
use bridge_worker::{Config, Engine, RecipeFile};
use bridge_workspace::{Repository, secrets::SendRules};
use tokio_util::sync::CancellationToken;

use super::setup::proxy_path;
use crate::{
    hub_args::HubArgs,
    landing::current_repository,
    settings::{Settings, variables},
    shutdown,
    terminal::{plain, prose, say},
};

const DIFF_BYTES: u64 = 500 << 10;
const POLL: Duration = Duration::from_millis(100);
const WORKER: &str = "reviewer";
/// Where a branch is likely to have begun.
const MAIN_BRANCHES: [&str; 4] = ["origin/HEAD", "main", "master", "@{upstream}"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent that reviews [default: the recipe's reviewer, or else the first that is installed]
    #[arg(long, value_parser = |name: &str| Capability::Headless.parse_provider(name))]
    provider: Option<Provider>,
    #[command(flatten)]
    hub: HubArgs,
}

/// The review has a hub and a worker of its own, which go with it.
pub(crate) async fn run(args: Args, settings: &Settings) -> Result<()> {
    let (signal, repository) = (shutdown::signal()?, current_repository().await?);
    let provider = args
        .provider
        .map_or_else(|| usual_reviewer(repository.top(), &args.hub.data_dir()?), Ok)?;
    let (subject, diff) = subject(&repository, provider).await?;
    eprintln!("{provider} reviews {subject}.");

    let (scratch, listener) = (tempfile::tempdir()?, TcpListener::bind("127.0.0.1:0")?);
    let url = format!("http://{}", listener.local_addr()?).parse().map_err(anyhow::Error::msg)?;
    let endpoint = Endpoint::new(url, None, None, None)?;
    let server = Server::open(bridge_server::Config::new(scratch.path().into()), listener).await?;
    let engine = Engine::Cli { provider, proxy: proxy_path()? };
    let config = Config {
        name: Some(WORKER.parse()?),
        credentials: variables::credentials().collect(),
        secrets: settings.secrets(),
        ..Config::new(endpoint.clone(), engine, repository.top().into(), scratch.path().into())
    };
    let (worker_stops, hub_stops) = (CancellationToken::new(), CancellationToken::new());
    let worker = async {
        let _then_the_hub = hub_stops.drop_guard_ref();
        bridge_worker::run(config, worker_stops.cancelled()).await
    };
    let review = async {
        let (_then_the_worker, hub) = (worker_stops.drop_guard_ref(), Rest::new(endpoint)?);
        tokio::select! {
            task = ask(&hub, &subject, &diff) => task,
            () = signal => bail!("the review was interrupted"),
        }
    };
    let ((), (), task) = tokio::try_join!(server.run(hub_stops.cancelled()), worker, review)?;
    let words = prose(task.result.as_deref().unwrap_or_default());
    ensure!(task.status == TaskStatus::Done, "the review failed: {words}");
    Ok(say(words.trim_end())?)
}

fn usual_reviewer(dir: &Path, data_dir: &Path) -> Result<Provider> {
    let of_recipe =
        RecipeFile::of(dir, data_dir).in_force()?.and_then(|it| Provider::named(&it.reviewer?));
    let installed =
        || Capability::Headless.providers().find(|it| which::which(it.program()).is_ok());
    of_recipe.or_else(installed).with_context(|| {
        format!("none of {} is on your PATH", Capability::Headless.list_programs("`"))
    })
}

/// The uncommitted work, or else the branch's own commits, or else the last commit: in words, and as a diff.
async fn subject(repository: &Repository, provider: Provider) -> Result<(String, String)> {
    let rules = SendRules::load(repository.top(), Some(provider)).await?;
    let snapshot = repository.snapshot(|path| rules.refusal(path).is_none()).await?;
    snapshot.left_out.iter().for_each(|files| eprintln!("Left out: {}", plain(files)));
    let mut since = snapshot.parent.map(|parent| ("your uncommitted work".to_owned(), parent));
    for name in MAIN_BRANCHES {
        let tip = Vec::from_iter(repository.resolve_commit(name).await?);
        let fork = repository
            .shared_ancestor(&snapshot.commit, &tip)
            .await?
            .filter(|it| *it != snapshot.commit);
        since = since.or(fork.map(|fork| (format!("the commits that {name} lacks"), fork)));
    }
    let last = repository
        .resolve_commit("HEAD~1")
        .await?
        .map(|parent| ("the last commit".to_owned(), parent));
    let (subject, base) =
        since.or(last).context("there is nothing to review: no edit, and only one commit")?;
    Ok((subject, repository.readable_diff(&base, &snapshot.commit, DIFF_BYTES).await?))
}

async fn ask(hub: &Rest, subject: &str, diff: &str) -> Result<Task> {
    let description = format!(
        "Review the diff below, which is {subject}. The current directory has it applied. Edit nothing. Report bugs, \
         risks and missing tests, the worst first, each with its file and line. End with DONE, and the review as \
         the result.\n\n{diff}"
    );
    let params = Delegate {
        description: Some(description.parse()?),
        to_agent: Some(WORKER.parse()?),
        ..Delegate::titled("Review this checkout".parse()?)
    };
    let id = loop {
        match hub.delegate(params.clone()).await {
            Err(error) if error.kind == ErrorKind::AgentNotFound => tokio::time::sleep(POLL).await,
            sent => break sent?.value.id,
        }
    };
    let (mut follower, mut trouble) = (hub.follow(id).every(POLL), pin!(trouble(hub)));
    loop {
        let event = tokio::select! {
            event = follower.next() => event?,
            trouble = &mut trouble => bail!("{}", plain(&trouble?)),
        };
        match event {
            TaskEvent::Ended(detail) => return Ok(detail.task),
            TaskEvent::Asked(_, question) => bail!("it asks: {}", prose(&question.text)),
            TaskEvent::HubAway(error) => return Err(error.into()),
            TaskEvent::Logged(_)
            | TaskEvent::Note(_)
            | TaskEvent::Changed(_)
            | TaskEvent::Stalled(_)
            | TaskEvent::QuestionClosed => {}
        }
    }
}

/// A worker would wait for a login or for a quota, which a person at a terminal should hear of.
async fn trouble(hub: &Rest) -> Result<String> {
    loop {
        if let Some(need) = hub.agents(&[]).await?.into_iter().find_map(|agent| agent.attention) {
            return Ok(need);
        }
        tokio::time::sleep(POLL).await;
    }
}
