//! Reading one task or one file on a reader's behalf. [`Reader`] decides, and the store only looks
//! up what that needs. For lists and counts, the same rule is in SQL here.

use bridge_core::{FileRecord, Owners, Reach, Reader};
use bridge_protocol::{AgentId, FileId, Task, TaskId};

use super::{Result, Snapshot, engine::Conditions, value::values};
use crate::error::ServerError;

impl Snapshot<'_> {
    /// Fails if there is no such task, or if the reader may not read it.
    pub(crate) fn task_for(self, reader: &Reader, id: TaskId) -> Result<Task> {
        self.show(reader.task(id, self.task(id)?, &self)?)
    }

    /// Returns `None` if there is no such file, and fails if the reader may not read it.
    pub(crate) fn file_for(self, reader: &Reader, id: FileId) -> Result<Option<FileRecord>> {
        let tasks = || {
            let ids = self.tasks_with_file(id)?;
            Ok(ids.into_iter().filter_map(move |task| self.task(task).transpose()))
        };
        reader.file(id, self.file(id)?, &self, tasks)
    }
}

impl Owners for Snapshot<'_> {
    type Error = ServerError;

    fn owns(&self, token: &str, agent: AgentId) -> Result<bool> {
        self.0.exists("SELECT id FROM agents WHERE id = ?1 AND owner = ?2", &values![agent, token])
    }
}

/// The ways in which a task gets into a reader's lists. Each has an index of its own.
pub(super) struct Sides {
    pub(super) sent: Vec<String>,
    pub(super) assigned: String,
}

impl Sides {
    /// Returns `None` for a reader of everyone's tasks. Unless `is_indexed`, SQLite is kept from the indexes.
    pub(super) fn of(reader: &Reader, wanted: &mut Conditions, is_indexed: bool) -> Option<Self> {
        let (number, text) = if is_indexed { ("", "") } else { (" + 0", " || ''") };
        let (mut sent, mut unless) = (Vec::new(), "");
        let is_readers = match reader.reach {
            Reach::Everyone => return None,
            Reach::Owner => {
                let owner = wanted.bind(&*reader.principal.owner);
                sent.push(format!("person{text} = {owner}"));
                format!("IN (SELECT id FROM agents WHERE owned_by = {owner})")
            }
            Reach::Token => {
                let token = wanted.bind(&*reader.principal.token);
                format!("IN (SELECT id FROM agents WHERE owner = {token})")
            }
            Reach::Agent(agent) => {
                unless = " AND withheld = 0";
                format!("= {}", wanted.bind(agent))
            }
        };
        sent.push(format!("from_agent{number} {is_readers}"));
        Some(Self { sent, assigned: format!("to_agent{number} {is_readers}{unless}") })
    }

    pub(super) fn any(self) -> String {
        format!("({} OR {})", self.sent.join(" OR "), self.assigned)
    }
}
