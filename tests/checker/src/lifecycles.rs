//! Each stored task has one holder at a time and one outcome, and its sender has been told the outcome.

use std::collections::{HashMap, HashSet};

use bridge_protocol::{TaskId, TaskStatus};

use crate::history::{Intent, Step, StoredTask, Write, result_for};
use crate::{Checker, Kind};

impl Checker<'_> {
    pub(super) fn check_lifecycles(&mut self) {
        let delivered: HashSet<_> = self.history.delivered_outcomes.iter().collect();
        let mut runs = HashMap::<TaskId, u32>::new();
        for id in &self.history.runs {
            *runs.entry(*id).or_default() += 1;
        }
        for task in &self.history.final_tasks {
            let id = task.state.id;
            let Some(&&Write {
                agent: Some(sender),
                intent: Intent::Delegate { max_attempts },
                ..
            }) = self.writes.get(&*task.title)
            else {
                self.report(Kind::Unasked, id, "nobody delegated it");
                continue;
            };
            let attempts = self.count_holders(task).max(task.state.attempt);
            if attempts > max_attempts {
                self.report(Kind::TooManyAttempts, id, format!("{attempts} of {max_attempts}"));
            }
            // With more attempts allowed, a worker's reruns and a takeover may add up to any number.
            if max_attempts == 1 && runs.get(&id) > Some(&1) {
                self.report(Kind::TooManyAttempts, id, "a worker ran it again");
            }
            self.check_outcome(task);
            if task.state.status.has_ended() && !delivered.contains(&(sender, id)) {
                self.report(Kind::SenderNotTold, id, format!("{sender} never heard that it ended"));
            }
        }
    }

    /// Replays the task's steps, and reports each agent that acts as the holder without being it.
    fn count_holders(&mut self, task: &StoredTask) -> u32 {
        let (mut holder, mut count, mut status) = (None, 0, TaskStatus::Pending);
        for step in &task.steps {
            let is_allowed = match (&*step.name, step.status) {
                ("started", _) => {
                    count += u32::from(holder != step.actor);
                    holder = step.actor;
                    status == TaskStatus::Pending
                }
                ("ended", TaskStatus::Failed) if is_the_hubs_doing(task, step) => true,
                ("note" | "asked", _) | ("ended", TaskStatus::Done | TaskStatus::Failed) => {
                    step.actor == holder
                }
                _ => true,
            };
            if !is_allowed {
                self.report(Kind::TwoHolders, task.state.id, format!("not the holder's: {step:?}"));
            }
            status = step.status;
        }
        count
    }

    fn check_outcome(&mut self, task: &StoredTask) {
        let (id, outcome) = (task.state.id, task.state.status);
        let mut since_the_end = task.steps.iter().skip_while(|step| !step.status.has_ended());
        match since_the_end.next() {
            None if outcome.has_ended() => self.report(Kind::Lost, id, "its end has no event"),
            None => self.report(Kind::NeverEnded, id, format!("it is still {outcome}")),
            Some(end)
                if end.status != outcome
                    || since_the_end.any(|step| step.status != outcome || step.name == "ended") =>
            {
                self.report(Kind::TwoOutcomes, id, format!("it first ended as {}", end.status));
            }
            Some(end) if !self.was_asked_for(task, end) => {
                self.report(Kind::Unasked, id, "nobody gave it that outcome");
            }
            Some(_) => {}
        }
    }

    fn was_asked_for(&self, task: &StoredTask, end: &Step) -> bool {
        if end.actor.is_some_and(|actor| self.history.workers.contains(&actor)) {
            let result = task.state.result.as_deref().unwrap_or_default();
            return match end.status {
                TaskStatus::Done => result == result_for(&task.title),
                TaskStatus::Pending
                | TaskStatus::InProgress
                | TaskStatus::InputRequired
                | TaskStatus::Failed
                | TaskStatus::Cancelled => result.starts_with("The worker crashed"),
            };
        }
        if is_the_hubs_doing(task, end) {
            let dependency = task.belongings.depends_on.and_then(|id| self.tasks.get(&id));
            return end.status == TaskStatus::Failed
                && dependency.is_some_and(|it| it.state.status != TaskStatus::Done);
        }
        let write = end.key().and_then(|key| self.writes.get(key));
        write.is_some_and(|write| match write.intent {
            Intent::Finish(id, outcome) => (id, outcome) == (task.state.id, end.status),
            Intent::Cancel(id) => (id, TaskStatus::Cancelled) == (task.state.id, end.status),
            Intent::Delegate { .. }
            | Intent::Start(_)
            | Intent::Note(_)
            | Intent::Ask(_)
            | Intent::Answer(..)
            | Intent::Accept(_) => false,
        })
    }
}

/// A task whose dependency has failed already ends in the very command of its sender's that makes it.
fn is_the_hubs_doing(task: &StoredTask, end: &Step) -> bool {
    let is_stillborn = matches!(&task.steps[..], [created, _] if created.actor == end.actor);
    end.actor.is_none() || (is_stillborn && end.status == TaskStatus::Failed)
}
