//! What a job's agent waits for, and what it has been shown: an answer, and the tasks that it delegated.

use std::time::Duration;

use bridge_protocol::{Error, ErrorKind, News, Task, TaskDetail, TaskId, Waited};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::{Job, changed};
use crate::state;

impl Job {
    /// Waits, with its slot lent out, until the tasks have ended or one of them needs this job.
    pub(super) async fn wait_for_news(
        &self,
        ids: Vec<TaskId>,
        timeout: Duration,
    ) -> Result<Waited, Error> {
        let (deadline, mut changes) = (Instant::now() + timeout, self.worker.link.changes());
        let mut loan = None;
        loop {
            let mut tasks = self.read_all(&ids).await?;
            let (own, children): (Vec<_>, Vec<_>) =
                tasks.iter().partition(|it| it.task.id == self.id);
            let is_over = own
                .iter()
                .any(|it| it.news.is_some_and(News::interrupts) || self.is_answered(it))
                || children.iter().any(|it| it.task.is_held_up() && self.is_unseen(it))
                || (!children.is_empty() && children.iter().all(|it| it.task.status.has_ended()));
            if is_over || Instant::now() >= deadline {
                if loan.is_some() {
                    self.slot.take().await;
                }
                self.show(&tasks).await;
                // The agent knows what it has said and done.
                tasks.iter_mut().filter(|it| it.task.id == self.id).for_each(|it| it.log.clear());
                return Ok(Waited { tasks, timed_out: !is_over, omitted: Vec::new() });
            }
            loan = Some(self.slot.lend());
            // After a timeout the tasks are read once more.
            let _ = timeout_at(deadline, changed(&mut changes)).await;
        }
    }

    pub(super) async fn read_all(&self, ids: &[TaskId]) -> Result<Vec<TaskDetail>, Error> {
        let mut tasks = Vec::new();
        for id in ids {
            match self.read(*id).await {
                // A child that ended long ago may have been pruned.
                Err(error) if error.kind == ErrorKind::TaskNotFound && *id != self.id => {}
                task => tasks.push(task?),
            }
        }
        Ok(tasks)
    }

    /// The job's own task as its agent is shown it, who knows what it has said and done.
    pub(super) fn briefed(&self, mut task: TaskDetail) -> Value {
        task.log.clear();
        let (mut shown, briefing) = (json!(task), self.entry().briefing);
        if !briefing.is_empty() {
            shown["workspace"] = briefing.join(" ").into();
        }
        shown
    }

    /// Whether this job's task follows up on `id`, directly or through others.
    pub(super) async fn follows(&self, id: TaskId) -> bool {
        let mut later = self.id;
        while id < later {
            let Some(earlier) = self.read(later).await.ok().and_then(|it| it.task.follows) else {
                return false;
            };
            later = earlier;
        }
        id == later && id != self.id
    }

    /// Notes that the agent has been shown these tasks in full.
    pub(super) async fn show(&self, tasks: &[TaskDetail]) {
        let is_first_reading =
            self.entry.lock().is_unread && tasks.iter().any(|it| it.task.id == self.id);
        let is_answered = tasks.iter().any(|it| self.is_answered(it));
        if is_first_reading || is_answered || tasks.iter().any(|it| self.is_unseen(it)) {
            self.record(|entry| {
                entry.is_unread &= !is_first_reading;
                entry.has_asked &= !is_answered;
                state::see(entry, tasks);
            })
            .await;
        }
    }

    /// Notes a question of the agent's that reached the hub just before a crash.
    pub(super) async fn notice_question(&self, task: &Task) {
        let entry = self.entry();
        if task.question.is_some() && entry.request.is_none() && !entry.has_asked {
            self.record(|entry| entry.has_asked = true).await;
        }
    }

    /// By the task and not by the inbox, where a later note takes the answer's place.
    fn is_answered(&self, TaskDetail { task, .. }: &TaskDetail) -> bool {
        task.id == self.id && task.question.is_none() && self.entry.lock().has_asked
    }

    fn is_unseen(&self, task: &TaskDetail) -> bool {
        state::is_unseen(&self.entry.lock(), task)
    }
}
