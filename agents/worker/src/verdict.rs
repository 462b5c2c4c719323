//! How the end of a run becomes a task's outcome. DONE means that the agent said so, had read the
//! task, and left its work in a state that bears that out.

use bridge_process::Excerpt;
use bridge_protocol::{TaskStatus, Time};
use bridge_providers::{QUOTA_PAUSE, headless::Turn};
use bridge_workspace::{Leftover, Taken};

use crate::journal::{Entry, Outcome};

/// Leaves room for what is added to a result, and for JSON's escapes within the limit on a request.
const SHOWN_BYTES: usize = 64 << 10;
/// A day's worth. An error that lasts so long may be the task's own, and must not hold the queue for ever.
const BLIND_WAITS: u32 = 96;
const NEVER_READ: &str =
    "It never read its task. Its agent-bridge MCP server may have failed to start.";

/// Takes the end of a run into its job's entry. A command's verdict is its exit code, and a
/// model's is the one that it has reported.
pub(crate) fn conclude(entry: &mut Entry, turn: Turn, is_command: bool, now: Time) {
    if let Some(outcome) = entry.outcome.take() {
        entry.outcome = Some(qualified(outcome, entry, &turn));
    } else if let Some(outage) = turn.outage.filter(|_| entry.blind_waits < BLIND_WAITS) {
        let reset = outage.resets_at.and_then(|seconds| Time::from_timestamp(seconds, 0));
        entry.outage_until = reset.filter(|reset| *reset > now).or(Some(now + QUOTA_PAUSE));
        entry.blind_waits += u32::from(reset.is_none());
        entry.outage = turn.error;
    } else if turn.error.is_some() {
        entry.outcome = Some(without_verdict(entry, &turn));
    } else if is_command {
        entry.last_words = Some(Outcome { status: TaskStatus::Done, result: turn.text });
    } else {
        entry.last_words = Some(without_verdict(entry, &turn));
        entry.last_text = turn.text;
    }
    entry.is_running = false;
    (entry.conversation, entry.spending) = (turn.conversation, turn.spending);
    (entry.denied, entry.edits) = (turn.denied, turn.edits);
}

/// Holds a DONE against what the run really did. `taken` is `None` if it worked in place.
pub(crate) fn confirm(outcome: Outcome, entry: &Entry, taken: Option<&Taken>) -> Outcome {
    let changed_nothing = match taken {
        Some(taken) => taken.change.files_changed == 0,
        None => entry.edits.denied >= entry.edits.tried,
    };
    if entry.is_unread {
        overrule(outcome, NEVER_READ)
    } else if entry.edits.denied > 0 && changed_nothing {
        overrule(outcome, "Its edits were denied, and it changed nothing.")
    } else if taken.is_some_and(|taken| taken.leftovers.iter().any(Leftover::is_unfinished)) {
        overrule(outcome, "It ended in the middle of a merge or a rebase.")
    } else {
        outcome
    }
}

/// Turns a DONE into a failure that keeps its words.
pub(crate) fn overrule(outcome: Outcome, reason: &str) -> Outcome {
    match outcome.status {
        TaskStatus::Done => failure(reason, &[&outcome.result]),
        _ => outcome,
    }
}

pub(crate) fn failure(reason: &str, outputs: &[&str]) -> Outcome {
    let outputs: Vec<_> =
        outputs.iter().copied().filter(|it| !it.is_empty() && !reason.contains(it)).collect();
    if outputs.is_empty() {
        return Outcome::failed(reason);
    }
    Outcome::failed(format!(
        "{reason}\n\nIts output:\n{}",
        Excerpt::of(&outputs.join("\n\n"), SHOWN_BYTES)
    ))
}

fn without_verdict(entry: &Entry, turn: &Turn) -> Outcome {
    let silence = if entry.is_unread {
        NEVER_READ
    } else {
        "It ended without saying whether the task is done."
    };
    let reason = turn.error.as_deref().unwrap_or(silence);
    let reason = denial(turn).map_or(reason.into(), |denial| format!("{reason} {denial}"));
    failure(&reason, &[entry.words_before_reminder.as_deref().unwrap_or_default(), &turn.text])
}

/// A model's own verdict stands, but its sender hears of whatever went wrong on the way.
fn qualified(mut outcome: Outcome, entry: &Entry, turn: &Turn) -> Outcome {
    if outcome.result.is_empty() {
        outcome.result = entry.words_before_reminder.clone().unwrap_or_default();
    }
    let troubles: Vec<_> = turn.error.clone().into_iter().chain(denial(turn)).collect();
    if !troubles.is_empty() {
        outcome.result =
            format!("[Warning from the worker: {}]\n\n{}", troubles.join(" "), outcome.result);
    }
    outcome
}

fn denial(turn: &Turn) -> Option<String> {
    let denied = turn.denied.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    (!denied.is_empty())
        .then(|| format!("The worker's --permissions denied these tools: {denied}."))
}
