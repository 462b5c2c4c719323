//! Reading an agent's inbox.

use bridge_core::{Reader, TaskRecord, Unread};
use bridge_protocol::{
    AgentId, Inbox, InboxId, Message, MessageId, News, Subject, Task, TaskDetail, TaskId, limits,
    params::SearchTasks,
};

use super::{
    Page, Result, Snapshot, TaskFilter,
    task_lists::LISTED,
    value::{Row, values},
};

/// How many old tasks, and how many old messages, `include_read` brings back.
const RECENT: usize = 50;

impl Snapshot<'_> {
    pub(crate) fn inbox(self, reader: &Reader, me: AgentId, include_read: bool) -> Result<Inbox> {
        let details = |source| {
            let sql = format!("SELECT {LISTED} FROM {source} LIMIT ?2");
            let rows = self.0.all(&sql, &values![me, limits::PAGE], Ok)?.into_iter();
            let details = rows.map(|row| self.entry(reader, me, self.listed_record(row)?));
            Page::new(limits::PAGE).fill(details, TaskDetail::weight).map(|page| page.entries)
        };
        let tasks = details(
            "tasks LEFT JOIN inbox ON agent = ?1 AND subject = id
             WHERE to_do_by = ?1 ORDER BY serial IS NULL, id",
        )?;
        // News that needs action gets room in the page first.
        let mut updates = details(
            "inbox JOIN tasks ON id = subject
             WHERE agent = ?1 AND to_do_by IS DISTINCT FROM ?1
             ORDER BY news IN ('ended', 'progress', 'retried'), serial",
        )?;
        updates.sort_by_key(|it| it.inbox_id.and_then(|id| id.serial));
        let mut inbox =
            Inbox { tasks, updates, messages: self.unread_messages(me)?, sent: Vec::new() };
        if include_read {
            self.add_recent(reader, me, &mut inbox)?;
        }
        Ok(inbox)
    }

    pub(crate) fn unread(self, agent: AgentId, subject: Subject) -> Result<Option<Unread>> {
        self.0.one(
            "SELECT agent, subject, serial, news FROM inbox WHERE agent = ?1 AND subject = ?2",
            &values![agent, subject.key()],
            unread,
        )
    }

    /// The newest page of an agent's inbox entries.
    pub(crate) fn all_unread(self, agent: AgentId) -> Result<Vec<Unread>> {
        let sql = "SELECT agent, subject, serial, news FROM inbox WHERE agent = ?1
                   ORDER BY subject DESC LIMIT ?2";
        self.0.all(sql, &values![agent, limits::PAGE], unread)
    }

    /// An agent must learn that it has lost a task, even to a project that its token does not reach. It learns
    /// nothing of what has been done there.
    fn entry(self, reader: &Reader, me: AgentId, record: TaskRecord) -> Result<TaskDetail> {
        let is_in_scope = reader.principal.scope.covers(record.project.as_deref());
        let mut detail = self.detail(self.show(record)?, Some(me))?;
        if !is_in_scope {
            let task = &mut detail.task;
            (task.to_agent, task.to_name, task.to_owner, task.attention) = Default::default();
            (task.result, task.question, task.answer, task.files) = Default::default();
            (task.change, task.verification, task.landing, task.start) = Default::default();
            (task.usage, task.ran_with, detail.notes) = Default::default();
        }
        Ok(detail)
    }

    fn unread_messages(self, me: AgentId) -> Result<Vec<Message>> {
        let sql = "SELECT serial, record FROM inbox JOIN messages ON id = subject WHERE agent = ?1 ORDER BY subject";
        let message = |row: Row| {
            let (serial, message): (_, Message) = (Some(row.integer(0)?), row.record()?);
            let inbox_id =
                InboxId { subject: Subject::Message(message.id), serial, is_preview: false };
            Ok(Message { inbox_id: Some(inbox_id), ..message })
        };
        Ok(self.0.page(sql, &values![me], limits::PAGE, message, |it| it.text.len())?.entries)
    }

    fn add_recent(self, reader: &Reader, me: AgentId, inbox: &mut Inbox) -> Result<()> {
        let filter = TaskFilter::new(reader.clone(), SearchTasks::default());
        let is_shown = |task: &Task| inbox.tasks.iter().any(|shown| shown.task.id == task.id);
        let is_news =
            |task: &Task| task.status.has_ended() || task.question.is_some() || task.stalled;
        let recent =
            self.tasks(&filter)?.entries.into_iter().filter(|it| is_news(it) && !is_shown(it));
        for task in recent.take(RECENT) {
            inbox.updates.extend(Some(self.detail(task, Some(me))?).filter(|it| it.news.is_none()));
        }
        let received = "SELECT record FROM messages WHERE to_agent = ?1
                          AND NOT EXISTS (SELECT 1 FROM inbox WHERE agent = ?1 AND subject = id)
                        ORDER BY id DESC LIMIT ?2";
        inbox.messages.extend(self.0.all(
            received,
            &values![me, RECENT],
            Row::record::<Message>,
        )?);
        inbox.messages.sort_by_key(|message| message.id);
        let sent = "SELECT record FROM messages WHERE from_agent = ?1 ORDER BY id DESC LIMIT ?2";
        inbox.sent =
            self.0.all(sent, &values![me, RECENT], |row| Ok(row.record::<Message>()?.receipt()))?;
        Ok(())
    }
}

/// Reads a whole row of the table `inbox`.
pub(super) fn unread(row: Row) -> Result<Unread> {
    let (key, news): (_, News) = (row.integer(1)?, row.word(3)?);
    let subject = if news == News::Message {
        Subject::Message(MessageId(key))
    } else {
        Subject::Task(TaskId(key))
    };
    Ok(Unread { agent: AgentId(row.integer(0)?), subject, serial: row.integer(2)?, news })
}
