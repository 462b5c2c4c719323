//! A session's two WebSockets. Messages and answers come in on both. `/chat/ws/{id}` sends the events
//! of the turns from now on, and `/chat/log/{id}` the whole log and then what is added to it.

use std::{future::ready, pin::pin, sync::Arc};

use axum::{
    Extension,
    extract::{
        State, WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    response::Response,
};
use bridge_access::Grant;
use bridge_protocol::limits;
use futures_util::{Stream, StreamExt};
use serde_json::{Value, json};
use tokio_stream::wrappers::BroadcastStream;

use super::{
    error::{ApiError, parse},
    log_follower::LogFollower,
    routes::{App, RequestedId},
    sessions::Sessions,
};
use crate::session::SessionId;

pub(super) async fn upgrade(
    State(sessions): App,
    RequestedId(id): RequestedId,
    Extension(grant): Extension<Grant>,
    upgrade: WebSocketUpgrade,
) -> Response {
    // The socket subscribes before the handshake ends, so that a client that then reads the history
    // misses nothing. A socket that falls behind is closed.
    let session = sessions.get(&id);
    let events = BroadcastStream::new(session.events.subscribe());
    // While the stream holds the session, the session is not forgotten, even if it is closed.
    let frames = events.scan(session, |_, event| ready(event.ok().map(|event| json!(event))));
    serve(upgrade, sessions, id, grant, frames)
}

pub(super) async fn upgrade_to_log(
    State(sessions): App,
    RequestedId(id): RequestedId,
    Extension(grant): Extension<Grant>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let frames = LogFollower::new(sessions.clone(), id.clone()).frames();
    serve(upgrade, sessions, id, grant, frames)
}

/// Sends `frames` and takes the client's, until either side ends or the client signs out.
fn serve(
    upgrade: WebSocketUpgrade,
    sessions: Arc<Sessions>,
    id: SessionId,
    grant: Grant,
    frames: impl Stream<Item = Value> + Send + 'static,
) -> Response {
    upgrade.max_message_size(limits::REQUEST_BYTES).on_upgrade(async move |mut socket: WebSocket| {
        let mut frames = pin!(frames);
        loop {
            let outgoing = tokio::select! {
                biased;
                () = grant.revoked.cancelled() => return,
                frame = socket.recv() => {
                    let Some(Ok(frame)) = frame else { return };
                    let Message::Text(text) = frame else { continue };
                    let Err(error) = handle_frame(&sessions, &id, text.as_bytes()).await else { continue };
                    error.into_frame()
                }
                frame = frames.next() => {
                    let Some(frame) = frame else { return };
                    frame
                }
            };
            if socket.send(Message::text(outgoing.to_string())).await.is_err() {
                return;
            }
        }
    })
}

/// A frame has no tag, so its fields tell whether it cancels, answers or starts a turn.
async fn handle_frame(sessions: &Sessions, id: &SessionId, frame: &[u8]) -> Result<(), ApiError> {
    let fields: Value = parse(frame)?;
    if fields["cancel"] == true {
        return sessions.cancel(id).await;
    }
    if fields.get("answer").is_some() || fields.get("decision").is_some() {
        return sessions.answer(id, parse(frame)?).await;
    }
    // The socket gets the turn's events through its subscription.
    sessions.start_turn(id, parse(frame)?).await.map(drop)
}
