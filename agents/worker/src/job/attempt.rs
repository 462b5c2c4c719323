//! A job's claim on its task: starting an attempt, taking one up again, and losing it.

use std::mem::take;

use bridge_protocol::{Task, TaskStatus, params::Update};

use super::{Job, changed, hub_away::Reading};
use crate::entry::Entry;

impl Job {
    /// Starts the task, unless an earlier run of this worker did. `None` if it is not this worker's.
    pub(super) async fn begin(&self) -> Option<Task> {
        let entry = self.worker.journal.load(self.id).await.unwrap_or_default();
        *self.entry.lock() = entry;
        if let Some(start) = self.entry().format_1_base
            && let Err(error) = self.adopt_format_1_worktree(&start).await
        {
            tracing::warn!("cannot find the worktree of {}: {error:#}", self.id);
        }
        self.load_last_seen().await;
        let Reading { detail, is_copy } = self.read_or_recall(true).await.ok()?;
        if is_copy {
            return Some(detail.task);
        }
        self.continue_log(&detail);
        let task = detail.task;
        if task.status.has_ended() || task.to_agent != self.worker.link.agent() {
            return None;
        }
        if task.status != TaskStatus::Pending {
            if self.entry().attempt != task.attempt {
                self.take_up_unknown_attempt(task.attempt).await;
            }
            return Some(task);
        }
        // If it was offered again while this worker was away, that attempt goes on.
        let attempt =
            Some(self.entry().attempt).filter(|attempt| *attempt > 0 && *attempt == task.attempt);
        let start = Update { status: Some(TaskStatus::InProgress), attempt, ..Update::of(self.id) };
        let task = self.worker.link.persist(start).await.ok()?.value;
        if self.entry().attempt != task.attempt {
            self.open_attempt(Entry { attempt: task.attempt, ..Entry::default() }).await;
        }
        tracing::info!("started {}", self.id);
        Some(task)
    }

    /// Returns when the task has been cancelled, or has passed to another agent.
    pub(super) async fn lost(&self) {
        let mut changes = self.worker.link.changes();
        while let Some(detail) = self.read(self.id).await.ok().filter(|it| self.is_mine(&it.task)) {
            if detail.task.status == TaskStatus::Pending {
                // It was offered again while the worker was cut off. The attempt is still going.
                let go_on = Update { status: Some(TaskStatus::InProgress), ..self.update() };
                // It is refused if its sender wants it started afresh.
                if self.worker.link.persist(go_on).await.is_err() {
                    return;
                }
            }
            changed(&mut changes).await;
        }
    }

    pub(super) fn is_mine(&self, task: &Task) -> bool {
        let attempt = self.entry.lock().attempt;
        // A hub that was restored from a backup may not know that this attempt has started.
        let is_forgotten = task.status == TaskStatus::Pending && task.attempt + 1 == attempt;
        !task.status.has_ended()
            && task.to_agent == self.worker.link.agent()
            && (task.attempt == attempt || is_forgotten)
    }

    /// The hub has the task as started, and the journal has no open entry for that. If the hub was
    /// restored from a backup, the outcome is reported again. Otherwise it counts as a crash.
    async fn take_up_unknown_attempt(&self, attempt: u32) {
        match self
            .worker
            .journal
            .recall(self.id)
            .await
            .filter(|ended| ended.attempt >= attempt && ended.outcome.is_some())
        {
            Some(ended) => self.record(|entry| *entry = Entry { attempt, ..ended }).await,
            None => {
                self.open_attempt(Entry { attempt, is_running: true, ..Entry::default() }).await
            }
        }
    }

    async fn open_attempt(&self, fresh: Entry) {
        self.set_worktree_aside().await;
        let is_unread = !self.is_command();
        self.record(|entry| {
            *entry = Entry { is_unread, set_aside: take(&mut entry.set_aside), ..fresh }
        })
        .await;
    }
}
