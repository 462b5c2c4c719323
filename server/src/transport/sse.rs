//! `/sse` with `/messages`: MCP's first HTTP transport, and the one that plain curl can use.

use std::{convert::Infallible, task::Poll, time::Duration};

use axum::{
    body::{Body, Bytes},
    extract::State,
    http::Uri,
    response::{IntoResponse, Response, Sse, sse::Event},
};
use bridge_access::Secret;
use bridge_protocol::Push;
use futures_util::{Stream, StreamExt, stream};
use serde_json::json;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::{
    batch::Batch,
    http::{query, read_body},
    mcp::{Handler, Identity},
    rpc::{self, Message, Refusal},
};
use crate::{
    connection::{Frame, Kind, Peer},
    hub::Hub,
    to_json,
};

/// Claude Code drops a stream that stays silent, and so do reverse proxies.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub(super) async fn open(State(hub): State<Hub>, peer: Peer) -> impl IntoResponse {
    let secret = Secret::generate("");
    let session_id = secret.reveal();
    let endpoint = format!("{}/messages?session_id={session_id}", hub.config.prefix());
    let greeting = [
        event("endpoint", endpoint),
        event("session", to_json(&json!({"session_id": session_id}))),
    ];

    let attached = hub.attach(session_id, Kind::Sse, &peer);
    let frames = attached.connection.clone().frames().enumerate().map(move |(sent, frame)| {
        let _while_streaming = &attached;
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
    let events = stream::iter(greeting).chain(with_keep_alives(frames)).map(Ok::<_, Infallible>);
    // Without this header nginx holds events back until its buffer is full.
    let unbuffered = [("x-accel-buffering", "no")];
    (unbuffered, Sse::new(events))
}

pub(super) async fn receive(
    State(hub): State<Hub>,
    peer: Peer,
    uri: Uri,
    body: Body,
) -> Result<Response, Refusal> {
    let body = read_body(body).await?;
    let session_id = query(&uri).remove("session_id").unwrap_or_default();
    let id = peer.connection_id(session_id.as_str().unwrap_or_default());
    let connection = (hub.audience.connections.get(id))
        .filter(|connection| connection.kind == Kind::Sse && !connection.closed.is_cancelled())
        .ok_or_else(|| {
            Refusal::unknown_session("Open /sse, and post to the endpoint that it names.")
        })?;
    if let Some(batch) = Batch::parse(&body)? {
        let handler = Handler { hub, connection, identity: Identity::Transport };
        return Ok(rpc::http_answer(answer_batch(handler, batch, body).await));
    }
    let message = Message::parse(&body)?;

    let answer = match message.operation() {
        Some(method) => rpc::answer(&hub, &connection, method, message).await,
        None => {
            let body = message.mended().map_or(body, Into::into);
            let handler = Handler { hub, connection, identity: Identity::Transport };
            handler.observe(&message).await;
            if message.id.is_none() || message.method.is_none() {
                None
            } else if handler.connection.live().initialized {
                tokio::spawn(async move { handler.answer_on_stream(&body).await });
                None
            } else {
                // Either curl, or Gemini CLI after a reconnect, which listens only on the stream.
                handler.answer_on_stream(&body).await?
            }
        }
    };
    Ok(rpc::http_answer(answer))
}

/// As with single messages, operations are answered in the body, and MCP on the stream and, before
/// `initialize`, in the body too.
async fn answer_batch(handler: Handler, batch: Batch, body: Bytes) -> Option<String> {
    if batch.messages().all(|message| message.operation().is_some()) {
        return batch.answer_with(handler).await;
    }
    let connection = handler.connection.clone();
    let is_initialized = connection.live().initialized;
    let answer = async move {
        // The body holds the request's share of the memory budget.
        let _until_answered = body;
        let answer = batch.answer_with(handler).await?;
        connection.send(Frame::Rpc(answer.clone()));
        Some(answer)
    };
    if is_initialized {
        tokio::spawn(answer);
        return None;
    }
    answer.await
}

/// All streams' keep-alives fall on whole seconds. Waking the hub for each of ten thousand costs
/// several times what it does to send them.
fn with_keep_alives(events: impl Stream<Item = Event>) -> impl Stream<Item = Event> {
    let past_the_second = Duration::from_nanos(chrono::Utc::now().timestamp_subsec_nanos().into());
    let mut ticks = interval_at(Instant::now() + KEEP_ALIVE - past_the_second, KEEP_ALIVE);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let mut events = Box::pin(events);
    stream::poll_fn(move |context| match events.poll_next_unpin(context) {
        Poll::Pending => ticks.poll_tick(context).map(|_| Some(Event::DEFAULT_KEEP_ALIVE)),
        ready => ready,
    })
}

fn event(name: &str, data: String) -> Event {
    Event::default().event(name).data(data)
}
