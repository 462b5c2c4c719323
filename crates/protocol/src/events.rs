//! What the hub announces: to one agent on its connection, and to watchers on `/ws`.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AgentStatus, TaskStatus, Time, vocabulary::vocabulary};

vocabulary! {
    /// An event for one agent. It carries the task, the message or the agent that it is about.
    pub enum Push {
        Assigned = "task.assigned",
        Updated = "task.updated",
        Result = "task.result",
        Message = "agent.message",
        /// Another connection now acts as this agent.
        Superseded = "superseded",
    }
}

vocabulary! {
    /// An entry of the event log.
    pub enum ChangeKind {
        AgentOnline = "agent.online",
        AgentUpdated = "agent.updated",
        AgentOffline = "agent.offline",
        TaskCreated = "task.created",
        TaskUpdated = "task.updated",
        /// Messages are private, so watchers are not shown this one.
        MessageSent = "message.sent",
    }
}

/// One step in a task's life.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HistoryEntry {
    pub seq: i64,
    #[serde(rename = "type")]
    pub kind: ChangeKind,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
    /// An agent's id, `operator:` and the name of a person's token, or `hub`.
    pub actor: String,
    /// The name of the token that acted. Null for the hub, and for a step from format 1.
    pub token: Option<String>,
    /// The status after this step.
    pub status: TaskStatus,
    /// What happened, in a word or two: `created`, `read`, `started`, `ended` and so on.
    pub step: String,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Stats {
    pub total_agents: u64,
    /// All that are not OFFLINE.
    pub online_agents: u64,
    pub offline_agents: u64,
    pub busy_agents: u64,
    pub total_tasks: u64,
    pub pending_tasks: u64,
    pub in_progress_tasks: u64,
    pub input_required_tasks: u64,
    pub completed_tasks: u64,
    pub failed_tasks: u64,
    pub cancelled_tasks: u64,
}

/// `None` is the status of what does not exist yet, or any more.
impl Stats {
    pub fn move_agent(&mut self, from: Option<AgentStatus>, to: Option<AgentStatus>) {
        steps(from, to).for_each(|(status, step)| self.add_agents(status, step));
    }

    pub fn move_task(&mut self, from: Option<TaskStatus>, to: Option<TaskStatus>) {
        for (status, step) in steps(from, to) {
            add(&mut self.total_tasks, step);
            add(self.tasks_with(status), step);
        }
    }

    /// The same counts of tasks, with these counts of agents.
    pub fn with_agents(self, counts: impl IntoIterator<Item = (AgentStatus, u64)>) -> Self {
        let mut stats =
            Self { total_agents: 0, online_agents: 0, offline_agents: 0, busy_agents: 0, ..self };
        counts.into_iter().for_each(|(status, count)| stats.add_agents(status, count as i64));
        stats
    }

    /// The same counts of agents, with these counts of tasks.
    pub fn with_tasks(self, counts: impl IntoIterator<Item = (TaskStatus, u64)>) -> Self {
        let Self { total_agents, online_agents, offline_agents, busy_agents, .. } = self;
        let mut stats =
            Self { total_agents, online_agents, offline_agents, busy_agents, ..Self::default() };
        for (status, count) in counts {
            stats.total_tasks += count;
            *stats.tasks_with(status) = count;
        }
        stats
    }

    fn add_agents(&mut self, status: AgentStatus, step: i64) {
        let is_offline = status == AgentStatus::Offline;
        add(&mut self.total_agents, step);
        add(if is_offline { &mut self.offline_agents } else { &mut self.online_agents }, step);
        if status == AgentStatus::Busy {
            add(&mut self.busy_agents, step);
        }
    }

    fn tasks_with(&mut self, status: TaskStatus) -> &mut u64 {
        match status {
            TaskStatus::Pending => &mut self.pending_tasks,
            TaskStatus::InProgress => &mut self.in_progress_tasks,
            TaskStatus::InputRequired => &mut self.input_required_tasks,
            TaskStatus::Done => &mut self.completed_tasks,
            TaskStatus::Failed => &mut self.failed_tasks,
            TaskStatus::Cancelled => &mut self.cancelled_tasks,
        }
    }
}

fn steps<T>(from: Option<T>, to: Option<T>) -> impl Iterator<Item = (T, i64)> {
    from.map(|status| (status, -1)).into_iter().chain(to.map(|status| (status, 1)))
}

fn add(count: &mut u64, step: i64) {
    *count = count.saturating_add_signed(step);
}
