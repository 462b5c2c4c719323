//! What travels with the work arrives whole and once: files, logs, messages, and all that a run wrote.

use std::collections::{HashMap, HashSet};

use bridge_protocol::{TaskId, TaskStatus};

use crate::{Checker, Kind};

impl Checker<'_> {
    pub(super) fn check_contents(&mut self) {
        let history = self.history;
        for (id, content) in &history.files {
            if self.tasks.get(id).is_some_and(|it| !it.belongings.files.contains(content)) {
                self.report(Kind::Lost, *id, format!("it has no file that says {content:?}"));
            }
        }
        for (id, line) in &history.log_lines {
            let log = self.tasks.get(id).into_iter().flat_map(|it| &it.belongings.log);
            match log.filter(|kept| *kept == line).count() {
                0 => self.report(Kind::Lost, *id, format!("its log lacks {line:?}")),
                1 => {}
                _ => self.report(Kind::Duplicate, *id, format!("its log repeats {line:?}")),
            }
        }
        self.check_messages();
        self.check_changes();
    }

    fn check_messages(&mut self) {
        let mut received = HashMap::<_, HashSet<_>>::new();
        for (agent, id, text) in &self.history.received_messages {
            received.entry((agent, text)).or_default().insert(id);
        }
        for (agent, text) in &self.history.sent_messages {
            match received.get(&(agent, text)).map_or(0, HashSet::len) {
                0 => self.report(Kind::Lost, None, format!("{agent} never got the message {text}")),
                1 => {}
                _ => self.report(Kind::Duplicate, None, format!("{text} became several messages")),
            }
        }
    }

    /// However a task ended, its change has what each of its runs wrote, and what was DONE before it.
    fn check_changes(&mut self) {
        let mut edits = HashMap::<TaskId, Vec<&String>>::new();
        self.history.edits.iter().for_each(|(id, file)| edits.entry(*id).or_default().push(file));
        for (id, own) in &edits {
            let Some(task) = self.tasks.get(id).copied() else { continue };
            let earlier = task.belongings.follows.and_then(|id| self.tasks.get(&id));
            let earlier = earlier.filter(|it| it.state.status == TaskStatus::Done);
            let inherited = earlier.and_then(|it| edits.get(&it.state.id)).into_iter().flatten();
            let patch = task.belongings.patch.as_deref().unwrap_or_default();
            for file in own.iter().chain(inherited) {
                if !patch.contains(&format!("+++ b/{file}\n")) {
                    self.report(Kind::WorkLost, *id, format!("its change lacks {file}"));
                }
            }
        }
    }
}
