//! Codex's hooks.

use crate::hooks::{Event, EventNames};

pub(super) const EVENTS: EventNames = &[
    ("SessionStart", Event::ConversationStarted),
    ("UserPromptSubmit", Event::Prompted),
    ("PostToolUse", Event::ToolFinished),
    ("PermissionRequest", Event::Dialog),
    ("Stop", Event::TurnEnded),
    ("Interrupt", Event::TurnBroke),
    // A proxy outlives Codex's threads, so it has to be told when one ends.
    ("SessionEnd", Event::ConversationEnded),
];
