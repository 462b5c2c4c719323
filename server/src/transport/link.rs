//! `/ws_proxy`: JSON-RPC over a WebSocket, with the events as notifications. One link is one agent.

use std::{pin::pin, sync::Arc, time::Duration};

use axum::{
    Extension,
    body::Bytes,
    extract::{
        State, WebSocketUpgrade,
        ws::{self, CloseFrame, close_code},
    },
    response::Response,
};
use bridge_access::Secret;
use bridge_core::Command;
use bridge_protocol::{Push, limits};
use futures_util::{
    FutureExt, SinkExt, StreamExt,
    stream::{FuturesUnordered, SplitStream},
};

use super::{
    batch::Batch,
    budget::{Share, weight},
    mcp::{Handler, Identity},
    rpc::{self, Message, Refusal},
    websocket::{Bounded, READ_BUFFER_BYTES, try_again_later},
};
use crate::{
    connection::{Connection, Frame, Kind, Peer},
    hub::Hub,
    listener::Meter,
};

/// A link is not read while its unanswered messages weigh this much, or are this many. The number is
/// above a connection's limit on calls, so that a caller who passes that limit is told.
const UNANSWERED_BYTES: usize = 8 << 20;
const UNANSWERED: usize = 2048;
/// How long a closing link gets to take its last words.
const FAREWELL: Duration = Duration::from_secs(1);

pub(super) async fn upgrade(
    State(hub): State<Hub>,
    peer: Peer,
    Extension(meter): Extension<Meter>,
    upgrade: WebSocketUpgrade,
) -> Response {
    upgrade
        .protocols(["mcp"])
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(limits::REQUEST_BYTES)
        .max_frame_size(limits::REQUEST_BYTES)
        .on_upgrade(move |socket| serve(hub, peer, Bounded::new(socket, meter)))
}

async fn serve(hub: Hub, peer: Peer, socket: Bounded) {
    let attached = hub.attach(Secret::generate("").reveal(), Kind::WebSocket, &peer);
    let connection = attached.connection.clone();
    let (mut sink, stream) = socket.split();
    let mut messages = pin!(connection.clone().frames().map(message).map(Ok));
    let mut share = Share::default();
    let close = tokio::select! {
        close = read(&hub, &connection, stream, &mut share) => close,
        _ = sink.send_all(&mut messages) => None,
        () = connection.closed.cancelled() => None,
    };
    drop(attached);
    let close = close.unwrap_or(CloseFrame { code: close_code::AWAY, reason: "".into() });
    tokio::time::timeout(FAREWELL, sink.send(ws::Message::Close(Some(close)))).await.ok();
    drop(sink);
    if !share.is_free() && !hub.stopping.is_cancelled() {
        // Its writes may still be in the writer's queue. The share stays until one behind them is done.
        hub.writer.submit(&connection, Command::Disconnect).await.ok();
    }
}

/// Calls start in the order in which they arrive, and a slow one holds up no other.
async fn read(
    hub: &Hub,
    connection: &Arc<Connection>,
    mut stream: SplitStream<Bounded>,
    share: &mut Share,
) -> Option<CloseFrame> {
    let (mut calls, mut held) = (FuturesUnordered::new(), 0);
    loop {
        if let Err(error) = share.resize(held) {
            return Some(try_again_later(error));
        }
        let has_room = held < UNANSWERED_BYTES && calls.len() < UNANSWERED;
        let message = tokio::select! {
            biased;
            Some(weight) = calls.next() => {
                held -= weight;
                continue;
            }
            message = stream.next(), if has_room => message?,
        };
        connection.hear();
        let bytes = match message {
            Ok(ws::Message::Text(text)) => text.into(),
            Ok(ws::Message::Binary(bytes)) => bytes,
            Ok(ws::Message::Ping(_) | ws::Message::Pong(_)) => continue,
            Ok(ws::Message::Close(_)) => return None,
            Err(close) => return Some(close),
        };
        let weight = match weight(&bytes) {
            Ok(weight) => weight,
            Err(error) => {
                return Some(CloseFrame { code: close_code::SIZE, reason: error.message.into() });
            }
        };
        held += weight;
        calls.push(handle(hub, connection, bytes).map(move |()| weight));
    }
}

async fn handle(hub: &Hub, connection: &Arc<Connection>, bytes: Bytes) {
    let answer = async {
        let handler = || Handler {
            hub: hub.clone(),
            connection: connection.clone(),
            identity: Identity::Transport,
        };
        if let Some(batch) = Batch::parse(&bytes)? {
            return Ok(batch.answer_with(handler()).await);
        }
        let message = Message::parse(&bytes)?;
        if let Some(method) = message.operation() {
            return Ok(rpc::answer(hub, connection, method, message).await);
        }
        let handler = handler();
        handler.observe(&message).await;
        if message.id.is_some() && message.method.is_some() {
            handler.answer_on_stream(message.mended().as_deref().unwrap_or(&bytes)).await?;
        }
        Ok(None)
    };
    if let Some(text) = answer.await.unwrap_or_else(|refusal: Refusal| Some(refusal.to_json())) {
        connection.send(Frame::Rpc(text));
    }
}

fn message(frame: Frame) -> ws::Message {
    match frame {
        Frame::Task(push, task) => rpc::notification(push.as_str(), task).into(),
        Frame::Superseded(agent) => rpc::notification(Push::Superseded.as_str(), agent).into(),
        Frame::Message(message) => rpc::notification(Push::Message.as_str(), message).into(),
        Frame::Rpc(text) => text.into(),
        Frame::Ping => ws::Message::Ping(Bytes::new()),
    }
}
