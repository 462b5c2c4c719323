//! The conversations that the server has open, and the turns that run in them.

use std::{collections::HashMap, sync::Arc};

use axum::http::StatusCode;
use bridge_client::Endpoint;
use bridge_protocol::limits;
use futures_util::{FutureExt, future::join_all};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    answer::Answer,
    error::ApiError,
    peers,
    session::{MAX_UNREAD_EVENTS, Session},
};
use crate::{
    config::Config,
    conversation::{BuiltInCommand, Conversation, Opening},
    pipeline::{Pipeline, Start},
    session::SessionId,
    store::{self, Store},
    turn::{Event, Requests},
};

/// The number is bounded because each open conversation may have MCP servers running.
const MAX_OPEN_CONVERSATIONS: usize = 32;

pub(super) struct Sessions {
    pub(super) config: Arc<Config>,
    hub: Endpoint,
    default_pipeline: Option<String>,
    by_id: Mutex<HashMap<SessionId, Arc<Session>>>,
    shutdown: CancellationToken,
    /// The turns that are running, and the conversations that are being closed.
    tasks: TaskTracker,
}

/// The body that starts a turn.
#[derive(Deserialize)]
pub(super) struct Prompt {
    message: String,
    pipeline: Option<String>,
    /// Starts the pipeline over.
    #[serde(default)]
    fresh: bool,
    /// A person has begun the turn, so its requests have no time limit.
    #[serde(default)]
    attended: bool,
}

impl Sessions {
    pub(super) fn new(
        config: Arc<Config>,
        hub: Endpoint,
        default_pipeline: Option<String>,
    ) -> Self {
        Self {
            config,
            hub,
            default_pipeline,
            by_id: Mutex::default(),
            shutdown: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }
    }

    /// Finds or makes a session, and forgets those that are closed and that nobody holds.
    pub(super) fn get(&self, id: &SessionId) -> Arc<Session> {
        let mut by_id = self.by_id.lock();
        by_id.retain(|_, session| Arc::strong_count(session) > 1 || session.is_open());
        by_id.entry(id.clone()).or_insert_with(|| Arc::new(Session::closed())).clone()
    }

    pub(super) fn store(&self, id: &SessionId) -> Box<dyn Store> {
        store::of(id, &self.config)
    }

    /// The open requests of a session's turn, wherever it runs, or `None` if there is no turn.
    pub(super) async fn pending(&self, id: &SessionId) -> anyhow::Result<Option<Vec<Event>>> {
        match self.get(id).requests() {
            Some(requests) => Ok(Some(requests.pending())),
            None => self.store(id).turn_elsewhere().await,
        }
    }

    pub(super) async fn answer(&self, id: &SessionId, answer: Answer) -> Result<(), ApiError> {
        match self.get(id).requests() {
            Some(requests) => answer.deliver(&requests),
            None => peers::answer(&*self.store(id), answer).await,
        }
    }

    pub(super) async fn cancel(&self, id: &SessionId) -> Result<(), ApiError> {
        if self.get(id).cancel() { Ok(()) } else { peers::cancel(&*self.store(id)).await }
    }

    /// Starts a turn, which goes on even if the returned stream of its events is dropped.
    pub(super) async fn start_turn(
        &self,
        id: &SessionId,
        prompt: Prompt,
    ) -> Result<ReceiverStream<Event>, ApiError> {
        let Prompt { message, pipeline, fresh, attended } = prompt;
        check_message(&message)?;
        let is_command = BuiltInCommand::of(&message).is_some();
        let pipeline = pipeline.or_else(|| self.default_pipeline.clone().filter(|_| !is_command));
        let pipeline = pipeline.map(|name| Pipeline::named(&name, &self.config)).transpose();
        let pipeline = pipeline.map_err(|error| ApiError::invalid(format!("{error:#}")))?;
        let session = self.get(id);
        let cancel = self.shutdown.child_token();
        let mut conversation = self.claim(id, &session, &cancel)?;

        let (caller, events) = mpsc::channel(MAX_UNREAD_EVENTS);
        let (began, has_begun) = oneshot::channel();
        let (hub, store, id) = (self.hub.clone(), self.store(id), id.clone());
        let task = self.tasks.spawn(async move {
            let begin = match pipeline {
                Some(pipeline) => {
                    let start = Start { input: message, is_fresh: fresh, ..Start::default() };
                    pipeline.run_in(&mut conversation, &id, start, hub).boxed()
                }
                None => conversation.say(message).boxed(),
            };
            let run = async {
                let turn = begin.await?;
                if attended {
                    turn.wait_for_answers();
                }
                let _ = began.send(());
                anyhow::Ok(session.run(turn, &*store, &cancel, &caller).await)
            };
            let last = run.await;
            // The session is freed before the last event goes out, so that the next message finds
            // it free.
            conversation.history.settle().await;
            session.set_idle(conversation);
            let last = last?;
            session.broadcast(last.clone());
            // Shutdown waits for this task, and must not wait for a caller who has stopped reading.
            tokio::spawn(async move { caller.send(last).await });
            anyhow::Ok(())
        });
        // If the turn did not begin, the task has the reason.
        if has_begun.await.is_err() {
            task.await.map_err(anyhow::Error::from)??;
        }
        Ok(ReceiverStream::new(events))
    }

    pub(super) async fn delete(&self, id: &SessionId) -> Result<(), ApiError> {
        let session = self.get(id);
        session.ensure_free()?;
        if let Some(conversation) = session.take_idle() {
            conversation.close().await;
        }
        self.store(id).delete().await?;
        session.changes.send_replace(());
        Ok(())
    }

    /// Cancels every turn, and closes every conversation.
    pub(super) async fn close(&self) {
        self.shutdown.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        let open: Vec<_> =
            self.by_id.lock().values().filter_map(|session| session.take_idle()).collect();
        join_all(open.into_iter().map(|conversation| conversation.close())).await;
    }

    /// Marks a session as busy and returns its conversation, which is opened if need be.
    fn claim(
        &self,
        id: &SessionId,
        session: &Session,
        cancel: &CancellationToken,
    ) -> Result<Box<Conversation>, ApiError> {
        // The lock is held throughout, so that two requests cannot both take the last place.
        let by_id = self.by_id.lock();
        session.ensure_free()?;
        let conversation = match session.take_idle() {
            Some(conversation) => conversation,
            None => {
                self.make_room(by_id.values())?;
                let opening = Opening { id: id.clone(), ..Opening::default() };
                Box::new(Conversation::open(&self.config, opening)?)
            }
        };
        session.set_busy(Requests::default(), cancel);
        Ok(conversation)
    }

    /// If no more conversations may be open, closes the one that has been idle for longest.
    fn make_room<'a>(
        &self,
        sessions: impl Iterator<Item = &'a Arc<Session>>,
    ) -> Result<(), ApiError> {
        let open: Vec<_> = sessions.filter(|session| session.is_open()).collect();
        if open.len() < MAX_OPEN_CONVERSATIONS {
            return Ok(());
        }
        let idle = open.iter().filter_map(|session| Some((session.idle_since()?, session)));
        let oldest = idle.min_by_key(|(since, _)| *since);
        let Some(conversation) = oldest.and_then(|(_, session)| session.take_idle()) else {
            let message =
                format!("{MAX_OPEN_CONVERSATIONS} turns are running, which is the limit.");
            return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "limit", message));
        };
        self.tasks.spawn(conversation.close());
        Ok(())
    }
}

fn check_message(message: &str) -> Result<(), ApiError> {
    if message.trim().is_empty() {
        return Err(ApiError::invalid("The message is empty."));
    }
    if message.len() > limits::TEXT_BYTES {
        return Err(ApiError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "limit",
            "A message has 1 MiB at most.",
        ));
    }
    Ok(())
}
