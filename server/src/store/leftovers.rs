//! Finds and deletes old records, a few at a time so that the writer is never held up for long.

use bridge_core::{ConnectionId, Leftovers, TaskRecord};
use bridge_protocol::{AgentId, FileId, TaskId, Time};

use super::{
    Batch, Result, Snapshot,
    tables::Table,
    value::{Row, values},
};

const ROWS_AT_ONCE: usize = 200;

/// Records that are older than these times may be deleted.
#[derive(Clone, Copy)]
pub(crate) struct Cutoffs {
    /// The cutoff for ended tasks, absent agents, messages and receipts. `None` keeps them all.
    pub(crate) history: Option<Time>,
    /// The cutoff for files that no task has.
    pub(crate) uploads: Time,
    /// The cutoff for sessions that have no agent.
    pub(crate) sessions: Time,
}

impl Snapshot<'_> {
    /// Returns `None` if there is nothing to prune.
    pub(crate) fn leftovers(self, cutoffs: Cutoffs) -> Result<Option<Leftovers>> {
        let history = values![cutoffs.history, ROWS_AT_ONCE];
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
            files: self.0.all(files, &values![cutoffs.uploads, ROWS_AT_ONCE], |row| {
                Ok((FileId(row.integer(0)?), row.time(1)?))
            })?,
            sessions: self.0.all(sessions, &values![cutoffs.sessions, ROWS_AT_ONCE], |row| {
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
        let record = self.get(Table::Tasks, &values![id], Row::record::<TaskRecord>)?;
        for agent in record.iter().flat_map(TaskRecord::parties) {
            self.delete(Table::Inbox, values![agent, id]);
        }
        for dependency in record.iter().flat_map(|record| &record.task.depends_on) {
            self.delete(Table::Dependents, values![*dependency, id]);
            let unused = "DELETE FROM shared_results WHERE task = ?1 AND NOT EXISTS (SELECT 1 FROM dependents WHERE task = ?1)";
            self.snapshot()?.0.execute(unused, &values![*dependency])?;
        }
        self.delete(Table::Tasks, values![id]);
        self.delete(Table::Unindexed, values![id]);
        self.delete_log(id)?;
        self.delete_charged(Table::Events, "task = ?1", &values![id])?;
        self.snapshot()?.0.execute("DELETE FROM task_files WHERE task = ?1", &values![id]).map(drop)
    }

    /// Deletes the copies of a task's texts. An alert or a stored wait that names the task may
    /// quote it, so those go too.
    pub(super) fn purge_task(&self, id: TaskId) -> Result<()> {
        self.delete(Table::SharedResults, values![id]);
        self.remove_from_index(id)?;
        self.delete_log(id)?;
        self.waive(Table::Events, "task = ?1", &values![id])?;
        let Snapshot(db) = self.snapshot()?;
        db.execute("UPDATE events SET note = NULL WHERE task = ?1", &values![id])?;
        let naming_it = values![format!("%{id}%")];
        db.execute("DELETE FROM alerts WHERE record LIKE ?1", &naming_it)?;
        self.delete_charged(Table::Waits, "record LIKE ?1", &naming_it)
    }

    pub(super) fn delete_agent(&self, id: AgentId) -> Result<()> {
        self.delete(Table::Agents, values![id]);
        self.snapshot()?.0.execute("DELETE FROM inbox WHERE agent = ?1", &values![id]).map(drop)
    }

    /// The file's chunks are only marked as old. The sweep deletes them later, without holding the
    /// write lock.
    pub(super) fn delete_file(&self, id: FileId) -> Result<()> {
        let sql = "UPDATE chunks SET at = 0 WHERE blob = (SELECT blob FROM files WHERE id = ?1)";
        self.snapshot()?.0.execute(sql, &values![id])?;
        self.delete_charged(Table::Files, "id = ?1", &values![id])
    }

    pub(super) fn delete_before(&self, time: Time) -> Result<()> {
        let params = values![time, ROWS_AT_ONCE];
        let unread = "DELETE FROM inbox WHERE (agent, subject) IN (SELECT to_agent, id FROM
                        (SELECT to_agent, id, at FROM messages ORDER BY id LIMIT ?2) AS oldest WHERE at < ?1)";
        self.snapshot()?.0.execute(unread, &params)?;
        let messages = "at < ?1 AND id IN (SELECT id FROM messages ORDER BY id LIMIT ?2)";
        self.delete_charged(Table::Messages, messages, &params)?;
        let receipts = "(actor, key) IN (SELECT actor, key FROM receipts WHERE at < ?1 LIMIT ?2)";
        self.delete_charged(Table::Receipts, receipts, &params)?;
        self.prune_index()
    }
}
