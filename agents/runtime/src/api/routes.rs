//! The plain HTTP routes.

use std::sync::Arc;

use axum::{
    Json,
    body::Bytes,
    extract::{FromRequestParts, Path, Query, State},
    http::{HeaderMap, StatusCode, Uri, header::AUTHORIZATION, request::Parts},
    response::{
        IntoResponse, Response,
        sse::{self, KeepAlive, Sse},
    },
};
use bridge_llm::{Message, Model};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_stream::{Stream, StreamExt};

use super::{
    error::{ApiError, parse},
    sessions::Sessions,
};
use crate::{
    log,
    session::{self, SessionId, Summary},
    store,
    turn::Event,
};

pub(super) type App = State<Arc<Sessions>>;

/// The session that a request names in its path, or else in its header, or else the default one.
pub(super) struct RequestedId(pub(super) SessionId);

#[derive(Default, Deserialize)]
struct NewSession {
    session_id: Option<SessionId>,
}

#[derive(Deserialize)]
struct Search {
    #[serde(default)]
    q: String,
}

#[derive(Deserialize)]
struct Renaming {
    title: String,
}

pub(super) async fn list(State(sessions): App, uri: Uri) -> Result<Json<Value>, ApiError> {
    let Query(Search { q }) =
        Query::try_from_uri(&uri).map_err(|error| ApiError::invalid(error.body_text()))?;
    let (config, words) = (&sessions.config, q.trim().to_lowercase());
    let mut found = Vec::new();
    for mut summary in store::sessions(config).await? {
        let Summary { session_id: id, title, .. } = &summary;
        let name = format!("{id} {}", title.as_deref().unwrap_or_default());
        if name.to_lowercase().contains(&words)
            || log::read(&*sessions.store(id), 0).await.is_ok_and(|log| log.mentions(&words))
        {
            let requests = sessions.get(id).requests();
            summary.waiting = requests.map_or(summary.waiting, |it| !it.pending().is_empty());
            found.push(summary);
        }
    }
    Ok(Json(json!({
        "sessions": found,
        "directory": config.project_dir.as_deref().map(|dir| dir.to_string_lossy()),
        "model": config.model.as_ref().map(Model::name),
    })))
}

pub(super) async fn create(State(sessions): App, body: Bytes) -> Result<Json<Value>, ApiError> {
    let new = if body.is_empty() { NewSession::default() } else { parse(&body)? };
    let id = new.session_id.unwrap_or_else(|| SessionId::random("chat"));
    sessions.store(&id).create().await?;
    show(State(sessions), RequestedId(id)).await
}

pub(super) async fn show(
    State(sessions): App,
    RequestedId(id): RequestedId,
) -> Result<Json<Value>, ApiError> {
    let summary = existing(&id, &sessions).await?;
    // The state is read before the messages, so that a turn that ends in between is never shown as
    // over without its last message.
    let pending = sessions.pending(&id).await?;
    let messages = sessions.store(&id).messages().await?;
    let mut body = json!(Summary { waiting: pending.iter().flatten().next().is_some(), ..summary });
    body["messages"] = json!(messages.into_iter().map(Message::for_people).collect::<Vec<_>>());
    body["busy"] = pending.is_some().into();
    body["pending"] = json!(pending.unwrap_or_default());
    Ok(Json(body))
}

pub(super) async fn rename(
    State(sessions): App,
    RequestedId(id): RequestedId,
    body: Bytes,
) -> Result<StatusCode, ApiError> {
    let Renaming { title } = parse(&body)?;
    if title.trim().is_empty() {
        return Err(ApiError::invalid("The title is empty."));
    }
    existing(&id, &sessions).await?;
    sessions.store(&id).set_title(session::title_from(&title)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn delete(
    State(sessions): App,
    RequestedId(id): RequestedId,
) -> Result<StatusCode, ApiError> {
    existing(&id, &sessions).await?;
    sessions.delete(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn existing(id: &SessionId, sessions: &Sessions) -> Result<Summary, ApiError> {
    let message = format!("There is no session {id}.");
    sessions
        .store(id)
        .summary()
        .await?
        .ok_or_else(|| ApiError::new(StatusCode::NOT_FOUND, "invalid_params", message))
}

pub(super) async fn answer(
    State(sessions): App,
    RequestedId(id): RequestedId,
    body: Bytes,
) -> Result<StatusCode, ApiError> {
    sessions.answer(&id, parse(&body)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn cancel(
    State(sessions): App,
    RequestedId(id): RequestedId,
) -> Result<StatusCode, ApiError> {
    sessions.cancel(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Answers when the turn has ended.
pub(super) async fn chat(
    State(sessions): App,
    RequestedId(id): RequestedId,
    body: Bytes,
) -> Result<Response, ApiError> {
    let events: Vec<_> = sessions.start_turn(&id, parse(&body)?).await?.collect().await;
    let mut body = json!({"session_id": id, "reply": "", "events": events});
    if let Some(Event::Done { content }) = events.last() {
        body["reply"] = json!(content);
        return Ok(Json(body).into_response());
    }
    body["kind"] = "unavailable".into();
    if let Some(Event::Error { message, .. }) = events.last() {
        body["error"] = json!(message);
    }
    Ok((StatusCode::BAD_GATEWAY, Json(body)).into_response())
}

pub(super) async fn stream(
    State(sessions): App,
    RequestedId(id): RequestedId,
    body: Bytes,
) -> Result<Response, ApiError> {
    Ok(sse_response(sessions.start_turn(&id, parse(&body)?).await?))
}

/// Like [`stream`], with the prompt in the query.
pub(super) async fn stream_query(
    State(sessions): App,
    RequestedId(id): RequestedId,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, ApiError> {
    // A page on another port of this host can make a browser send a GET with our cookie and no
    // Origin.
    let is_same_origin = headers.get("sec-fetch-site").is_some_and(|site| site == "same-origin");
    if !headers.contains_key(AUTHORIZATION) && !is_same_origin {
        let message = "A GET that starts a turn needs the `Authorization` header.";
        return Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden", message));
    }
    let Query(prompt) =
        Query::try_from_uri(&uri).map_err(|error| ApiError::invalid(error.body_text()))?;
    Ok(sse_response(sessions.start_turn(&id, prompt).await?))
}

fn sse_response(events: impl Stream<Item = Event> + Send + 'static) -> Response {
    let frames = events.map(|event| sse::Event::default().json_data(event));
    Sse::new(frames).keep_alive(KeepAlive::default()).into_response()
}

impl<S: Send + Sync> FromRequestParts<S> for RequestedId {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let in_path = Option::<Path<String>>::from_request_parts(parts, state).await;
        let id = if let Some(Path(id)) =
            in_path.map_err(|error| ApiError::invalid(error.body_text()))?
        {
            id
        } else if let Some(header) = parts.headers.get("x-session-id") {
            String::from_utf8_lossy(header.as_bytes()).into_owned()
        } else {
            return Ok(Self(SessionId::default()));
        };
        id.try_into().map(Self).map_err(ApiError::invalid)
    }
}
