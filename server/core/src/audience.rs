//! What a task's log lines carry with them, so that no task has to be read to pass them on.

use bridge_protocol::AgentId;
use serde::{Deserialize, Serialize};

use crate::TaskRecord;

/// All that decides who may read a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Audience {
    pub(crate) project: Option<String>,
    pub(crate) parties: Vec<AgentId>,
    pub(crate) assignee: Option<AgentId>,
    pub(crate) from_owner: String,
    pub(crate) to_owner: Option<String>,
    /// The token under which a person sent the task, from the terminal or the dashboard.
    pub(crate) persons_token: Option<String>,
    pub(crate) is_from_member: bool,
}

impl TaskRecord {
    pub fn audience(&self) -> Audience {
        Audience {
            project: self.project.clone(),
            parties: self.parties().collect(),
            assignee: self.task.to_agent,
            from_owner: self.task.from_owner.clone(),
            to_owner: self.task.to_owner.clone(),
            persons_token: self.task.is_from_person().then(|| self.from_token.clone()),
            is_from_member: self.is_from_member,
        }
    }
}
