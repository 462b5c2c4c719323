//! One session of the server: its conversation, its turn, and those who listen to it.

use std::{mem, time::Instant};

use parking_lot::Mutex;
use tokio::sync::{broadcast, mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::{error::ApiError, peers};
use crate::{
    conversation::Conversation,
    store::Store,
    turn::{Event, Requests, Turn},
};

/// A socket that falls this far behind is dropped. For the caller who began a turn, the turn waits.
pub(super) const MAX_UNREAD_EVENTS: usize = 2048;

/// What the server holds for one session id. Sockets can listen before its conversation is open.
pub(super) struct Session {
    pub(super) events: broadcast::Sender<Event>,
    /// Signalled when the log or the state has changed.
    pub(super) changes: watch::Sender<()>,
    state: Mutex<State>,
}

enum State {
    Closed,
    Idle {
        conversation: Box<Conversation>,
        since: Instant,
    },
    /// The task that runs the turn has the conversation.
    Busy {
        requests: Requests,
        cancel: CancellationToken,
    },
}

impl Session {
    /// The requests of the turn that is running, or `None` if no turn is.
    pub(super) fn requests(&self) -> Option<Requests> {
        match &*self.state.lock() {
            State::Busy { requests, .. } => Some(requests.clone()),
            State::Closed | State::Idle { .. } => None,
        }
    }

    /// Returns whether there was a turn to cancel.
    pub(super) fn cancel(&self) -> bool {
        let State::Busy { cancel, .. } = &*self.state.lock() else { return false };
        cancel.cancel();
        true
    }

    pub(super) fn closed() -> Self {
        Self {
            events: broadcast::Sender::new(MAX_UNREAD_EVENTS),
            changes: watch::Sender::default(),
            state: Mutex::new(State::Closed),
        }
    }

    pub(super) fn set_busy(&self, requests: Requests, cancel: &CancellationToken) {
        *self.state.lock() = State::Busy { requests, cancel: cancel.clone() };
    }

    pub(super) fn set_idle(&self, conversation: Box<Conversation>) {
        *self.state.lock() = State::Idle { conversation, since: Instant::now() };
        self.changes.send_replace(());
    }

    pub(super) fn ensure_free(&self) -> Result<(), ApiError> {
        match self.requests() {
            Some(_) => Err(ApiError::conflict(
                "This session is in a turn. Wait for its end, or cancel it.",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn is_open(&self) -> bool {
        !matches!(*self.state.lock(), State::Closed)
    }

    pub(super) fn idle_since(&self) -> Option<Instant> {
        match *self.state.lock() {
            State::Idle { since, .. } => Some(since),
            State::Closed | State::Busy { .. } => None,
        }
    }

    /// Takes the conversation of an idle session, and leaves the session closed.
    pub(super) fn take_idle(&self) -> Option<Box<Conversation>> {
        let mut state = self.state.lock();
        match mem::replace(&mut *state, State::Closed) {
            State::Idle { conversation, .. } => Some(conversation),
            unchanged @ (State::Closed | State::Busy { .. }) => {
                *state = unchanged;
                None
            }
        }
    }

    /// Runs a turn to its end, and returns its last event unsent.
    pub(super) async fn run(
        &self,
        turn: Turn<'_>,
        store: &dyn Store,
        cancel: &CancellationToken,
        caller: &mpsc::Sender<Event>,
    ) -> Event {
        let requests = turn.requests.clone();
        self.set_busy(requests.clone(), cancel);
        self.changes.send_replace(());
        let last = tokio::select! {
            last = self.forward(turn, caller) => last,
            () = cancel.cancelled() => None,
            () = peers::obey(store, requests) => None,
        };
        last.unwrap_or_else(Event::cancellation)
    }

    /// Sends a turn's events to the sockets and to the caller, but returns the last event unsent.
    async fn forward(&self, mut turn: Turn<'_>, caller: &mpsc::Sender<Event>) -> Option<Event> {
        loop {
            let event = turn.next().await?;
            if event.ends_turn() {
                return Some(event);
            }
            self.broadcast(event.clone());
            // The turn goes on when its caller has left.
            let _ = caller.send(event).await;
        }
    }

    pub(super) fn broadcast(&self, event: Event) {
        // This fails only if no socket is listening.
        let _ = self.events.send(event);
        self.changes.send_replace(());
    }
}
