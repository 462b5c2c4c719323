//! What a run did and what the checker made of it, to be printed and asserted.

use std::{
    collections::BTreeMap, fmt, path::PathBuf, sync::atomic::Ordering::Relaxed, time::Duration,
};

use bridge_checker::{
    Violation, check,
    history::{Belongings, History, Step},
};

use crate::{
    plan::{Fault, Plan},
    shared::Shared,
};

/// How many violations are printed, each with its task.
const SHOWN: usize = 10;

pub(crate) struct Report {
    plan: Plan,
    history: History,
    violations: Vec<Violation>,
    faults: BTreeMap<Fault, usize>,
    retries: usize,
    wakes: usize,
    time: Duration,
    logs: PathBuf,
}

impl Report {
    pub(crate) fn new(plan: Plan, shared: &Shared, history: History, time: Duration) -> Self {
        let mut faults = BTreeMap::new();
        for fault in shared.faults.lock().unwrap().iter() {
            *faults.entry(*fault).or_default() += 1;
        }
        let (retries, logs) = (shared.retries(), shared.programs.logs.clone());
        let wakes = shared.wakes.load(Relaxed);
        Self { plan, violations: check(&history), history, faults, retries, wakes, time, logs }
    }

    /// A run in which no fault had an effect would prove nothing, so it fails too.
    pub(crate) fn assert_promises_were_tested_and_kept(&self) {
        println!("{self}");
        assert!(self.violations.is_empty(), "the logs are in {}", self.logs.display());
        assert_eq!(self.faults.len(), Fault::all_on(self.plan.store).len());
        assert_eq!(self.faults.values().sum::<usize>(), self.plan.faults.len());
        assert!(self.history.final_tasks.len() >= self.plan.tasks);
        for (what, count) in self.counts() {
            assert!(count > 0, "the run had no {what}");
        }
    }

    /// How often each thing happened that the promises are about.
    fn counts(&self) -> [(&'static str, usize); 16] {
        let history = &self.history;
        let tasks_with = |has: fn(&Belongings) -> bool| {
            history.final_tasks.iter().filter(|task| has(&task.belongings)).count()
        };
        [
            ("tasks", history.final_tasks.len()),
            ("worker runs", history.runs.len()),
            ("writes", history.writes.len()),
            ("retries", self.retries),
            ("takeovers", self.takeovers()),
            ("late results", self.steps("late result")),
            ("wakes", self.wakes),
            ("answers", self.steps("answered")),
            ("acceptances", self.steps("accepted")),
            ("alerts", history.alerts.len()),
            ("messages", history.sent_messages.len()),
            ("files", tasks_with(|it| !it.files.is_empty())),
            ("dependencies", tasks_with(|it| it.depends_on.is_some())),
            ("log lines", history.log_lines.len()),
            ("changes", tasks_with(|it| it.patch.is_some())),
            ("follow-ups", tasks_with(|it| it.follows.is_some())),
        ]
    }

    /// Counts the tasks that two different agents started.
    fn takeovers(&self) -> usize {
        let changed_hands = |steps: &[Step]| {
            let mut starts = steps.iter().filter(|step| step.name == "started");
            starts.next().is_some_and(|first| starts.any(|next| next.actor != first.actor))
        };
        self.history.final_tasks.iter().filter(|task| changed_hands(&task.steps)).count()
    }

    fn steps(&self, name: &str) -> usize {
        let steps = self.history.final_tasks.iter().flat_map(|task| &task.steps);
        steps.filter(|step| step.name == name).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { plan, history, violations, faults, .. } = self;
        writeln!(f, "{:?}, seed {}, {} s", plan.store, plan.seed, self.time.as_secs())?;
        writeln!(f, "  agents        {}", history.agents.len())?;
        writeln!(f, "  faults        {} {faults:?}", faults.values().sum::<usize>())?;
        for (what, count) in self.counts() {
            writeln!(f, "  {what:14}{count}")?;
        }
        writeln!(f, "  violations    {}", violations.len())?;
        for Violation { kind, task, detail } in violations.iter().take(SHOWN) {
            writeln!(f, "{kind:?}: {detail}")?;
            match history.final_tasks.iter().find(|it| Some(it.state.id) == *task) {
                Some(task) => {
                    writeln!(f, "  {} is {:?}", task.title, task.state)?;
                    task.steps.iter().try_for_each(|step| writeln!(f, "    {step:?}"))?;
                }
                None => task.iter().try_for_each(|id| writeln!(f, "  {id} is not in the store"))?,
            }
        }
        Ok(())
    }
}
