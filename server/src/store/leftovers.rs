//! Finding old records, and deleting them. Both go in small portions, so that the writer is never
//! held up for long.

use bridge_core::{Archive, ConnectionId, Leftovers, TaskRecord};
use bridge_protocol::{AgentId, FileId, TaskId, Time};

use super::{Batch, Result, Snapshot, tables::Table, value::values};

const PORTION: usize = 200;

/// What is older than these may go.
#[derive(Clone, Copy)]
pub(crate) struct Cutoffs {
    /// `None` keeps all history.
    pub(crate) history: Option<Time>,
    /// For a file that no task has.
    pub(crate) uploads: Time,
    /// For a session that has no agent.
    pub(crate) sessions: Time,
}

impl Snapshot<'_> {
    /// `None` if there is nothing to prune.
    pub(crate) fn leftovers(self, cutoffs: Cutoffs) -> Result<Option<Leftovers>> {
        let history = values![cutoffs.history, PORTION];
        let tasks = "SELECT id FROM tasks WHERE ended_at < ?1 LIMIT ?2";
        let agents = "SELECT id FROM agents WHERE absent_since < ?1
                        AND NOT EXISTS (SELECT 1 FROM tasks WHERE from_agent = agents.id)
                        AND NOT EXISTS (SELECT 1 FROM tasks WHERE to_agent = agents.id) LIMIT ?2";
        let files = "SELECT id, uploaded_at FROM files WHERE uploaded_at < ?1
                       AND NOT EXISTS (SELECT 1 FROM task_files WHERE file = id) LIMIT ?2";
        let sessions = "SELECT connection FROM sessions WHERE opened_at < ?1 AND connection NOT IN
                          (SELECT connection FROM agents WHERE connection IS NOT NULL) LIMIT ?2";
        let small_records = "SELECT id FROM head WHERE ?1 > (SELECT min(at) FROM receipts)
                               OR ?1 > (SELECT at FROM messages ORDER BY id LIMIT 1)";
        let found = Leftovers {
            retained_from: cutoffs.history,
            tasks: self.0.all(tasks, &history, |row| row.integer(0).map(TaskId))?,
            agents: self.0.all(agents, &history, |row| row.integer(0).map(AgentId))?,
            files: self.0.all(files, &values![cutoffs.uploads, PORTION], |row| {
                Ok((FileId(row.integer(0)?), row.time(1)?))
            })?,
            sessions: self.0.all(sessions, &values![cutoffs.sessions, PORTION], |row| {
                row.uuid(0).map(ConnectionId)
            })?,
        };
        let count =
            found.tasks.len() + found.agents.len() + found.files.len() + found.sessions.len();
        let has_any = count > 0 || self.0.exists(small_records, &history[..1])?;
        Ok(has_any.then_some(found))
    }
}

impl Batch<'_> {
    pub(super) fn delete_task(&self, id: TaskId) -> Result<()> {
        let record = self.task(id)?;
        for agent in record.iter().flat_map(TaskRecord::parties) {
            self.delete(Table::Inbox, values![agent, id]);
        }
        for (dependency, _) in record.iter().flat_map(|record| &record.shared_results) {
            self.delete(Table::Dependents, values![*dependency, id]);
            let unused = "DELETE FROM shared_results WHERE task = ?1 AND NOT EXISTS (SELECT 1 FROM dependents WHERE task = ?1)";
            self.snapshot()?.0.execute(unused, &values![*dependency])?;
        }
        self.delete(Table::Tasks, values![id]);
        let Snapshot(db) = self.snapshot()?;
        db.execute("DELETE FROM events WHERE task = ?1", &values![id])?;
        db.execute("DELETE FROM task_files WHERE task = ?1", &values![id]).map(drop)
    }

    /// An alert or a kept tool result that names the task may quote it.
    pub(super) fn purge_task(&self, id: TaskId) -> Result<()> {
        self.delete(Table::SharedResults, values![id]);
        let Snapshot(db) = self.snapshot()?;
        db.execute("UPDATE events SET note = NULL WHERE task = ?1", &values![id])?;
        for table in [Table::Alerts, Table::Waits] {
            let sql = format!("DELETE FROM {} WHERE record LIKE ?1", table.shape().name);
            db.execute(&sql, &values![format!("%{id}%")])?;
        }
        Ok(())
    }

    pub(super) fn delete_agent(&self, id: AgentId) -> Result<()> {
        self.delete(Table::Agents, values![id]);
        self.snapshot()?.0.execute("DELETE FROM inbox WHERE agent = ?1", &values![id]).map(drop)
    }

    /// Its chunks are only made old, for the sweep to delete without holding the write lock.
    pub(super) fn delete_file(&self, id: FileId) -> Result<()> {
        let sql = "UPDATE chunks SET at = 0 WHERE blob = (SELECT blob FROM files WHERE id = ?1)";
        self.snapshot()?.0.execute(sql, &values![id])?;
        self.delete(Table::Files, values![id]);
        Ok(())
    }

    pub(super) fn delete_before(&self, time: Time) -> Result<()> {
        let statements = [
            "DELETE FROM inbox WHERE (agent, subject) IN (SELECT to_agent, id FROM
               (SELECT to_agent, id, at FROM messages ORDER BY id LIMIT ?2) AS oldest WHERE at < ?1)",
            "DELETE FROM messages WHERE at < ?1 AND id IN (SELECT id FROM messages ORDER BY id LIMIT ?2)",
            "DELETE FROM receipts WHERE (actor, key) IN (SELECT actor, key FROM receipts WHERE at < ?1 LIMIT ?2)",
        ];
        let Snapshot(db) = self.snapshot()?;
        statements
            .into_iter()
            .try_for_each(|sql| db.execute(sql, &values![time, PORTION]).map(drop))
    }
}
