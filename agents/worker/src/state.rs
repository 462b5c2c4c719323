//! A job as a state machine. [`next_step`] decides what happens next, from the job's entry and what the hub
//! says of its tasks. The other functions take an event into the entry. Nothing here does any I/O.

mod run_reason;
#[cfg(test)]
mod tests;
mod verification;

use std::mem::take;

use bridge_protocol::{Decision, News, Task, TaskDetail, TaskStatus, Time};
use bridge_providers::{
    QUOTA_PAUSE,
    driver::{Cause, Failure, TurnEnd},
};

use self::verification::conclude;
pub(crate) use self::{run_reason::RunReason, verification::CheckPolicy};
use crate::{
    entry::{Entry, Outcome, Verification},
    verdict,
};

/// A day's worth. An error that lasts so long may be the task's own, and must not hold the queue for ever.
const MAX_BLIND_WAITS: u32 = 96;

/// What the hub says of a job's task, and of the tasks that the job delegated.
pub(crate) struct Situation {
    pub(crate) own: TaskDetail,
    pub(crate) children: Vec<TaskDetail>,
    /// A command has no conversation: it starts from the top each time.
    pub(crate) is_command: bool,
    pub(crate) policy: CheckPolicy,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Step {
    Run(RunReason),
    /// Sets aside what a command left when it was cut short.
    StartAfresh,
    Check,
    Review,
    /// For an answer, or for the tasks that it delegated.
    Wait,
    WaitOutOutage(Time),
    Finish(Outcome),
}

pub(crate) fn next_step(entry: &Entry, situation: &Situation) -> Step {
    let Situation { own, children, is_command, policy } = situation;
    let has_new_note =
        !is_command && unread_note(own).is_some_and(|it| Some(it) != entry.last_note);
    if let Some(outcome) = &entry.outcome {
        return Step::Finish(outcome.clone());
    }
    if let Some(verdict) = entry.verdict.as_ref().filter(|_| entry.request.is_none()) {
        if has_new_note && entry.error_after_verdict.is_none() {
            return Step::Run(RunReason::Note);
        }
        return conclude(entry, *policy, verdict::qualified(verdict, entry));
    }
    if let Some(until) = entry.outage_until {
        return Step::WaitOutOutage(until);
    }
    if own.task.question.is_some() {
        return Step::Wait;
    }
    if let Some(request) = &entry.request {
        return Step::Run(match request.answer_in(&own.task).map(|answer| answer.decision) {
            Some(Some(Decision::Approve | Decision::ApproveForTask)) => RunReason::Approved,
            Some(Some(Decision::Deny)) => RunReason::Refused,
            Some(None) => RunReason::Answered,
            None => RunReason::Interrupted,
        });
    }
    if entry.has_asked {
        return Step::Run(RunReason::Answered);
    }
    if entry.is_running && *is_command {
        return cut_short(entry, &own.task, "crashed").map_or(Step::StartAfresh, Step::Finish);
    }
    if entry.is_running {
        return Step::Run(RunReason::Interrupted);
    }
    let Some(last_words) = &entry.last_words else { return Step::Run(RunReason::Start) };
    if has_new_note {
        return Step::Run(RunReason::Note);
    }

    let have_all_ended = children.iter().all(|it| it.task.status.has_ended());
    let needs_a_look =
        |it: &TaskDetail| is_unseen(entry, it) && (have_all_ended || it.task.is_held_up());
    if children.iter().any(needs_a_look) {
        return Step::Run(RunReason::ChildrenHaveNews);
    }
    if !have_all_ended {
        return Step::Wait;
    }
    if let Some(verdict) = &entry.earlier_verdict {
        return conclude(entry, *policy, verdict::qualified(verdict, entry));
    }
    // A model that gave no verdict is asked for one, once.
    if entry.conversation.is_some() && !entry.is_unread && entry.words_before_reminder.is_none() {
        return Step::Run(RunReason::VerdictIsMissing);
    }
    conclude(entry, *policy, last_words.clone())
}

/// The outcome to report when the worker is stopped. With `None`, the job goes on at its next start.
pub(crate) fn outcome_at_stop(
    entry: &Entry,
    task: &Task,
    is_command: bool,
    policy: CheckPolicy,
) -> Option<Outcome> {
    if entry.outcome.is_some() || entry.request.is_some() {
        return entry.outcome.clone();
    }
    if let Some(verdict) = &entry.verdict {
        let Step::Finish(outcome) = conclude(entry, policy, verdict::qualified(verdict, entry))
        else {
            return None;
        };
        return Some(outcome);
    }
    let was_at_work = is_command && entry.is_running && !entry.has_asked;
    cut_short(entry, task, "was stopped").filter(|_| was_at_work)
}

/// A run is about to start. Whatever it is started for has now had its run, whether or not the model
/// reads it, so that a model which ignores its news is not resumed for ever.
pub(crate) fn begin_run(
    entry: &mut Entry,
    reason: RunReason,
    Situation { own, children, .. }: &Situation,
) {
    if let Some(request) = entry.request.take()
        && let Some(decision) = request.answer_in(&own.task).and_then(|answer| answer.decision)
    {
        entry.grants.add(request, decision, false);
    }
    if reason == RunReason::VerdictIsMissing {
        entry.words_before_reminder = Some(take(&mut entry.last_text));
    }
    reopen(entry);
    let rounds = entry.verification.rounds
        + u32::from(matches!(reason, RunReason::CheckFailed | RunReason::Objections));
    (entry.verification, entry.error_after_verdict) =
        (Verification { rounds, ..Verification::default() }, None);
    see(entry, children);
    entry.last_note = unread_note(own).or(entry.last_note);
    (entry.is_running, entry.has_asked, entry.last_words) = (true, false, None);
}

/// The agent is told of something that may change its verdict.
pub(crate) fn reopen(entry: &mut Entry) {
    if let Some(verdict) = entry.verdict.take() {
        entry.earlier_verdict = Some(verdict);
    }
}

/// A run has come to its end. A command's verdict is its exit code, and a model's is the one that it
/// has reported.
pub(crate) fn end_run(
    entry: &mut Entry,
    TurnEnd { text, failure }: TurnEnd,
    is_command: bool,
    now: Time,
) {
    entry.request = None;
    if entry.verdict.is_some() {
        entry.error_after_verdict = failure.map(|failure| failure.message);
    } else if let Some(failure) = failure {
        if can_go_on(entry, &failure, now) {
            return;
        }
        entry.outcome = Some(verdict::without_verdict(entry, &text, Some(&failure.message)));
    } else if is_command {
        entry.last_words = Some(Outcome { status: TaskStatus::Done, result: text });
    } else {
        entry.last_words = Some(verdict::without_verdict(entry, &text, None));
        entry.last_text = text;
    }
    entry.is_running = false;
}

/// Prepares for another run, if the failure is one that another run can get past.
fn can_go_on(entry: &mut Entry, failure: &Failure, now: Time) -> bool {
    match failure.cause {
        Cause::Outage { resets_at } if entry.blind_waits < MAX_BLIND_WAITS => {
            let reset = resets_at.and_then(|seconds| Time::from_timestamp(seconds, 0));
            let reset = reset.filter(|reset| *reset > now);
            entry.blind_waits += u32::from(reset.is_none());
            entry.outage_until = Some(reset.unwrap_or(now + QUOTA_PAUSE));
            entry.outage = Some(failure.message.clone());
            true
        }
        Cause::LostConversation if entry.conversation.is_some() => {
            entry.forget_conversation();
            true
        }
        Cause::Outage { .. } | Cause::LostConversation | Cause::KeyRefused | Cause::Other => false,
    }
}

/// The outcome of a command that the worker's own end cut short. `None` if its sender allowed another try.
fn cut_short(entry: &Entry, task: &Task, how: &str) -> Option<Outcome> {
    let reason =
        format!("The worker {how} while it was doing this task, which may be partly done.");
    (task.attempt + entry.reruns >= task.max_attempts).then(|| Outcome::failed(reason))
}

/// The serial of a sender's note that the agent has not read.
pub(crate) fn unread_note(task: &TaskDetail) -> Option<i64> {
    task.inbox_id.filter(|_| task.news == Some(News::Note))?.serial
}

/// The agent has been shown these children, or is being resumed for them.
pub(crate) fn see(entry: &mut Entry, children: &[TaskDetail]) {
    entry.seen.extend(children.iter().filter_map(milestone));
}

pub(crate) fn is_unseen(entry: &Entry, child: &TaskDetail) -> bool {
    milestone(child).is_some_and(|it| !entry.seen.contains(&it))
}

/// Names the point that a task has reached, if its sender should look at it there. The inbox is no guide
/// to children: when the worker does one itself, it is told nothing of its own doing.
fn milestone(TaskDetail { task, .. }: &TaskDetail) -> Option<String> {
    let what = match &task.question {
        _ if task.status.has_ended() => "ended".into(),
        Some(question) => question.id.clone(),
        None if task.stalled => format!("stalled {}", task.attempt),
        None => return None,
    };
    Some(format!("{} {what}", task.id))
}
