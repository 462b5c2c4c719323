//! Works out on which side of a task an update's author stands, and hands it to that side's rules.

use bridge_protocol::{AgentId, Error, Noted, Task, TaskId, TaskStatus, params::Update};

use super::{holder, sender};
use crate::{
    ConnectionId, TaskRecord,
    draft::{Actor, Draft},
};

/// How an agent that was given a task stands to it now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    /// It is the assignee of a task that is not started.
    Offered,
    /// The latest attempt is its own, though the task may since have been offered to another.
    Current,
    /// It has lost the task.
    Former,
}

pub(super) fn update(
    draft: &mut Draft,
    connection: Option<ConnectionId>,
    params: Update,
) -> Result<Noted<Task>, Error> {
    let id = params.task_id;
    let record = draft.task(id).map_err(|error| draft.actor().err().unwrap_or(error))?;
    if let Some(index) = connection.and_then(|it| orphaned_attempt(draft, it, &record)) {
        draft.actor = Some(Actor::Agent(record.attempts[index].agent));
        let attempt = params.attempt.or(Some(index as u32 + 1));
        return as_holder(draft, record, connection, Update { attempt, ..params });
    }

    let actor = draft.actor()?;
    let is_sender = matches!(actor, Actor::Operator(_)) || actor.agent() == record.task.from_agent;
    let was_given_it = actor.agent().is_some_and(|me| record.given_to.contains(&me));
    if is_sender && (!was_given_it || is_senders_business(&record, &params)) {
        let notice = sender::update(draft, record, params)?;
        Ok(Noted { value: draft.show(draft.task(id)?)?, notice })
    } else if was_given_it {
        as_holder(draft, record, connection, params)
    } else {
        Err(Error::not_yours(id))
    }
}

/// Who an update by this connection is from, if that is not the agent that is on it now.
pub(super) fn former_holder(draft: &Draft, connection: ConnectionId, id: TaskId) -> Option<Actor> {
    let record = draft.task(id).ok()?;
    Some(Actor::Agent(record.attempts[orphaned_attempt(draft, connection, &record)?].agent))
}

/// A connection that has lost its agent still answers for the attempt that it started.
fn orphaned_attempt(draft: &Draft, connection: ConnectionId, record: &TaskRecord) -> Option<usize> {
    let is_party =
        draft.actor.as_ref().and_then(Actor::agent).is_some_and(|me| record.involves(me));
    record.attempts.iter().rposition(|it| it.connection == Some(connection)).filter(|_| !is_party)
}

fn as_holder(
    draft: &mut Draft,
    record: TaskRecord,
    connection: Option<ConnectionId>,
    params: Update,
) -> Result<Noted<Task>, Error> {
    let (id, me) = (record.task.id, draft.me()?.agent.id);
    let standing = standing(&record, me, params.attempt.filter(|attempt| *attempt > 0));
    let attempt = crate::Attempt { agent: me, connection };
    let notice = holder::update(draft, record, standing, attempt, params)?;
    Ok(Noted { value: draft.show(draft.task(id)?)?, notice })
}

fn standing(record: &TaskRecord, me: AgentId, claimed: Option<u32>) -> Standing {
    let task = &record.task;
    let is_assignee = task.to_agent == Some(me);
    let has_latest_attempt = record.attempts.last().is_some_and(|attempt| attempt.agent == me);
    if claimed.is_some_and(|attempt| {
        attempt < task.attempt + u32::from(record.is_restarted && !task.status.has_ended())
    }) {
        Standing::Former
    } else if is_assignee && task.status == TaskStatus::Pending {
        Standing::Offered
    } else if has_latest_attempt && claimed.is_none_or(|attempt| attempt == task.attempt) {
        Standing::Current
    } else {
        Standing::Former
    }
}

/// For an agent that is on both sides of a task.
fn is_senders_business(record: &TaskRecord, params: &Update) -> bool {
    let is_only_a_note =
        params.status.is_none() && params.result.is_none() && params.attempt.is_none();
    let is_holder = record.task.to_agent == record.task.from_agent;
    params.to_agent.is_some()
        || params.status == Some(TaskStatus::Cancelled)
        || (is_only_a_note && (record.task.question.is_some() || !is_holder))
}

/// One note from an update's note and a result that is not recorded as the outcome.
pub(super) fn words(params: &Update) -> Option<String> {
    match (&params.note, &params.result) {
        (Some(note), Some(result)) => Some(format!("{note}\n\n{result}")),
        (Some(note), None) => Some(note.to_string()),
        (None, result) => result.as_ref().map(|result| result.to_string()),
    }
}

pub(super) fn says_nothing() -> Error {
    Error::invalid_params("Give a `status`, a `note` or both.")
}
