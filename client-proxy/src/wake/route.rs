//! The ways in which a conversation can be made to start a turn.

use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
};

use bridge_providers::{
    Provider, claude, codex,
    gateway::{self, Status},
};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::Summons;
use crate::Config;

const GATEWAY: &str = "gateway";

pub(crate) struct Routes {
    provider: Option<Provider>,
    /// The user allows turns to be started, and the client stays for another.
    is_allowed: bool,
    /// A call came from `codex exec`, by way of a process that did not show that it was one.
    is_late_one_shot: AtomicBool,
    claude_inbox: Option<PathBuf>,
    /// A hook of Claude Code's that is waiting to be told to wake it.
    claude_hook: Mutex<Option<oneshot::Sender<Summons>>>,
    codex_thread: Mutex<Option<String>>,
    /// The gateway types a wake, which is the last resort.
    window: Option<PathBuf>,
}

impl Routes {
    pub(crate) fn new(provider: Option<Provider>, is_one_shot: bool, config: &Config) -> Self {
        let is_claude = provider == Some(Provider::Claude);
        Self {
            provider,
            is_allowed: config.wake.is_on
                && !is_one_shot
                && (!is_claude || claude::takes_messages(&config.dir)),
            is_late_one_shot: AtomicBool::new(false),
            claude_inbox: is_claude.then(claude::inbox).flatten(),
            claude_hook: Mutex::default(),
            codex_thread: Mutex::default(),
            window: config.window.clone(),
        }
    }

    /// A thread that is headless will be gone when its turn ends.
    pub(crate) fn set_codex_thread(&self, thread: &str, is_headless: bool) {
        *self.codex_thread.lock() = (!is_headless).then(|| thread.into());
        self.is_late_one_shot.store(is_headless && self.is_allowed, Ordering::Relaxed);
    }

    pub(super) fn is_late_one_shot(&self) -> bool {
        self.is_late_one_shot.load(Ordering::Relaxed)
    }

    /// Each turn's end starts another such hook, which takes the place of the one before.
    pub(crate) fn enlist_hook(&self) -> oneshot::Receiver<Summons> {
        let (sender, receiver) = oneshot::channel();
        *self.claude_hook.lock() = self.is_allowed.then_some(sender);
        receiver
    }

    /// An agent's `wake`.
    pub(crate) fn name(&self) -> Option<&'static str> {
        let routes = [
            ("claude-inbox", self.claude_inbox.is_some()),
            // One that has been used stays, closed, until the end of that turn brings the next.
            ("claude-hook", self.claude_hook.lock().is_some()),
            ("codex-queue", self.codex_thread.lock().is_some()),
            (GATEWAY, self.screen().is_some()),
        ];
        routes.into_iter().find(|(_, is_there)| self.is_allowed && *is_there).map(|(name, _)| name)
    }

    pub(super) fn is_known_cli(&self) -> bool {
        self.provider.is_some() || self.is_in_window()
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

    /// Gemini CLI has no route of its own, but a turn that is ending can be made to go on.
    pub(super) fn prolongs_turns(&self) -> bool {
        self.is_allowed && self.provider == Some(Provider::Gemini)
    }

    pub(super) fn is_in_turn(&self) -> Option<bool> {
        let own_account = (self.provider == Some(Provider::Claude)).then(claude::is_in_turn);
        own_account.flatten().or_else(|| match self.screen()? {
            Status::Busy | Status::Dialog => Some(true),
            Status::Idle => Some(false),
            Status::Starting | Status::Draft | Status::Unknown => None,
        })
    }

    /// A failure is only logged. No route confirms anything, so a wake is judged by whether a fetch
    /// follows it.
    pub(super) async fn send(&self, summons: &Summons, is_retry: bool) {
        // The inbox's line format is undocumented, so after one try in vain the hook goes first.
        if (is_retry || self.claude_inbox.is_none()) && self.send_by_hook(summons) {
            return;
        }
        let thread = self.codex_thread.lock().clone();
        let outcome = match (&self.claude_inbox, thread, &self.window) {
            (Some(inbox), ..) => {
                claude::send(inbox, &summons.to_string()).await.map_err(Into::into)
            }
            (None, Some(thread), _) => codex::queue(&thread, &summons.to_string()).await,
            (None, None, Some(window)) => gateway::wake(window, &summons.to_string()),
            (None, None, None) => return,
        };
        if let Err(error) = outcome
            && !self.send_by_hook(summons)
        {
            tracing::warn!("cannot wake the conversation: {error:#}");
        }
    }

    fn send_by_hook(&self, summons: &Summons) -> bool {
        let mut slot = self.claude_hook.lock();
        let hook = slot.as_mut().map(|hook| std::mem::replace(hook, oneshot::channel().0));
        hook.is_some_and(|hook| hook.send(summons.clone()).is_ok())
    }
}
