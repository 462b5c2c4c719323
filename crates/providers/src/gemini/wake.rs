//! Gemini CLI as a proxy's client. Nothing outside it can start a turn, but a hook can prolong a turn
//! that is about to end.

use super::{Gemini, PROGRAM, hooks};
use crate::{
    hooks::{Event, EventNames, Payload},
    mcp_client::McpClient,
    parent::ParentProcess,
};

impl McpClient for Gemini {
    fn name(&self) -> &'static str {
        "gemini-cli"
    }

    fn hook_events(&self) -> EventNames {
        hooks::EVENTS
    }

    fn event_of(&self, payload: &Payload) -> Option<Event> {
        hooks::event_of(payload)
    }

    fn is_one_shot(&self, parent: &ParentProcess) -> bool {
        // With these flags, an editor holds a conversation with it over pipes.
        if !parent.runs(PROGRAM) || parent.runs_with(PROGRAM, &["--acp", "--experimental-acp"]) {
            return false;
        }
        parent.runs_with(PROGRAM, &["-p", "--prompt"]) || !parent.has_terminal
    }

    fn prolongs_turns(&self) -> bool {
        true
    }
}
