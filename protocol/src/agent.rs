//! An agent as everyone on the hub sees it.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AgentId, InboxId, News, TaskId, Time, vocabulary::vocabulary};

const ENDLESS_PAUSE: TimeDelta = TimeDelta::days(50 * 365);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Agent {
    pub id: AgentId,
    /// Unique in its project, regardless of case.
    pub name: String,
    pub project: Option<String>,
    /// Its repository's remote, or else a name made from its root commit. Clones have the same.
    pub repository: Option<String>,
    /// It works unattended, on one task in each run.
    #[serde(default)]
    #[schema(required)]
    pub is_worker: bool,
    /// The address that the hub saw.
    pub ip: String,
    pub machine: Option<String>,
    /// The program behind the agent, such as `claude-code`.
    pub client: Option<String>,
    pub status: AgentStatus,
    pub capabilities: Capabilities,
    /// The oldest task that it has started and not ended.
    pub current_task: Option<TaskId>,
    #[schema(value_type = String, format = DateTime)]
    pub last_heartbeat: Time,
    #[schema(value_type = String, format = DateTime)]
    pub connected_at: Time,
    /// The name of the token that registered it.
    pub owner: String,
    /// How it can be made to start a turn, if at all.
    pub wake: Option<String>,
    pub accepts: Accepts,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub paused_until: Option<Time>,
    /// What it needs a person for.
    pub attention: Option<String>,
}

impl Agent {
    pub fn takes_routed_work(&self) -> bool {
        self.accepts == Accepts::All && self.paused_until.is_none()
    }

    /// Its pause in words. One without an end is kept as a date that nobody will wait for.
    pub fn pause(&self, now: Time) -> Option<String> {
        self.paused_until.map(|until| match until - now > ENDLESS_PAUSE {
            true => "paused until it is resumed".into(),
            false => format!("paused until {}", until.format("%F %R UTC")),
        })
    }

    /// `project/name`, which no other agent has.
    pub fn address(&self) -> String {
        match &self.project {
            Some(project) => format!("{project}/{}", self.name),
            None => self.name.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Capabilities {
    pub mcp_servers: Vec<String>,
    pub skills: Vec<String>,
    pub description: String,
}

vocabulary! {
    pub enum AgentStatus {
        Online = "ONLINE",
        Busy = "BUSY",
        Idle = "IDLE",
        Offline = "OFFLINE",
    }
}

vocabulary! {
    /// Which new work an agent takes.
    pub enum Accepts {
        All = "all",
        /// Only tasks addressed to it.
        Direct = "direct",
        /// None; it still gets results and messages.
        Replies = "replies",
    }
}

/// The answer to a heartbeat.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heartbeat {
    pub status: String,
    pub timestamp: Time,
    /// What is unread, while anything is.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub inbox: usize,
    /// Tasks that the agent must stop working on, until it has read why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stop: Vec<TaskId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<HeartbeatDetail>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeartbeatDetail {
    /// The newest page of the inbox's entries.
    pub unread: Vec<(InboxId, News)>,
    pub lease_seconds: f64,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
