//! What an agent may do to a task that it was given: start it, ask, report, and end it.

use bridge_protocol::{
    AlertKind, Delivery, Error, News, Push, Question, QuestionKind, Subject, TaskStatus, limits,
    params::Update,
};

use super::{
    change, files, outcome, placement,
    update::{Standing, says_nothing, words},
};
use crate::{Attempt, TaskRecord, Write, draft::Draft};

/// Returns a notice for the caller, if there is one.
pub(super) fn update(
    draft: &mut Draft,
    mut record: TaskRecord,
    standing: Standing,
    me: Attempt,
    params: Update,
) -> Result<Option<String>, Error> {
    let task = &record.task;
    if record.is_purged {
        return Err(outcome::has_ended(task));
    }
    let is_repeat = params.status == Some(task.status)
        && (params.result.is_none() || params.result.as_deref() == task.result.as_deref());
    let is_own_outcome = is_repeat && task.to_agent == Some(me.agent);
    let brings_only_a_change = params.change.is_some() && params.status.is_none();
    if task.status.has_ended()
        && (is_own_outcome || (brings_only_a_change && standing == Standing::Current))
    {
        return add_late_change(draft, record, standing, params).map(|()| None);
    }
    if let Some(refusal) = objection(&record, standing, me, &params) {
        return refuse(draft, record, standing, me, refusal, params).map(|()| None);
    }
    if let Some(new) = &params.change {
        match params.status.is_some_and(TaskStatus::has_ended) {
            true => _ = change::accept(draft, &mut record, new)?,
            false => set_aside(draft, &mut record, me, &params)?,
        }
    }
    let has_files = files::attach(draft, &mut record, params.files.clone())?;
    let has_news = has_files || params.usage.is_some() || params.change.is_some();
    record.task.usage = params.usage.clone().or(record.task.usage);

    match params.status {
        Some(outcome @ (TaskStatus::Done | TaskStatus::Failed)) => {
            take_up(draft, &mut record, me, true)?;
            record.task.result = params.result.map(Into::into);
            outcome::end(draft, record, outcome, params.note.map(|note| note.to_string()));
            return Ok(None);
        }
        Some(TaskStatus::InputRequired) => {
            take_up(draft, &mut record, me, true)?;
            return ask(draft, record, &params).map(|()| None);
        }
        Some(TaskStatus::InProgress) if record.task.status != TaskStatus::InProgress => {
            let step = if record.task.question.take().is_some() { "resumed" } else { "started" };
            let goes_on =
                standing == Standing::Current || params.attempt == Some(record.task.attempt);
            take_up(draft, &mut record, me, goes_on)?;
            record.task.status = TaskStatus::InProgress;
            draft.push(record.task.from_agent, Push::Updated, record.task.id);
            draft.advance(record, step, words(&params));
        }
        None if !has_news && words(&params).is_none() => return Err(says_nothing()),
        _ => report(draft, record, words(&params), has_news),
    }
    Ok(params.result.map(|_| "The task is still open, so `result` was kept as a note.".into()))
}

fn objection(
    record: &TaskRecord,
    standing: Standing,
    me: Attempt,
    params: &Update,
) -> Option<Error> {
    let (task, id) = (&record.task, record.task.id);
    // The old attempt's success is welcome until another starts. Its failure must not end the task
    // for the new agent, and it cannot take back what the sender gave away.
    let may_act = match params.status {
        _ if task.to_agent == Some(me.agent) => true,
        None | Some(TaskStatus::Done) => true,
        Some(TaskStatus::InProgress | TaskStatus::InputRequired) => record.routed,
        Some(_) => false,
    };
    Some(if task.status.has_ended() {
        outcome::has_ended(task)
    } else if standing == Standing::Former || !may_act {
        Error::conflict(format!(
            "Task {id} has passed to another agent or attempt. Stop working on it."
        ))
    } else if params.to_agent.is_some() || params.status == Some(TaskStatus::Cancelled) {
        Error::forbidden(
            "Only its sender cancels or reassigns a task. To give it up, set FAILED and say why in `result`.",
        )
    } else if task.awaits_dependencies() {
        Error::conflict(format!(
            "Task {id} waits for its dependencies. You are told when it is ready."
        ))
    } else if params.status == Some(TaskStatus::Pending) && task.status != TaskStatus::Pending {
        Error::conflict(format!(
            "Task {id} is started and cannot go back. End it as DONE or FAILED."
        ))
    } else {
        return None;
    })
}

/// The run of a task that was cancelled or timed out has stopped, and this is what it had done.
fn add_late_change(
    draft: &mut Draft,
    mut record: TaskRecord,
    standing: Standing,
    params: Update,
) -> Result<(), Error> {
    if let Some(new) = params.change.as_ref().filter(|_| standing == Standing::Current)
        && change::accept(draft, &mut record, new)?
    {
        record.task.usage = params.usage.or(record.task.usage);
        draft.push(record.task.from_agent, Push::Updated, record.task.id);
        draft.amend(record, "late change", params.note.map(|note| note.to_string()));
    }
    Ok(())
}

/// A refused result is kept as a note, with its files and its change: someone worked for it.
fn refuse(
    draft: &mut Draft,
    mut record: TaskRecord,
    standing: Standing,
    me: Attempt,
    mut refusal: Error,
    params: Update,
) -> Result<(), Error> {
    if params.result.is_none() && params.change.is_none() {
        return Err(refusal);
    }
    files::attach(draft, &mut record, params.files.clone()).ok();
    let counts = standing == Standing::Current && record.task.status.has_ended();
    match &params.change {
        Some(new) if counts && change::accept(draft, &mut record, new)? => {
            record.task.usage = params.usage.clone().or(record.task.usage);
        }
        _ => set_aside(draft, &mut record, me, &params)?,
    }
    refusal.message += " Your result was kept as a note.";
    draft.refusal = Some(refusal);
    draft.push(record.task.from_agent, Push::Updated, record.task.id);
    draft.amend(record, "late result", words(&params));
    Ok(())
}

/// Keeps an update's change, if it has one, under the number of its author's last attempt.
fn set_aside(
    draft: &Draft,
    record: &mut TaskRecord,
    me: Attempt,
    params: &Update,
) -> Result<(), Error> {
    let Some(new) = &params.change else { return Ok(()) };
    let own = (1..).zip(&record.attempts).filter(|(_, attempt)| attempt.agent == me.agent);
    let claimed =
        own.map(|(number, _)| number).filter(|it| params.attempt.is_none_or(|most| *it <= most));
    change::set_aside(draft, record, new, claimed.last().unwrap_or(0))
}

/// Acting on a task that is not started makes it the agent's own, and shows that it was read.
/// `goes_on` lets the agent's own interrupted attempt continue instead of counting a new one.
fn take_up(
    draft: &mut Draft,
    record: &mut TaskRecord,
    me: Attempt,
    goes_on: bool,
) -> Result<(), Error> {
    if record.task.status != TaskStatus::Pending {
        return Ok(());
    }
    if record.task.to_agent != Some(me.agent) {
        let agent = draft.me()?.clone();
        placement::assign(draft, record, &agent);
    }
    let goes_on = !std::mem::take(&mut record.is_restarted) && goes_on;
    if !(goes_on && record.attempts.last().is_some_and(|last| last.agent == me.agent)) {
        record.attempts.push(me);
        record.task.attempt += 1;
    }
    record.offered_at = Some(draft.now);
    record.seeking = false;
    record.task.delivery = Delivery::Read;
    draft.write(Write::Read(me.agent, Subject::Task(record.task.id)));
    Ok(())
}

fn ask(draft: &mut Draft, mut record: TaskRecord, params: &Update) -> Result<(), Error> {
    let text = words(params).ok_or_else(|| {
        Error::invalid_params("With INPUT_REQUIRED, put your question in `note`.")
    })?;
    if text.chars().count() > limits::REMARK_CHARS {
        let limit = limits::REMARK_CHARS;
        return Err(Error::limit(format!("The question is over the limit of {limit} characters.")));
    }
    let kind = params.question_kind.unwrap_or(QuestionKind::Question);
    if record.task.question.as_ref().is_some_and(|open| open.kind == kind && open.text == text) {
        return Ok(());
    }
    let alert = match kind {
        QuestionKind::Approval => Some(AlertKind::Approval),
        QuestionKind::Question => record.task.from_agent.is_none().then_some(AlertKind::Question),
    };
    if let Some(alert) = alert {
        draft.alert(alert, record.task.to_agent, Some(&record.task), &text);
    }
    let id = format!("q-{}", draft.next_seq());
    record.task.status = TaskStatus::InputRequired;
    record.task.question =
        Some(Question { id, kind, text: text.clone(), needs_person: alert.is_some() });
    draft.tell(record.task.from_agent, &mut record, News::Question);
    draft.advance(record, "asked", Some(text));
    Ok(())
}

/// Progress, which renews the lease even when it says nothing.
fn report(draft: &mut Draft, mut record: TaskRecord, note: Option<String>, has_news: bool) {
    if record.task.question.is_some() {
        // Neither the sender's unread question nor the time that it has to answer is touched.
        draft.push(record.task.from_agent, Push::Updated, record.task.id);
        draft.amend(record, "note", note);
    } else if note.is_some() || has_news || record.task.stalled {
        draft.tell(record.task.from_agent, &mut record, News::Progress);
        draft.advance(record, "note", note);
    } else {
        record.lease_from = draft.now;
        draft.put_quietly(record);
    }
}
