//! What the webhook is told: something needs a person.

use serde::{Deserialize, Serialize};

use crate::{AgentId, TaskId, Time, vocabulary::vocabulary};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    #[serde(rename = "type")]
    pub kind: AlertKind,
    pub timestamp: Time,
    /// Fixed words and ids. Chat services display this field and act on mentions and links in it,
    /// so it holds nothing that an agent wrote.
    pub text: String,
    pub data: AlertData,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlertData {
    pub task_id: Option<TaskId>,
    pub title: Option<String>,
    /// The id to name in the answer, for a question or an approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question_id: Option<String>,
    /// The agent that is held up.
    pub agent_id: Option<AgentId>,
    pub agent_name: Option<String>,
    /// That agent's owner.
    #[serde(default)]
    pub owner: Option<String>,
    /// The question, the reason for the stall, or what the agent needs.
    pub detail: String,
}

vocabulary! {
    pub enum AlertKind {
        Question = "task.question",
        Approval = "task.approval",
        Acceptance = "task.acceptance",
        Stalled = "task.stalled",
        Attention = "agent.attention",
    }
}
