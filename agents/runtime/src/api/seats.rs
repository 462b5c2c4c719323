//! The conversations that the server has open, and who is listening to each.

use std::{collections::HashMap, mem, sync::Arc, time::Instant};

use axum::http::StatusCode;
use bridge_client::Endpoint;
use bridge_protocol::limits;
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::{broadcast, mpsc};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::refusal::Refusal;
use crate::{
    Config, Conversation, Event, Opening, SessionId,
    pipeline::{Pipeline, Start},
    turn::Requests,
};

/// Each may have MCP servers running.
const OPEN_CONVERSATIONS: usize = 32;
/// A listener that falls this far behind is dropped. Whoever began the turn is waited for instead.
const BACKLOG: usize = 2048;

pub(super) struct Seats {
    pub(super) config: Arc<Config>,
    hub: Endpoint,
    table: Mutex<HashMap<SessionId, Arc<Seat>>>,
    stopping: CancellationToken,
    turns: TaskTracker,
}

pub(super) struct Seat {
    pub(super) events: broadcast::Sender<Event>,
    state: Mutex<State>,
}

enum State {
    Closed,
    Idle(Box<Conversation>, Instant),
    Busy(Requests, CancellationToken),
}

#[derive(Deserialize)]
pub(super) struct Prompt {
    message: String,
    pipeline: Option<String>,
    /// Starts the pipeline over.
    #[serde(default)]
    fresh: bool,
}

impl Seats {
    pub(super) fn new(config: Arc<Config>, hub: Endpoint) -> Self {
        let (stopping, turns) = (CancellationToken::new(), TaskTracker::new());
        Self { config, hub, table: Mutex::default(), stopping, turns }
    }

    pub(super) fn seat(&self, id: &SessionId) -> Arc<Seat> {
        let mut table = self.table.lock();
        table.retain(|_, seat| {
            Arc::strong_count(seat) > 1 || !matches!(*seat.state.lock(), State::Closed)
        });
        let new =
            || Seat { events: broadcast::Sender::new(BACKLOG), state: Mutex::new(State::Closed) };
        table.entry(id.clone()).or_insert_with(|| Arc::new(new())).clone()
    }

    /// Starts a turn, which goes on whether or not its events are taken.
    pub(super) fn begin(
        &self,
        id: &SessionId,
        prompt: Prompt,
    ) -> Result<mpsc::Receiver<Event>, Refusal> {
        let Prompt { message, pipeline, fresh } = prompt;
        if message.trim().is_empty() {
            return Err(Refusal::invalid("The message is empty."));
        } else if message.len() > limits::TEXT_BYTES {
            return Err(Refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                "limit",
                "A message has 1 MiB at most.".into(),
            ));
        }
        let pipeline = pipeline.map(|name| Pipeline::named(&name, &self.config)).transpose();
        let pipeline = pipeline.map_err(|error| Refusal::invalid(format!("{error:#}")))?;
        let (seat, cancel) = (self.seat(id), self.stopping.child_token());
        let mut conversation = self.occupy(id, &seat, &cancel)?;

        let ((caller, events), hub, id) = (mpsc::channel(BACKLOG), self.hub.clone(), id.clone());
        self.turns.spawn(async move {
            let mut turn = match pipeline {
                Some(pipeline) => {
                    let start = Start { input: message, is_fresh: fresh, ..Start::default() };
                    pipeline.run_in(&mut conversation, &id, start, hub)
                }
                None => conversation.say(message),
            };
            *seat.state.lock() = State::Busy(turn.requests.clone(), cancel.clone());
            let tell = async |event: Event| {
                seat.events.send(event.clone()).ok();
                caller.send(event).await.ok();
            };
            let run = async {
                loop {
                    match turn.next().await? {
                        last @ (Event::Done { .. } | Event::Error { .. }) => return Some(last),
                        event => tell(event).await,
                    }
                }
            };
            let last = cancel.run_until_cancelled(run).await.flatten();
            drop(turn);
            // Before the end is told, so that the next message finds it free.
            *seat.state.lock() = State::Idle(conversation, Instant::now());
            let last = last.unwrap_or(Event::Error {
                message: "The turn was cancelled.".into(),
                cancelled: true,
                outage: None,
            });
            seat.events.send(last.clone()).ok();
            tokio::spawn(async move { caller.send(last).await });
        });
        Ok(events)
    }

    pub(super) async fn close(&self) {
        self.stopping.cancel();
        self.turns.close();
        self.turns.wait().await;
        let open: Vec<_> = self.table.lock().values().filter_map(|seat| seat.vacate()).collect();
        join_all(open.into_iter().map(|conversation| conversation.close())).await;
    }

    fn occupy(
        &self,
        id: &SessionId,
        seat: &Seat,
        cancel: &CancellationToken,
    ) -> Result<Box<Conversation>, Refusal> {
        // Held throughout, so that two requests cannot both take the last place.
        let table = self.table.lock();
        if seat.requests().is_some() {
            return Err(Refusal::conflict(
                "This session is in a turn. Wait for its end, or cancel it.",
            ));
        }
        let conversation = match seat.vacate() {
            Some(conversation) => conversation,
            None => {
                self.make_room(table.values())?;
                Box::new(Conversation::open(
                    &self.config,
                    Opening { id: id.clone(), ..Opening::default() },
                )?)
            }
        };
        *seat.state.lock() = State::Busy(Requests::default(), cancel.clone());
        Ok(conversation)
    }

    fn make_room<'a>(&self, seats: impl Iterator<Item = &'a Arc<Seat>>) -> Result<(), Refusal> {
        let open: Vec<_> =
            seats.filter(|seat| !matches!(*seat.state.lock(), State::Closed)).collect();
        if open.len() < OPEN_CONVERSATIONS {
            return Ok(());
        }
        let idle = open.iter().filter_map(|seat| match *seat.state.lock() {
            State::Idle(_, since) => Some((since, seat)),
            _ => None,
        });
        let oldest = idle.min_by_key(|(since, _)| *since).and_then(|(_, seat)| seat.vacate());
        let message = format!("{OPEN_CONVERSATIONS} turns are running, which is the limit.");
        self.turns
            .spawn(oldest.ok_or(Refusal(StatusCode::TOO_MANY_REQUESTS, "limit", message))?.close());
        Ok(())
    }
}

impl Seat {
    /// Those of the turn that is running, if one is.
    pub(super) fn requests(&self) -> Option<Requests> {
        match &*self.state.lock() {
            State::Busy(requests, _) => Some(requests.clone()),
            _ => None,
        }
    }

    pub(super) fn answer(&self, id: &str, answer: String) -> Result<(), Refusal> {
        let was_open = self.requests().is_some_and(|requests| requests.answer(id, answer));
        was_open.then_some(()).ok_or(Refusal::conflict("That request is no longer open."))
    }

    pub(super) fn cancel(&self) {
        if let State::Busy(_, cancel) = &*self.state.lock() {
            cancel.cancel();
        }
    }

    /// Takes its conversation, unless that is closed or in a turn.
    fn vacate(&self) -> Option<Box<Conversation>> {
        let mut state = self.state.lock();
        match mem::replace(&mut *state, State::Closed) {
            State::Idle(conversation, _) => return Some(conversation),
            other => *state = other,
        }
        None
    }
}
