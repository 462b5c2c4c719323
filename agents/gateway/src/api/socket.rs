//! `/ws`: texts in, and the events of all windows or of one channel's out.

use std::{collections::VecDeque, sync::Arc};

use axum::{
    extract::{
        Query, State, WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    response::Response,
};
use bridge_protocol::{Error, limits};
use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{broadcast, mpsc};

use super::{Answer, App, parse};
use crate::{Channel, Event, Gateway};

#[derive(Deserialize)]
pub(super) struct Wanted {
    channel: Option<String>,
}

#[derive(Deserialize)]
struct Frame {
    window: Option<String>,
    text: String,
}

pub(super) async fn upgrade(
    State(gateway): App,
    Query(wanted): Query<Wanted>,
    upgrade: WebSocketUpgrade,
) -> Answer<Response> {
    let channel = wanted.channel.as_deref().map(str::parse::<Channel>).transpose()?;
    // Before the handshake ends, so that a client that then acts misses nothing.
    let (missed, events) = match &channel {
        None => (VecDeque::new(), gateway.events()),
        Some(channel) if channel.is_socket() => gateway.site.router.subscribe_to(channel),
        Some(_) => return Err(Error::invalid_params("A socket's channel is ws:<name>.").into()),
    };
    let serve = async move |socket| serve(socket, &gateway, channel, missed, events).await;
    Ok(upgrade.max_message_size(limits::REQUEST_BYTES).on_upgrade(serve))
}

async fn serve(
    socket: WebSocket,
    gateway: &Gateway,
    channel: Option<Channel>,
    mut missed: VecDeque<Arc<Event>>,
    mut events: broadcast::Receiver<Arc<Event>>,
) {
    let ((mut sink, mut frames), (refuse, mut refusals)) = (socket.split(), mpsc::channel(1));
    // Typing takes a while, during which events go on.
    let listen = async {
        while let Some(Ok(frame)) = frames.next().await {
            if let Message::Text(frame) = frame
                && let Err(error) = handle(gateway, channel.as_ref(), frame.as_bytes()).await
                && refuse.send(error).await.is_err()
            {
                return;
            }
        }
    };
    let speak = async {
        let mut is_behind = false;
        while !is_behind {
            let frame = tokio::select! {
                biased;
                Some(event) = async { missed.pop_front() } => json!(event),
                Some(error) = refusals.recv() => refusal(error),
                event = events.recv() => event.map(|event| json!(event)).unwrap_or_else(|_| {
                    is_behind = true;
                    refusal(Error::limit("This socket fell too far behind, and is closed."))
                }),
            };
            is_behind |= sink.send(Message::text(frame.to_string())).await.is_err();
        }
    };
    tokio::select! {
        () = listen => {}
        () = speak => {}
    }
}

async fn handle(gateway: &Gateway, channel: Option<&Channel>, frame: &[u8]) -> Result<(), Error> {
    let Frame { window, text } = parse(frame)?;
    let window = window.or_else(|| gateway.site.router.window_of(channel?));
    let window = window
        .ok_or(Error::invalid_params("Name a `window`, or bind this socket's channel to one."))?;
    gateway.send_text(&window, &text).await.map(drop)
}

fn refusal(error: Error) -> Value {
    json!({"type": "error", "kind": error.kind, "error": error.message})
}
