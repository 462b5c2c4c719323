//! How the end of a run becomes a task's outcome. DONE means that the agent said so, had read the
//! task, and left its work in a state that bears that out.

use bridge_protocol::TaskStatus;
use bridge_text::Excerpt;
use bridge_workspace::{Leftover, Taken};

use crate::entry::{Entry, Outcome};

/// Leaves room for what is added to a result, and for JSON's escapes within the limit on a request.
const SHOWN_BYTES: usize = 64 << 10;
const NEVER_READ: &str =
    "It never read its task. Its agent-bridge MCP server may have failed to start.";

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
    if outcome.status == TaskStatus::Done { failure(reason, &[&outcome.result]) } else { outcome }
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

/// The outcome of a run that ended with `text`, and perhaps an `error`, and reported none itself.
pub(crate) fn without_verdict(entry: &Entry, text: &str, error: Option<&str>) -> Outcome {
    let silence = if entry.is_unread {
        NEVER_READ
    } else {
        "It ended without saying whether the task is done."
    };
    let reason = error.unwrap_or(silence);
    let reason = denial(entry).map_or(reason.into(), |denial| format!("{reason} {denial}"));
    let earlier_verdict = entry.earlier_verdict.as_ref().map_or("", |verdict| &verdict.result);
    failure(
        &reason,
        &[earlier_verdict, entry.words_before_reminder.as_deref().unwrap_or_default(), text],
    )
}

/// A model's own verdict stands, but its sender hears of whatever went wrong on the way.
pub(crate) fn qualified(verdict: &Outcome, entry: &Entry) -> Outcome {
    let mut outcome = verdict.clone();
    if outcome.result.is_empty() {
        outcome.result = entry.words_before_reminder.clone().unwrap_or_default();
    }
    let troubles: Vec<_> =
        entry.error_after_verdict.clone().into_iter().chain(denial(entry)).collect();
    if !troubles.is_empty() {
        outcome.result =
            format!("[Warning from the worker: {}]\n\n{}", troubles.join(" "), outcome.result);
    }
    outcome
}

fn denial(entry: &Entry) -> Option<String> {
    let denied = entry.denied.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    (!denied.is_empty()).then(|| format!("The worker's permissions denied these tools: {denied}."))
}
