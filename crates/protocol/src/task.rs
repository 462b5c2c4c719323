//! A task as its sender and its holder see it.

mod base;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::base::{Base, Layer, Sent, Start, StartKind};
use crate::{
    AgentId, Answer, Change, File, InboxId, Landing, LogLine, News, TaskId, Time, Verification,
    input::parameters, vocabulary::vocabulary,
};

/// The long texts are shared, so a copy costs the same whatever their size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Task {
    pub id: TaskId,
    pub title: Arc<str>,
    pub description: Arc<str>,
    pub status: TaskStatus,
    pub result: Option<Arc<str>>,
    /// Null if a person sent it.
    pub from_agent: Option<AgentId>,
    /// The sender's `project/name`, or `operator:` and the name of a person's token.
    pub from_name: String,
    /// The person who sent it, or whose agent did.
    #[serde(default = "crate::owner::hub_owner")]
    #[schema(required)]
    pub from_owner: String,
    /// Null while a routed task has found no agent.
    pub to_agent: Option<AgentId>,
    pub to_name: Option<String>,
    /// The owner of `to_agent`.
    #[serde(default)]
    pub to_owner: Option<String>,
    pub to_project: Option<String>,
    pub skill: Option<String>,
    /// The agent that the sender asked a worker to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The most that the sender lets it cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_usd: Option<f64>,
    /// How far the latest news for `to_agent` has got: the offer, an answer or a cancellation.
    pub delivery: Delivery,
    /// How many times it has been started.
    pub attempt: u32,
    pub max_attempts: u32,
    /// Nothing has happened to it for a lease. Its notes say why.
    pub stalled: bool,
    /// It waits for an agent that is offline, or for one that could take it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_agent: bool,
    /// It is another person's work, and its agent is told nothing of it until `to_owner` accepts it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_acceptance: bool,
    /// What the conversation that is at work on it needs a person for, such as a permission dialog.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attention: Option<String>,
    pub question: Option<Question>,
    /// The answer to the latest question, from when it is given until another question is asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Box<Answer>>,
    pub depends_on: Vec<TaskId>,
    /// Those of `depends_on` that are DONE so far.
    pub dependency_results: Vec<DependencyResult>,
    pub parent_task: Option<TaskId>,
    /// The ended task that this one goes on from.
    #[serde(default)]
    pub follows: Option<TaskId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub followed_by: Option<TaskId>,
    /// The first of the tasks that this one repeats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<TaskId>,
    /// The latest task that repeats this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeated_as: Option<TaskId>,
    /// What its sender asked it to start from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<Sent>,
    /// The changes of the tasks that it follows, depends on or has as its `base`, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub built_on: Vec<Layer>,
    /// What it started from, once a worker has made its worktree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub deadline: Option<Time>,
    pub files: Vec<File>,
    /// What it did to a repository, once a worker with a worktree has ended it.
    pub change: Option<Box<Change>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verification: Option<Box<Verification>>,
    /// The last time that its worker was asked to land its change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub landing: Option<Box<Landing>>,
    pub source: Option<Source>,
    /// What it has used so far.
    pub usage: Option<Usage>,
    /// The agent that a worker runs for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ran_with: Option<RanWith>,
    #[serde(serialize_with = "crate::write_time")]
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[serde(serialize_with = "crate::write_time")]
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
    /// When its latest attempt began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(serialize_with = "crate::write_time")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub started_at: Option<Time>,
    /// A task from format 1 has neither time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(serialize_with = "crate::write_time")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub ended_at: Option<Time>,
}

impl Task {
    /// Roughly the task's size in bytes, for the bounds on pages and queues.
    pub fn weight(&self) -> usize {
        let own = self.description.len() + self.result.as_deref().map_or(0, str::len);
        let findings = self.verification.iter().flat_map(|it| it.findings());
        1024 * (1 + self.built_on.len())
            + own
            + findings.filter_map(|it| it.text.as_ref()).map(String::len).sum::<usize>()
            + self.dependency_results.iter().map(DependencyResult::weight).sum::<usize>()
    }

    /// The task's own files, those of its dependencies, and the bundles of what it is built on.
    pub fn all_files(&self) -> impl Iterator<Item = &File> {
        let inherited = self.dependency_results.iter().flat_map(|it| &it.files);
        self.files.iter().chain(inherited).chain(self.built_on.iter().flat_map(|it| &it.files))
    }

    /// Whether the task waits for someone to answer or to step in.
    pub fn is_held_up(&self) -> bool {
        self.stalled
            || self.awaits_agent
            || self.awaits_acceptance
            || self.question.is_some()
            || self.attention.is_some()
    }

    /// The owner of the task's agent, while the task waits for that person's yes: to accept it, or to an approval.
    pub fn decider(&self) -> Option<&str> {
        let asks = self.question.as_ref().is_some_and(|it| it.kind == QuestionKind::Approval);
        self.to_owner.as_deref().filter(|_| asks || self.awaits_acceptance)
    }

    /// Whether this person is the one to act if the task is held up.
    pub fn is_up_to(&self, owner: &str) -> bool {
        self.decider().map_or(self.concerns(owner), |decider| decider == owner)
    }

    /// Whether this person sent the task, or owns the agent that it is for.
    pub fn concerns(&self, owner: &str) -> bool {
        self.from_owner == owner || self.to_owner.as_deref() == Some(owner)
    }

    /// Whether a person sent the task, from the terminal or the dashboard.
    pub fn is_from_person(&self) -> bool {
        self.from_agent.is_none() || is_terminal(&self.from_name)
    }

    pub fn awaits_dependencies(&self) -> bool {
        self.dependency_results.len() < self.depends_on.len()
    }
}

/// Whether an agent of this address stands for a machine's terminal. Such a name opens nothing that its
/// token could not read through REST.
pub fn is_terminal(address: &str) -> bool {
    address.rsplit('/').next().is_some_and(|name| name.starts_with("terminal-"))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DependencyResult {
    pub id: TaskId,
    pub title: Arc<str>,
    pub result: Option<Arc<str>>,
    pub files: Vec<File>,
}

impl DependencyResult {
    pub fn weight(&self) -> usize {
        self.result.as_deref().map_or(0, str::len) + 512 * self.files.len()
    }
}

/// What the holder of a task is waiting to hear.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub id: String,
    pub kind: QuestionKind,
    pub text: String,
    /// It is an approval, a person sent the task, or the sender has not answered for a lease.
    pub needs_person: bool,
}

vocabulary! {
    pub enum QuestionKind {
        Question = "question",
        /// Only a person may answer it.
        Approval = "approval",
    }
}

parameters! {
    /// The sender's checkout when it delegated.
    #[derive(PartialEq, Deserialize, ToSchema)]
    pub struct Source {
        branch: Option<String>,
        commit: Option<String>,
        /// It had changes or commits that no remote has, which the holder cannot see unless they were `sent`.
        unpushed: bool,
    }

    /// What doing the task cost, where that is known.
    #[derive(Default, PartialEq, Deserialize, ToSchema)]
    pub struct Usage {
        input_tokens: Option<i64>,
        output_tokens: Option<i64>,
        cost_usd: Option<f64>,
    }

    #[derive(PartialEq, Deserialize, ToSchema)]
    pub struct RanWith {
        /// `command` for a worker that runs a plain command.
        provider: String,
        /// Null if the provider chose the model.
        model: Option<String>,
    }
}

impl RanWith {
    pub const COMMAND: &str = "command";
}

/// A task that was fetched: with its notes, and with what is unread about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TaskDetail {
    #[serde(flatten)]
    pub task: Task,
    /// Oldest first.
    pub notes: Vec<Note>,
    /// The last lines of its log, shortened, while it is open.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<LogLine>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub news: Option<News>,
    /// What to pass to `inbox.ack` after a peek.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub inbox_id: Option<InboxId>,
}

impl TaskDetail {
    pub fn weight(&self) -> usize {
        self.task.weight() + self.notes.iter().map(|note| note.text.len()).sum::<usize>()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Note {
    /// An agent's id, `operator:` and the name of a person's token, or `hub`.
    pub from: String,
    pub text: String,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
}

vocabulary! {
    pub enum TaskStatus {
        Pending = "PENDING",
        InProgress = "IN_PROGRESS",
        InputRequired = "INPUT_REQUIRED",
        Done = "DONE" | "completed" | "complete",
        Failed = "FAILED",
        Cancelled = "CANCELLED" | "canceled",
    }
}

impl TaskStatus {
    /// Whether this is an outcome, which never changes again.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Done | Self::Failed | Self::Cancelled)
    }

    pub fn is_started(self) -> bool {
        matches!(self, Self::InProgress | Self::InputRequired)
    }
}

vocabulary! {
    pub enum Delivery {
        /// Stored, and nothing more is known.
        Queued = "queued",
        /// Sent to a live connection of the agent. Its model may not have seen it.
        Notified = "notified",
        /// The agent fetched it whole, or acted on it.
        Read = "read",
    }
}

vocabulary! {
    /// An agent's side of a task.
    pub enum TaskRole {
        Sent = "sent",
        Assigned = "assigned",
    }
}
