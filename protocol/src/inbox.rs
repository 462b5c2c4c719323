//! An agent's inbox: messages, and at most one unread piece of news for each task.

use std::{borrow::Cow, fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Value, json};

use crate::{
    AgentId, Delivery, Error, MessageId, TaskDetail, TaskId, TaskStatus, Time,
    input::{self, Input},
    text::quoted,
    vocabulary::vocabulary,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inbox {
    /// The agent's own to do, read or not: unread ones first, then oldest first.
    pub tasks: Vec<TaskDetail>,
    /// Other tasks with news, oldest news first.
    pub updates: Vec<TaskDetail>,
    /// Oldest first.
    pub messages: Vec<Message>,
    /// With `include_read`, how far the agent's own recent messages have got.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sent: Vec<MessageReceipt>,
}

impl Inbox {
    /// Whether it ends a wait for work.
    pub fn has_anything_new(&self) -> bool {
        self.tasks.iter().any(|it| it.task.status == TaskStatus::Pending)
            || !self.unread().is_empty()
    }

    pub fn unread(&self) -> Vec<InboxId> {
        let tasks = self.tasks.iter().chain(&self.updates).map(|task| task.inbox_id);
        tasks.chain(self.messages.iter().map(|message| message.inbox_id)).flatten().collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub from_agent: AgentId,
    pub from_name: String,
    pub to_agent: AgentId,
    pub to_name: String,
    pub text: Arc<str>,
    pub delivery: Delivery,
    pub at: Time,
    /// While it is unread, what to pass to `inbox.ack` after a peek.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inbox_id: Option<InboxId>,
}

impl Message {
    pub fn receipt(&self) -> MessageReceipt {
        let Self { id, to_agent, delivery, .. } = *self;
        MessageReceipt { id, to_agent, to_name: self.to_name.clone(), delivery }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipts {
    /// One for each agent that the message went to.
    pub receipts: Vec<MessageReceipt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MessageReceipt {
    pub id: MessageId,
    pub to_agent: AgentId,
    pub to_name: String,
    pub delivery: Delivery,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waited {
    pub tasks: Vec<TaskDetail>,
    pub timed_out: bool,
    /// Tasks left out because the reply had reached the size of a page.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub omitted: Vec<TaskId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Acknowledged {
    /// How many entries went from unread to read.
    pub read: usize,
}

vocabulary! {
    /// Why something is in an inbox.
    pub enum News {
        /// It is yours to do.
        Assigned = "assigned",
        /// Its sender added a note.
        Note = "note",
        /// Your question has its answer, in the last note.
        Answered = "answered",
        /// Stop: it was cancelled or is no longer yours.
        Withdrawn = "withdrawn",
        /// Its holder added a note.
        Progress = "progress",
        /// A task that you sent has its outcome.
        Ended = "ended",
        /// Its holder asks something.
        Question = "question",
        /// Nothing has happened to it for a lease.
        Stalled = "stalled",
        /// Its holder vanished, and it went to another agent.
        Retried = "retried",
        Message = "message",
    }
}

impl News {
    /// Whether it ends a wait for something else.
    pub fn interrupts(self) -> bool {
        !matches!(self, Self::Progress | Self::Retried | Self::Ended)
    }

    /// Whether it is worth a turn of an idle model.
    pub fn wakes(self) -> bool {
        !matches!(self, Self::Progress | Self::Retried)
    }
}

/// What an inbox entry is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Task(TaskId),
    Message(MessageId),
}

impl Subject {
    /// All ids come from one counter, so the key alone tells subjects apart.
    pub fn key(self) -> i64 {
        match self {
            Self::Task(TaskId(key)) | Self::Message(MessageId(key)) => key,
        }
    }
}

/// Names an inbox entry. With a serial it names one piece of news, so acknowledging it cannot
/// swallow newer news of the same task. A bare id names whatever is unread about its subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InboxId {
    pub subject: Subject,
    pub serial: Option<i64>,
    /// Its reader was shown only the start of it. That clears the entry, and is no read receipt.
    pub is_preview: bool,
}

const PREVIEW: &str = ".cut";

impl fmt::Display for InboxId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.subject {
            Subject::Task(id) => write!(f, "{id}")?,
            Subject::Message(id) => write!(f, "{id}")?,
        }
        self.serial.map_or(Ok(()), |serial| write!(f, ".{serial}"))?;
        f.write_str(if self.is_preview { PREVIEW } else { "" })
    }
}

impl FromStr for InboxId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let text = text.trim().to_lowercase();
            let (is_preview, text) = (text.ends_with(PREVIEW), text.trim_end_matches(PREVIEW));
            let (subject, serial) = match text.split_once('.') {
                Some((subject, serial)) => (subject, Some(serial.parse().ok()?)),
                None => (text, None),
            };
            let task = subject.parse().map(Subject::Task);
            Some(Self {
                subject: task.or(subject.parse().map(Subject::Message)).ok()?,
                serial,
                is_preview,
            })
        };
        let complaint = || format!("must hold ids from the inbox, not {}", quoted(text));
        parse().ok_or_else(|| Error::invalid_params(complaint()))
    }
}

impl Serialize for InboxId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for InboxId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Cow::<str>::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl Input for InboxId {
    fn read(value: Value) -> Result<Self, Error> {
        input::string(value)?.parse()
    }

    fn schema() -> Value {
        json!({"type": "string"})
    }
}
