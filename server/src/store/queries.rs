//! Reading agents, tasks and the records around them.

use std::{collections::HashMap, sync::Arc};

use bridge_core::{
    AgentRecord, ConnectionId, FileRecord, Policy, Scope, Session, State, StoredWait, TaskRecord,
    fold,
};
use bridge_protocol::{
    AgentId, AgentStatus, Alert, FileId, HistoryEntry, Note, Subject, Task, TaskDetail, TaskId,
    Time, limits, params::ListAgents,
};
use uuid::Uuid;

use super::{
    Page, Result,
    engine::{Conditions, Engine},
    head::Head,
    value::{Row, values},
};

/// A task is read with this many of its newest notes. Its history has all of them.
const NOTES: usize = 100;

/// The database at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot<'a>(pub(super) &'a dyn Engine);

impl Snapshot<'_> {
    pub(super) fn take<T>(
        db: &dyn Engine,
        queries: impl FnOnce(Snapshot) -> Result<T>,
    ) -> Result<T> {
        db.begin_read()?;
        let answer = queries(Snapshot(db));
        db.roll_back();
        answer
    }

    pub(crate) fn head(self) -> Result<Head> {
        Head::row(self.0)?.record()
    }

    /// Loads the state that the writer holds in memory for the rules.
    pub(crate) fn state(self, policy: Policy, now: Time) -> Result<State> {
        let (agents, open_tasks) = self.live_records()?;
        Ok(State::new(policy, now, self.head()?.counters, agents, open_tasks))
    }

    /// The agents and the open tasks.
    pub(super) fn live_records(self) -> Result<(Vec<AgentRecord>, Vec<TaskRecord>)> {
        let agents = self.0.all("SELECT record FROM agents", &[], Row::record)?;
        let open =
            "SELECT record FROM tasks WHERE status IN ('PENDING', 'IN_PROGRESS', 'INPUT_REQUIRED')";
        // Format 1 copied a result of any length to each dependent. In memory the dependents share
        // one copy.
        let mut results = HashMap::new();
        let open_tasks = self.0.all(open, &[], |row| {
            let mut record: TaskRecord = row.record()?;
            for copy in &mut record.task.dependency_results {
                copy.result = copy
                    .result
                    .take()
                    .map(|text| Arc::clone(results.entry(copy.id).or_insert(text)));
            }
            Ok(record)
        })?;
        Ok((agents, open_tasks))
    }

    pub(crate) fn agent(self, id: AgentId) -> Result<Option<AgentRecord>> {
        self.0.one("SELECT record FROM agents WHERE id = ?1", &values![id], Row::record)
    }

    /// Lists agents, oldest first.
    pub(crate) fn agents(self, scope: &Scope, filter: &ListAgents) -> Result<Page<AgentRecord>> {
        let mut wanted = Conditions::default();
        let after = filter.after.unwrap_or(AgentId(0));
        let order = if filter.live_first { "status = 'OFFLINE', id" } else { "id" };
        if filter.live_first {
            let group = "CASE WHEN status = 'OFFLINE' THEN 1 ELSE 0 END";
            let last_group = format!("coalesce((SELECT {group} FROM agents WHERE id = ?), 0)");
            wanted.and(&format!("({group}, id) > ({last_group}, ?)"), Some(after));
        } else {
            wanted.and("id > ?", Some(after));
        }
        wanted.and_within("project", scope);
        wanted.and("project = ?", filter.project.as_deref().map(fold));
        wanted.and("status = ?", filter.status.map(AgentStatus::as_str));
        // This is the only way to say "contains" that both engines know.
        wanted.and(
            "replace(skills, ?, '') <> skills",
            filter.skill.as_deref().map(|it| format!("\n{}\n", fold(it))),
        );
        wanted.and_if(filter.live, "status <> 'OFFLINE'");
        wanted.and_if(filter.needs_attention, "needs_attention = 1");
        wanted.and_if(filter.takes_commits, r#"record LIKE '%"commits":[%'"#);
        let sql = format!("SELECT record FROM agents WHERE {} ORDER BY {order}", wanted.sql());
        self.0.page(&sql, &wanted.params, filter.limit.get(), Row::record, |_| 0)
    }

    pub(super) fn task(self, id: TaskId) -> Result<Option<TaskRecord>> {
        self.0.one("SELECT record FROM tasks WHERE id = ?1", &values![id], Row::record)
    }

    /// Turns a record into the task that is shown, by adding the dependencies' shared results.
    pub(super) fn show(self, record: TaskRecord) -> Result<Task> {
        let sql = "SELECT result FROM shared_results WHERE task = ?1";
        let mut results = HashMap::new();
        for &(id, _) in &record.shared_results {
            let result = self.0.one(sql, &values![id], |row| row.text(0).map(Arc::from))?;
            results.extend(result.map(|text| (id, text)));
        }
        Ok(record.into_task(|id| Ok(results.get(&id).cloned()))?)
    }

    /// Finds the later tasks whose records name this task, which include its dependents. This scans
    /// every later task.
    pub(crate) fn tasks_naming(self, id: TaskId) -> Result<Vec<TaskId>> {
        let sql = "SELECT id FROM tasks WHERE id > ?1 AND record LIKE ?2";
        self.0.all(sql, &values![id, format!("%\"{id}\"%")], |row| row.integer(0).map(TaskId))
    }

    /// Adds a task's notes, and the news about the task that `reader` has not read.
    pub(crate) fn detail(self, task: Task, reader: Option<AgentId>) -> Result<TaskDetail> {
        let sql = "SELECT actor, note, at FROM events WHERE task = ?1 AND note IS NOT NULL ORDER BY seq DESC";
        let note = |row: Row| {
            Ok(Note { from: row.text(0)?.into(), text: row.text(1)?.into(), at: row.time(2)? })
        };
        let mut notes =
            self.0.page(sql, &values![task.id], NOTES, note, |it| it.text.len())?.entries;
        notes.reverse();
        let unread = reader.map_or(Ok(None), |me| self.unread(me, Subject::Task(task.id)))?;
        let (news, inbox_id) = unread.map(|unread| (unread.news, unread.id())).unzip();
        Ok(TaskDetail { task, notes, log: Vec::new(), news, inbox_id })
    }

    /// Reads a task's history after entry `after`, oldest first.
    pub(crate) fn history(self, id: TaskId, after: i64) -> Result<Page<HistoryEntry>> {
        let sql = "SELECT seq, kind, at, actor, status, step, note, token FROM events
                   WHERE task = ?1 AND seq > ?2 ORDER BY seq";
        let entry = |row: Row| {
            Ok(HistoryEntry {
                seq: row.integer(0)?,
                kind: row.word(1)?,
                at: row.time(2)?,
                actor: row.text(3)?.into(),
                status: row.word(4)?,
                step: row.text(5)?.into(),
                note: row.optional_text(6)?,
                token: row.optional_text(7)?,
            })
        };
        let weight = |entry: &HistoryEntry| entry.note.as_ref().map_or(0, String::len);
        self.0.page(sql, &values![id, after], limits::PAGE, entry, weight)
    }

    pub(super) fn file(self, id: FileId) -> Result<Option<FileRecord>> {
        self.0.one("SELECT record FROM files WHERE id = ?1", &values![id], Row::record)
    }

    pub(crate) fn same_file(
        self,
        FileRecord { file, token, .. }: &FileRecord,
    ) -> Result<Option<FileRecord>> {
        let sql = "SELECT record FROM files WHERE sha256 = ?1 AND owner = ?2 AND name = ?3";
        self.0.one(sql, &values![&*file.sha256, &**token, &*file.name], Row::record)
    }

    pub(crate) fn has_blob(self, blob: Uuid) -> Result<bool> {
        self.0.exists("SELECT id FROM files WHERE blob = ?1", &values![blob])
    }

    /// Lists the tasks that have this file, newest first.
    pub(super) fn tasks_with_file(self, id: FileId) -> Result<Vec<TaskId>> {
        let sql = "SELECT task FROM task_files WHERE file = ?1 ORDER BY task DESC";
        self.0.all(sql, &values![id], |row| row.integer(0).map(TaskId))
    }

    /// The oldest alerts after this number, each with its number.
    pub(crate) fn alerts(self, after: i64, limit: usize) -> Result<Vec<(i64, Alert)>> {
        let sql = "SELECT seq, record FROM alerts WHERE seq > ?1 ORDER BY seq LIMIT ?2";
        self.0.all(sql, &values![after, limit], |row| Ok((row.integer(0)?, row.record()?)))
    }

    pub(crate) fn session(self, connection: ConnectionId) -> Result<Option<Session>> {
        self.0.one(
            "SELECT record FROM sessions WHERE connection = ?1",
            &values![connection],
            Row::record,
        )
    }

    pub(crate) fn stored_wait(self, id: Uuid) -> Result<Option<StoredWait>> {
        self.0.one("SELECT record FROM waits WHERE id = ?1", &values![id], Row::record)
    }
}
