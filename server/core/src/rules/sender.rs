//! What the sender of a task, or a person, may do to it: answer, add to it, reassign and cancel.

use bridge_protocol::{Error, News, Question, QuestionKind, TaskStatus, params::Update};

use super::{
    addressing, files, note, outcome, placement,
    questions::{self, Reply},
    requirements,
};
use crate::{TaskRecord, draft::Draft};

/// Returns a notice for the caller, if there is one.
pub(super) fn update(
    draft: &mut Draft,
    mut record: TaskRecord,
    params: Update,
) -> Result<Option<String>, Error> {
    let reply = Reply::of(&params);
    require_senders_status(&record, &params, &reply)?;
    if record.task.status.has_ended() {
        let is_repeat = params.status == Some(record.task.status);
        return if is_repeat { Ok(None) } else { Err(outcome::has_ended(&record.task)) };
    }
    let has_files = files::attach(draft, &mut record, params.files)?;

    if params.status == Some(TaskStatus::Cancelled) {
        outcome::end(draft, record, TaskStatus::Cancelled, reply.text);
        return Ok(None);
    }
    if let Some(address) = params.to_agent {
        return reassign(draft, record, &address, reply);
    }
    if reply.is_empty() && !has_files {
        return if params.status.is_some() { Ok(None) } else { Err(note::missing()) };
    }
    answer_or_add_note(draft, record, reply)
}

/// A sender sets no status but CANCELLED. Models often name the status that their answer or
/// reassignment leads to, which does no harm.
fn require_senders_status(
    record: &TaskRecord,
    params: &Update,
    reply: &Reply,
) -> Result<(), Error> {
    let (task, Some(status)) = (&record.task, params.status) else { return Ok(()) };
    let is_implied = match status {
        TaskStatus::Cancelled => true,
        TaskStatus::InProgress => task.question.is_some() && !reply.is_empty(),
        TaskStatus::Pending => params.to_agent.is_some(),
        TaskStatus::InputRequired | TaskStatus::Done | TaskStatus::Failed => false,
    };
    if is_implied || (status == task.status && !status.has_ended()) {
        return Ok(());
    }
    Err(Error::forbidden(format!(
        "Only the agent that holds task {} sets {status}. You can add a note, reassign it or cancel it.",
        task.id
    )))
}

fn answer_or_add_note(
    draft: &mut Draft,
    mut record: TaskRecord,
    reply: Reply,
) -> Result<Option<String>, Error> {
    if reply.is_answer(record.task.question.as_ref()) {
        return questions::answer(draft, record, reply).map(|()| None);
    }
    let notice = reply.text.as_ref().and_then(|_| notice_on_note(draft, &record));
    draft.notify(record.offered_to(), &mut record, News::Note);
    draft.push_persons_change(&record);
    draft.amend(record, "note", reply.text);
    Ok(notice)
}

/// Says so if a note does less than its writer may expect.
fn notice_on_note(draft: &Draft, record: &TaskRecord) -> Option<String> {
    if let Some(Question { id, kind, .. }) = &record.task.question {
        let whom = if *kind == QuestionKind::Approval { "a person" } else { "an answer" };
        return Some(format!("This was kept as a note. The {kind} {id} still waits for {whom}."));
    }
    let holder = &draft.agent(record.task.to_agent?)?.agent;
    let runs_a_command = holder.is_worker && holder.providers.is_empty();
    (runs_a_command && record.task.status.is_started())
        .then(|| "Its worker runs a command, which is not told of new notes.".into())
}

/// Gives the task to another agent, even if it is started, and allows the extra attempt that this takes.
fn reassign(
    draft: &mut Draft,
    mut record: TaskRecord,
    address: &str,
    reply: Reply,
) -> Result<Option<String>, Error> {
    let principal = draft.principal()?;
    if draft.person().is_some() && !draft.speaks_for_sender(&record.task) {
        return Err(Error::forbidden(
            "Only its sender gives a task to another agent. You can cancel it.",
        ));
    }
    record.from_token = principal.token.to_string();
    let target = addressing::assignee(draft, address, None)?;
    addressing::require_admitted(&record, target)?;
    // A person who gives a task to an agent of their own has said yes to it.
    if draft.person().is_some() && target.agent.owned_by == *principal.owner {
        record.accepted_for = Some(target.agent.id);
    }
    requirements::require_met(&record.task, &target.agent)?;
    record.routed = false;
    record.seeking = false;
    let is_same_agent = record.task.to_agent == Some(target.agent.id);
    // Models often repeat the holder's name beside an answer or a note, and mean no more by it.
    let is_only_a_note = !reply.is_empty() && draft.person().is_none();
    if is_same_agent && !record.task.stalled && (is_only_a_note || !record.task.status.is_started())
    {
        if !reply.is_empty() {
            return answer_or_add_note(draft, record, reply);
        }
        draft.amend(record, "reassigned", None);
        return Ok(None);
    }
    record.is_restarted = is_same_agent && record.task.attempt > 0;
    record.task.status = TaskStatus::Pending;
    record.task.question = None;
    record.task.max_attempts = record.task.max_attempts.max(record.task.attempt + 1);
    placement::assign(draft, &mut record, target);
    placement::place(draft, &mut record);
    let notice = placement::reason_for_delay(draft, &record);
    draft.push_persons_change(&record);
    draft.advance(record, "reassigned", reply.text);
    Ok(notice)
}
