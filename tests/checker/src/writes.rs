//! Every acknowledged write is in the store, once, and a refused one has changed nothing.

use std::collections::HashMap;

use bridge_protocol::TaskStatus;

use crate::history::{Answer, Intent, Step, StoredTask, Write, result_for};
use crate::{Checker, Kind};

/// A place in the store that holds a write's key.
type Occurrence<'a> = (&'a StoredTask, &'a Step);

impl Checker<'_> {
    pub(super) fn check_writes(&mut self) {
        let mut occurrences = HashMap::<&str, Vec<Occurrence>>::new();
        for task in &self.history.final_tasks {
            for step in &task.steps {
                let key = if step.name == "created" { Some(&*task.title) } else { step.key() };
                if let Some(key) = key {
                    occurrences.entry(key).or_default().push((task, step));
                }
            }
        }
        for write in &self.history.writes {
            self.check_write(write, occurrences.get(&*write.key).map_or(&[], Vec::as_slice));
        }
    }

    fn check_write(&mut self, write: &Write, occurrences: &[Occurrence]) {
        let Write { key, intent, answer, .. } = write;
        if let [_, (task, _), ..] = occurrences {
            let detail = format!("{key} took effect {} times", occurrences.len());
            self.report(Kind::Duplicate, task.state.id, detail);
        }
        let mut effects = occurrences.iter().filter(|occurrence| is_effect_of(write, occurrence));
        match *answer {
            Answer::Acknowledged(id) if !effects.any(|(task, _)| task.state.id == id) => {
                self.report(Kind::Lost, id, format!("{key} was acknowledged"));
            }
            Answer::Refused if effects.next().is_some() => {
                self.report(Kind::Unasked, intent.task(), format!("{key} was refused, yet counts"));
            }
            Answer::Refused if matches!(intent, Intent::Finish(..)) => {
                let keeps_it = |note: &String| note.ends_with(&result_for(key));
                if !occurrences.iter().any(|(_, step)| step.note.as_ref().is_some_and(keeps_it)) {
                    self.report(Kind::ResultDropped, intent.task(), format!("{key} is in no note"));
                }
            }
            Answer::Acknowledged(_) | Answer::Refused | Answer::Unknown => {}
        }
    }
}

fn is_effect_of(write: &Write, (task, step): &Occurrence) -> bool {
    let is_as_asked = match write.intent {
        Intent::Delegate { .. } => step.name == "created",
        Intent::Start(_) => step.status == TaskStatus::InProgress,
        Intent::Note(_) => step.name == "note",
        Intent::Ask(_) => step.name == "asked",
        Intent::Answer(..) => step.name == "answered",
        Intent::Accept(_) => step.name == "accepted",
        Intent::Cancel(_) => step.name == "ended" && task.state.status == TaskStatus::Cancelled,
        Intent::Finish(_, outcome) => {
            step.name == "ended"
                && task.state.status == outcome
                && task.state.result == Some(result_for(&write.key))
        }
    };
    is_as_asked && step.actor == write.agent
}
