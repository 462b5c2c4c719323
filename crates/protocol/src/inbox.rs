//! An agent's inbox: messages, and at most one unread piece of news for each task.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{AgentId, Delivery, InboxId, MessageId, TaskDetail, TaskId, TaskStatus, Time};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inbox {
    /// The tasks that the agent is to do, read or not: unread ones first, then oldest first.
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
    /// Whether the inbox has anything that should end a wait for work.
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
