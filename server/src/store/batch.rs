//! One write transaction, into which the writer saves a batch of decisions. Rows are gathered in
//! memory and written table by table, so one that changes twice is written once.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::BTreeMap,
    sync::Arc,
};

use bridge_core::{
    AgentRecord, Archive, Decision, Effect, Event, FileRecord, Receipt, Signal, StandingWait,
    TaskRecord, Topic, Unread, Write, fold,
};
use bridge_protocol::{AgentId, Error, FileId, Message, MessageId, Subject, TaskId, Time};

use super::{
    Result, Snapshot,
    engine::Engine,
    head::Head,
    inbox,
    tables::Table,
    value::{Row, Value, json, values},
};

/// By key. `None` deletes the row.
type Rows = BTreeMap<Vec<Value>, Option<Row>>;

/// Dropping it without [`Batch::commit`] undoes all of it.
pub(crate) struct Batch<'a> {
    /// By the database's clock, when the lock was taken.
    pub(crate) now: Time,
    pub(crate) head: Head,
    db: &'a dyn Engine,
    unwritten: RefCell<BTreeMap<Table, Rows>>,
    size: Cell<usize>,
    failure: OnceCell<Error>,
}

impl<'a> Batch<'a> {
    pub(super) fn begin(db: &'a dyn Engine) -> Result<Self> {
        let locked = db.begin_write().and_then(|(head, now)| Ok((head.record()?, now)));
        let (head, now) = locked.inspect_err(|_| db.roll_back())?;
        let (unwritten, size, failure) = Default::default();
        Ok(Self { now, head, db, unwritten, size, failure })
    }

    /// The database with all that was saved so far.
    pub(crate) fn snapshot(&self) -> Result<Snapshot<'a>> {
        self.watch(|db| {
            for (table, rows) in self.unwritten.take() {
                let (mut kept, mut gone) = (Vec::new(), Vec::new());
                for (key, row) in rows {
                    match row {
                        Some(row) => kept.push(row),
                        None => gone.push(Row(key)),
                    }
                }
                if !gone.is_empty() {
                    db.delete(table, gone)?;
                }
                if !kept.is_empty() {
                    db.put(table, kept)?;
                }
            }
            Ok(Snapshot(db))
        })
    }

    /// Of the rows saved so far, in bytes, roughly.
    pub(crate) fn size(&self) -> usize {
        self.size.get()
    }

    pub(crate) fn save(&mut self, decision: &Decision) -> Result<()> {
        self.head.counters = decision.counters;
        decision.agents.iter().for_each(|record| self.save_agent(record));
        decision.tasks.iter().for_each(|record| self.save_task(record));
        decision.events.iter().for_each(|event| self.save_event(event));
        // What connections are to be sent is held until the commit, and may be larger than any row.
        for signal in &decision.signals {
            if let Signal::Task { task, .. } = signal {
                self.size.update(|size| size + task.weight());
            }
        }
        decision.writes.iter().try_for_each(|write| self.save_write(write))?;
        decision.effects.iter().try_for_each(|effect| self.save_effect(effect))
    }

    /// Returns once the batch is on the disk. Even an empty one writes, and so shows that it can.
    pub(crate) fn commit(mut self) -> Result<()> {
        self.head.commits += 1;
        self.put(Table::Head, self.head.to_row().0);
        self.snapshot()?.0.commit()
    }

    /// For a batch that changes nothing. It still fails if a read did.
    pub(crate) fn abandon(self) -> Result<()> {
        self.watch(|_| Ok(()))
    }

    fn save_agent(&self, record: &AgentRecord) {
        let agent = &record.agent;
        let skills = agent.capabilities.skills.iter().map(|skill| format!("\n{}\n", fold(skill)));
        self.put(
            Table::Agents,
            values![
                agent.id,
                &*agent.owner,
                record.project_key(),
                skills.collect::<String>(),
                agent.status.as_str(),
                agent.attention.is_some(),
                record.connection,
                record.absent_since,
                json(record),
            ],
        );
    }

    fn save_task(&self, record: &TaskRecord) {
        let task = &record.task;
        task.all_files().for_each(|file| self.put(Table::TaskFiles, values![file.id, task.id]));
        self.put(
            Table::Tasks,
            values![
                task.id,
                task.from_agent,
                task.to_agent,
                record.to_do_by(),
                task.status.as_str(),
                task.status.has_ended().then_some(task.updated_at),
                task.parent_task,
                task.is_held_up(),
                json(record),
            ],
        );
    }

    /// Only a task has a history. Of the other events, the record that they changed says it all.
    fn save_event(&self, Event { seq, at, kind, actor, topic }: &Event) {
        if let Topic::Task { id, status, step, note } = topic {
            let (kind, status, note) =
                (kind.as_str(), status.as_str(), note.as_deref().map(str::as_bytes));
            self.put(Table::Events, values![*id, *seq, *at, kind, &**actor, status, &**step, note]);
        }
    }

    fn save_write(&self, write: &Write) -> Result<()> {
        match write {
            Write::Unread(Unread { agent, subject, serial, news }) => {
                self.put(Table::Inbox, values![*agent, subject.key(), *serial, news.as_str()]);
            }
            Write::Read(agent, subject) => {
                self.delete(Table::Inbox, values![*agent, subject.key()])
            }
            Write::Receipt { actor, key, receipt } => {
                self.put(
                    Table::Receipts,
                    values![&**actor, key.as_bytes(), receipt.at, json(receipt)],
                );
            }
            Write::SessionOpened(connection, session) => {
                self.put(Table::Sessions, values![*connection, session.opened_at, json(session)]);
            }
            Write::File(record @ FileRecord { file, owner, blob, uploaded_at }) => {
                let (sha256, name) = (&*file.sha256, &*file.name);
                self.put(
                    Table::Files,
                    values![file.id, &**owner, sha256, name, *blob, *uploaded_at, json(record)],
                );
            }
            Write::Wait(id, wait) => {
                // Each new one clears away some that have expired, so that they cannot pile up.
                let expired = "DELETE FROM waits WHERE id IN (SELECT id FROM waits WHERE opened_at < ?1 LIMIT 2)";
                self.snapshot()?
                    .0
                    .execute(expired, &values![wait.opened_at - StandingWait::LIFETIME])?;
                self.put(Table::Waits, values![*id, wait.opened_at, json(wait)]);
            }
            Write::SharedResult { task, dependent, text } => {
                let is_kept = "SELECT task FROM shared_results WHERE task = ?1";
                if !self.snapshot()?.0.exists(is_kept, &values![*task])? {
                    self.put(Table::SharedResults, values![*task, text.as_bytes()]);
                }
                self.put(Table::Dependents, values![*task, *dependent]);
            }
            Write::TaskPurged(id) => self.purge_task(*id)?,
            Write::FileDetached(file, task) => self.delete(Table::TaskFiles, values![*file, *task]),
            Write::AlertSettled(seq) => self.delete(Table::Alerts, values![*seq]),
            Write::FilePruned(id) => self.delete_file(*id)?,
            Write::RetainedFrom(time) => self.delete_before(*time)?,
        }
        Ok(())
    }

    fn save_effect(&self, effect: &Effect) -> Result<()> {
        match effect {
            Effect::SessionClosed(connection) => self.delete(Table::Sessions, values![*connection]),
            Effect::Message(message @ Message { id, from_agent, to_agent, at, .. }) => {
                self.put(Table::Messages, values![*id, *from_agent, *to_agent, *at, json(message)]);
            }
            Effect::Alert(seq, alert) => self.put(Table::Alerts, values![*seq, json(alert)]),
            Effect::TaskPruned(id) => self.delete_task(*id)?,
            Effect::AgentPruned(id) => self.delete_agent(*id)?,
        }
        Ok(())
    }

    pub(super) fn put(&self, table: Table, row: impl Into<Vec<Value>>) {
        let row = Row(row.into());
        let key = row.0[..table.shape().key.len()].to_vec();
        self.size.update(|size| size + row.size());
        self.unwritten.borrow_mut().entry(table).or_default().insert(key, Some(row));
    }

    pub(super) fn delete(&self, table: Table, key: impl Into<Vec<Value>>) {
        self.unwritten.borrow_mut().entry(table).or_default().insert(key.into(), None);
    }

    fn get<T>(
        &self,
        table: Table,
        key: &[Value],
        read: impl FnMut(Row) -> Result<T>,
    ) -> Result<Option<T>> {
        if let Some(row) = self.unwritten.borrow().get(&table).and_then(|rows| rows.get(key)) {
            return row.clone().map(read).transpose();
        }
        let shape = table.shape();
        let sql =
            format!("SELECT {} FROM {} WHERE {}", shape.column_list(), shape.name, shape.has_key());
        self.watch(|db| db.one(&sql, key, Ok))?.map(read).transpose()
    }

    /// The rules take a failed read for one command's refusal, and go on. But the database may have
    /// undone some of the transaction, so nothing more must be written.
    fn watch<T>(&self, work: impl FnOnce(&'a dyn Engine) -> Result<T>) -> Result<T> {
        match self.failure.get() {
            Some(failure) => Err(failure.clone()),
            None => work(self.db).map_err(|failure| self.failure.get_or_init(|| failure).clone()),
        }
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.db.roll_back();
    }
}

impl Archive for Batch<'_> {
    fn task(&self, id: TaskId) -> Result<Option<TaskRecord>> {
        self.get(Table::Tasks, &values![id], Row::record)
    }

    fn unread(&self, agent: AgentId, subject: Subject) -> Result<Option<Unread>> {
        self.get(Table::Inbox, &values![agent, subject.key()], inbox::unread)
    }

    fn receipt(&self, actor: &str, key: &str) -> Result<Option<Receipt>> {
        self.get(Table::Receipts, &values![actor, key.as_bytes()], Row::record)
    }

    fn message(&self, id: MessageId) -> Result<Option<Message>> {
        self.get(Table::Messages, &values![id], Row::record)
    }

    fn file(&self, id: FileId) -> Result<Option<FileRecord>> {
        self.get(Table::Files, &values![id], Row::record)
    }

    fn same_file(&self, like: &FileRecord) -> Result<Option<FileRecord>> {
        self.watch(|_| self.snapshot()?.same_file(like))
    }

    fn shared_result(&self, task: TaskId) -> Result<Option<Arc<str>>> {
        self.get(Table::SharedResults, &values![task], |row| row.text(1).map(Arc::from))
    }

    fn tasks_with_file(&self, id: FileId) -> Result<Vec<TaskId>> {
        self.watch(|_| self.snapshot()?.tasks_with_file(id))
    }
}
