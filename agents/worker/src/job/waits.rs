//! What a job waits for: an answer, the tasks that it delegated, and the end of an outage.

use std::time::Duration;

use bridge_process::Excerpt;
use bridge_protocol::{
    Error, ErrorKind, News, TaskDetail, TaskId, TaskStatus, Time, Waited,
    params::{Update, UpdateStatus},
};
use tokio::time::Instant;

use super::Job;
use crate::engine::Cue;

/// How often a job that waits out an outage asks whether an operator has resumed the worker.
const RESUME_CHECK: Duration = Duration::from_secs(2);
const REASON_BYTES: usize = 2 << 10;

impl Job {
    /// Waits, with its slot lent out, until the tasks have ended or one of them needs this job.
    pub(crate) async fn wait_for_news(
        &self,
        ids: Vec<TaskId>,
        timeout: Duration,
    ) -> Result<Waited, Error> {
        let (deadline, mut changes) = (Instant::now() + timeout, self.worker.link.changes());
        let mut loan = None;
        loop {
            let tasks = self.read_all(&ids).await?;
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
                self.show(&tasks);
                return Ok(Waited { tasks, timed_out: !is_over, omitted: Vec::new() });
            }
            loan = Some(self.slot.lend());
            tokio::time::timeout_at(deadline, changes.changed()).await.ok();
        }
    }

    /// Notes that the engine has been shown these tasks, or is being resumed for them. Each turn of
    /// events buys one run, whether or not the model then reads it.
    pub(crate) fn see(&self, tasks: &[TaskDetail]) {
        let is_answered = tasks.iter().any(|it| self.is_answered(it));
        if is_answered || tasks.iter().any(|it| self.is_unseen(it)) {
            self.note(|entry| {
                entry.has_asked &= !is_answered;
                entry.seen.extend(tasks.iter().filter_map(milestone));
            });
        }
    }

    pub(crate) async fn read_all(&self, ids: &[TaskId]) -> Result<Vec<TaskDetail>, Error> {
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

    /// Notes that the engine has been shown these tasks in full.
    pub(crate) fn show(&self, tasks: &[TaskDetail]) {
        if self.entry.lock().is_unread && tasks.iter().any(|it| it.task.id == self.id) {
            self.note(|entry| entry.is_unread = false);
        }
        self.see(tasks);
    }

    /// Waits for whatever the last run left open. `None` means that it left nothing.
    pub(super) async fn next_cue(&self) -> Result<Option<Cue>, Error> {
        if let Some(until) = self.entry().outage_until {
            self.wait_out_outage(until).await?;
            return Ok(Some(Cue::OutageIsOver));
        }
        // A command starts from the top each time, and would delegate again. It waits within its run.
        let resumes = !self.worker.config.engine.is_command();
        let (ids, mut changes) =
            (if resumes { self.family() } else { vec![self.id] }, self.worker.link.changes());
        loop {
            let tasks = self.read_all(&ids).await?;
            let (own, children) = (&tasks[0], &tasks[1..]);
            let all_ended = children.iter().all(|it| it.task.status.has_ended());
            let needs_a_look =
                |it: &TaskDetail| self.is_unseen(it) && (all_ended || it.task.is_held_up());
            let cue = match own.task.status {
                TaskStatus::InputRequired => {
                    if !self.entry().has_asked {
                        self.note(|entry| entry.has_asked = true);
                    }
                    None
                }
                _ if self.is_answered(own) => Some(Cue::Answered),
                _ if children.iter().any(needs_a_look) => Some(Cue::ChildrenHaveNews),
                _ if all_ended => return Ok(None),
                _ => None,
            };
            if cue.is_some() {
                self.see(&tasks);
                return Ok(cue);
            }
            let _loan = self.slot.lend();
            changes.changed().await.ok();
        }
    }

    /// By the task and not by the inbox, where a later note takes the answer's place.
    fn is_answered(&self, TaskDetail { task, .. }: &TaskDetail) -> bool {
        task.id == self.id && task.question.is_none() && self.entry.lock().has_asked
    }

    fn is_unseen(&self, task: &TaskDetail) -> bool {
        milestone(task).is_some_and(|it| !self.entry.lock().seen.contains(&it))
    }

    /// Stops the worker from taking tasks, and tells this one's sender why it waits.
    pub(super) async fn report_obstacle(&self, reason: &str, outlook: &str) {
        let reason = Excerpt::of(reason.trim_end_matches('.'), REASON_BYTES);
        *self.obstacle.lock() = Some(self.worker.obstacles.raise(&reason));
        let note = format!("The worker cannot work: {reason}. {outlook}");
        if let Err(error) =
            self.worker.persist(Update { note: note.parse().ok(), ..self.update() }).await
        {
            tracing::debug!("{}: {error}", self.id);
        }
    }

    async fn wait_out_outage(&self, until: Time) -> Result<(), Error> {
        let reason = self.entry().outage.unwrap_or("its quota is used up".into());
        self.report_obstacle(&reason, &format!("It goes on at {}.", until.format("%FT%TZ"))).await;
        // An operator's longer pause stands.
        if self.worker.me().await?.paused_until < Some(until) {
            self.worker
                .persist(UpdateStatus { paused_until: Some(until), ..UpdateStatus::default() })
                .await?;
        }
        // Its slot stays taken: any other task would run into the same limit. An operator can
        // resume the worker early.
        while chrono::Utc::now() < until {
            let left = (until - chrono::Utc::now()).to_std().unwrap_or_default();
            tokio::time::sleep(left.min(RESUME_CHECK)).await;
            if self
                .worker
                .link
                .try_call(UpdateStatus::default())
                .await
                .is_ok_and(|me| me.paused_until.is_none())
            {
                break;
            }
        }
        self.note(|entry| (entry.outage_until, entry.outage) = (None, None));
        Ok(())
    }
}

/// Names the turn of events that a task is at, if it is at one. The inbox is no guide to children:
/// when the worker does one itself, it is told nothing of its own doing.
fn milestone(TaskDetail { task, .. }: &TaskDetail) -> Option<String> {
    let what = match &task.question {
        _ if task.status.has_ended() => "ended".into(),
        Some(question) => question.id.clone(),
        None if task.stalled => format!("stalled {}", task.attempt),
        None => return None,
    };
    Some(format!("{} {what}", task.id))
}
