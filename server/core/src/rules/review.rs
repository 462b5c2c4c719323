//! The hub's own look at an open task: its deadline, its parent, its dependencies, its agent and
//! its lease. A review does whatever is due and is harmless when nothing is, so any change near a
//! task may simply ask for one.

use bridge_protocol::{AlertKind, Error, News, Push, TaskId, TaskStatus, Time};

use super::{addressing, dependencies, outcome, placement, requirements};
use crate::{TaskRecord, draft::Draft};

/// Each move to another agent renews a task's lease. After this many moves that stops, so that a task
/// which nobody starts still stalls.
const RENEWING_MOVES: u32 = 3;

pub(super) fn review(draft: &mut Draft, id: TaskId, worked_at: Option<Time>) {
    draft.reviewed = Some(id);
    let Some(before) = draft.state().open_task(id) else { return };
    let mut record = before.clone();

    if record.task.deadline.is_some_and(|deadline| deadline <= draft.now) {
        outcome::fail(draft, record, "It did not end within its timeout.".into());
    } else if let Some(ancestor) = cancelled_ancestor(draft, &record.ancestors) {
        let note = format!("It is part of task {ancestor}, which was cancelled.");
        outcome::end(draft, record, TaskStatus::Cancelled, Some(note));
    } else if let Some(refusal) = refusal(draft, &record) {
        outcome::fail(draft, record, refusal.message);
    } else if let Some(reason) = dependencies::collect(draft, &mut record) {
        outcome::fail(draft, record, reason);
    } else if placement::place(draft, &mut record) {
        draft.push(record.task.from_agent, Push::Updated, id);
        match record.moves > RENEWING_MOVES {
            true => draft.amend(record, "offered", None),
            false => draft.advance(record, "offered", None),
        }
    } else if record.task.awaits_acceptance != before.task.awaits_acceptance {
        let step = if record.task.awaits_acceptance { "held" } else { "released" };
        let reason = placement::reason_for_delay(draft, &record);
        draft.notify(record.task.from_agent, &mut record, News::Progress);
        draft.advance(record, step, reason);
    } else if record.task != before.task {
        let is_withdrawn =
            (record.task.to_agent, record.offered_at) != (before.task.to_agent, before.offered_at);
        let step = if is_withdrawn { "withdrawn" } else { "dependency done" };
        draft.advance(record, step, None);
    } else if record
        .lease_start()
        .is_some_and(|start| draft.state().lease_has_run_out(start, draft.now))
    {
        expire_lease(draft, record, worked_at);
    } else if record.task.awaits_agent != draft.awaits_agent(&record) {
        let step = if record.task.awaits_agent { "agent back" } else { "agent away" };
        draft.put_task(record, step, None);
    } else if record != *before {
        draft.put_quietly(record);
    }
}

/// An agent can come back with a narrower `allow_from`, or other providers, than it had when a task was
/// queued for it.
fn refusal(draft: &Draft, record: &TaskRecord) -> Option<Error> {
    let is_queued = record.task.status == TaskStatus::Pending && !record.routed;
    let target = draft.agent(record.task.to_agent.filter(|_| is_queued)?)?;
    let allowed = addressing::require_admitted(record, target);
    allowed.and_then(|()| requirements::require_met(&record.task, &target.agent)).err()
}

/// Finds an ancestor that was cancelled. One that was pruned, or whose record is damaged, does not count.
pub(super) fn cancelled_ancestor(draft: &Draft, ancestors: &[TaskId]) -> Option<TaskId> {
    let mut ended = ancestors.iter().copied().filter(|id| draft.state().open_task(*id).is_none());
    ended.find(|id| draft.task(*id).is_ok_and(|it| it.task.status == TaskStatus::Cancelled))
}

/// Handles a task whose lease has run out with no update.
fn expire_lease(draft: &mut Draft, mut record: TaskRecord, worked_at: Option<Time>) {
    let holder = record.task.to_agent.and_then(|id| draft.state().agent(id));
    let still_counts = |at: &Time| *at + draft.state().policy().lease > draft.now;

    if let Some(question) = &mut record.task.question {
        question.needs_person = true;
        let text = question.text.clone();
        draft.alert(AlertKind::Question, record.task.to_agent, Some(&record.task), &text);
        draft.amend(record, "escalated", None);
    } else if let Some(at) = worked_at.filter(still_counts) {
        record.lease_from = at;
        draft.put_quietly(record);
    } else if record.is_retryable() && holder.is_none_or(|holder| !holder.is_online()) {
        retry(draft, record);
    } else if record.task.stalled {
        // Its holder may yet go offline, so look again in a lease.
        record.lease_from = draft.now;
        draft.put_quietly(record);
    } else {
        let reason = if record.task.status == TaskStatus::Pending {
            placement::reason_for_delay(draft, &record)
                .unwrap_or_else(|| "Its agent is online and has not started it.".into())
        } else if holder.is_some_and(|holder| holder.is_online()) {
            "Its holder is online and shows no sign of work.".into()
        } else {
            "Its holder went offline, and no attempts remain.".into()
        };
        stall(draft, record, reason);
    }
}

/// Offers a vanished holder's task again. That costs no attempt until someone starts it, and until
/// then the old holder's result still counts.
fn retry(draft: &mut Draft, mut record: TaskRecord) {
    let vanished = record.task.to_agent;
    record.task.status = TaskStatus::Pending;
    record.moves = 0;
    if record.routed {
        // The old holder is told to stop only if another agent gets the task.
        placement::place(draft, &mut record);
    }
    let reason = "Its holder went offline, so it is offered again.";
    if record.task.to_agent != vanished {
        draft.notify(record.task.from_agent, &mut record, News::Retried);
        return draft.advance(record, "offered", Some(reason.into()));
    }
    record.offered_at = Some(draft.now);
    draft.notify(vanished, &mut record, News::Assigned);
    match record.task.stalled {
        true => draft.amend(record, "offered", Some(reason.into())),
        false => stall(draft, record, format!("{reason} Nobody can start it yet.")),
    }
}

fn stall(draft: &mut Draft, mut record: TaskRecord, reason: String) {
    record.task.stalled = true;
    record.lease_from = draft.now;
    draft.notify(record.task.from_agent, &mut record, News::Stalled);
    draft.alert(AlertKind::Stalled, record.task.to_agent, Some(&record.task), &reason);
    let note =
        format!("Stalled. {reason} Its sender can wait, cancel it, or give it to another agent.");
    draft.amend(record, "stalled", Some(note));
}
