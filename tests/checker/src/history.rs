//! What a run leaves behind: what its agents sent and were shown, and what the hub finally holds.

use bridge_protocol::{AgentId, AlertKind, MessageId, TaskId, TaskStatus};
use serde_json::Value;

/// The text of an ordinary question has this in it, and that of an approval does not.
pub const QUESTION: &str = "Which one?";

#[derive(Default)]
pub struct History {
    /// The roster before the first fault.
    pub agents: Vec<AgentId>,
    /// The agents that are workers. A worker makes its own calls, which are not recorded.
    pub workers: Vec<AgentId>,
    pub writes: Vec<Write>,
    /// Every task that any reply or event carried.
    pub observations: Vec<Observation>,
    /// Each outcome that reached an agent as news, or as the answer to its wait or cancellation.
    pub delivered_outcomes: Vec<(AgentId, TaskId)>,
    /// One entry for each time that a worker ran its command.
    pub runs: Vec<TaskId>,
    /// Events that no fault excuses, such as a panic or an error of the wrong kind.
    pub anomalies: Vec<String>,
    /// Tasks that stayed with a silent holder although others were there and attempts remained.
    pub stranded: Vec<TaskId>,

    /// The content of each file that was sent with a task, and each that a holder found there.
    pub files: Vec<(TaskId, String)>,
    /// The lines of logs that the hub has acknowledged, or that a run which nothing disturbed has said.
    pub log_lines: Vec<(TaskId, String)>,
    /// The messages that the hub has acknowledged, each with its receiver and its text.
    pub sent_messages: Vec<(AgentId, String)>,
    pub received_messages: Vec<(AgentId, MessageId, String)>,
    /// Each answer that a holder found on its task: the number of its question, and its words.
    pub heard_answers: Vec<(TaskId, i64, String)>,
    /// What the webhook was told, each alert once.
    pub alerts: Vec<(TaskId, AlertKind)>,
    /// The file that each run of the service's agent has written in its worktree.
    pub edits: Vec<(TaskId, String)>,
    /// One entry for each time that such a run was allowed its command.
    pub allowed_commands: Vec<TaskId>,

    pub final_agents: Vec<AgentId>,
    pub final_tasks: Vec<StoredTask>,
}

#[derive(Clone)]
pub struct Write {
    /// `None` for a person.
    pub agent: Option<AgentId>,
    /// The idempotency key. The write also sends it as the title or the note, by which the checker
    /// finds the write in the store.
    pub key: String,
    pub intent: Intent,
    pub answer: Answer,
}

#[derive(Clone, Copy)]
pub enum Intent {
    Delegate {
        max_attempts: u32,
    },
    Start(TaskId),
    Note(TaskId),
    /// A question or an approval.
    Ask(TaskId),
    /// With the number of the question that it is for.
    Answer(TaskId, i64),
    Accept(TaskId),
    Finish(TaskId, TaskStatus),
    Cancel(TaskId),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Acknowledged(TaskId),
    Refused,
    /// The run ended before an answer came.
    Unknown,
}

/// A task as a reply or an event showed it.
#[derive(Clone, Debug)]
pub struct Observation {
    pub id: TaskId,
    pub status: TaskStatus,
    pub attempt: u32,
    pub holder: Option<AgentId>,
    pub result: Option<String>,
}

#[derive(Clone, Debug)]
pub struct StoredTask {
    pub state: Observation,
    pub title: String,
    pub steps: Vec<Step>,
    pub belongings: Belongings,
}

/// What a task of a real job has beside its states.
#[derive(Clone, Debug, Default)]
pub struct Belongings {
    /// It was another person's work to its agent's owner.
    pub needs_a_yes: bool,
    pub depends_on: Option<TaskId>,
    pub dependency_result: Option<String>,
    pub follows: Option<TaskId>,
    /// The contents of its files, but for those of its change.
    pub files: Vec<String>,
    pub log: Vec<String>,
    /// All that its change holds, the changes that it follows included.
    pub patch: Option<String>,
}

/// An entry of `/api/tasks/{id}/events`.
#[derive(Clone, Debug)]
pub struct Step {
    pub seq: i64,
    pub name: String,
    /// The agent that took the step, or `None` for a person or the hub.
    pub actor: Option<AgentId>,
    pub status: TaskStatus,
    pub note: Option<String>,
}

/// The result that is expected for a key. A holder uses the key of its own write, and a worker
/// answers with the description, which the sender made from the key of the delegation.
pub fn result_for(key: &str) -> String {
    format!("result of {key}")
}

/// The number in a question's id, which is that of the step that asked it.
pub fn question_number(id: &Value) -> i64 {
    text(id).trim_start_matches("q-").parse().unwrap()
}

impl Intent {
    pub fn task(self) -> Option<TaskId> {
        match self {
            Self::Delegate { .. } => None,
            Self::Start(id)
            | Self::Note(id)
            | Self::Ask(id)
            | Self::Answer(id, _)
            | Self::Accept(id)
            | Self::Finish(id, _)
            | Self::Cancel(id) => Some(id),
        }
    }
}

impl Observation {
    pub fn of(task: &Value) -> Self {
        Self {
            id: text(&task["id"]).parse().unwrap(),
            status: text(&task["status"]).parse().unwrap(),
            attempt: task["attempt"].as_u64().unwrap() as u32,
            holder: task["to_agent"].as_str().map(|id| id.parse().unwrap()),
            result: task["result"].as_str().map(Into::into),
        }
    }
}

impl Step {
    pub fn of(event: &Value) -> Self {
        Self {
            seq: event["seq"].as_i64().unwrap(),
            name: text(&event["step"]).into(),
            actor: text(&event["actor"]).parse().ok(),
            status: text(&event["status"]).parse().unwrap(),
            note: event["note"].as_str().map(Into::into),
        }
    }

    /// The key of the write that left this step. A decision stands before it, and a late result on the
    /// note's later lines.
    pub fn key(&self) -> Option<&str> {
        let line = self.note.as_deref()?.lines().next()?;
        Some(line.strip_prefix("Approved. ").unwrap_or(line))
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}
