//! One run of the engine for a job: getting it started, how long it may take, and word of its progress.

use std::{future::pending, sync::Arc, time::Duration};

use anyhow::Context;
use backon::{BackoffBuilder, ExponentialBuilder};
use bridge_protocol::{Error, ErrorKind, TaskDetail, params::Update};
use bridge_providers::{OUTPUT_DIR, WORKER_URL, headless::Turn};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Job, Site, change::GIT_TIMEOUT};
use crate::{
    engine::{Cue, Run},
    journal::Entry,
    relay::Relay,
    verdict,
    worker::{PATIENCE, RETRY, Worker},
};

/// How often the sender may be told how a run is getting on.
const PROGRESS_PERIOD: Duration = Duration::from_secs(30);
/// How a note of progress begins.
pub(super) const PROGRESS: &str = "At work:";
const TICK: Duration = Duration::from_millis(200);

/// Why a run did not start.
enum Setback {
    /// Any other task would meet it too, as with a full disk.
    Worker(anyhow::Error),
    Task(Error),
}

impl<E: Into<anyhow::Error>> From<E> for Setback {
    fn from(error: E) -> Self {
        Self::Worker(error.into())
    }
}

impl Job {
    /// An error is the task's own.
    pub(super) async fn run_once(self: &Arc<Self>, cue: Cue) -> Result<(), Error> {
        let config = &self.worker.config;
        let cue = if self.entry().conversation.is_some() { cue } else { Cue::Start };
        let (run, detail, _relay) = self.start_when_able().await?;

        let Entry { conversation, spending, denied, edits, .. } = self.entry();
        let turn =
            watch::Sender::new(Turn { conversation, spending, denied, edits, ..Turn::default() });
        let timeout = CancellationToken::new();
        let clock = async {
            self.out_of_time().await;
            timeout.cancel();
            pending().await
        };
        tokio::select! {
            () = run.follow(self, &detail.task, cue, &turn, &timeout) => {}
            () = clock => {}
            () = self.report_progress(&turn) => {}
        };
        let mut turn = turn.borrow().clone();
        if timeout.is_cancelled() {
            let limit = humantime::format_duration(config.task_timeout);
            let cause = format!("It was stopped at the worker's --task-timeout of {limit}.");
            turn.error = Some(turn.error.map_or(cause.clone(), |error| format!("{cause} {error}")));
            turn.outage = None;
        }
        self.note(|entry| {
            verdict::conclude(entry, turn, config.engine.is_command(), chrono::Utc::now())
        });
        Ok(())
    }

    /// While the trouble is the worker's own, the task waits and the worker takes no other.
    async fn start_when_able(self: &Arc<Self>) -> Result<(Run, TaskDetail, Relay), Error> {
        let mut delays =
            ExponentialBuilder::new().with_min_delay(RETRY).without_max_times().build();
        loop {
            let error = match self.start().await {
                Ok(started) => {
                    self.obstacle.lock().take();
                    return Ok(started);
                }
                Err(Setback::Task(error)) => return Err(error),
                Err(Setback::Worker(error)) => error,
            };
            if self.obstacle.lock().is_none() {
                self.report_obstacle(&format!("{error:#}"), "It goes on when that is mended.")
                    .await;
            }
            tokio::time::sleep(delays.next().unwrap_or(RETRY)).await;
        }
    }

    async fn start(self: &Arc<Self>) -> Result<(Run, TaskDetail, Relay), Setback> {
        self.wait_for_processes().await;
        let detail = self.read(self.id).await.map_err(Setback::Task)?;
        let site = tokio::time::timeout(GIT_TIMEOUT, self.prepare_site()).await;
        let mut site = site.context("git did not finish")??;
        let (engine, relay) = (&self.worker.config.engine, Relay::open(self.clone()).await?);
        site.environment.set(WORKER_URL, &relay.url);
        site.environment.set("BRIDGE_TASK_ID", self.id.to_string());
        if engine.is_command() {
            self.lay_out(&detail, &mut site).await?;
        } else {
            site.environment.set(OUTPUT_DIR, self.output_dir(site.worktree.as_ref()).dir);
        }
        self.note(|entry| (entry.is_running, entry.last_words) = (true, None));
        let run = engine
            .start(self, &site)
            .await
            .inspect_err(|_| self.note(|entry| entry.is_running = false))?;
        Ok((run, detail, relay))
    }

    /// A command has no tools, so it gets its task as a file of JSON, with its files on the disk.
    async fn lay_out(&self, detail: &TaskDetail, site: &mut Site) -> Result<(), Setback> {
        let Worker { rest, journal, .. } = &*self.worker;
        let mut task = serde_json::json!(detail);
        match self
            .output_dir(site.worktree.as_ref())
            .receive_all(rest, &mut task, None, PATIENCE)
            .await
        {
            // The hub is away, or the folder cannot be written.
            Some(error) if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Limit) => {
                return Err(error.into());
            }
            Some(error) => return Err(Setback::Task(error)),
            None => {}
        }
        let path = journal.path(self.id, "task");
        bridge_disk::write_private(&path, task.to_string())
            .with_context(|| format!("cannot write {}", path.display()))?;
        site.environment.set("BRIDGE_TASK_FILE", path);
        self.acknowledge(detail).await;
        Ok(())
    }

    /// Time does not count while the engine waits for other tasks.
    async fn out_of_time(&self) {
        while self.entry.lock().seconds_run < self.worker.config.task_timeout.as_secs_f64() {
            tokio::time::sleep(TICK).await;
            if !self.slot.is_lent() {
                self.entry.lock().seconds_run += TICK.as_secs_f64();
            }
        }
    }

    async fn report_progress(&self, turn: &watch::Sender<Turn>) {
        let (mut turns, mut reported) = (turn.subscribe(), 0);
        // The first call is the one that reads the task.
        while let Ok(turn) =
            turns.wait_for(|turn| turn.tool_calls > reported.max(1)).await.map(|it| it.clone())
        {
            reported = turn.tool_calls;
            self.note(|entry| entry.conversation = turn.conversation);
            let note =
                format!("{PROGRESS} {reported} tool calls so far, the latest {}.", turn.last_tool);
            self.worker
                .link
                .try_call(Update { note: note.parse().ok(), ..self.update() })
                .await
                .ok();
            tokio::time::sleep(PROGRESS_PERIOD).await;
        }
    }
}
