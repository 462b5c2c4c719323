//! Going on while the hub is away, as a laptop's is at night. The job keeps a copy of its task, which its
//! agent and its reviewer read in the hub's place, and keeps its notes until they can be sent.

use bridge_protocol::{
    Agent, Error, ErrorKind, Note, TaskDetail,
    params::{GetTask, Update, UpdateStatus},
};
use serde::{Deserialize, Serialize};

use super::Job;
use crate::journal::LAST_SEEN;

/// What the hub last said of the worker and of the job's task.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LastSeen {
    agent: Agent,
    task: TaskDetail,
}

pub(super) struct Reading {
    pub(super) detail: TaskDetail,
    /// The hub is away, and this is the job's own copy.
    pub(super) is_copy: bool,
}

impl Job {
    pub(super) async fn load_last_seen(&self) {
        *self.last_seen.lock() = self.worker.journal.read(self.last_seen_path()).await;
    }

    /// Brings the copy up to date. Nothing waits for the disk, because the hub has all of this too.
    pub(super) fn remember(&self, detail: &TaskDetail) {
        let mut last_seen = self.last_seen.lock();
        if last_seen.as_ref().is_some_and(|it| it.task.task.updated_at == detail.task.updated_at) {
            return;
        }
        let Some(agent) = self.worker.last_self.lock().clone() else { return };
        // The copy asks nothing and has no news, because either may be over by the time that it is read.
        let mut task = TaskDetail { news: None, inbox_id: None, log: Vec::new(), ..detail.clone() };
        task.task.question = None;
        let seen = last_seen.insert(LastSeen { agent, task });
        drop(self.worker.journal.store(self.last_seen_path(), seen));
    }

    /// Reads the job's task. If the hub is away, this waits only where the copy will not do.
    pub(super) async fn read_or_recall(&self, peek: bool) -> Result<Reading, Error> {
        self.send_notes().await;
        let get = GetTask { task_id: self.id, offset: None, peek };
        let detail = match self.worker.link.try_call(get.clone()).await {
            Err(error) if error.kind == ErrorKind::Unavailable => match self.usable_copy() {
                Some(detail) => return Ok(Reading { detail, is_copy: true }),
                None => self.worker.link.persist(get).await?,
            },
            detail => detail?,
        };
        self.remember(&detail);
        Ok(Reading { detail, is_copy: false })
    }

    /// The worker as a run's proxy is shown it, which cannot start without that.
    pub(super) async fn agent_or_recall(&self) -> Result<Agent, Error> {
        let known = self.last_seen.lock().as_ref().map(|it| it.agent.clone());
        match (self.worker.link.try_call(UpdateStatus::default()).await, known) {
            (Ok(agent), _) | (Err(_), Some(agent)) => Ok(agent),
            (Err(_), None) => self.worker.link.call(UpdateStatus::default()).await,
        }
    }

    /// Adds a note to the task: now, or else when the hub is back.
    pub(super) async fn add_note(&self, text: &str) {
        if let Some(seen) = &mut *self.last_seen.lock() {
            let (from, at) = (seen.agent.id.to_string(), chrono::Utc::now());
            seen.task.notes.push(Note { from, text: text.into(), at });
            drop(self.worker.journal.store(self.last_seen_path(), seen));
        }
        self.record(|entry| entry.unsent_notes.push_back(text.into())).await;
        self.send_notes().await;
    }

    pub(super) async fn send_notes(&self) {
        let _turn = self.sending_notes.lock().await;
        while let Some(note) = self.entry().unsent_notes.pop_front() {
            let update = Update { note: note.parse().ok(), ..self.update() };
            match self.worker.link.try_call(update).await {
                Err(error) if error.kind == ErrorKind::Unavailable => return,
                Err(error) => tracing::debug!("the hub refuses a note on {}: {error}", self.id),
                Ok(_) => {}
            }
            self.record(|entry| entry.unsent_notes.pop_front()).await;
        }
    }

    /// Only the hub can start an attempt, or say whether a question has its answer.
    fn usable_copy(&self) -> Option<TaskDetail> {
        let entry = self.entry();
        let copy = self.last_seen.lock().clone()?.task;
        let is_started = entry.attempt > 0 && copy.task.attempt == entry.attempt;
        (is_started && entry.request.is_none() && !entry.has_asked).then_some(copy)
    }

    fn last_seen_path(&self) -> std::path::PathBuf {
        self.worker.journal.path(self.id, LAST_SEEN)
    }
}
