//! Ending a task, whether its holder, its sender or the hub does so.

use bridge_protocol::{Error, News, Task, TaskStatus};

use super::usage;
use crate::{TaskRecord, draft::Draft};

/// Records the outcome, and tells the sender and the agent that may still be at work. Children
/// and dependents follow in reviews of their own.
pub(super) fn end(
    draft: &mut Draft,
    mut record: TaskRecord,
    outcome: TaskStatus,
    note: Option<String>,
) {
    record.task.status = outcome;
    (record.task.question, record.task.attention) = (None, None);
    record.task.awaits_acceptance = false;
    (record.seeking, record.task.ended_at) = (false, Some(draft.now));
    usage::count(draft, &record);
    draft.notify(record.offered_to(), &mut record, News::Withdrawn);
    draft.notify(record.task.from_agent, &mut record, News::Ended);
    draft.advance(record, "ended", note);
}

/// Ends a task that the hub finds cannot be done.
pub(super) fn fail(draft: &mut Draft, mut record: TaskRecord, reason: String) {
    record.task.result = Some(reason.into());
    end(draft, record, TaskStatus::Failed, None);
}

pub(super) fn has_ended(task: &Task) -> Error {
    let Task { id, status, .. } = task;
    Error::conflict(format!("Task {id} has already ended as {status}."))
}
