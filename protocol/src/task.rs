//! A task as its sender and its holder see it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    AgentId, Change, File, InboxId, News, TaskId, Time, input::parameters, vocabulary::vocabulary,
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
    /// Null while a routed task has found no agent.
    pub to_agent: Option<AgentId>,
    pub to_name: Option<String>,
    pub to_project: Option<String>,
    pub skill: Option<String>,
    /// How far the latest news for `to_agent` has got: the offer, an answer or a cancellation.
    pub delivery: Delivery,
    /// How many times it has been started.
    pub attempt: u32,
    pub max_attempts: u32,
    /// Nothing has happened to it for a lease. Its notes say why.
    pub stalled: bool,
    pub question: Option<Question>,
    pub depends_on: Vec<TaskId>,
    /// Those of `depends_on` that are DONE so far.
    pub dependency_results: Vec<DependencyResult>,
    pub parent_task: Option<TaskId>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub deadline: Option<Time>,
    pub files: Vec<File>,
    /// What it did to a repository, once a worker with a worktree has ended it.
    pub change: Option<Box<Change>>,
    pub source: Option<Source>,
    pub usage: Option<Usage>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
}

impl Task {
    /// Roughly its size in bytes, for the bounds on pages and queues.
    pub fn weight(&self) -> usize {
        let own = self.description.len() + self.result.as_deref().map_or(0, str::len);
        1024 + own + self.dependency_results.iter().map(DependencyResult::weight).sum::<usize>()
    }

    /// Its own files and those of its dependencies.
    pub fn all_files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().chain(self.dependency_results.iter().flat_map(|it| &it.files))
    }

    /// Whether it waits for someone to answer or to step in.
    pub fn is_held_up(&self) -> bool {
        self.stalled || self.question.is_some()
    }

    pub fn awaits_dependencies(&self) -> bool {
        self.dependency_results.len() < self.depends_on.len()
    }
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
        /// It had changes or commits that no remote has, which the holder cannot see.
        unpushed: bool,
    }

    /// What doing the task cost, where that is known.
    #[derive(Default, PartialEq, Deserialize, ToSchema)]
    pub struct Usage {
        input_tokens: Option<i64>,
        output_tokens: Option<i64>,
        cost_usd: Option<f64>,
    }
}

/// A task that was fetched: with its notes, and with what is unread about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TaskDetail {
    #[serde(flatten)]
    pub task: Task,
    /// Oldest first.
    pub notes: Vec<Note>,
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
