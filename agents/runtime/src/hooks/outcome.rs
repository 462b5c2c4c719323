//! Reads what hooks print and how they exit, and adds it all up.

use std::io;

use bridge_text::Excerpt;
use serde_json::Value;

use super::{Exit, Hook, HookEvent, Program};
use crate::permissions::Behavior;

/// How much of one hook's message reaches the model.
const MAX_MESSAGE_BYTES: usize = 10_000;
/// The exit code by which a hook blocks. Its stderr is the reason.
const BLOCKING_EXIT_CODE: i32 = 2;
const NO_REASON: &str = "it gave no reason";

/// What the hooks of one event say together.
#[derive(Default)]
pub(crate) struct HookOutcome {
    /// A reason to block what the event announces.
    pub(crate) block: Option<String>,
    /// A reason to end the whole turn.
    pub(crate) halt: Option<String>,
    pub(crate) behavior: Option<Behavior>,
    /// Arguments that replace those of the tool call.
    pub(crate) updated_input: Option<Value>,
    /// Text for the model.
    pub(crate) context: Vec<String>,
    /// Text for the person.
    pub(crate) warnings: Vec<String>,
}

impl HookOutcome {
    pub(super) fn add(&mut self, hook: &Hook, exit: io::Result<Exit>) {
        match exit {
            Ok(_) if hook.is_background => {}
            Ok(_) if hook.program == Program::Ask => self.behavior = Some(Behavior::Ask),
            Ok(Exit { code: Some(0), stdout, .. }) => self.read_stdout(hook.event, &stdout),
            Ok(Exit { code: Some(BLOCKING_EXIT_CODE), stderr, .. }) => self.block_for(&stderr),
            Ok(Exit { code, stdout, stderr }) => {
                // Of what a failed hook printed, only a refusal counts.
                let mut printed = Self::default();
                printed.read_stdout(hook.event, &stdout);
                self.block = self.block.take().or(printed.block);
                let code = code.map_or("a signal".into(), |code| format!("exit code {code}"));
                self.warnings.push(format!("{} failed with {code}. {stderr}", hook.describe()));
            }
            Err(error) => {
                let warning =
                    format!("{} failed: {}.", hook.describe(), error.to_string().trim_end());
                // The hook may be a guard, and a guard that could not run has not said yes.
                let may_guard = hook.event == HookEvent::PreToolUse
                    || matches!(hook.program, Program::Unsupported(_));
                if may_guard && !hook.is_background {
                    self.block_for(&warning);
                }
                self.warnings.push(warning);
            }
        }
    }

    /// The JSON is read field by field, so that a field of the wrong type does not undo a refusal.
    fn read_stdout(&mut self, event: HookEvent, stdout: &str) {
        let Ok(output @ Value::Object(_)) = serde_json::from_str(stdout) else {
            if matches!(event, HookEvent::SessionStart | HookEvent::UserPromptSubmit) {
                self.context.extend(message(&stdout.trim().into()));
            }
            return;
        };
        let field = |name| output["hookSpecificOutput"].get(name).unwrap_or(&output[name]);
        self.context.extend(message(field("additionalContext")));
        self.warnings.extend(message(field("systemMessage")));
        if field("updatedInput").is_object() {
            self.updated_input = Some(field("updatedInput").clone());
        }
        if output["continue"] == false {
            self.halt = Some(message(field("stopReason")).unwrap_or(NO_REASON.into()));
        }
        if field("decision")["behavior"] == "deny" {
            self.block_for(&message(&field("decision")["message"]).unwrap_or_default());
        }
        let reason = message(field("permissionDecisionReason")).or(message(field("reason")));
        match field("permissionDecision").as_str().or(field("decision").as_str()) {
            Some("deny" | "block") => self.block_for(&reason.unwrap_or_default()),
            Some("ask" | "defer") => self.behavior = Some(Behavior::Ask),
            Some("allow" | "approve") => self.behavior = self.behavior.or(Some(Behavior::Allow)),
            _ => {}
        }
    }

    /// The first reason stays.
    fn block_for(&mut self, reason: &str) {
        self.block.get_or_insert(if reason.is_empty() { NO_REASON } else { reason }.into());
    }
}

/// The value's text, cut to fit, unless the value is empty or no string.
fn message(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty())?;
    Some(Excerpt::of(text, MAX_MESSAGE_BYTES))
}
