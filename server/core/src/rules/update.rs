//! Decides whether an update comes from the task's sender or its holder, and applies that side's rules.

use bridge_protocol::{Error, Noted, Task, TaskId, TaskStatus, params::Update};

use super::{acceptance, holder, landing, sender};
use crate::{
    Attempt, ConnectionId, TaskRecord,
    draft::{Actor, Draft},
};

pub(super) fn update(
    draft: &mut Draft,
    connection: Option<ConnectionId>,
    mut params: Update,
) -> Result<Noted<Task>, Error> {
    let id = params.task_id;
    if landing::update(draft, &params)? {
        return Ok(Noted { value: draft.show(draft.task(id)?)?, notice: None });
    }
    if let Some(answer) = params.accept {
        let notice = acceptance::answer(draft, answer, &params)?;
        return Ok(Noted { value: draft.show(draft.task(id)?)?, notice });
    }
    let record = match draft.person() {
        Some(_) => draft.readable_task(id)?,
        None => draft.task(id).map_err(|error| draft.actor().err().unwrap_or(error))?,
    };
    let orphaned = connection.and_then(|it| orphaned_attempt(draft, it, &record));
    if let Some(index) = orphaned {
        draft.actor = Some(Actor::Agent(record.attempts[index].agent));
        params.attempt.get_or_insert(index as u32 + 1);
    }

    let agent = draft.actor()?.agent();
    let is_sender =
        orphaned.is_none() && (draft.person().is_some() || agent == record.task.from_agent);
    // A holder may still hand in its work on a task that has since moved to another project.
    let has_worked_on_it = record.attempts.iter().any(|attempt| Some(attempt.agent) == agent);
    if !has_worked_on_it && !draft.scope()?.covers(record.project.as_deref()) {
        return Err(Error::task_not_found(id));
    }
    let notice = match agent.filter(|me| record.given_to.contains(me)) {
        Some(_) if is_sender && is_meant_as_sender(&record, &params) => {
            sender::update(draft, record, params)?
        }
        Some(_) => {
            let me = Attempt { agent: draft.me()?.agent.id, connection };
            holder::update(draft, record, me, params)?
        }
        None if is_sender => sender::update(draft, record, params)?,
        None => return Err(Error::not_yours(id)),
    };
    Ok(Noted { value: draft.show(draft.task(id)?)?, notice })
}

/// The author of an update on this connection, if that is not the agent registered on it now.
pub(super) fn former_holder(draft: &Draft, connection: ConnectionId, id: TaskId) -> Option<Actor> {
    let record = draft.task(id).ok()?;
    let index = orphaned_attempt(draft, connection, &record)?;
    Some(Actor::Agent(record.attempts[index].agent))
}

/// The index of the attempt that this connection started before it lost its agent. The connection may
/// still report on that attempt.
fn orphaned_attempt(draft: &Draft, connection: ConnectionId, record: &TaskRecord) -> Option<usize> {
    let agent = draft.actor.as_ref().and_then(Actor::agent);
    if agent.is_some_and(|me| record.involves(me)) {
        return None;
    }
    record.attempts.iter().rposition(|it| it.connection == Some(connection))
}

/// Whether an agent that both sent the task and was given it speaks as the sender.
fn is_meant_as_sender(record: &TaskRecord, params: &Update) -> bool {
    let is_only_a_note =
        params.status.is_none() && params.result.is_none() && params.attempt.is_none();
    let is_holder = record.task.to_agent == record.task.from_agent;
    params.to_agent.is_some()
        || params.status == Some(TaskStatus::Cancelled)
        || (is_only_a_note && (record.task.question.is_some() || !is_holder))
}
