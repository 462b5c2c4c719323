//! Checks the history of a run of `tests/faults` against the hub's promises. The check does no I/O,
//! and takes time in proportion to the history.

mod contents;
pub mod history;
mod lifecycles;
mod observations;
#[cfg(test)]
mod tests;
mod waits;
mod writes;

use std::collections::{HashMap, HashSet};

use bridge_protocol::TaskId;

use crate::history::{History, StoredTask, Write};

#[derive(Debug)]
pub struct Violation {
    pub kind: Kind,
    pub task: Option<TaskId>,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Something was acknowledged or published, and the store does not have it.
    Lost,
    /// A result was refused, and not kept as a note.
    ResultDropped,
    /// One write took effect twice.
    Duplicate,
    /// The store has something that nobody asked for, or that was refused.
    Unasked,
    /// Two agents held a task at once.
    TwoHolders,
    /// A task's outcome changed after it had ended.
    TwoOutcomes,
    /// A task was started more often than its sender allowed.
    TooManyAttempts,
    /// A task stayed with a silent holder.
    Stranded,
    NeverEnded,
    SenderNotTold,
    /// A task waited for a person, or stalled, and the webhook never heard of it.
    NobodyTold,
    /// Something that a run wrote is in no change.
    WorkLost,
    /// Work started, or a command ran, before its dependency or its yes.
    TooEarly,
    /// An answer was taken for that of another question.
    WrongAnswer,
    /// Something happened that no fault excuses.
    Anomaly,
}

pub fn check(history: &History) -> Vec<Violation> {
    let mut checker = Checker {
        history,
        tasks: history.final_tasks.iter().map(|task| (task.state.id, task)).collect(),
        writes: history.writes.iter().map(|write| (&*write.key, write)).collect(),
        violations: Vec::new(),
    };
    checker.check_roster();
    checker.check_writes();
    checker.check_observations();
    checker.check_lifecycles();
    checker.check_contents();
    checker.check_waits();
    for task in &history.stranded {
        checker.report(Kind::Stranded, *task, "nobody took it over from its silent holder");
    }
    for anomaly in &history.anomalies {
        checker.report(Kind::Anomaly, None, anomaly);
    }
    checker.violations
}

struct Checker<'a> {
    history: &'a History,
    tasks: HashMap<TaskId, &'a StoredTask>,
    writes: HashMap<&'a str, &'a Write>,
    violations: Vec<Violation>,
}

impl Checker<'_> {
    /// An agent that reconnects must get its old id back.
    fn check_roster(&mut self) {
        let [before, after] =
            [&self.history.agents, &self.history.final_agents].map(HashSet::<_>::from_iter);
        for agent in before.difference(&after) {
            self.report(Kind::Lost, None, format!("agent {agent} is gone"));
        }
        for agent in after.difference(&before) {
            self.report(Kind::Duplicate, None, format!("an agent came back as a new one, {agent}"));
        }
    }

    fn report(&mut self, kind: Kind, task: impl Into<Option<TaskId>>, detail: impl Into<String>) {
        self.violations.push(Violation { kind, task: task.into(), detail: detail.into() });
    }
}
