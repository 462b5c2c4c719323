//! What the hub keeps. The JSON of these types is the stored format, so even a new field needs a new
//! format number: an older hub that rewrote the record would drop the field.

use std::sync::Arc;

use bridge_protocol::{
    Agent, AgentId, AgentStatus, Error, File, InboxId, MessageId, News, Subject, Task, TaskId,
    TaskStatus, Time, params::Repository,
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Names and projects are compared in this form.
pub fn fold(name: &str) -> String {
    name.to_lowercase()
}

/// One stream, WebSocket link or MCP session. Never reused, even across restarts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ConnectionId(pub Uuid);

/// One run of one hub's process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReplicaId(pub Uuid);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Channel {
    /// The hub can push events, and learns when the other end goes away.
    Stream,
    /// Separate requests, between which silence may only mean that the model is thinking.
    Requests,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    Online,
    /// Nothing was heard for the heartbeat timeout.
    Silent,
    /// Its connection closed, or it said that it was leaving.
    Left,
    /// It was online when the hub stopped, which counts against nobody.
    Awaited,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentRecord {
    /// Its `status` and `current_task` are derived, whenever a decision touches the agent.
    pub agent: Agent,
    /// The name that it asked for, which may have been taken.
    pub(crate) asked_name: String,
    pub instance: Option<String>,
    /// The link and the number of the last [`Dial`](bridge_protocol::params::Dial) that registered it.
    pub dial: Option<(String, u32)>,
    /// The one connection that may act as this agent.
    pub connection: Option<ConnectionId>,
    pub channel: Channel,
    /// The replica that brought it online, and that alone may find it silent.
    pub replica: Option<ReplicaId>,
    pub presence: Presence,
    /// What it last said of itself: ONLINE, IDLE or BUSY.
    pub reported: AgentStatus,
    /// When the hub last took it offline.
    pub absent_since: Option<Time>,
    /// The folded names of the tokens whose work it takes. Empty means everyone's.
    pub allow_from: Vec<String>,
    pub(crate) repository: Option<Repository>,
    /// A person's pause, which the agent can lengthen and cannot shorten.
    pub(crate) imposed_pause: Option<Time>,
}

impl AgentRecord {
    pub fn is_online(&self) -> bool {
        self.presence == Presence::Online
    }

    /// Whether routing may give it work now.
    pub(crate) fn is_available(&self) -> bool {
        self.is_online() && self.agent.takes_routed_work()
    }

    pub(crate) fn allows(&self, token: &str) -> bool {
        self.allow_from.is_empty() || self.allow_from.contains(&fold(token))
    }

    /// Whether its project is named after its folder, and so may share that name with a stranger.
    pub(crate) fn has_guessed_project(&self) -> bool {
        self.repository.as_ref().is_some_and(|repository| repository.folder.is_some())
    }

    /// Whether it is of a project that meant these repositories. Empty means any.
    pub(crate) fn works_in(&self, repositories: &[String]) -> bool {
        repositories.is_empty()
            || !self.has_guessed_project()
            || self.agent.repository.as_ref().is_some_and(|own| repositories.contains(own))
    }

    /// Its project in folded form, and "" for none.
    pub fn project_key(&self) -> String {
        fold(self.agent.project.as_deref().unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskRecord {
    pub task: Task,
    /// Everyone that it was ever given to.
    pub given_to: Vec<AgentId>,
    /// The name of the token that sent it, or that last reassigned it.
    pub from_owner: String,
    /// Entry N is attempt N + 1.
    pub attempts: Vec<Attempt>,
    /// How long the chain of tasks is that led to this one, itself included.
    pub depth: u8,
    /// Its parent, that task's parent, and so on.
    pub ancestors: Vec<TaskId>,

    /// The hub chooses its agent, and may choose again.
    pub routed: bool,
    /// The repositories that `to_project` meant when it was sent. Empty means any.
    #[serde(default)]
    pub(crate) repositories: Vec<String>,
    /// A model's choice of agent.
    pub preferred: Option<AgentId>,
    /// It would go to an eligible agent if there were one.
    pub(crate) seeking: bool,
    /// How often it has gone from one agent to another unstarted.
    pub moves: u32,
    /// When its present agent was told of it. A dependency or a pause holds that back.
    pub offered_at: Option<Time>,
    /// Its last update, or its agent's last known sign of work.
    pub(crate) lease_from: Time,
    /// It was given to its own holder again, whose last attempt may therefore not go on.
    #[serde(default)]
    pub(crate) is_restarted: bool,
    /// The dependencies whose results are too long to copy, each with its size. The store keeps one
    /// copy for all dependents, and `task.dependency_results` has none here.
    #[serde(default)]
    pub shared_results: Vec<(TaskId, usize)>,
    /// Its texts and files were removed, and it takes no more.
    #[serde(default)]
    pub(crate) is_purged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub agent: AgentId,
    /// The connection that started it.
    pub connection: Option<ConnectionId>,
}

impl TaskRecord {
    /// The task as it is shown: with the results that `read` finds for [`Self::shared_results`].
    pub fn into_task(
        mut self,
        read: impl Fn(TaskId) -> Result<Option<Arc<str>>, Error>,
    ) -> Result<Task, Error> {
        for dependency in &mut self.task.dependency_results {
            if self.shared_results.iter().any(|(id, _)| *id == dependency.id) {
                dependency.result = read(dependency.id)?;
            }
        }
        Ok(self.task)
    }

    /// The agents that may read it.
    pub fn parties(&self) -> impl Iterator<Item = AgentId> {
        self.task.from_agent.into_iter().chain(self.given_to.iter().copied())
    }

    /// The agent in whose list of things to do it stands.
    pub fn to_do_by(&self) -> Option<AgentId> {
        let is_to_do = matches!(self.task.status, TaskStatus::Pending | TaskStatus::InProgress);
        self.told_agent().filter(|_| is_to_do)
    }

    /// Its agent, once that has been offered it.
    pub(crate) fn told_agent(&self) -> Option<AgentId> {
        self.task.to_agent.filter(|_| self.offered_at.is_some())
    }

    /// Whether it is ready to start, and the hub may still choose who does it.
    pub(crate) fn is_routable(&self) -> bool {
        self.routed && self.task.status == TaskStatus::Pending && !self.task.awaits_dependencies()
    }

    /// Whether it would be offered again if its holder vanished.
    pub(crate) fn is_retryable(&self) -> bool {
        self.task.status == TaskStatus::InProgress && self.task.attempt < self.task.max_attempts
    }

    /// The start of the lease at whose end something is to be done, if one is running.
    pub(crate) fn lease_start(&self) -> Option<Time> {
        let is_running = match &self.task.question {
            Some(question) => !question.needs_person,
            // The lease of the task that it waits for covers it.
            None if self.task.awaits_dependencies() => false,
            None => !self.task.stalled || self.is_retryable(),
        };
        is_running.then_some(self.lease_from)
    }

    pub fn involves(&self, agent: AgentId) -> bool {
        self.parties().any(|party| party == agent)
    }
}

/// An inbox entry. Newer news of a subject replaces it, and reading removes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unread {
    pub agent: AgentId,
    pub subject: Subject,
    /// The number of the event that it tells of.
    pub serial: i64,
    pub news: News,
}

impl Unread {
    pub fn id(&self) -> InboxId {
        InboxId { subject: self.subject, serial: Some(self.serial), is_preview: false }
    }
}

/// Proof that a write with an idempotency key was done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub fingerprint: String,
    pub task: Option<TaskId>,
    pub messages: Vec<MessageId>,
    /// If it was refused and still left something behind, as a late result does.
    pub refusal: Option<Error>,
    pub at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    pub file: File,
    /// The name of the token that uploaded it.
    pub owner: String,
    /// Where the store keeps its bytes.
    pub blob: Uuid,
    pub uploaded_at: Time,
}

/// A connection to `/mcp`, which outlives its requests and the hub's process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub owner: String,
    /// The client's name for itself, which it gives only once.
    pub client: Option<String>,
    pub opened_at: Time,
}

/// A wait that goes on between requests, and that a client knows as an MCP task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StandingWait {
    /// Whose wait it is.
    pub connection: ConnectionId,
    /// Empty for a wait on the whole inbox.
    pub task_ids: Vec<TaskId>,
    pub opened_at: Time,
    pub end: Option<WaitEnd>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WaitEnd {
    /// A tool's result, kept so that asking again gives the same.
    Result {
        text: String,
        is_error: bool,
    },
    Cancelled,
}

impl StandingWait {
    pub const LIFETIME: std::time::Duration = std::time::Duration::from_secs(7 * 24 * 60 * 60);
}
