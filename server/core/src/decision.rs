//! What the rules give back: records to store, and then what to tell whom.

use bridge_protocol::{
    AgentId, Alert, Amounts, ChangeKind, Error, FileId, LogLine, Message, MessageId, Push, Reply,
    Subject, TaskId, TaskStatus, Time,
};
use serde::{Deserialize, Serialize};

use crate::{
    AgentRecord, Audience, ConnectionId, Counters, FileRecord, LedgerKey, Receipt, Session,
    StoredWait, TaskRecord, Unread,
};

/// The outcome of one command, which is stored whole or not at all. Its JSON has what another replica
/// needs to apply and publish it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Decision {
    pub agents: Vec<AgentRecord>,
    pub tasks: Vec<TaskRecord>,
    pub effects: Vec<Effect>,
    #[serde(skip)]
    pub writes: Vec<Write>,
    pub events: Vec<Event>,
    pub signals: Vec<Signal>,
    pub counters: Counters,
    /// The keys of the agents and the tasks that have left a project or an owner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved: Vec<i64>,
    /// The name of the caller's token, against whose quota what is stored counts.
    #[serde(skip)]
    pub token: Option<std::sync::Arc<str>>,
    /// The task that has now been looked at, whether or not that changed it.
    pub(crate) reviewed: Option<TaskId>,
    /// `None` answers a command that is no operation. An error here is a refusal that still left
    /// something behind, such as a late result kept as a note.
    #[serde(skip, default = "no_reply")]
    pub reply: Result<Option<Reply>, Error>,
}

impl Decision {
    pub fn changes_nothing(&self) -> bool {
        self.agents.is_empty()
            && self.tasks.is_empty()
            && self.effects.is_empty()
            && self.writes.is_empty()
    }

    pub fn agent(&self, id: AgentId) -> Option<&AgentRecord> {
        let index = self.agents.binary_search_by_key(&id, |record| record.agent.id).ok()?;
        Some(&self.agents[index])
    }

    pub fn task(&self, id: TaskId) -> Option<&TaskRecord> {
        let index = self.tasks.binary_search_by_key(&id, |record| record.task.id).ok()?;
        Some(&self.tasks[index])
    }
}

/// A change to the smaller records that a hub's memory or its connections must follow. Every replica
/// is told of every one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Effect {
    SessionClosed(ConnectionId),
    Message(Message),
    /// Numbered by the event that caused it.
    Alert(i64, Alert),
    /// New lines of a task's log.
    Logged {
        task: TaskId,
        audience: Audience,
        lines: Vec<LogLine>,
    },
    /// With its history, its log and its inbox entries.
    TaskPruned(TaskId),
    /// With its inbox.
    AgentPruned(AgentId),
}

/// A write to records that are only ever read from the store, which replicas share. Nothing but the
/// store may act on one: whatever needs more is an [`Effect`]. Writes apply in order, before effects.
#[derive(Clone, Debug)]
pub enum Write {
    Unread(Unread),
    Read(AgentId, Subject),
    Receipt {
        actor: String,
        key: String,
        receipt: Receipt,
    },
    SessionOpened(ConnectionId, Session),
    File(FileRecord),
    Wait(uuid::Uuid, StoredWait),
    AlertSettled(i64),
    /// Adds to a row of the ledger. The amounts are negative where a task moves to another row.
    Used(LedgerKey, Amounts),
    Dependency {
        task: TaskId,
        dependent: TaskId,
    },
    /// A long result, which stays for as long as any of its dependents does.
    SharedResult {
        task: TaskId,
        text: std::sync::Arc<str>,
    },
    /// The task's notes and log go, and every copy of its texts that is in no task's record.
    TaskPurged(TaskId),
    /// The task no longer has the file.
    FileDetached(FileId, TaskId),
    FilePruned(FileId),
    /// Messages and receipts from before this time may go.
    RetainedFrom(Time),
}

/// An entry of the log. A task's notes are the entries of its own that have one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub seq: i64,
    pub at: Time,
    pub kind: ChangeKind,
    pub actor: String,
    pub topic: Topic,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Topic {
    Agent(AgentId),
    Message(MessageId),
    /// What a task has used so far.
    Usage(TaskId),
    Task {
        id: TaskId,
        status: TaskStatus,
        #[serde(skip)]
        step: &'static str,
        #[serde(skip)]
        note: Option<String>,
        /// Roughly how many bytes the task's record has gained.
        #[serde(skip)]
        growth: usize,
    },
}

/// A push to a connection, if that is open. Losing a signal loses nothing, because whatever matters is
/// also in the records.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Signal {
    Task {
        to: ConnectionId,
        push: Push,
        task: Box<bridge_protocol::Task>,
        /// The news cuts a wait for any task short.
        interrupts: bool,
    },
    Message {
        to: ConnectionId,
        message: Message,
    },
    /// The connection no longer acts as this agent.
    Superseded {
        to: ConnectionId,
        agent: AgentId,
    },
}

fn no_reply() -> Result<Option<Reply>, Error> {
    Ok(None)
}
