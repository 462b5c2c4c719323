//! One write transaction, into which the writer saves a batch of decisions. Rows are gathered in
//! memory and written table by table, so a row that changes twice is written once.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::BTreeMap,
    sync::Arc,
};

use bridge_core::{
    AgentRecord, Archive, Decision, Effect, Event, FileRecord, Receipt, Signal, StoredWait,
    TaskRecord, Topic, Unread, Write, fold,
};
use bridge_protocol::{AgentId, Error, FileId, Message, MessageId, Review, Subject, TaskId, Time};

use super::{
    Result, Snapshot,
    engine::Engine,
    head::Head,
    inbox,
    tables::Table,
    value::{Row, Value, json, values},
};
use crate::error::ServerError;

type ArchiveResult<T> = std::result::Result<T, Error>;

/// The rows of one table by their keys, where `None` deletes the row.
type Rows = BTreeMap<Vec<Value>, Option<Row>>;

/// Dropping a batch without [`Batch::commit`] rolls it back.
pub(crate) struct Batch<'a> {
    /// When the lock was taken, by the database's clock.
    pub(crate) now: Time,
    pub(crate) head: Head,
    db: &'a dyn Engine,
    unwritten: RefCell<BTreeMap<Table, Rows>>,
    size: Cell<usize>,
    /// The first statement that failed. No statement is run after it.
    failure: OnceCell<ServerError>,
    /// The last error that a read gave to the rules, which see only its public message.
    last_read_error: Cell<Option<ServerError>>,
}

impl<'a> Batch<'a> {
    pub(super) fn begin(db: &'a dyn Engine) -> Result<Self> {
        let locked = db.begin_write().and_then(|(head, now)| Ok((head.record()?, now)));
        let (head, now) = locked.inspect_err(|_| db.roll_back())?;
        let (unwritten, size, failure, last_read_error) = Default::default();
        Ok(Self { now, head, db, unwritten, size, failure, last_read_error })
    }

    /// Writes the gathered rows, and returns a view of the database that includes them.
    pub(crate) fn snapshot(&self) -> Result<Snapshot<'a>> {
        self.unless_failed(|db| {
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

    /// The rough size in bytes of all that was saved so far.
    pub(crate) fn size(&self) -> usize {
        self.size.get()
    }

    pub(crate) fn save(&mut self, decision: &Decision) -> Result<()> {
        self.head.counters = decision.counters;
        decision.agents.iter().for_each(|record| self.save_agent(record));
        decision.tasks.iter().for_each(|record| self.save_task(record));
        let token = decision.token.as_deref();
        decision.events.iter().for_each(|event| self.save_event(token, event));
        self.note_changed_texts(decision);
        // Signals are held in memory until the commit and may be larger than any row, so they count
        // too.
        for signal in &decision.signals {
            if let Signal::Task { task, .. } = signal {
                self.size.update(|size| size + task.weight());
            }
        }
        decision.writes.iter().try_for_each(|write| self.save_write(token, write))?;
        decision.effects.iter().try_for_each(|effect| self.save_effect(token, effect))
    }

    /// Returns once the batch is on the disk. Even an empty batch writes the head, which shows that
    /// the store can be written.
    pub(crate) fn commit(mut self) -> Result<()> {
        self.head.commits += 1;
        self.put(Table::Head, self.head.to_row().0);
        self.snapshot()?.0.commit()
    }

    /// Ends a batch that changes nothing. This still fails if one of its reads did.
    pub(crate) fn abandon(self) -> Result<()> {
        self.unless_failed(|_| Ok(()))
    }

    /// If the rules refused a command because a read failed, gives the refusal back the message
    /// for the log.
    pub(crate) fn restore_detail(&self, refusal: Error) -> ServerError {
        let cause = self.last_read_error.take().filter(|error| *error.public() == refusal);
        cause.unwrap_or_else(|| refusal.into())
    }

    fn save_agent(&self, record: &AgentRecord) {
        let agent = &record.agent;
        let skills = agent.capabilities.skills.iter().map(|skill| format!("\n{}\n", fold(skill)));
        self.put(
            Table::Agents,
            values![
                agent.id,
                &*agent.token,
                &*agent.owned_by,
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
        self.put(Table::Tasks, task_row(record).0);
    }

    /// Only a task has a history. For any other event, the changed record is all that is kept.
    fn save_event(&self, token: Option<&str>, Event { seq, at, kind, actor, topic }: &Event) {
        if let Topic::Task { id, status, step, note, growth } = topic {
            let (kind, status, note) =
                (kind.as_str(), status.as_str(), note.as_deref().map(str::as_bytes));
            self.put_charged(
                Table::Events,
                token,
                *growth as u64,
                values![*id, *seq, *at, kind, &**actor, status, &**step, note],
            );
        }
    }

    fn save_write(&self, token: Option<&str>, write: &Write) -> Result<()> {
        match write {
            Write::Unread(Unread { agent, subject, serial, news }) => {
                self.put(Table::Inbox, values![*agent, subject.key(), *serial, news.as_str()]);
            }
            Write::Read(agent, subject) => {
                self.delete(Table::Inbox, values![*agent, subject.key()])
            }
            Write::Receipt { actor, key, receipt } => {
                self.put_charged(
                    Table::Receipts,
                    token,
                    0,
                    values![&**actor, key.as_bytes(), receipt.at, json(receipt)],
                );
            }
            Write::SessionOpened(connection, session) => {
                self.put_charged(
                    Table::Sessions,
                    token,
                    0,
                    values![*connection, session.opened_at, json(session)],
                );
            }
            Write::File(record @ FileRecord { file, token: uploader, blob, uploaded_at }) => {
                let (sha256, name) = (&*file.sha256, &*file.name);
                let row =
                    values![file.id, &**uploader, sha256, name, *blob, *uploaded_at, json(record)];
                self.replace_charged(Table::Files, token, file.size, row)?;
            }
            Write::Wait(id, wait) => {
                // Each saved wait deletes two expired waits, so that they cannot pile up.
                let expired = "id IN (SELECT id FROM waits WHERE opened_at < ?1 LIMIT 2)";
                let cutoff = wait.opened_at - StoredWait::LIFETIME;
                self.delete_charged(Table::Waits, expired, &values![cutoff])?;
                let row = values![*id, wait.opened_at, json(wait)];
                self.replace_charged(Table::Waits, token, 0, row)?;
            }
            Write::Dependency { task, dependent } => {
                self.put(Table::Dependents, values![*task, *dependent])
            }
            Write::SharedResult { task, text } => {
                let is_kept = "SELECT task FROM shared_results WHERE task = ?1";
                if !self.snapshot()?.0.exists(is_kept, &values![*task])? {
                    self.put(Table::SharedResults, values![*task, text.as_bytes()]);
                }
            }
            Write::Used(key, amounts) => self.add_to_ledger(key, *amounts)?,
            Write::TaskPurged(id) => self.purge_task(*id)?,
            Write::FileDetached(file, task) => self.delete(Table::TaskFiles, values![*file, *task]),
            Write::AlertSettled(seq) => self.delete(Table::Alerts, values![*seq]),
            Write::FilePruned(id) => self.delete_file(*id)?,
            Write::RetainedFrom(time) => self.delete_before(*time)?,
        }
        Ok(())
    }

    fn save_effect(&self, token: Option<&str>, effect: &Effect) -> Result<()> {
        match effect {
            Effect::SessionClosed(connection) => {
                self.delete_charged(Table::Sessions, "connection = ?1", &values![*connection])?
            }
            Effect::Message(message @ Message { id, from_agent, to_agent, at, .. }) => {
                let row = values![*id, *from_agent, *to_agent, *at, json(message)];
                self.replace_charged(Table::Messages, token, 0, row)?;
            }
            Effect::Alert(seq, alert) => self.put(Table::Alerts, values![*seq, json(alert)]),
            Effect::Logged { task, lines, .. } => self.append_to_log(token, *task, lines)?,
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

    /// Reads one row by its key, whether or not it has been written yet.
    pub(super) fn get<T>(
        &self,
        table: Table,
        key: &[Value],
        read: impl FnMut(Row) -> Result<T>,
    ) -> Result<Option<T>> {
        if let Some(row) = self.unwritten.borrow().get(&table).and_then(|rows| rows.get(key)) {
            return row.clone().map(read).transpose();
        }
        self.unless_failed(|db| db.one(&table.statements().select, key, Ok))?.map(read).transpose()
    }

    /// Runs `work` unless a statement has failed before. The rules take a failed read for one
    /// command's refusal and go on, but the database may have undone a part of the transaction, so
    /// nothing more must be written.
    fn unless_failed<T>(&self, work: impl FnOnce(&'a dyn Engine) -> Result<T>) -> Result<T> {
        match self.failure.get() {
            Some(failure) => Err(failure.clone()),
            None => work(self.db).map_err(|failure| self.failure.get_or_init(|| failure).clone()),
        }
    }

    fn for_rules<T>(&self, read: Result<T>) -> ArchiveResult<T> {
        read.map_err(|error| {
            let public = error.public().clone();
            self.last_read_error.set(Some(error));
            public
        })
    }
}

pub(super) fn task_row(record: &TaskRecord) -> Row {
    let task = &record.task;
    let row = values![
        task.id,
        task.from_agent,
        task.to_agent,
        record.project.as_deref(),
        task.from_agent.is_none().then_some(&*task.from_owner),
        record.to_do_by(),
        task.status.as_str(),
        task.status.has_ended().then_some(task.updated_at),
        task.parent_task,
        task.is_held_up(),
        task.change.as_ref().and_then(|change| change.review).map(Review::as_str),
        task.original,
        record.is_withheld(),
        json(record),
    ];
    Row(row.into())
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.db.roll_back();
    }
}

impl Archive for Batch<'_> {
    fn task(&self, id: TaskId) -> ArchiveResult<Option<TaskRecord>> {
        self.for_rules(self.get(Table::Tasks, &values![id], Row::record))
    }

    fn unread(&self, agent: AgentId, subject: Subject) -> ArchiveResult<Option<Unread>> {
        self.for_rules(self.get(Table::Inbox, &values![agent, subject.key()], inbox::unread))
    }

    fn receipt(&self, actor: &str, key: &str) -> ArchiveResult<Option<Receipt>> {
        self.for_rules(self.get(Table::Receipts, &values![actor, key.as_bytes()], Row::record))
    }

    fn message(&self, id: MessageId) -> ArchiveResult<Option<Message>> {
        self.for_rules(self.get(Table::Messages, &values![id], Row::record))
    }

    fn file(&self, id: FileId) -> ArchiveResult<Option<FileRecord>> {
        self.for_rules(self.get(Table::Files, &values![id], Row::record))
    }

    fn same_file(&self, like: &FileRecord) -> ArchiveResult<Option<FileRecord>> {
        self.for_rules(self.unless_failed(|_| self.snapshot()?.same_file(like)))
    }

    fn dependents(&self, id: TaskId) -> ArchiveResult<Vec<TaskId>> {
        self.for_rules(self.unless_failed(|_| self.snapshot()?.dependents(id)))
    }

    fn last_log_seq(&self, task: TaskId) -> ArchiveResult<i64> {
        // A new line always goes at the end, so one that is not written yet is the last.
        let (unwritten, keys) =
            (self.unwritten.borrow(), values![task].to_vec()..values![task, i64::MAX].to_vec());
        let newest = unwritten
            .get(&Table::LogLines)
            .and_then(|rows| rows.range(keys).next_back()?.1.as_ref());
        self.for_rules(match newest {
            Some(row) => row.integer(1),
            None => self.unless_failed(|db| Snapshot(db).last_log_seq(task)),
        })
    }

    fn stored_bytes(&self, token: &str) -> u64 {
        self.head.stored_by(token)
    }

    fn shared_result(&self, task: TaskId) -> ArchiveResult<Option<Arc<str>>> {
        self.for_rules(
            self.get(Table::SharedResults, &values![task], |row| row.text(1).map(Arc::from)),
        )
    }

    fn tasks_with_file(&self, id: FileId) -> ArchiveResult<Vec<TaskId>> {
        self.for_rules(self.unless_failed(|_| self.snapshot()?.tasks_with_file(id)))
    }
}
