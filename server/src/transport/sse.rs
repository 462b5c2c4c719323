//! `/sse` with `/messages`: MCP's first HTTP transport, which plain curl can use too.

use std::{io, time::Duration};

use axum::{
    Extension,
    body::{Body, Bytes},
    extract::State,
    http::{Method, Uri},
    response::{IntoResponse, Response},
};
use bridge_access::{RequestScope, Secret};
use bridge_protocol::Push;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufWriter},
    time::{Instant, Interval, MissedTickBehavior, interval_at, timeout},
};

use super::{
    batch::Batch,
    http::{parameter, read_body},
    mcp::{Handler, Identity},
    meter::ConnectionPermit,
    rpc::{self, Message, RpcError},
};
use crate::{
    connection::{Connection, Frame, Kind, Peer},
    hub::Hub,
    listener::{Socket, take_socket},
    to_json,
};

/// Claude Code drops a stream that stays silent for five minutes, and reverse proxies after as little as 30 s.
const KEEP_ALIVE: Duration = Duration::from_secs(25);
/// How long the client gets to take the end of its stream.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
const HEADERS: [(&str, &str); 3] = [
    ("content-type", "text/event-stream"),
    ("cache-control", "no-cache"),
    // Without this header nginx holds events back until its buffer is full.
    ("x-accel-buffering", "no"),
];

pub(super) async fn open(
    State(hub): State<Hub>,
    Extension(permit): Extension<ConnectionPermit>,
    method: Method,
    peer: Peer,
) -> Response {
    if method == Method::HEAD {
        return HEADERS.into_response();
    }
    let secret = Secret::generate("");
    let session_id = secret.reveal();
    let greeting = [
        ("endpoint", format!("{}/messages?session_id={session_id}", hub.config.prefix())),
        ("session", json!({"session_id": session_id}).to_string()),
    ];
    let guard = hub.open_stream(session_id, Kind::Sse, &peer);
    let mut response = HEADERS.into_response();
    let socket = take_socket(&mut response);
    tokio::spawn(async move {
        let Some(mut socket) = socket.await else { return };
        // Writing fails only when the client has gone.
        tokio::select! {
            _ = stream(&guard.connection, &mut socket, greeting) => {}
            () = guard.connection.closed.cancelled() => {}
        }
        drop((guard, permit));
        let _ = timeout(CLOSE_TIMEOUT, socket.shutdown()).await;
    });
    response
}

/// Writes a connection's events until its client goes, or falls too far behind.
async fn stream(
    connection: &Connection,
    socket: &mut Socket,
    greeting: [(&'static str, String); 2],
) -> io::Result<()> {
    write(connection, socket, greeting).await?;
    let (mut keep_alives, mut pings) = (keep_alives(), 0);
    loop {
        tokio::select! {
            frames = connection.outbox.take_all() => {
                let Ok(frames) = frames else { return Ok(()) };
                write(connection, socket, frames.map(|frame| event(frame, &mut pings))).await?;
            }
            _ = keep_alives.tick() => {
                socket.write_all(b":\n\n").await?;
                socket.flush().await?;
            }
            // The client sends nothing more, so this ends only when it closes the connection.
            Err(end) = socket.read_u8() => return Err(end),
        }
    }
}

/// Each event is a name and one line of data.
async fn write(
    connection: &Connection,
    socket: &mut Socket,
    events: impl IntoIterator<Item = (&'static str, String)>,
) -> io::Result<()> {
    let (mut socket, mut events) = (BufWriter::new(socket), events.into_iter());
    // The iterator may hold a reservation, which must last until the flush.
    for (name, data) in events.by_ref() {
        let _while_unsent = connection.peer.grant.account.hold(data.len());
        socket.write_all(["event: ", name, "\ndata: "].concat().as_bytes()).await?;
        socket.write_all(data.as_bytes()).await?;
        socket.write_all(b"\n\n").await?;
    }
    socket.flush().await
}

fn event(frame: Frame, pings: &mut u64) -> (&'static str, String) {
    match frame {
        Frame::Task(push, task) => (push.as_str(), to_json(&task)),
        Frame::Superseded(agent) => (Push::Superseded.as_str(), to_json(&agent)),
        Frame::Message(message) => (Push::Message.as_str(), to_json(&message)),
        Frame::Rpc(text) => ("message", text),
        Frame::Ping => {
            *pings += 1;
            let ping = json!({"jsonrpc": "2.0", "id": format!("ping-{pings}"), "method": "ping"});
            ("message", to_json(&ping))
        }
    }
}

pub(super) async fn receive(
    State(hub): State<Hub>,
    peer: Peer,
    uri: Uri,
    body: Body,
) -> Result<Response, RpcError> {
    let body = read_body(body).await?;
    let id = peer.connection_id(&parameter(&uri, "session_id").unwrap_or_default());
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
fn keep_alives() -> Interval {
    let past_the_second = Duration::from_nanos(chrono::Utc::now().timestamp_subsec_nanos().into());
    let mut ticks = interval_at(Instant::now() + KEEP_ALIVE - past_the_second, KEEP_ALIVE);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    ticks
}
