//! What the hub keeps. The JSON of these types is the stored format, so even a new field needs a new
//! format number: an older hub that rewrote the record would drop the field.

use std::sync::Arc;

use bridge_protocol::{
    Agent, AgentId, AgentStatus, Error, File, InboxId, MessageId, News, Stats, Subject, Task,
    TaskId, TaskStatus, Time, params::Repository,
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Scope, fold};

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
    /// The agent was online when the hub stopped, so it is expected back.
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
    /// The folded names of the people and the tokens whose work it takes unasked.
    pub allow_from: Vec<String>,
    /// It takes the work of its owner's other tokens too. Otherwise an `allow_from` that is not empty is all
    /// that it takes.
    #[serde(default)]
    pub(crate) allows_own: bool,
    /// The people whose work its owner has accepted for good. All of an owner's agents in a project have the same.
    #[serde(default)]
    pub(crate) guests: Vec<String>,
    pub(crate) repository: Option<Repository>,
    /// A person's pause, which the agent can lengthen and cannot shorten.
    pub(crate) imposed_pause: Option<Time>,
}

impl AgentRecord {
    pub fn is_online(&self) -> bool {
        self.presence == Presence::Online
    }

    /// An agent that is silent between requests may be thinking, and one that is awaited has done nothing wrong.
    fn is_surely_away(&self) -> bool {
        match self.presence {
            Presence::Left => true,
            Presence::Silent => self.channel == Channel::Stream,
            Presence::Online | Presence::Awaited => false,
        }
    }

    /// Whether routing may give it work now.
    pub(crate) fn is_available(&self) -> bool {
        self.is_online() && self.agent.takes_routed_work()
    }

    /// What the agent does with work or a message from this token of this person.
    pub fn admits(&self, token: &str, owner: &str) -> Admission {
        let is_sender = |name: &String| name == owner || *name == fold(token);
        if self.allow_from.iter().any(is_sender) {
            Admission::Yes
        } else if !self.allow_from.is_empty() && !self.allows_own {
            Admission::No
        } else if self.is_open_to(owner) {
            Admission::Yes
        } else {
            Admission::Ask
        }
    }

    fn is_open_to(&self, owner: &str) -> bool {
        self.agent.owned_by == owner
            || self.guests.iter().chain(&self.allow_from).any(|name| name == owner)
    }

    pub fn is_in(&self, scope: &Scope) -> bool {
        scope.covers(self.agent.project.as_deref())
    }

    /// Whether the agent's project is named after its folder. An unrelated repository may then have the
    /// same name.
    pub(crate) fn has_guessed_project(&self) -> bool {
        self.repository.as_ref().is_some_and(|repository| repository.folder.is_some())
    }

    /// Whether the agent may take a task that was sent to these repositories. Empty means any.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Yes,
    /// Only once the agent's owner has accepted it.
    Ask,
    No,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskRecord {
    pub task: Task,
    /// Everyone that it was ever given to. An agent that waits for its owner's yes is not yet among them.
    pub given_to: Vec<AgentId>,
    /// The name of the token that sent it, or that last reassigned it.
    #[serde(rename = "from_owner")]
    pub from_token: String,
    /// A member sent it in person.
    #[serde(default)]
    pub(crate) is_from_member: bool,
    /// The other person of whose task this is a part, if there is one. It is their work too.
    #[serde(default)]
    pub(crate) on_behalf_of: Option<String>,
    /// The projects that its sender may send to.
    #[serde(default)]
    pub(crate) scope: Scope,
    /// The project that it is in, folded: its agent's, or else the one that it waits for.
    #[serde(default)]
    pub project: Option<String>,
    /// The agent for which it needs no further yes.
    #[serde(default)]
    pub(crate) accepted_for: Option<AgentId>,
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
    /// The task is looking for an agent, and goes to the first that becomes eligible.
    pub(crate) seeking: bool,
    /// How often routing has moved the task to another agent before it was started.
    pub moves: u32,
    /// When the present assignee was told of the task. A dependency or a pause delays that.
    #[serde(serialize_with = "bridge_protocol::write_time")]
    pub offered_at: Option<Time>,
    /// Its last update, or its agent's last known sign of work.
    #[serde(serialize_with = "bridge_protocol::write_time")]
    pub(crate) lease_from: Time,
    /// The task was reassigned to its own holder, which must start afresh and not resume its attempt.
    #[serde(default)]
    pub(crate) is_restarted: bool,
    /// The dependencies whose results are too long to copy, each with its size. The store keeps one
    /// copy for all dependents, and `task.dependency_results` has none here.
    #[serde(default)]
    pub shared_results: Vec<(TaskId, usize)>,
    /// Its texts and files were removed, and it takes no more.
    #[serde(default)]
    pub(crate) is_purged: bool,
    /// How many questions and approvals its holders have asked.
    #[serde(default)]
    pub(crate) questions_asked: u32,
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

    /// The size of the dependencies' results that the store keeps outside this record.
    pub(crate) fn shared_bytes(&self) -> usize {
        self.shared_results.iter().map(|(_, size)| size).sum()
    }

    /// The agents that may read the task.
    pub fn parties(&self) -> impl Iterator<Item = AgentId> {
        self.task.from_agent.into_iter().chain(self.given_to.iter().copied())
    }

    /// Whether its agent has not been given it, and so must not even find it in a list.
    pub fn is_withheld(&self) -> bool {
        self.task.to_agent.is_some_and(|agent| !self.given_to.contains(&agent))
    }

    /// What `target` does with this task.
    pub fn admission_to(&self, target: &AgentRecord) -> Admission {
        let is_senders_own = self.task.from_agent == Some(target.agent.id);
        let is_for_stranger =
            self.on_behalf_of.as_ref().is_some_and(|it| !is_senders_own && !target.is_open_to(it));
        match target.admits(&self.from_token, &self.task.from_owner) {
            _ if !target.is_in(&self.scope) => Admission::No,
            Admission::No => Admission::No,
            Admission::Yes | Admission::Ask if self.accepted_for == Some(target.agent.id) => {
                Admission::Yes
            }
            Admission::Yes if !is_for_stranger => Admission::Yes,
            Admission::Yes | Admission::Ask => Admission::Ask,
        }
    }

    /// The people whose work it is, but for its agent's owner.
    pub(crate) fn guests(&self) -> impl Iterator<Item = &String> {
        let senders = [&self.task.from_owner].into_iter().chain(&self.on_behalf_of);
        senders.filter(|name| self.task.to_owner.as_ref() != Some(name))
    }

    /// Puts the task in its agent's project, and under that agent's owner.
    pub fn locate(&mut self, assignee: &Agent) {
        self.task.to_owner = Some(assignee.owned_by.clone());
        self.project = assignee.project.as_deref().map(fold);
    }

    /// The agent whose inbox lists the task as work to do.
    pub fn to_do_by(&self) -> Option<AgentId> {
        let is_to_do = matches!(self.task.status, TaskStatus::Pending | TaskStatus::InProgress);
        self.offered_to().filter(|_| is_to_do)
    }

    /// The assignee, once the task has been offered to it.
    pub(crate) fn offered_to(&self) -> Option<AgentId> {
        self.task.to_agent.filter(|_| self.offered_at.is_some())
    }

    /// Whether it is ready to start, and the hub may still choose who does it.
    pub(crate) fn is_routable(&self) -> bool {
        self.routed && self.task.status == TaskStatus::Pending && !self.task.awaits_dependencies()
    }

    /// Whether nothing keeps the task back but the absence of an agent.
    pub(crate) fn awaits_agent(&self, assignee: Option<&AgentRecord>) -> bool {
        match self.task.status {
            TaskStatus::Pending => {
                !self.task.awaits_dependencies()
                    && !self.task.awaits_acceptance
                    && !assignee.is_some_and(AgentRecord::is_online)
            }
            TaskStatus::InProgress | TaskStatus::InputRequired => {
                assignee.is_none_or(AgentRecord::is_surely_away)
            }
            TaskStatus::Done | TaskStatus::Failed | TaskStatus::Cancelled => false,
        }
    }

    /// Whether it would be offered again if its holder vanished.
    pub(crate) fn is_retryable(&self) -> bool {
        self.task.status == TaskStatus::InProgress && self.task.attempt < self.task.max_attempts
    }

    /// When the task's lease began. `None` if there would be nothing to do at the lease's end.
    pub(crate) fn lease_start(&self) -> Option<Time> {
        let is_running = match &self.task.question {
            Some(question) => !question.needs_person,
            // The dependency has a lease of its own.
            None if self.task.awaits_dependencies() && !self.task.awaits_acceptance => false,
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
    /// The refusal of a write that still changed something, such as a late result that became a note.
    pub refusal: Option<Error>,
    pub at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    pub file: File,
    /// The name of the token that uploaded it.
    #[serde(rename = "owner")]
    pub token: String,
    /// Where the store keeps its bytes.
    pub blob: Uuid,
    pub uploaded_at: Time,
}

/// A connection to `/mcp`, which outlives its requests and the hub's process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    #[serde(rename = "owner")]
    pub token: String,
    /// The client's name for itself, which it gives only once.
    pub client: Option<String>,
    pub opened_at: Time,
}

/// A wait that goes on between requests, and that a client knows as an MCP task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredWait {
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

impl StoredWait {
    pub const LIFETIME: std::time::Duration = std::time::Duration::from_secs(7 * 24 * 60 * 60);
}

/// The highest id and event number given out so far, and how many there are of everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub last_id: i64,
    pub last_seq: i64,
    pub stats: Stats,
}
