//! A CLI as the MCP client of a proxy: what the proxy can learn of its conversation, and how the
//! proxy can make it start a turn.

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use serde_json::{Map, Value};

use crate::{
    driver::{Approval, Reply},
    hooks::{Event, EventNames, Payload},
    parent::ParentProcess,
};

/// Call these methods only on the CLI that started this process. Several of them read its variables,
/// and a process that has another CLI's variables inherited those from an outer conversation.
#[async_trait]
pub trait McpClient: Sync {
    /// The name that the CLI gives itself in `initialize`, as [`short_name`] shortens it.
    fn name(&self) -> &'static str;

    /// The hooks that the proxy wants to hear of.
    fn hook_events(&self) -> EventNames;

    /// What a hook's payload reports, if the proxy cares about it.
    fn event_of(&self, payload: &Payload) -> Option<Event> {
        payload.event(self.hook_events())
    }

    /// Whether the CLI will exit once it has answered one prompt.
    fn is_one_shot(&self, parent: &ParentProcess) -> bool;

    /// Whether the CLI says so in its variables, which a hook can read at no cost.
    fn declares_one_shot(&self) -> bool {
        false
    }

    /// The conversation's id, if the CLI gives it to its MCP servers when it starts them.
    fn session_id(&self) -> Option<String> {
        None
    }

    /// Whether one proxy serves all the conversations of a directory. They are then called threads.
    fn has_threads(&self) -> bool {
        false
    }

    /// The thread that a tool call comes from, by the call's `_meta`.
    fn thread_of_call<'a>(&self, _meta: &'a Map<String, Value>) -> Option<Thread<'a>> {
        None
    }

    /// Whether a turn is running, if the CLI publishes that itself.
    fn is_in_turn(&self) -> Option<bool> {
        None
    }

    /// Whether a dialog is showing, if the CLI publishes that itself.
    fn shows_dialog(&self) -> Option<bool> {
        None
    }

    /// What the dialog that a hook reports asks for, if that hook can answer the dialog while it shows.
    fn approval_of(&self, _payload: &Payload) -> Option<Approval> {
        None
    }

    /// The oldest open dialog of a thread, if the CLI lets another program answer it.
    async fn find_dialog(&self, _thread: &str) -> anyhow::Result<Option<Box<dyn Dialog>>> {
        Ok(None)
    }

    /// Whether the user's settings let other programs start turns in `project`.
    fn allows_wakes(&self, _project: &Path) -> bool {
        true
    }

    /// The CLI's own way to start a turn in the conversation, or in one of its threads.
    fn wake_route(&self, _thread: Option<&str>) -> Option<Arc<dyn WakeRoute>> {
        None
    }

    /// The name of the route by a hook that waits between turns and starts one by exiting, if the CLI
    /// has such hooks.
    fn waiting_hook_route(&self) -> Option<&'static str> {
        None
    }

    /// Whether the proxy should announce news by prolonging a turn that is about to end.
    fn prolongs_turns(&self) -> bool {
        false
    }
}

/// One of the conversations that share a proxy.
#[derive(Clone, Copy)]
pub struct Thread<'a> {
    pub id: &'a str,
    /// The thread will be gone when its turn ends.
    pub is_one_shot: bool,
}

/// A way to make a conversation start a turn.
#[async_trait]
pub trait WakeRoute: Send + Sync {
    /// The agent's `wake` on the hub.
    fn name(&self) -> &'static str;

    /// The text may arrive with the user's own authority, so it must hold nothing that another agent
    /// wrote. Success does not mean that the model has seen it.
    async fn send(&self, text: &str) -> anyhow::Result<()>;
}

/// A permission dialog that can also be answered from outside its terminal. The first answer counts.
#[async_trait]
pub trait Dialog: Send {
    fn approval(&self) -> &Approval;

    /// Returns when the dialog can no longer be answered.
    async fn closed(&mut self);

    async fn answer(&mut self, reply: Reply) -> anyhow::Result<()>;
}

/// A client's name without the suffix that some clients add to it.
pub fn short_name(name: &str) -> &str {
    name.trim_end_matches("-mcp-client")
}
