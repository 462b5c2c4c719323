//! What can be asked of the rules, and by whom.

use std::net::IpAddr;

use bridge_protocol::{AgentId, FileId, InboxId, TaskId, Time, Title, params};

use crate::{Channel, ConnectionId, FileRecord, Principal, StoredWait};

/// Established by the hub, never by what a request says of itself.
#[derive(Clone, Debug)]
pub enum Caller {
    Client(Client),
    Person(Person),
    Hub,
}

impl Caller {
    pub fn principal(&self) -> Option<&Principal> {
        match self {
            Self::Client(Client { principal, .. }) | Self::Person(Person { principal, .. }) => {
                Some(principal)
            }
            Self::Hub => None,
        }
    }
}

/// Someone at the dashboard, in a terminal or in a chat.
#[derive(Clone, Debug)]
pub struct Person {
    pub principal: Principal,
    /// An operator acts on everyone's tasks, and a member only on their own and their agents'.
    pub is_operator: bool,
}

/// A connection, which acts as the agent that is registered on it.
#[derive(Clone, Debug)]
pub struct Client {
    pub connection: ConnectionId,
    pub channel: Channel,
    pub principal: Principal,
    pub ip: IpAddr,
}

#[derive(Clone, Debug)]
pub enum Command {
    /// `automatic` means that the hub registers the agent from a URL's `?agent=`, and not on a call.
    Register {
        params: Box<params::Register>,
        automatic: bool,
        /// `allow_from` names a token of the caller's own owner.
        names_own_token: bool,
    },
    UpdateStatus(params::UpdateStatus),
    Delegate(Box<params::Delegate>),
    Update(Box<params::Update>),
    Message(params::SendMessage),
    Acknowledge(Vec<InboxId>),
    AppendLog(params::AppendLog),
    /// Does the inner command unless it was done under this key before.
    Once(Retry, Box<Command>),

    /// An offline agent's connection showed life.
    Revive,
    /// Nothing was heard from the connection for the heartbeat timeout.
    Expire {
        last_heard: Time,
    },
    /// The connection has ended for good.
    Disconnect,
    OpenSession {
        client: Option<String>,
    },
    /// The replica of these agents has stopped. They go offline, and are expected to reconnect. Each
    /// comes with the last time that its replica is known to have served it.
    Await(Vec<(AgentId, Option<Time>)>),

    /// Does whatever time or other changes have made necessary for a task. `worked_at` is its
    /// agent's last sign of work, which is not stored.
    Review {
        task: TaskId,
        worked_at: Option<Time>,
    },
    EndPause(AgentId),
    /// A person pauses an agent, or with a time that is past resumes it.
    Pause {
        agent: AgentId,
        until: Time,
    },
    /// A person says that a worker will not come back.
    Retire(AgentId),
    /// A person takes back the "always" that they gave `guest` in this agent's project.
    Unshare {
        agent: AgentId,
        guest: String,
    },
    KeepWait(uuid::Uuid, StoredWait),
    /// Records bytes that are already on the disk. The id in the record is replaced.
    AddFile(Box<FileRecord>),
    /// These alerts, by their numbers, were delivered or given up.
    SettleAlerts(Vec<i64>),
    /// A person removes a task's texts and files. `dependents` are the tasks that may have copies.
    Purge {
        task: TaskId,
        dependents: Vec<TaskId>,
    },
    Prune(Box<Leftovers>),
}

/// What the store found to be old. The rules spare any of it that has come into use since.
#[derive(Clone, Debug, Default)]
pub struct Leftovers {
    /// The start of the retention period, if there is one.
    pub retained_from: Option<Time>,
    pub tasks: Vec<TaskId>,
    pub agents: Vec<AgentId>,
    /// Each with the time of its upload.
    pub files: Vec<(FileId, Time)>,
    pub sessions: Vec<ConnectionId>,
}

#[derive(Clone, Debug)]
pub struct Retry {
    pub key: Title,
    /// Tells a repeat of a request from another request under the same key.
    pub fingerprint: String,
}
