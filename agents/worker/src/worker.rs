//! The worker as an agent: who it is, and what all its jobs share.

use std::{collections::VecDeque, path::Path, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use bridge_client::{Link, Rest};
use bridge_process::Environment;
use bridge_protocol::{Agent, Error, ErrorKind, File, Time, params::UpdateStatus};
use bridge_workspace::Repository;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::{
    Config, daily_spending::DailySpending, journal::Journal, obstacles::Obstacles, outages::Outages,
};

/// How long one try waits for the hub. Whatever matters is then tried again.
pub(crate) const HUB_TIMEOUT: Duration = Duration::from_secs(20);
pub(crate) const RETRY: Duration = Duration::from_secs(1);
/// How long an upload is tried again while the hub's disk is full or the token is at its quota.
const ROOM_WAIT: Duration = Duration::from_secs(10 * 60);
/// How often an idle worker looks for what it has kept long enough, at most.
const TIDY_PERIOD: Duration = Duration::from_secs(60 * 60);

/// How often a wait looks at the clock, which goes on while a laptop sleeps, and asks whether an operator
/// has resumed the worker.
pub(crate) const CLOCK_PERIOD: Duration = Duration::from_secs(2);

/// These name the terminal of whoever started the worker, where a run must not ask for a password.
const TERMINAL_VARIABLES: [&str; 2] = ["GPG_TTY", "SSH_TTY"];

const REMEMBERED_COMMITS: usize = 6;

#[derive(PartialEq)]
pub(crate) enum PauseEnd {
    RanOut,
    /// By an operator.
    Resumed,
}

pub(crate) struct Worker {
    pub(crate) config: Config,
    pub(crate) link: Link,
    pub(crate) rest: Rest,
    pub(crate) journal: Journal,
    /// `None` if it works in place.
    pub(crate) repository: Option<Repository>,
    pub(crate) obstacles: Obstacles,
    pub(crate) outages: Outages,
    pub(crate) daily_spending: DailySpending,
    /// What [`Self::me`] last found.
    pub(crate) last_self: Mutex<Option<Agent>>,
    /// The last few commits that senders have sent, which need not be sent again.
    pub(crate) received: Mutex<VecDeque<String>>,
    /// Signalled when a job has ended.
    pub(crate) untidy: Notify,
    pub(crate) stopping: CancellationToken,
}

impl Worker {
    /// Uploads a file, however long the hub is away. A hub that has no room for it gets a while to make some.
    pub(crate) async fn upload(&self, path: &Path) -> Result<File, Error> {
        Rest::inspect(path).await?;
        let send = async || loop {
            match self.rest.upload(path, HUB_TIMEOUT).await {
                Err(error) if error.kind == ErrorKind::Unavailable => {}
                sent => return sent,
            }
        };
        let delays =
            ExponentialBuilder::new().with_total_delay(Some(ROOM_WAIT)).without_max_times();
        (send.retry(delays).when(|error| error.kind == ErrorKind::Limit))
            .notify(|error, _| tracing::warn!("{error} Trying again."))
            .await
    }

    /// This worker as the hub knows it. A status update that sets nothing only reads.
    pub(crate) async fn me(&self) -> Result<Agent, Error> {
        let agent = self.link.persist(UpdateStatus::default()).await?;
        Ok(self.last_self.lock().insert(agent).clone())
    }

    /// Pauses the worker on the hub, and returns when that pause is over.
    pub(crate) async fn pause(&self, until: Time) -> Result<PauseEnd, Error> {
        // An operator's longer pause stands.
        if self.me().await?.paused_until < Some(until) {
            self.set_pause(until).await?;
        }
        while let Ok(left) = (until - chrono::Utc::now()).to_std() {
            tokio::time::sleep(left.min(CLOCK_PERIOD)).await;
            let me = self.link.try_call(UpdateStatus::default()).await;
            if me.is_ok_and(|me| me.paused_until.is_none()) && chrono::Utc::now() < until {
                return Ok(PauseEnd::Resumed);
            }
        }
        Ok(PauseEnd::RanOut)
    }

    /// A time that is past ends the worker's own pause, and never an operator's.
    pub(crate) async fn set_pause(&self, until: Time) -> Result<(), Error> {
        let status = UpdateStatus { paused_until: Some(until), ..UpdateStatus::default() };
        self.link.persist(status).await.map(drop)
    }

    /// What every child starts from. A child acts through the worker, and has no need of the hub's token.
    pub(crate) fn environment(&self) -> Environment {
        let mut environment = Environment::default();
        let credentials = self.config.credentials.iter().copied();
        credentials
            .chain(TERMINAL_VARIABLES)
            .chain(["OLDPWD"])
            .for_each(|it| environment.remove(it));
        environment.set("SSH_ASKPASS_REQUIRE", "never");
        environment
    }

    /// Counts dollars towards the day's budget.
    pub(crate) async fn spend(&self, usd: f64) {
        self.daily_spending.add(&self.journal, usd).await;
    }

    /// Never returns. It runs beside the jobs, so that a task seldom waits for another's cleaning up.
    pub(crate) async fn keep_tidy(&self) {
        let mut clock = tokio::time::interval(self.config.keep.clamp(RETRY, TIDY_PERIOD));
        clock.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut told = None;
        loop {
            tokio::select! {
                _ = clock.tick() => self.journal.prune().await,
                () = self.untidy.notified() => {}
            }
            self.prune_worktrees().await;
            let commits = self.commits().await;
            if commits != told
                && self
                    .link
                    .try_call(UpdateStatus { commits: commits.clone(), ..UpdateStatus::default() })
                    .await
                    .is_ok()
            {
                told = commits;
            }
        }
    }

    pub(crate) fn note_received(&self, commit: &String) {
        let mut received = self.received.lock();
        received.retain(|it| it != commit);
        received.push_front(commit.clone());
        received.truncate(REMEMBERED_COMMITS);
    }

    /// What senders are told that this worker has.
    async fn commits(&self) -> Option<Vec<String>> {
        let (repository, received) =
            (self.repository.as_ref()?, Vec::from(self.received.lock().clone()));
        Some([repository.among(&received).await.ok()?, repository.landmarks().await.ok()?].concat())
    }

    pub(crate) async fn prune_worktrees(&self) {
        if let Some(repository) = &self.repository
            && let Err(error) = repository.prune(self.journal.dir(), self.config.keep).await
        {
            tracing::warn!("cannot remove old worktrees: {error:#}");
        }
    }
}
