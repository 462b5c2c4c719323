//! Hooks, in the format that the CLIs share, and with one set of names for their events.

use std::{collections::HashMap, path::PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use crate::{driver::Reply, json};

/// Far more than a hook needs, and short enough that a stuck hook is no disaster.
pub(crate) const TIMEOUT_SECONDS: u64 = 10;
/// With this flag, a dialog's hook has the proxy put that dialog to the hub too.
pub(crate) const REMOTE_APPROVALS: &str = "--remote-approvals";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    ConversationStarted,
    Prompted,
    ToolFinished,
    /// A permission dialog is showing.
    Dialog,
    TurnEnded,
    /// The turn ended in an error, or the user cut it short.
    TurnBroke,
    OutOfQuota,
    ConversationEnded,
}

/// A CLI's own name for each event.
pub type EventNames = &'static [(&'static str, Event)];

/// What a CLI writes to a hook's stdin.
#[derive(Debug)]
pub struct Payload {
    pub session_id: String,
    pub cwd: PathBuf,
    pub prompt: String,
    pub tool_name: String,
    pub(crate) tool_input: Value,
    pub(crate) hook_event_name: String,
    pub(crate) transcript_path: String,
    /// Why a conversation starts.
    pub(crate) source: String,
    /// Empty unless the hook runs for a subagent.
    pub(crate) agent_id: String,
    pub(crate) notification_type: String,
    pub(crate) error: String,
}

impl Payload {
    /// A member that is missing or is no text is read as empty, so that it cannot hide the event.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let members: HashMap<String, Box<RawValue>> = json::read(bytes)?;
        let text = |name: &str| -> String {
            members.get(name).and_then(|it| json::read(it.get().as_bytes())).unwrap_or_default()
        };
        Some(Self {
            session_id: text("session_id"),
            cwd: text("cwd").into(),
            prompt: text("prompt"),
            tool_name: text("tool_name"),
            tool_input: members
                .get("tool_input")
                .and_then(|it| json::read(it.get().as_bytes()))
                .unwrap_or_default(),
            hook_event_name: text("hook_event_name"),
            transcript_path: text("transcript_path"),
            source: text("source"),
            agent_id: text("agent_id"),
            notification_type: text("notification_type"),
            error: text("error"),
        })
    }

    /// What the hook prints so that the model is told `text`. At the end of a turn, that prolongs
    /// the turn.
    pub fn reply(&self, event: Event, text: &str) -> String {
        if event == Event::TurnEnded {
            return json!({"decision": "block", "reason": text}).to_string();
        }
        let output = json!({"hookEventName": self.hook_event_name, "additionalContext": text});
        json!({"hookSpecificOutput": output}).to_string()
    }

    /// What the hook prints to answer its dialog.
    pub fn decision(&self, reply: &Reply) -> String {
        let output = json!({"hookEventName": self.hook_event_name, "decision": permission(reply)});
        json!({"hookSpecificOutput": output}).to_string()
    }

    pub(crate) fn event(&self, names: EventNames) -> Option<Event> {
        names.iter().find(|(name, _)| *name == self.hook_event_name).map(|(_, event)| *event)
    }
}

/// A yes or a no, as hooks and Claude Code's stream both write it.
pub(crate) fn permission(reply: &Reply) -> Value {
    match reply {
        Reply::Allow => json!({"behavior": "allow"}),
        Reply::Refuse(None) => json!({"behavior": "deny", "message": "This call was refused."}),
        Reply::Refuse(Some(reason)) | Reply::Words(reason) => {
            json!({"behavior": "deny", "message": format!("This call was refused. The reason given: {reason}")})
        }
    }
}

/// The shell command by which `program` reports an event to the proxy.
pub(crate) fn proxy_command(proxy: &str, program: &str) -> Result<String> {
    // On Windows one CLI runs a hook in Git Bash, another in PowerShell and a third in `cmd`. They agree on no
    // quoting, so a path that would need some gives way to the program's name.
    if cfg!(windows) {
        let is_plain = proxy.chars().all(|it| it.is_alphanumeric() || r":\/._-".contains(it));
        let path = if is_plain { proxy.replace('\\', "/") } else { "agent-bridge-proxy".into() };
        return Ok(format!("{path} hook {program}"));
    }
    // With `exec` the hook is the CLI's own child, as the proxy is, and finds the proxy by their parent.
    Ok(format!("exec {} hook {program}", shlex::try_quote(proxy)?))
}

/// One hook in a CLI's settings. `timeout` is in that CLI's unit.
pub(crate) fn entry(command: &str, timeout: u64) -> Value {
    json!({"type": "command", "command": command, "timeout": timeout})
}

/// Whether `setup` wrote this group of hooks. A group to which the user has added a hook is theirs.
pub(crate) fn is_our_group(group: &Value) -> bool {
    let is_ours = |hook: &Value| {
        let command = json::text(&hook["command"]);
        command.contains("agent-bridge-proxy") && command.contains(" hook ")
    };
    group["hooks"].as_array().is_some_and(|hooks| !hooks.is_empty() && hooks.iter().all(is_ours))
}
