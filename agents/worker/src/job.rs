//! One task, from its start to the hub's record of its outcome, through as many runs as it takes.

mod builtin;
mod change;
mod finish;
mod run;
mod site;
mod waits;

use std::{mem::take, sync::Arc};

use bridge_protocol::{
    Error, Task, TaskDetail, TaskId, TaskStatus,
    params::{Ack, GetTask, Update},
};
use parking_lot::Mutex;

pub(crate) use self::site::Site;
use crate::{
    engine::Cue,
    journal::{Entry, Outcome},
    obstacles::Obstacle,
    slot::Slot,
    worker::Worker,
};

pub(crate) struct Job {
    pub(crate) worker: Arc<Worker>,
    pub(crate) id: TaskId,
    slot: Slot,
    entry: Mutex<Entry>,
    /// What keeps its next run from starting.
    obstacle: Mutex<Option<Obstacle>>,
}

impl Job {
    pub(crate) fn new(worker: Arc<Worker>, id: TaskId, slot: Slot) -> Self {
        let entry = Mutex::new(worker.journal.load(id).unwrap_or_default());
        Self { worker, id, slot, entry, obstacle: Mutex::default() }
    }

    /// Returns whether the task was this worker's to do.
    pub(crate) async fn run(self: Arc<Self>) -> bool {
        if let Some(start) = self.entry().format_1_base
            && let Err(error) = self.adopt_format_1_worktree(&start).await
        {
            tracing::warn!("cannot find the worktree of {}: {error:#}", self.id);
        }
        let Some(task) = self.begin().await else {
            self.abandon().await;
            return false;
        };
        let outcome = tokio::select! {
            outcome = self.work(&task) => outcome,
            () = self.lost() => None,
            () = self.worker.stopping.cancelled() => match self.entry() {
                // It waits, and will go on waiting when the worker is back.
                Entry { is_running: false, outcome: None, .. } => return true,
                entry => match entry.outcome.or_else(|| self.cut_short(&task, "was stopped")) {
                    None => return true,
                    outcome => outcome,
                },
            },
        };
        match outcome {
            Some(_) => self.finish(outcome).await,
            None => self.abandon().await,
        }
        true
    }

    pub(crate) fn entry(&self) -> Entry {
        self.entry.lock().clone()
    }

    /// Changes the journal's entry.
    pub(crate) fn note(&self, change: impl FnOnce(&mut Entry)) {
        let mut entry = self.entry.lock();
        change(&mut entry);
        self.worker.journal.save(self.id, &entry);
    }

    /// The task itself, and those that it delegated.
    pub(crate) fn family(&self) -> Vec<TaskId> {
        std::iter::once(self.id).chain(self.entry.lock().children.iter().copied()).collect()
    }

    pub(crate) fn concerns(&self, id: TaskId) -> bool {
        self.family().contains(&id)
    }

    /// Whether the task is getting on, so that its lease should be renewed.
    pub(crate) fn is_at_work(&self) -> bool {
        self.obstacle.lock().is_none()
    }

    /// Starts the task, unless an earlier run of this worker did.
    async fn begin(&self) -> Option<Task> {
        let task = self.read(self.id).await.ok()?.task;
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
        let task = self.worker.persist(start).await.ok()?.value;
        if self.entry().attempt != task.attempt {
            self.open_attempt(Entry { attempt: task.attempt, ..Entry::default() }).await;
        }
        tracing::info!("started {}", self.id);
        Some(task)
    }

    /// The hub has the task as started, and the journal has no open entry for that. If the hub was
    /// restored from a backup, the outcome is reported again. Otherwise it counts as a crash.
    async fn take_up_unknown_attempt(&self, attempt: u32) {
        match self.worker.journal.recall(self.id).filter(|ended| ended.attempt >= attempt) {
            Some(ended) => self.note(|entry| *entry = Entry { attempt, ..ended }),
            None => {
                self.open_attempt(Entry { attempt, is_running: true, ..Entry::default() }).await
            }
        }
    }

    async fn open_attempt(&self, fresh: Entry) {
        self.set_worktree_aside().await;
        let is_unread = !self.worker.config.engine.is_command();
        self.note(|entry| {
            *entry = Entry { is_unread, set_aside: take(&mut entry.set_aside), ..fresh }
        });
    }

    /// `None` means that the task is no longer this worker's.
    async fn work(self: &Arc<Self>, task: &Task) -> Option<Outcome> {
        let (entry, is_command) = (self.entry(), self.worker.config.engine.is_command());
        // A run that had asked its question had nothing more to do.
        if entry.is_running
            && entry.outcome.is_none()
            && !entry.has_asked
            && task.question.is_none()
        {
            if let Some(failure) = self.cut_short(task, "crashed") {
                return Some(failure);
            }
            // A model can see what is half done. A command would do it again on top.
            if is_command {
                self.set_worktree_aside().await;
            }
            self.note(|entry| {
                (entry.reruns, entry.is_running) = (entry.reruns + 1, false);
                (entry.conversation, entry.is_unread) = (None, !is_command);
            });
        } else if entry.is_running {
            self.note(|entry| entry.is_running = false);
        }
        // All that a turn of this loop leaves behind is in the journal, so a restart can join it anywhere.
        while self.entry().outcome.is_none() {
            let cue = match (self.next_cue().await.ok()?, self.entry().last_words) {
                (Some(cue), _) => cue,
                (None, None) => Cue::Start,
                (None, Some(_)) if self.may_remind() => {
                    self.note(|entry| {
                        entry.words_before_reminder = Some(take(&mut entry.last_text))
                    });
                    Cue::VerdictIsMissing
                }
                (None, last_words) => return last_words,
            };
            self.slot.take().await;
            if let Err(error) = self.run_once(cue).await {
                return Some(Outcome::failed(error.message));
            }
        }
        self.entry().outcome
    }

    /// Whether a model that gave no verdict can be asked for one.
    fn may_remind(&self) -> bool {
        let entry = self.entry.lock();
        entry.conversation.is_some() && !entry.is_unread && entry.words_before_reminder.is_none()
    }

    /// Returns when the task has been cancelled, or has passed to another agent.
    async fn lost(&self) {
        let mut changes = self.worker.link.changes();
        while let Some(detail) = self.read(self.id).await.ok().filter(|it| self.is_mine(&it.task)) {
            if detail.task.status == TaskStatus::Pending {
                // It was offered again while the worker was cut off. The attempt is still going.
                let go_on = Update { status: Some(TaskStatus::InProgress), ..self.update() };
                // It is refused if its sender wants it started afresh.
                if self.worker.persist(go_on).await.is_err() {
                    return;
                }
            }
            changes.changed().await.ok();
        }
    }

    fn is_mine(&self, task: &Task) -> bool {
        // A hub that was restored from a backup may not know that this attempt has started.
        let is_forgotten =
            task.status == TaskStatus::Pending && task.attempt + 1 == self.entry().attempt;
        !task.status.has_ended()
            && task.to_agent == self.worker.link.agent()
            && (task.attempt == self.entry().attempt || is_forgotten)
    }

    /// The outcome of a run that the worker's own end cut short. `None` if its sender allowed
    /// another try.
    fn cut_short(&self, task: &Task, how: &str) -> Option<Outcome> {
        let reason =
            format!("The worker {how} while it was doing this task, which may be partly done.");
        (task.attempt + self.entry().reruns >= task.max_attempts).then(|| Outcome::failed(reason))
    }

    /// Outlasts any outage, and marks nothing as read.
    async fn read(&self, task_id: TaskId) -> Result<TaskDetail, Error> {
        self.worker.persist(GetTask { task_id, offset: None, peek: true }).await
    }

    /// Marks a task's news as read. If the hub is away, it stays unread.
    async fn acknowledge(&self, task: &TaskDetail) {
        self.worker.link.try_call(Ack { ids: task.inbox_id.into_iter().collect() }).await.ok();
    }

    fn update(&self) -> Update {
        Update { attempt: Some(self.entry().attempt), ..Update::of(self.id) }
    }
}
