//! The ways in which a conversation can be made to start a turn. In order of preference they are the
//! CLI's own route, a hook that waits, and the gateway, which types the wake into the CLI's window.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use bridge_providers::{
    Provider,
    gateway::{self, Status},
    mcp_client::{McpClient, Thread, WakeRoute},
};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::message::WakeMessage;
use crate::Config;

const GATEWAY: &str = "gateway";

pub(crate) struct Routes {
    /// `None` for a client that we do not know.
    client: Option<&'static dyn McpClient>,
    /// The user allows turns to be started, and the client stays for another turn.
    is_allowed: bool,
    /// A call showed that its thread is a one-shot run, which the client's process had not shown.
    is_late_one_shot: AtomicBool,
    own_route: Mutex<Option<Arc<dyn WakeRoute>>>,
    waiting_hook: Mutex<Option<WaitingHook>>,
    /// The directory of the gateway's window that the client runs in.
    window: Option<PathBuf>,
}

/// It still counts as a route once it has been used, because the end of the turn that it started
/// brings the next such hook.
struct WaitingHook {
    route_name: &'static str,
    /// `None` once it has been used.
    sender: Option<oneshot::Sender<WakeMessage>>,
}

impl Routes {
    pub(crate) fn new(provider: Option<Provider>, is_one_shot: bool, config: &Config) -> Self {
        let client = provider.and_then(Provider::mcp_client);
        Self {
            client,
            is_allowed: config.wake.is_on
                && !is_one_shot
                && client.is_none_or(|client| client.allows_wakes(&config.dir)),
            is_late_one_shot: AtomicBool::new(false),
            own_route: Mutex::new(client.and_then(|client| client.wake_route(None))),
            waiting_hook: Mutex::default(),
            window: config.window.clone(),
        }
    }

    pub(crate) fn set_thread(&self, provider: Provider, thread: Thread) {
        let client = provider.mcp_client().filter(|_| !thread.is_one_shot);
        *self.own_route.lock() = client.and_then(|client| client.wake_route(Some(thread.id)));
        self.is_late_one_shot.store(thread.is_one_shot && self.is_allowed, Ordering::Relaxed);
    }

    /// The name of the route that a wake would take, which is the agent's `wake` on the hub.
    pub(crate) fn name(&self) -> Option<&'static str> {
        if !self.is_allowed {
            return None;
        }
        if let Some(route) = &*self.own_route.lock() {
            return Some(route.name());
        }
        if let Some(hook) = &*self.waiting_hook.lock() {
            return Some(hook.route_name);
        }
        self.screen().map(|_| GATEWAY)
    }

    /// The end of each turn starts another waiting hook, which takes the place of the one before.
    /// Returns `None` if no wake will ever go through a hook.
    pub(super) fn add_waiting_hook(&self) -> Option<oneshot::Receiver<WakeMessage>> {
        let route_name = self.client?.waiting_hook_route().filter(|_| self.is_allowed)?;
        let (sender, receiver) = oneshot::channel();
        *self.waiting_hook.lock() = Some(WaitingHook { route_name, sender: Some(sender) });
        Some(receiver)
    }

    pub(super) fn is_late_one_shot(&self) -> bool {
        self.is_late_one_shot.load(Ordering::Relaxed)
    }

    /// Whether hooks or a screen can tell the proxy when the conversation is busy.
    pub(super) fn can_see_turns(&self) -> bool {
        self.client.is_some() || self.is_in_window()
    }

    pub(super) fn is_in_window(&self) -> bool {
        self.window.is_some()
    }

    /// What a gateway sees in the conversation's window.
    pub(super) fn screen(&self) -> Option<Status> {
        gateway::status(self.window.as_ref()?)
    }

    /// Whether a wake has to be typed, and cannot be just now.
    pub(super) fn is_obstructed(&self) -> bool {
        self.name() == Some(GATEWAY) && self.screen() != Some(Status::Idle)
    }

    pub(super) fn prolongs_turns(&self) -> bool {
        self.is_allowed && self.client.is_some_and(|client| client.prolongs_turns())
    }

    /// Whether a turn is running, as the CLI itself says, or else as its screen shows.
    pub(super) fn is_in_turn(&self) -> Option<bool> {
        if let Some(is_in_turn) = self.client.and_then(|client| client.is_in_turn()) {
            return Some(is_in_turn);
        }
        match self.screen()? {
            Status::Busy | Status::Dialog => Some(true),
            Status::Idle => Some(false),
            Status::Starting | Status::Draft | Status::Unknown => None,
        }
    }

    pub(super) fn shows_dialog(&self) -> Option<bool> {
        self.client?.shows_dialog()
    }

    /// A failure is only logged. No route confirms anything, so a wake is judged by whether a fetch
    /// follows it.
    pub(super) async fn send(&self, message: &WakeMessage, is_retry: bool) {
        let own_route = self.own_route.lock().clone();
        // The CLI's own route can fail in silence, so after one try in vain the hook goes first.
        if (is_retry || own_route.is_none()) && self.send_by_hook(message) {
            return;
        }
        let outcome = if let Some(route) = own_route {
            route.send(&message.to_string()).await
        } else if let Some(window) = &self.window {
            gateway::wake(window, &message.to_string())
        } else {
            return;
        };
        if let Err(error) = outcome
            && !self.send_by_hook(message)
        {
            tracing::warn!("cannot wake the conversation: {error:#}");
        }
    }

    /// Returns whether a hook was waiting.
    fn send_by_hook(&self, message: &WakeMessage) -> bool {
        let sender = self.waiting_hook.lock().as_mut().and_then(|hook| hook.sender.take());
        sender.is_some_and(|sender| sender.send(message.clone()).is_ok())
    }
}
