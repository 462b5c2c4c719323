//! What an agent may do to a task that it was given: start it, ask, report, and end it.

use bridge_protocol::{AgentId, Delivery, Error, News, Push, Subject, TaskStatus, params::Update};

use super::{base, change, files, note, outcome, placement, questions, room, usage};
use crate::{Attempt, TaskRecord, Write, draft::Draft};

const NOTE_UNREAD: &str =
    "The run ended without reading the last note. If that still matters, send it as a new task.";

/// Where an agent that was once given a task stands now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Claim {
    /// The agent is the assignee, and has not started.
    Offered,
    /// The latest attempt is the agent's own, though the task may since have been offered to another.
    Current,
    /// The task has passed to another agent, or to a later attempt.
    Lost,
}

impl Claim {
    /// `attempt` is the attempt that the agent says its update belongs to.
    fn of(record: &TaskRecord, me: AgentId, attempt: Option<u32>) -> Self {
        let task = &record.task;
        let must_restart = record.is_restarted && !task.status.has_ended();
        let oldest_valid = task.attempt + u32::from(must_restart);
        let has_latest_attempt = record.attempts.last().is_some_and(|latest| latest.agent == me);
        if attempt.is_some_and(|attempt| attempt < oldest_valid) {
            Self::Lost
        } else if task.to_agent == Some(me) && task.status == TaskStatus::Pending {
            Self::Offered
        } else if has_latest_attempt && attempt.is_none_or(|attempt| attempt == task.attempt) {
            Self::Current
        } else {
            Self::Lost
        }
    }
}

/// Returns a notice for the caller, if there is one.
pub(super) fn update(
    draft: &mut Draft,
    mut record: TaskRecord,
    me: Attempt,
    params: Update,
) -> Result<Option<String>, Error> {
    let claim = Claim::of(&record, me.agent, params.attempt.filter(|attempt| *attempt > 0));
    let task = &record.task;
    if record.is_purged {
        return Err(outcome::has_ended(task));
    }
    let is_repeat = params.status == Some(task.status)
        && (params.result.is_none() || params.result.as_deref() == task.result.as_deref());
    let is_own_outcome = is_repeat && task.to_agent == Some(me.agent);
    let is_late_report = (params.change.is_some() || params.usage.is_some())
        && params.status.is_none()
        && params.result.is_none();
    if task.status.has_ended() && (is_own_outcome || (is_late_report && claim == Claim::Current)) {
        return add_late_change(draft, record, claim, params).map(|()| None);
    }
    if let Some(refusal) = refusal_of(&record, claim, me, &params) {
        return refuse(draft, record, claim, me, refusal, params).map(|()| None);
    }
    if params.change.is_some() {
        if params.status.is_some_and(TaskStatus::has_ended) {
            change::accept(draft, &mut record, &params)?;
        } else {
            set_aside(draft, &mut record, me, &params)?;
        }
    }
    if let Some(start) = &params.start {
        base::record_start(&mut record, start)?;
        if params.status.is_none() && note::of(&params).is_none() {
            draft.advance(record, "prepared", None);
            return Ok(None);
        }
    }
    let has_files = files::attach(draft, &mut record, params.files.clone())?;
    let has_news = has_files || params.change.is_some();
    usage::record(draft, &mut record, &params);

    match params.status {
        Some(outcome @ (TaskStatus::Done | TaskStatus::Failed)) => {
            start_attempt(draft, &mut record, me, true)?;
            record.task.result = params.result.map(Into::into);
            // A note can arrive after the run's last turn, and its writer must learn of that.
            if draft.me()?.agent.is_worker && note::is_unread(draft, &record)? {
                draft.put_task(record.clone(), "note unread", Some(NOTE_UNREAD.into()));
            }
            outcome::end(draft, record, outcome, params.note.map(|note| note.to_string()));
            return Ok(None);
        }
        Some(TaskStatus::InputRequired) => {
            start_attempt(draft, &mut record, me, true)?;
            return questions::ask(draft, record, &params).map(|()| None);
        }
        Some(TaskStatus::InProgress) if record.task.status != TaskStatus::InProgress => {
            let step = if record.task.question.take().is_some() { "resumed" } else { "started" };
            let may_resume = claim == Claim::Current || params.attempt == Some(record.task.attempt);
            start_attempt(draft, &mut record, me, may_resume)?;
            record.task.status = TaskStatus::InProgress;
            draft.push(record.task.from_agent, Push::Updated, record.task.id);
            draft.advance(record, step, note::of(&params));
        }
        None if !has_news && note::of(&params).is_none() => {
            params.usage.ok_or_else(note::missing)?;
            draft.put_usage(record);
        }
        None | Some(TaskStatus::Pending | TaskStatus::InProgress | TaskStatus::Cancelled) => {
            report(draft, record, note::of(&params), has_news)
        }
    }
    Ok(params.result.map(|_| "The task is still open, so `result` was kept as a note.".into()))
}

/// Why the update is not allowed, if it is not.
fn refusal_of(record: &TaskRecord, claim: Claim, me: Attempt, params: &Update) -> Option<Error> {
    let (task, id) = (&record.task, record.task.id);
    // A former holder may still report success until another agent starts. Its failure must not end
    // the task for the new assignee, and it cannot resume a task that the sender reassigned.
    let may_act = match params.status {
        _ if task.to_agent == Some(me.agent) => true,
        None | Some(TaskStatus::Done) => true,
        Some(TaskStatus::InProgress | TaskStatus::InputRequired) => record.routed,
        Some(TaskStatus::Pending | TaskStatus::Failed | TaskStatus::Cancelled) => false,
    };
    Some(if task.status.has_ended() {
        Error::conflict(format!("{} Stop working on it.", outcome::has_ended(task)))
    } else if claim == Claim::Lost || !may_act {
        Error::conflict(format!(
            "Task {id} has passed to another agent or attempt. Stop working on it."
        ))
    } else if params.to_agent.is_some() || params.status == Some(TaskStatus::Cancelled) {
        Error::forbidden(
            "Only its sender cancels or reassigns a task. To give it up, set FAILED and say why in `result`.",
        )
    } else if params.decision.is_some() {
        Error::forbidden("Only a person answers an approval. Wait for the answer with task_wait.")
    } else if task.awaits_acceptance && task.to_agent == Some(me.agent) {
        Error::conflict(format!("Task {id} waits for your user to accept it. Do not work on it."))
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

/// Records what a run had done by the time that its task was cancelled or timed out.
fn add_late_change(
    draft: &mut Draft,
    mut record: TaskRecord,
    claim: Claim,
    params: Update,
) -> Result<(), Error> {
    if claim != Claim::Current {
        return Ok(());
    }
    room::require_to_go_on(draft)?;
    let has_new_change = change::accept(draft, &mut record, &params)?;
    if has_new_change || (params.usage.is_some() && params.usage != record.task.usage) {
        usage::record(draft, &mut record, &params);
        draft.push(record.task.from_agent, Push::Updated, record.task.id);
        let step = if has_new_change { "late change" } else { "late usage" };
        draft.amend(record, step, params.note.map(|note| note.to_string()));
    }
    Ok(())
}

/// Refuses an update, but keeps its result as a note, with its files and its change, so that no work
/// is lost.
fn refuse(
    draft: &mut Draft,
    mut record: TaskRecord,
    claim: Claim,
    me: Attempt,
    mut refusal: Error,
    params: Update,
) -> Result<(), Error> {
    if params.result.is_none() && params.change.is_none() {
        return Err(refusal);
    }
    room::require_to_go_on(draft)?;
    if let Err(error) = files::attach(draft, &mut record, params.files.clone()) {
        refusal.message += &format!(" Your files were not kept: {error}");
    }
    let counts = claim == Claim::Current && record.task.status.has_ended();
    let is_accepted = counts && change::accept(draft, &mut record, &params)?;
    if !is_accepted {
        set_aside(draft, &mut record, me, &params)?;
    }
    if counts {
        usage::record(draft, &mut record, &params);
    }
    refusal.message += " Your result was kept as a note.";
    draft.refusal = Some(refusal);
    draft.push(record.task.from_agent, Push::Updated, record.task.id);
    draft.amend(record, "late result", note::of(&params));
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

/// Starts an attempt at a task that is still PENDING, and marks the offer as read.
/// `may_resume` lets the agent's own interrupted attempt continue instead of counting a new one.
fn start_attempt(
    draft: &mut Draft,
    record: &mut TaskRecord,
    me: Attempt,
    may_resume: bool,
) -> Result<(), Error> {
    if record.task.status != TaskStatus::Pending {
        return Ok(());
    }
    // Work that has begun needs no new yes, whatever its owner shares from now on.
    record.accepted_for = Some(me.agent);
    if record.task.to_agent != Some(me.agent) {
        let agent = draft.me()?.clone();
        placement::assign(draft, record, &agent);
    }
    let may_resume = !std::mem::take(&mut record.is_restarted) && may_resume;
    if !(may_resume && record.attempts.last().is_some_and(|last| last.agent == me.agent)) {
        record.attempts.push(me);
        record.task.attempt += 1;
        record.task.started_at = Some(draft.now);
        // What a person allowed an earlier attempt is no answer to this one.
        record.task.answer = None;
    }
    record.offered_at = Some(draft.now);
    record.seeking = false;
    record.task.delivery = Delivery::Read;
    draft.write(Write::Read(me.agent, Subject::Task(record.task.id)));
    Ok(())
}

/// Records progress. An update renews the lease even when it says nothing.
fn report(draft: &mut Draft, mut record: TaskRecord, note: Option<String>, has_news: bool) {
    if record.task.question.is_some() {
        // The question stays unread in the sender's inbox, and the time to answer it runs on.
        draft.push(record.task.from_agent, Push::Updated, record.task.id);
        draft.amend(record, "note", note);
    } else if note.is_some() || has_news || record.task.stalled {
        draft.notify(record.task.from_agent, &mut record, News::Progress);
        draft.advance(record, "note", note);
    } else {
        record.lease_from = draft.now;
        draft.put_quietly(record);
    }
}
