//! Leaves out of a tool's result what a model has no use for, since it pays for every byte: whatever is empty or as
//! usual, what it has just sent, and what only programs read.

use serde_json::{Value, json};

use crate::{AgentId, HUB_OWNER, TaskStatus};

/// What a reply to a write leaves out, because the caller has sent it or has read it before.
const KNOWN: &str = "title description from_agent from_name skill provider model budget_usd base max_attempts \
                     depends_on dependency_results parent_task follows answer source start usage ran_with";
const FOR_PROGRAMS: &str =
    "commits recipe branch repository ip owner last_heartbeat connected_at current_task wake";
/// The length of a time up to its seconds, as in `2027-01-31T18:00:00`.
const UP_TO_SECONDS: usize = 19;

/// Why a task is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Occasion {
    /// The caller has written to it.
    Written {
        sent_result: bool,
    },
    Listed,
    /// It is in the inbox, or was waited for.
    News,
    Fetched,
}

pub(super) fn task(task: &mut Value, occasion: Occasion, me: Option<AgentId>) {
    let is_me = |field: &str| me.is_some() && task[field] == json!(me);
    let (is_sender, is_holder) = (is_me("from_agent"), is_me("to_agent"));
    let has_ended =
        task["status"].as_str().and_then(|it| it.parse().ok()).is_some_and(TaskStatus::has_ended);
    let is_to_do = is_holder && !has_ended;
    let is_known = has_ended || (is_sender && !is_holder);
    let is_one_owner = task["to_owner"].is_null() || task["to_owner"] == task["from_owner"];
    let is_fetched = occasion == Occasion::Fetched;
    let needless = [
        ("created_at started_at ended_at", true),
        ("updated_at", !is_fetched && occasion != Occasion::Listed),
        ("from_agent from_name", is_sender),
        ("to_agent to_name", is_holder),
        ("to_project skill", !task["to_agent"].is_null()),
        ("from_owner to_owner", is_one_owner),
        ("attempt", task["attempt"].as_u64() <= Some(1)),
        ("max_attempts", task["max_attempts"] == 1),
        // A notice says better than one word how far the task has got.
        ("delivery", is_holder || has_ended || !task["notice"].is_null()),
        ("source start", !is_to_do && !is_fetched),
        (
            "description dependency_results",
            occasion == Occasion::Listed || (is_known && !is_fetched),
        ),
        (KNOWN, matches!(occasion, Occasion::Written { .. })),
        ("result", occasion == Occasion::Written { sent_result: true }),
    ];
    needless.into_iter().filter(|(_, is_so)| *is_so).for_each(|(fields, _)| remove(task, fields));
    for (list, fields) in [("notes", "at"), ("log", "seq time"), ("files", "sha256")] {
        let entries = task.get_mut(list).and_then(Value::as_array_mut);
        entries.into_iter().flatten().for_each(|entry| remove(entry, fields));
    }
    if let Some(Value::String(time)) = task.get_mut("updated_at") {
        *time = format!("{}Z", bridge_text::prefix(time, UP_TO_SECONDS));
    }
    drop_empty(task);
}

/// An entry of the roster.
pub(super) fn agent(agent: &mut Value) {
    let needless = [
        (FOR_PROGRAMS, true),
        ("accepts", agent["accepts"] == "all"),
        ("owned_by", agent["owned_by"] == HUB_OWNER),
    ];
    needless.into_iter().filter(|(_, is_so)| *is_so).for_each(|(fields, _)| remove(agent, fields));
    drop_empty(agent);
}

/// Empties these fields, for [`drop_empty`] to take them out in one pass.
fn remove(value: &mut Value, fields: &str) {
    if let Value::Object(object) = value {
        fields.split_whitespace().for_each(|field| _ = object.get_mut(field).map(Value::take));
    }
}

/// Returns whether anything is left of `value`.
pub(super) fn drop_empty(value: &mut Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::Bool(true) | Value::Number(_) => true,
        Value::String(text) => !text.is_empty(),
        Value::Array(entries) => {
            entries.retain_mut(drop_empty);
            !entries.is_empty()
        }
        Value::Object(fields) => {
            fields.retain(|_, value| drop_empty(value));
            !fields.is_empty()
        }
    }
}
