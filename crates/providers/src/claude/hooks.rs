//! Claude Code's hooks.

use serde_json::{Value, json};

use super::approval::{self, QUESTION_TOOL};
use crate::{
    driver::Approval,
    hooks::{self, Event, EventNames, Payload, REMOTE_APPROVALS},
};

pub(super) const EVENTS: EventNames = &[
    ("SessionStart", Event::ConversationStarted),
    ("UserPromptSubmit", Event::Prompted),
    ("PostToolUse", Event::ToolFinished),
    ("PermissionRequest", Event::Dialog),
    ("Stop", Event::TurnEnded),
    ("StopFailure", Event::TurnBroke),
];
/// Claude Code kills a waiting hook after this long. The end of every turn starts a new one.
const WAITING_HOOK_SECONDS: u64 = 7 * 24 * 60 * 60;

pub(super) fn event_of(payload: &Payload) -> Option<Event> {
    let event = payload.event(EVENTS)?;
    let is_out_of_quota = event == Event::TurnBroke && payload.error == "rate_limit";
    Some(if is_out_of_quota { Event::OutOfQuota } else { event })
}

/// A question and a plan have dialogs too, but need more for an answer than a yes.
pub(super) fn approval_of(payload: &Payload) -> Option<Approval> {
    let needs_more = [QUESTION_TOOL, "ExitPlanMode"].contains(&&*payload.tool_name);
    (!needs_more).then(|| approval::of_call(&payload.tool_name, &payload.tool_input))
}

/// The hooks that `setup` installs for an event. Where the conversation falls idle, a second hook
/// waits in the background until the proxy tells it to wake the conversation.
pub(super) fn entries(command: &str, event: Event, remote_approvals: bool) -> Vec<Value> {
    // The dialog shows while its hook waits.
    if event == Event::Dialog && remote_approvals {
        return vec![hooks::entry(&format!("{command} {REMOTE_APPROVALS}"), WAITING_HOOK_SECONDS)];
    }
    let mut entries = vec![hooks::entry(command, hooks::TIMEOUT_SECONDS)];
    if matches!(event, Event::ConversationStarted | Event::TurnEnded) {
        entries.push(json!({
            "type": "command",
            "command": format!("{command} --wait"),
            "asyncRewake": true,
            "timeout": WAITING_HOOK_SECONDS,
        }));
    }
    entries
}
