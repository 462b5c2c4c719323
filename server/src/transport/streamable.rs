//! `/mcp`: Streamable HTTP. This module finds the connection that a request belongs to. The hub
//! offers no standing stream, so GET gets 405. A stream would tell a model nothing, and a client
//! that holds a stream gives up for good when the hub is away for twenty seconds.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::Response,
};
use bridge_access::Secret;
use bridge_core::{Command, fold};
use bridge_protocol::{Error, Name};

use super::{
    batch::Batch,
    http::read_body,
    mcp::{DirectCall, Handler, Identity},
    rpc::{self, Message, RpcError},
};
use crate::{
    connection::{Connection, Kind, Peer},
    hub::Hub,
};

const SESSION_HEADER: &str = "mcp-session-id";
const KEY_PREFIX: &str = "abk_";

pub(super) async fn receive(
    State(hub): State<Hub>,
    peer: Peer,
    request: Request,
) -> Result<Response, RpcError> {
    let (mut parts, body) = request.into_parts();
    spell_out_accept(&mut parts.headers);
    let body = read_body(body).await?;
    if let Some(batch) = Batch::parse(&body)? {
        let mut handlers = Vec::new();
        for message in batch.messages() {
            let (connection, identity) =
                find_connection(&hub, &peer, &parts.headers, message).await?;
            handlers.push(Handler::new(hub.clone(), connection, identity));
        }
        return Ok(rpc::http_answer(batch.answer(handlers).await));
    }
    let message = Message::parse(&body)?;
    let body = message.with_empty_arguments().map_or(body, Into::into);

    let new_session = message.is("initialize").then(|| Secret::generate(""));
    let (connection, identity) = if let Some(secret) = &new_session {
        let connection = open(&hub, &peer, "session", secret.reveal());
        let client = message.client_name().map(|name| name.to_string());
        hub.writer.submit(&connection, Command::OpenSession { client }).await?;
        (connection, Identity::Transport)
    } else {
        find_connection(&hub, &peer, &parts.headers, &message).await?
    };

    let handler = Handler::new(hub, connection, identity);
    handler.observe(&message).await;
    let mut response = match DirectCall::recognise(&parts.headers, &message) {
        Some(call) => call.answer(handler, message, body).await,
        None => {
            handler.answer_http(Request::from_parts(parts, body.into()), !message.may_wait()).await
        }
    };
    let headers = response.headers_mut();
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    if let Some(id) = new_session.and_then(|secret| secret.reveal().parse().ok()) {
        headers.insert(SESSION_HEADER, id);
    }
    Ok(response)
}

pub(super) async fn close(
    State(hub): State<Hub>,
    peer: Peer,
    headers: HeaderMap,
) -> Result<StatusCode, RpcError> {
    let session_id = session_id(&headers)
        .ok_or_else(|| Error::invalid_params("Name the session to end in Mcp-Session-Id."))?;
    let connection = resume(&hub, &peer, session_id).await?;
    hub.writer.submit(&connection, Command::Disconnect).await?;
    connection.closed.cancel();
    Ok(StatusCode::NO_CONTENT)
}

/// Finds the connection of any message but `initialize`, which starts a new connection.
async fn find_connection(
    hub: &Hub,
    peer: &Peer,
    headers: &HeaderMap,
    message: &Message,
) -> Result<(Arc<Connection>, Identity), RpcError> {
    if let Some(session_id) = session_id(headers) {
        return Ok((resume(hub, peer, session_id).await?, Identity::Transport));
    }
    if let Some(url_registration) = &peer.url_registration {
        let project = url_registration.project.as_deref().unwrap_or_default();
        let address = fold(&format!("{project}\n{}", url_registration.name));
        return Ok((open(hub, peer, "url", &address), Identity::Transport));
    }
    Ok(by_key(hub, peer, message).await?)
}

/// A client that accepts anything, as curl does, accepts the two types that MCP wants named.
fn spell_out_accept(headers: &mut HeaderMap) {
    let is_anything = |accept: &HeaderValue| accept.to_str().is_ok_and(|it| it.contains("*/*"));
    if headers.get(header::ACCEPT).is_none_or(is_anything) {
        let both = HeaderValue::from_static("application/json, text/event-stream");
        headers.insert(header::ACCEPT, both);
    }
}

fn session_id(headers: &HeaderMap) -> Option<&str> {
    headers.get(SESSION_HEADER).map(|id| id.to_str().unwrap_or_default())
}

/// `scheme` keeps session ids, URLs and keys apart, so that a name from a URL cannot be passed off
/// as a key.
fn open(hub: &Hub, peer: &Peer, scheme: &str, name: &str) -> Arc<Connection> {
    let id = peer.connection_id(&format!("{scheme}:{name}"));
    hub.publisher.connections.open(id, Kind::Requests, peer)
}

/// Finds a session in memory or, as after a restart, in the store.
async fn resume(hub: &Hub, peer: &Peer, session_id: &str) -> Result<Arc<Connection>, RpcError> {
    let connection = open(hub, peer, "session", session_id);
    if !connection.state().is_initialized {
        let id = connection.id;
        let session = (peer.grant.readers.read(move |db| db.session(id)).await?)
            .ok_or_else(|| RpcError::unknown_session("Send `initialize` to start a new one."))?;
        let mut state = connection.state();
        state.is_initialized = true;
        state.client_name = session.client.as_deref().and_then(Name::nearest);
    }
    Ok(connection)
}

/// Finds a connection by its `agent_key`. A caller whose key is missing or names no agent gets a
/// fresh key, so that no caller can choose a guessable key.
async fn by_key(
    hub: &Hub,
    peer: &Peer,
    message: &Message,
) -> Result<(Arc<Connection>, Identity), Error> {
    let arguments = message.params.get("arguments").unwrap_or(&message.params);
    if let Some(key) = arguments["agent_key"].as_str().map(str::trim) {
        let connection = open(hub, peer, "key", key);
        hub.record_heartbeat(&connection).await?;
        if connection.agent().is_ok() {
            return Ok((connection, Identity::Key(Secret::from(key))));
        }
    }
    let key = Secret::generate(KEY_PREFIX);
    Ok((open(hub, peer, "key", key.reveal()), Identity::Key(key)))
}
