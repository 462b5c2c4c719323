//! What an agent was shown of a task agrees with what the other agents were shown, and with the store.

use std::collections::HashMap;

use crate::{Checker, Kind};

impl Checker<'_> {
    pub(super) fn check_observations(&mut self) {
        let mut holders = HashMap::new();
        for seen in &self.history.observations {
            let (id, attempt) = (seen.id, seen.attempt);
            let Some(stored) = self.tasks.get(&id).map(|task| &task.state) else {
                self.report(Kind::Lost, id, "it was shown to an agent");
                continue;
            };
            if attempt > stored.attempt {
                self.report(Kind::Lost, id, format!("attempt {attempt} was shown to an agent"));
            }
            if seen.status.has_ended()
                && (seen.status, &seen.result) != (stored.status, &stored.result)
            {
                self.report(Kind::TwoOutcomes, id, format!("an agent was shown {seen:?}"));
            }
            if seen.status.is_started() {
                let first = *holders.entry((id, attempt)).or_insert(seen.holder);
                if first != seen.holder {
                    let detail = format!("{first:?} and {:?} had attempt {attempt}", seen.holder);
                    self.report(Kind::TwoHolders, id, detail);
                }
            }
        }
    }
}
