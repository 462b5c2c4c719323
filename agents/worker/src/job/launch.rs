//! Starting a run: its place, its way to the hub, its driver and its first message.

use std::sync::Arc;

use anyhow::Context;
use backon::{BackoffBuilder, ExponentialBuilder};
use bridge_protocol::{Error, ErrorKind, TaskDetail};
use bridge_providers::{OUTPUT_DIR, WORKER_URL, driver::Input};

use super::{Job, change::GIT_TIMEOUT, drivers::Role, relay::Relay, site::Site};
use crate::{
    Engine,
    driver::Driver,
    known_secrets,
    state::{self, RunReason, Situation},
    worker::{HUB_TIMEOUT, RETRY, Worker},
};

/// One live process at work on the task.
pub(super) struct Run {
    pub(super) driver: Driver,
    pub(super) site: Site,
    pub(super) budget_usd: Option<f64>,
    _relay: Relay,
}

/// Why a run did not start.
enum LaunchError {
    /// Any other task would meet it too, as with a full disk.
    Worker(anyhow::Error),
    Task(Error),
}

impl<E: Into<anyhow::Error>> From<E> for LaunchError {
    fn from(error: E) -> Self {
        Self::Worker(error.into())
    }
}

impl Job {
    /// While the trouble is the worker's own, the task waits and the worker takes no other. An error is
    /// the task's own.
    pub(super) async fn launch(
        self: &Arc<Self>,
        reason: RunReason,
        situation: &Situation,
    ) -> Result<Run, Error> {
        let engine = self.choose_engine(&situation.own.task).await?;
        let mut delays =
            ExponentialBuilder::new().with_min_delay(RETRY).without_max_times().build();
        loop {
            let error = match self.try_launch(engine, reason, situation).await {
                Ok(run) => {
                    self.obstacle.lock().take();
                    return Ok(run);
                }
                Err(LaunchError::Task(error)) => return Err(error),
                Err(LaunchError::Worker(error)) => error,
            };
            if self.is_at_work() {
                self.report_obstacle(&format!("{error:#}"), "It goes on when that is mended.")
                    .await;
            }
            // Meanwhile another project may have the machine's slot.
            let loan = self.slot.lend();
            tokio::time::sleep(delays.next().unwrap_or(RETRY)).await;
            drop(loan);
            self.slot.take().await;
        }
    }

    async fn try_launch(
        self: &Arc<Self>,
        engine: &Engine,
        reason: RunReason,
        situation: &Situation,
    ) -> Result<Run, LaunchError> {
        self.wait_for_processes().await;
        let task = &situation.own.task;
        self.choose_start(task, &self.environment()?).await.map_err(LaunchError::Task)?;
        let site = tokio::time::timeout(GIT_TIMEOUT, self.prepare_site(Some(task))).await;
        let mut site = site.context("git did not finish")??;
        self.set_up(&mut site).await.map_err(LaunchError::Task)?;
        let relay = Relay::open(self.clone()).await?;
        self.connect(&mut site, &relay).await?;

        let before = self.entry();
        let is_resumed = before.conversation.is_some();
        let message = if engine.is_command() {
            let own = self.read_or_recall(true).await.map_err(LaunchError::Task)?;
            self.lay_out(&own.detail, &mut site).await?;
            if task.description.is_empty() {
                task.title.to_string()
            } else {
                task.description.to_string()
            }
        } else {
            reason.prompt(self.id, is_resumed)
        };
        self.record(|entry| {
            state::begin_run(entry, reason, situation);
            entry.dir = Some(site.dir.clone());
            entry.model = self.model_for(task, engine).map(Into::into);
        })
        .await;
        let role = Role {
            engine,
            permissions: self.worker.config.permissions,
            model: self.model_for(task, engine),
            conversation: before.conversation.as_deref(),
            tally: before.tally(),
        };
        let driver = match self.start_driver(role, task, &site).await {
            Ok(driver) => driver,
            Err(error) => {
                self.record(|entry| *entry = before).await;
                return Err(error.into());
            }
        };
        let model =
            self.model_for(task, engine).map(|name| format!(" ({name})")).unwrap_or_default();
        let verb = if is_resumed { "resumes" } else { "starts" };
        self.log_status(format!("{}{model} {verb} {}.", engine.title(), reason.in_words()));
        driver.controls.send(Input::Message(message));
        Ok(Run { driver, site, budget_usd: self.budget_for(task), _relay: relay })
    }

    /// Tells a run how to reach the hub.
    pub(super) async fn connect(&self, site: &mut Site, relay: &Relay) -> anyhow::Result<()> {
        site.environment.set(WORKER_URL, &relay.url);
        if !self.is_command() || self.review.lock().is_some() {
            site.environment.set(OUTPUT_DIR, self.output_dir(site.worktree.as_ref()).dir);
        }
        self.gather_secrets(site).await?;
        self.log.lock().secrets.0.push((WORKER_URL.into(), relay.url.clone()));
        Ok(())
    }

    pub(super) async fn gather_secrets(&self, site: &Site) -> anyhow::Result<()> {
        let (config, included) =
            (&self.worker.config, site.worktree.iter().flat_map(|it| it.included_files()));
        let secrets = known_secrets::gather(
            config,
            vec![config.dir.clone(), site.dir.clone()],
            included.collect(),
        )
        .await?;
        self.log.lock().secrets = secrets;
        Ok(())
    }

    /// A command has no tools, so it gets its task as a file of JSON, with its files on the disk.
    async fn lay_out(&self, detail: &TaskDetail, site: &mut Site) -> Result<(), LaunchError> {
        let Worker { rest, journal, .. } = &*self.worker;
        let mut task = self.briefed(detail.clone());
        match self
            .output_dir(site.worktree.as_ref())
            .receive_all(rest, &mut task, None, HUB_TIMEOUT)
            .await
        {
            // The hub is away, or the folder cannot be written.
            Some(error) if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Limit) => {
                return Err(error.into());
            }
            Some(error) => return Err(LaunchError::Task(error)),
            None => {}
        }
        site.environment
            .set("BRIDGE_TASK_FILE", journal.write(self.id, "task", task.to_string()).await?);
        self.acknowledge(detail).await;
        Ok(())
    }
}
