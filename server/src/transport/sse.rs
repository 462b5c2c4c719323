//! `/sse` with `/messages`: MCP's first HTTP transport, which plain curl can use too.

use std::{convert::Infallible, time::Duration};

use axum::{
    body::{Body, Bytes},
    extract::State,
    http::Uri,
    response::{IntoResponse, Response, Sse, sse::Event},
};
use bridge_access::{RequestScope, Secret};
use bridge_protocol::Push;
use futures_util::{Stream, StreamExt, stream};
use serde_json::json;
use tokio::time::{Instant, MissedTickBehavior, interval_at};
use tokio_stream::wrappers::IntervalStream;

use super::{
    batch::Batch,
    http::{query, read_body},
    mcp::{Handler, Identity},
    rpc::{self, Message, RpcError},
};
use crate::{
    connection::{Frame, Kind, Peer},
    hub::Hub,
    to_json,
};

/// Claude Code drops a stream that stays silent for five minutes, and reverse proxies after as little as 30 s.
const KEEP_ALIVE: Duration = Duration::from_secs(25);

pub(super) async fn open(State(hub): State<Hub>, peer: Peer) -> impl IntoResponse {
    let secret = Secret::generate("");
    let session_id = secret.reveal();
    let endpoint = format!("{}/messages?session_id={session_id}", hub.config.prefix());
    let greeting = [
        event("endpoint", endpoint),
        event("session", to_json(&json!({"session_id": session_id}))),
    ];

    let guard = hub.open_stream(session_id, Kind::Sse, &peer);
    let closed = guard.connection.closed.clone().cancelled_owned();
    let frames = guard.connection.clone().frames().enumerate().map(move |(sent, frame)| {
        let _while_streaming = &guard;
        match frame {
            Frame::Task(push, task) => event(push.as_str(), to_json(&task)),
            Frame::Superseded(agent) => event(Push::Superseded.as_str(), to_json(&agent)),
            Frame::Message(message) => event(Push::Message.as_str(), to_json(&message)),
            Frame::Rpc(text) => event("message", text),
            Frame::Ping => {
                let ping =
                    json!({"jsonrpc": "2.0", "id": format!("ping-{sent}"), "method": "ping"});
                event("message", to_json(&ping))
            }
        }
    });
    let events = tokio_stream::StreamExt::merge(frames, keep_alives()).take_until(closed);
    let events = stream::iter(greeting).chain(events).map(Ok::<_, Infallible>);
    // Without this header nginx holds events back until its buffer is full.
    let unbuffered = [("x-accel-buffering", "no")];
    (unbuffered, Sse::new(events))
}

pub(super) async fn receive(
    State(hub): State<Hub>,
    peer: Peer,
    uri: Uri,
    body: Body,
) -> Result<Response, RpcError> {
    let body = read_body(body).await?;
    let session_id = query(&uri).remove("session_id").unwrap_or_default();
    let id = peer.connection_id(session_id.as_str().unwrap_or_default());
    let connection = (hub.publisher.connections.get(id))
        .filter(|connection| connection.kind == Kind::Sse && !connection.closed.is_cancelled())
        .ok_or_else(|| {
            RpcError::unknown_session("Open /sse, and post to the endpoint that it names.")
        })?;
    if let Some(batch) = Batch::parse(&body)? {
        let handler = Handler::new(hub, connection, Identity::Transport);
        return Ok(rpc::http_answer(answer_batch(handler, batch, body).await));
    }
    let message = Message::parse(&body)?;

    let answer = match message.operation() {
        Some(method) => rpc::answer(&hub, &connection, method, message).await,
        None => {
            let body = message.with_empty_arguments().map_or(body, Into::into);
            let handler = Handler::new(hub, connection, Identity::Transport);
            handler.observe(&message).await;
            if message.id.is_none() || message.method.is_none() {
                None
            } else if handler.connection.state().is_initialized {
                let answer = async move { handler.answer_on_stream(&body).await };
                tokio::spawn(RequestScope::current().attach(answer));
                None
            } else {
                // The client is curl, which reads the body, or Gemini CLI after a reconnect, which
                // reads only the stream. So the answer goes to both.
                handler.answer_on_stream(&body).await?
            }
        }
    };
    Ok(rpc::http_answer(answer))
}

/// A batch is answered where a single message would be. Operations are answered in the body. MCP is
/// answered on the stream, and before `initialize` in the body too.
async fn answer_batch(handler: Handler, batch: Batch, body: Bytes) -> Option<String> {
    if batch.messages().all(|message| message.operation().is_some()) {
        return batch.answer_with(handler).await;
    }
    let connection = handler.connection.clone();
    let is_initialized = connection.state().is_initialized;
    let answer = async move {
        // The body holds the request's reservation of the memory budget.
        let _until_answered = body;
        let answer = batch.answer_with(handler).await?;
        connection.send(Frame::Rpc(answer.clone()));
        Some(answer)
    };
    if is_initialized {
        tokio::spawn(RequestScope::current().attach(answer));
        return None;
    }
    answer.await
}

/// The keep-alives of all streams fall on whole seconds. Waking the hub separately for each of ten
/// thousand streams costs several times as much as sending their keep-alives.
fn keep_alives() -> impl Stream<Item = Event> {
    let past_the_second = Duration::from_nanos(chrono::Utc::now().timestamp_subsec_nanos().into());
    let mut ticks = interval_at(Instant::now() + KEEP_ALIVE - past_the_second, KEEP_ALIVE);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    IntervalStream::new(ticks).map(|_| Event::DEFAULT_KEEP_ALIVE)
}

fn event(name: &str, data: String) -> Event {
    Event::default().event(name).data(data)
}
