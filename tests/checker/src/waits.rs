//! Whatever a task waits for, someone who can act is told, and the work goes on only with the right answer.

use std::collections::HashMap;

use bridge_protocol::{AlertKind, TaskStatus};

use crate::history::{Intent, QUESTION, Step, StoredTask};
use crate::{Checker, Kind};

impl Checker<'_> {
    pub(super) fn check_waits(&mut self) {
        let alerts = tally(self.history.alerts.iter().copied());
        let allowed = tally(self.history.allowed_commands.iter().copied());
        for task in &self.history.final_tasks {
            let id = task.state.id;
            for (kind, needed) in alerts_needed(task) {
                if alerts.get(&(id, kind)).copied().unwrap_or(0) < needed {
                    self.report(Kind::NobodyTold, id, format!("an alert {kind} is missing"));
                }
            }
            let is_yes =
                |step: &&Step| step.note.as_ref().is_some_and(|it| it.starts_with("Approved."));
            if allowed.get(&id).copied().unwrap_or(0)
                > steps(task, "answered").filter(is_yes).count()
            {
                self.report(Kind::TooEarly, id, "a command ran with no yes of its own");
            }
            self.check_start(task);
        }
        for (id, question, words) in &self.history.heard_answers {
            let write = self.writes.get(&**words).map(|write| write.intent);
            if !matches!(write, Some(Intent::Answer(task, number)) if (task, number) == (*id, *question))
            {
                self.report(
                    Kind::WrongAnswer,
                    *id,
                    format!("{words} was not for question {question}"),
                );
            }
        }
    }

    fn check_start(&mut self, task: &StoredTask) {
        let Some(start) = steps(task, "started").next() else { return };
        let id = task.state.id;
        if task.belongings.needs_a_yes && !steps(task, "accepted").any(|it| it.seq < start.seq) {
            self.report(Kind::TooEarly, id, "it started before it was accepted");
        }
        let Some(dependency) =
            task.belongings.depends_on.and_then(|id| self.tasks.get(&id).copied())
        else {
            return;
        };
        let is_in_time = |end: &Step| end.status == TaskStatus::Done && end.seq < start.seq;
        if !steps(dependency, "ended").any(is_in_time) {
            self.report(Kind::TooEarly, id, "it started before its dependency was DONE");
        } else if task.belongings.dependency_result != dependency.state.result {
            self.report(Kind::Lost, id, "it lacks its dependency's result");
        }
    }
}

/// How many alerts of each kind a task's history calls for.
fn alerts_needed(task: &StoredTask) -> [(AlertKind, usize); 4] {
    let is_question = |step: &&Step| step.note.as_ref().is_some_and(|it| it.contains(QUESTION));
    [
        (AlertKind::Acceptance, task.belongings.needs_a_yes.into()),
        (AlertKind::Approval, steps(task, "asked").filter(|it| !is_question(it)).count()),
        (AlertKind::Question, steps(task, "escalated").count()),
        (AlertKind::Stalled, steps(task, "stalled").count()),
    ]
}

fn steps<'a>(task: &'a StoredTask, name: &'a str) -> impl Iterator<Item = &'a Step> {
    task.steps.iter().filter(move |step| step.name == name)
}

fn tally<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> HashMap<K, usize> {
    let mut counts = HashMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}
