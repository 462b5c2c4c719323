//! An agent as everyone on the hub sees it.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    AgentId, InboxId, Land, News, TaskId, Time, input::parameters, vocabulary::vocabulary,
};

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
    /// The agents that a worker can run, its default first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub providers: Vec<String>,
    /// The most that a worker lets one task cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_usd: Option<f64>,
    /// Some of the commits that a worker has, by which a sender tells which it lacks. A worker that
    /// makes no worktrees names none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<String>,
    /// How a worker does its tasks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<Box<RecipeSummary>>,
    /// The branch of a worker's checkout, if its recipe lets it land changes there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The address that the hub saw.
    pub ip: String,
    pub machine: Option<String>,
    /// The program behind the agent, such as `claude-code`.
    pub client: Option<String>,
    pub status: AgentStatus,
    pub capabilities: Capabilities,
    /// The oldest task that it has started and not ended.
    pub current_task: Option<TaskId>,
    #[serde(serialize_with = "crate::write_time")]
    #[schema(value_type = String, format = DateTime)]
    pub last_heartbeat: Time,
    #[serde(serialize_with = "crate::write_time")]
    #[schema(value_type = String, format = DateTime)]
    pub connected_at: Time,
    /// The name of the token that registered it.
    #[serde(rename = "owner")]
    pub token: String,
    /// The person whose token that is.
    #[serde(default = "crate::owner::hub_owner")]
    #[schema(required)]
    pub owned_by: String,
    /// The other people, and the tokens, whose work it takes without asking its owner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_with: Vec<String>,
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

    /// Whether it is this person's, or shared with them or with this token of theirs.
    pub fn is_open_to(&self, owner: &str, token: &str) -> bool {
        let is_theirs = |name: &String| name == owner || *name == token.to_lowercase();
        self.owned_by == owner || self.shared_with.iter().any(is_theirs)
    }

    /// Describes the agent's pause. A pause with no end is stored as a date far in the future.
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

parameters! {
    /// What a worker's recipe and flags come to.
    #[derive(PartialEq, Deserialize, ToSchema)]
    pub struct RecipeSummary {
        /// How many tasks it runs at once.
        jobs: u32,
        setup: Option<String>,
        check: Option<String>,
        reviewer: Option<String>,
        daily_budget_usd: Option<f64>,
        /// What a person may have it do with a change.
        land: Option<Vec<Land>>,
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
