//! Gemini CLI's hooks.

use crate::hooks::{self, Event, EventNames, Payload};

pub(super) const PROMPTED: &str = "BeforeAgent";
pub(super) const TURN_ENDED: &str = "AfterAgent";
pub(super) const EVENTS: EventNames = &[
    ("SessionStart", Event::ConversationStarted),
    (PROMPTED, Event::Prompted),
    ("AfterTool", Event::ToolFinished),
    ("Notification", Event::Dialog),
    (TURN_ENDED, Event::TurnEnded),
];
pub(super) const TIMEOUT_MILLISECONDS: u64 = hooks::TIMEOUT_SECONDS * 1000;

/// Only one kind of notification means that a dialog is showing.
pub(super) fn event_of(payload: &Payload) -> Option<Event> {
    let event = payload.event(EVENTS)?;
    (event != Event::Dialog || payload.notification_type == "ToolPermission").then_some(event)
}
