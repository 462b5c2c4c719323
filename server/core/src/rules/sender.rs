//! What the sender of a task, or an operator, may do to it: answer, add to it, reassign and cancel.

use bridge_protocol::{
    Delivery, Error, News, Push, QuestionKind, Subject, TaskStatus, params::Update,
};

use super::{
    addressing, files, outcome, placement,
    update::{says_nothing, words},
};
use crate::{
    TaskRecord, Write,
    draft::{Actor, Draft},
};

/// Returns a notice for the caller, if there is one.
pub(super) fn update(
    draft: &mut Draft,
    mut record: TaskRecord,
    params: Update,
) -> Result<Option<String>, Error> {
    let (id, now, note) = (record.task.id, record.task.status, words(&params));
    // Models often name the status that their answer or reassignment leads to.
    let is_implied = |status| match status {
        TaskStatus::Cancelled => true,
        TaskStatus::InProgress if record.task.question.is_some() && note.is_some() => true,
        TaskStatus::Pending if params.to_agent.is_some() => true,
        _ => status == now && !status.has_ended(),
    };
    if let Some(status) = params.status.filter(|status| !is_implied(*status)) {
        return Err(Error::forbidden(format!(
            "Only the agent that holds task {id} sets {status}. You can add a note, reassign it or cancel it."
        )));
    }
    if now.has_ended() {
        return if params.status == Some(now) {
            Ok(None)
        } else {
            Err(outcome::has_ended(&record.task))
        };
    }
    let has_files = files::attach(draft, &mut record, params.files)?;

    if params.status == Some(TaskStatus::Cancelled) {
        outcome::end(draft, record, TaskStatus::Cancelled, note);
    } else if let Some(address) = params.to_agent {
        return reassign(draft, record, &address, note);
    } else if note.is_none() && !has_files {
        return if params.status.is_some() { Ok(None) } else { Err(says_nothing()) };
    } else if note.is_some() && (record.task.question.is_some() || params.question_id.is_some()) {
        answer(draft, record, params.question_id, note)?;
    } else {
        add_note(draft, record, note);
    }
    Ok(None)
}

fn add_note(draft: &mut Draft, mut record: TaskRecord, note: Option<String>) {
    draft.tell(record.told_agent(), &mut record, News::Note);
    inform_sender(draft, &record);
    draft.amend(record, "note", note);
}

fn answer(
    draft: &mut Draft,
    mut record: TaskRecord,
    question_id: Option<String>,
    note: Option<String>,
) -> Result<(), Error> {
    let is_meant = |id: &String| question_id.as_ref().is_none_or(|meant| meant == id);
    let Some(question) = record.task.question.take().filter(|question| is_meant(&question.id))
    else {
        return Err(Error::conflict("That question is no longer open. Read the task again."));
    };
    if question.kind == QuestionKind::Approval && !matches!(draft.actor, Some(Actor::Operator(_))) {
        return Err(Error::forbidden(
            "This is an approval, which only a person can give. Tell your user that it is waiting.",
        ));
    }
    record.task.status = TaskStatus::InProgress;
    if let Some(sender) = record.task.from_agent {
        // Whoever answered it, the question is no longer the sender's to read.
        draft.write(Write::Read(sender, Subject::Task(record.task.id)));
        if record.task.to_agent == Some(sender) {
            record.task.delivery = Delivery::Read;
        }
    }
    inform_sender(draft, &record);
    draft.tell(record.task.to_agent, &mut record, News::Answered);
    draft.advance(record, "answered", note);
    Ok(())
}

/// Moves even started work, and allows the attempt that this takes.
fn reassign(
    draft: &mut Draft,
    mut record: TaskRecord,
    address: &str,
    note: Option<String>,
) -> Result<Option<String>, Error> {
    record.from_owner = draft.owner()?;
    let target = addressing::assignee(draft.state(), address, None, &record.from_owner)?;
    record.routed = false;
    record.seeking = false;
    let is_same_agent = record.task.to_agent == Some(target.agent.id);
    // Models often repeat the holder's name beside an answer or a note, and mean no more by it.
    let is_only_a_note = note.is_some() && !matches!(draft.actor, Some(Actor::Operator(_)));
    if is_same_agent && !record.task.stalled && (is_only_a_note || !record.task.status.is_started())
    {
        match note {
            Some(_) if record.task.question.is_some() => answer(draft, record, None, note)?,
            Some(_) => add_note(draft, record, note),
            None => draft.amend(record, "reassigned", None),
        }
        return Ok(None);
    }
    record.is_restarted = is_same_agent && record.task.attempt > 0;
    record.task.status = TaskStatus::Pending;
    record.task.question = None;
    record.task.max_attempts = record.task.max_attempts.max(record.task.attempt + 1);
    placement::assign(draft, &mut record, target);
    placement::place(draft, &mut record);
    let notice = placement::outlook(draft, &record);
    inform_sender(draft, &record);
    draft.advance(record, "reassigned", note);
    Ok(notice)
}

/// Lets the sender's connection know of what an operator did in its place.
fn inform_sender(draft: &mut Draft, record: &TaskRecord) {
    if matches!(draft.actor, Some(Actor::Operator(_))) {
        draft.push(record.task.from_agent, Push::Updated, record.task.id);
    }
}
