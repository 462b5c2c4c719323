//! How much one token may have on the hub.

use bridge_protocol::Error;
use bytesize::ByteSize;

use crate::{AgentRecord, TaskRecord};

/// Open tasks and agents are held in memory, so a large one counts once more for each of these.
const UNIT_BYTES: usize = 16 << 10;
/// What a skill or a server's name costs, with the indexes that it is in.
const NAME_BYTES: usize = 512;
/// What a dependency's result may come to cost.
const DEPENDENCY_BYTES: usize = 4 << 10;

/// The same for every token. Zero lifts a quota.
#[derive(Clone, Copy, Debug)]
pub struct Quotas {
    pub open_tasks: usize,
    pub agents: usize,
    pub stored_bytes: u64,
    /// Streams, sockets and requests under way, on one replica.
    pub connections: usize,
}

impl Quotas {
    pub const DEFAULT: Self =
        Self { open_tasks: 10_000, agents: 5_000, stored_bytes: 20 << 30, connections: 2_000 };

    pub(crate) fn require_open_tasks(self, token: &str, wanted: usize) -> Result<(), Error> {
        if !exceeds(wanted, self.open_tasks) {
            return Ok(());
        }
        let quota = format!("{} open tasks (a long one counts as several)", self.open_tasks);
        Err(refusal(token, &quota, "Wait for some to end, or cancel them.", "TASKS"))
    }

    pub(crate) fn require_agents(self, token: &str, wanted: usize) -> Result<(), Error> {
        if !exceeds(wanted, self.agents) {
            return Ok(());
        }
        let advice = "Reuse the name of one that has left. BRIDGE_RETENTION prunes those.";
        Err(refusal(token, &format!("{} agents", self.agents), advice, "AGENTS"))
    }

    pub fn require_bytes(self, token: &str, wanted: u64) -> Result<(), Error> {
        if !exceeds(wanted, self.stored_bytes) {
            return Ok(());
        }
        let quota = format!("{} in the store", ByteSize(self.stored_bytes));
        Err(refusal(token, &quota, "BRIDGE_RETENTION and `agent-bridge purge` free room.", "BYTES"))
    }

    /// Work that is under way may pass the quota on bytes by a tenth, so that it can finish.
    pub(crate) fn require_bytes_to_go_on(self, token: &str, stored: u64) -> Result<(), Error> {
        self.require_bytes(token, stored.saturating_sub(self.stored_bytes / 10))
    }

    pub fn require_connections(self, token: &str, wanted: usize) -> Result<(), Error> {
        if !exceeds(wanted, self.connections) {
            return Ok(());
        }
        let quota = format!("{} connections", self.connections);
        Err(refusal(token, &quota, "Close some, or give each machine a token.", "CONNECTIONS"))
    }
}

impl TaskRecord {
    /// How many times the task counts against its sender's quota.
    pub(crate) fn units(&self) -> usize {
        let task = &self.task;
        if task.status.has_ended() {
            return 0;
        }
        let question = task.question.as_ref().map_or(0, |it| it.text.len());
        let answer = task.answer.as_ref().and_then(|it| it.comment.as_ref()).map_or(0, String::len);
        let linked = task.depends_on.len() + task.built_on.len();
        1 + (task.description.len() + question + answer + linked * DEPENDENCY_BYTES) / UNIT_BYTES
    }
}

impl AgentRecord {
    /// How many times the agent counts against its token's quota.
    pub(crate) fn units(&self) -> usize {
        let (agent, abilities) = (&self.agent, &self.agent.capabilities);
        let lists = [&abilities.skills, &abilities.mcp_servers, &agent.providers, &self.allow_from];
        let names: usize = lists.iter().map(|list| list.len()).sum();
        1 + (abilities.description.len() + names * NAME_BYTES) / UNIT_BYTES
    }
}

fn exceeds<T: Ord + Default>(wanted: T, quota: T) -> bool {
    quota != T::default() && wanted > quota
}

fn refusal(token: &str, quota: &str, advice: &str, setting: &str) -> Error {
    Error::limit(format!(
        "The token {token:?} has reached its quota of {quota}. {advice} Whoever runs the hub can \
         raise BRIDGE_QUOTA_{setting}."
    ))
}
