//! One task, from its start to the hub's record of its outcome, through as many runs as it takes.

mod attempt;
mod base;
mod change;
mod check;
mod choice;
mod drivers;
mod finish;
mod hub_away;
mod launch;
mod logging;
mod outage;
mod relay;
mod requests;
mod review;
mod run;
mod site;
mod usage;
mod waits;

use std::sync::Arc;

use bridge_protocol::{
    Error, TaskDetail, TaskId,
    params::{Ack, GetTask, Update},
};
use parking_lot::Mutex;
use tokio::sync::Notify;

use self::{
    hub_away::{LastSeen, Reading},
    launch::Run,
    review::Review,
};
use crate::{
    Config,
    entry::{Entry, Outcome},
    log::Log,
    obstacles::Obstacle,
    slot::Slot,
    state::{self, CheckPolicy, Situation, Step},
    worker::Worker,
};

pub(crate) struct Job {
    worker: Arc<Worker>,
    id: TaskId,
    slot: Slot,
    entry: Mutex<Entry>,
    log: Mutex<Log>,
    has_logged: Notify,
    has_spent: Notify,
    /// What keeps its next run from starting.
    obstacle: Mutex<Option<Obstacle>>,
    /// `Some` while the live run is a reviewer's.
    review: Mutex<Option<Review>>,
    last_seen: Mutex<Option<LastSeen>>,
    /// Keeps notes in their order.
    sending_notes: tokio::sync::Mutex<()>,
}

impl Job {
    pub(crate) fn new(worker: Arc<Worker>, id: TaskId, slot: Slot) -> Self {
        let (entry, log, has_logged, has_spent, obstacle, review, last_seen, sending_notes) =
            Default::default();
        Self {
            worker,
            id,
            slot,
            entry,
            log,
            has_logged,
            has_spent,
            obstacle,
            review,
            last_seen,
            sending_notes,
        }
    }

    /// Returns whether the task was this worker's to do.
    pub(crate) async fn run(self: Arc<Self>) -> bool {
        let Some(task) = self.begin().await else {
            self.abandon().await;
            return false;
        };
        // The live run is kept out here, so that it is stopped in good order however the work ends.
        let (mut live, mut is_stopping) = (None, false);
        let mut outcome = None;
        tokio::select! {
            done = self.work(&mut live) => outcome = done.ok(),
            () = self.lost() => {}
            () = self.worker.stopping.cancelled() => is_stopping = true,
            never = self.keep_sending_log() => match never {},
            never = self.keep_reporting_usage() => match never {},
        }
        self.stop(live).await;
        if is_stopping {
            outcome =
                state::outcome_at_stop(&self.entry(), &task, self.is_command(), self.policy());
        }
        match outcome {
            Some(outcome) => self.finish(Some(outcome)).await,
            None if is_stopping => self.suspend().await,
            None => self.abandon().await,
        }
        true
    }

    /// Whether the task is getting on, so that its lease should be renewed.
    pub(crate) fn is_at_work(&self) -> bool {
        self.obstacle.lock().is_none()
    }

    /// Carries out the state machine's steps. An error means that the task is no longer this worker's.
    async fn work(self: &Arc<Self>, live: &mut Option<Run>) -> Result<Outcome, Error> {
        let mut changes = self.worker.link.changes();
        loop {
            self.restore_tree().await;
            let Reading { detail, is_copy } = self.read_or_recall(true).await?;
            let situation = self.read_situation(detail).await?;
            match state::next_step(&self.entry(), &situation) {
                Step::Run(reason) => {
                    self.slot.take().await;
                    match self.launch(reason, &situation).await {
                        Ok(run) => *live = Some(run),
                        Err(error) => return Ok(Outcome::failed(error.message)),
                    }
                    self.follow(live).await?;
                }
                Step::StartAfresh => {
                    self.set_worktree_aside().await;
                    self.record(|entry| {
                        (entry.reruns, entry.is_running) = (entry.reruns + 1, false);
                        entry.verification = Default::default();
                    })
                    .await;
                }
                Step::Check => self.check().await,
                Step::Review => self.review(&situation.own.task).await,
                Step::Wait => {
                    self.notice_question(&situation.own.task).await;
                    let _loan = self.slot.lend();
                    changed(&mut changes).await;
                }
                Step::WaitOutOutage(until) => {
                    self.wait_out_outage(until, &situation.own.task).await?
                }
                // The hub may have a note that changes the outcome.
                Step::Finish(_) if is_copy => {
                    let _loan = self.slot.lend();
                    self.read(self.id).await?;
                }
                Step::Finish(outcome) => return Ok(outcome),
            }
        }
    }

    async fn read_situation(&self, own: TaskDetail) -> Result<Situation, Error> {
        // A command would delegate again if it were run again, so it waits for children within its run.
        let is_command = self.is_command();
        let children =
            if is_command { Vec::new() } else { self.read_all(&self.family()[1..]).await? };
        Ok(Situation { own, children, is_command, policy: self.policy() })
    }

    fn policy(&self) -> CheckPolicy {
        let Config { steps, reviewers, .. } = &self.worker.config;
        CheckPolicy {
            has_check: steps.check.is_some(),
            has_reviewer: !reviewers.is_empty(),
            fix_rounds: steps.fix_rounds,
        }
    }

    /// Leaves the job to the worker's next start.
    async fn suspend(&self) {
        self.record(|_| ()).await;
        self.log_status("The worker has stopped. The task goes on when it is back.");
        self.send_log().await;
    }

    fn entry(&self) -> Entry {
        self.entry.lock().clone()
    }

    /// Changes the job's entry, and returns once the journal has that.
    async fn record<T>(&self, change: impl FnOnce(&mut Entry) -> T) -> T {
        let (value, saved) = {
            let mut entry = self.entry.lock();
            (change(&mut entry), self.worker.journal.save(self.id, &entry))
        };
        saved.await;
        value
    }

    fn is_command(&self) -> bool {
        self.worker.config.runs_a_command()
    }

    /// The task itself, and those that it delegated.
    fn family(&self) -> Vec<TaskId> {
        std::iter::once(self.id).chain(self.entry.lock().children.iter().copied()).collect()
    }

    fn concerns(&self, id: TaskId) -> bool {
        self.family().contains(&id)
    }

    /// Outlasts any outage, and marks nothing as read.
    async fn read(&self, task_id: TaskId) -> Result<TaskDetail, Error> {
        let detail =
            self.worker.link.persist(GetTask { task_id, offset: None, peek: true }).await?;
        if task_id == self.id {
            self.remember(&detail);
        }
        Ok(detail)
    }

    /// Marks a task's news as read. If the hub is away, it stays unread.
    async fn acknowledge(&self, task: &TaskDetail) {
        if let Err(error) =
            self.worker.link.try_call(Ack { ids: task.inbox_id.into_iter().collect() }).await
        {
            tracing::debug!("the news of {} stays unread: {error}", self.id);
        }
    }

    /// Adds a note to the task, for its sender.
    async fn tell_sender(&self, note: &str) {
        self.log_status(note);
        self.add_note(note).await;
    }

    fn update(&self) -> Update {
        Update { attempt: Some(self.entry.lock().attempt), ..Update::of(self.id) }
    }
}

/// Returns when the worker's tasks may have changed.
async fn changed(changes: &mut tokio::sync::watch::Receiver<u64>) {
    changes.changed().await.expect("the link outlives its worker's jobs");
}
