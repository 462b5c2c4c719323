//! One entry of an inbox: what it is about, why it is there, and the id that acknowledges it.

use std::{borrow::Cow, fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Value, json};

use crate::{
    Error, MessageId, TaskId,
    input::{self, Input},
    vocabulary::vocabulary,
    words::quoted,
};

vocabulary! {
    /// Why something is in an inbox.
    pub enum News {
        /// It is yours to do.
        Assigned = "assigned",
        /// Its sender added a note.
        Note = "note",
        /// Your question was answered. The task's `answer` says how.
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
        /// A person asks you, its worker, to land its change.
        Landing = "landing",
        Message = "message",
    }
}

impl News {
    /// Whether this news ends a wait for something else.
    pub fn interrupts(self) -> bool {
        !matches!(self, Self::Progress | Self::Retried | Self::Ended)
    }

    /// Whether this news is worth a turn of an idle model.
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
    /// The agent was shown only the start of the text. That clears the entry, but is no read receipt.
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
