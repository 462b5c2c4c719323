//! `/ws_proxy`: JSON-RPC over a WebSocket, with the events as notifications. One link is one agent.

use std::{pin::pin, sync::Arc};

use axum::{
    extract::{Request, State},
    response::Response,
};
use bridge_access::Secret;
use bridge_core::Command;
use bridge_protocol::{Push, limits};
use futures_util::{
    FutureExt, StreamExt,
    stream::{self, FuturesUnordered},
};
use tokio_tungstenite::tungstenite::protocol::frame::coding::{CloseCode, OpCode};

use super::{
    batch::Batch,
    http::HttpError,
    mcp::{Handler, Identity},
    meter::Counted,
    rpc::{self, Message, RpcError},
    websocket::{self, Close, PING, Receiver, Sender, TEXT},
    weight::{CALL_BYTES, weight},
};
use crate::{
    account::Reservation,
    connection::{Connection, Frame, Kind, Peer},
    hub::Hub,
};

/// A link is not read while its unanswered messages reach either of these limits. The count is
/// above a connection's limit on calls, so that a caller who passes that limit gets an error.
const UNANSWERED_BYTES: usize = 8 << 20;
const UNANSWERED_MESSAGES: usize = 2048;

pub(super) async fn upgrade(
    State(hub): State<Hub>,
    peer: Peer,
    request: Request,
) -> Result<Response, HttpError> {
    let account = peer.grant.account.clone();
    websocket::accept(request, Some("mcp"), account, limits::REQUEST_BYTES, |receiver, sender| {
        serve(hub, peer, receiver, sender)
    })
}

async fn serve(hub: Hub, peer: Peer, receiver: Receiver, sender: Sender) {
    let guard = hub.open_stream(Secret::generate("").reveal(), Kind::WebSocket, &peer);
    let connection = guard.connection.clone();
    let mut unanswered = peer.grant.account.hold(0);
    let close = tokio::select! {
        Err(close) = read(&hub, &connection, receiver, &mut unanswered) => close,
        () = write(&connection, &sender) => Close::away(),
        () = connection.closed.cancelled() => Close::away(),
    };
    drop(guard);
    sender.close(close).await;
    if !unanswered.is_small() && !hub.stopping.is_cancelled() {
        // The link's writes may still be in the writer's queue, so its reservation is held until a
        // command behind them has run. Only that wait matters here, and not the outcome.
        let _ = hub.writer.submit(&connection, Command::Disconnect).await;
    }
}

/// Runs the calls that arrive, until the link ends. Calls start in order, and a slow call holds up
/// no other.
async fn read(
    hub: &Hub,
    connection: &Arc<Connection>,
    receiver: Receiver,
    unanswered: &mut Reservation,
) -> Result<(), Close> {
    // A stream keeps a message that is half read while other things are awaited.
    let next = async |mut receiver: Receiver| Some((receiver.next().await, receiver));
    let mut messages = pin!(stream::unfold(receiver, next));
    let mut calls = FuturesUnordered::new();
    loop {
        let has_room = unanswered.bytes() < UNANSWERED_BYTES && calls.len() < UNANSWERED_MESSAGES;
        let message = tokio::select! {
            biased;
            Some(weight) = calls.next() => {
                unanswered.release(weight);
                continue;
            }
            Some(message) = messages.next(), if has_room => message?,
        };
        connection.mark_heard();
        let Some(Counted { bytes, mut reservation }) = message else { continue };
        let weight =
            CALL_BYTES + weight(&bytes).map_err(|error| Close(CloseCode::Size, error.message))?;
        reservation.resize(weight).map_err(Close::try_again_later)?;
        unanswered.merge(reservation);
        calls.push(handle(hub, connection, bytes).map(move |()| weight));
    }
}

async fn write(connection: &Connection, sender: &Sender) {
    while let Ok(frames) = connection.outbox.take_all().await
        && sender.send(frames.map(message)).await.is_ok()
    {}
}

async fn handle(hub: &Hub, connection: &Arc<Connection>, bytes: Vec<u8>) {
    let answer = async {
        let handler = || Handler::new(hub.clone(), connection.clone(), Identity::Transport);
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
            handler
                .answer_on_stream(message.with_empty_arguments().as_deref().unwrap_or(&bytes))
                .await?;
        }
        Ok(None)
    };
    if let Some(text) = answer.await.unwrap_or_else(|refusal: RpcError| Some(refusal.to_json())) {
        connection.send(Frame::Rpc(text));
    }
}

fn message(frame: Frame) -> (OpCode, String) {
    let text = match frame {
        Frame::Task(push, task) => rpc::notification(push.as_str(), task),
        Frame::Superseded(agent) => rpc::notification(Push::Superseded.as_str(), agent),
        Frame::Message(message) => rpc::notification(Push::Message.as_str(), message),
        Frame::Rpc(text) => text,
        Frame::Ping => return (PING, String::new()),
    };
    (TEXT, text)
}
