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
use futures_util::{StreamExt, stream};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    refusal::Refusal,
    seats::{Prompt, Seats},
};
use crate::{Event, SessionId, history::History, session::check_format};

type App = State<Arc<Seats>>;

/// The session that a request names, in its path or else in its header.
pub(super) struct Session(pub(super) SessionId);

#[derive(Deserialize)]
pub(super) struct Answer {
    pub(super) id: String,
    /// Text, or `true` or `false`.
    answer: Value,
}

pub(super) async fn list(State(seats): App) -> Json<Value> {
    Json(json!({"sessions": crate::sessions(&seats.config)}))
}

pub(super) async fn create(State(seats): App, body: Bytes) -> Result<Json<Value>, Refusal> {
    #[derive(Default, Deserialize)]
    struct New {
        session_id: Option<SessionId>,
    }
    let new: New = if body.is_empty() { New::default() } else { parse(&body)? };
    let id = new.session_id.unwrap_or_else(|| SessionId::random("chat"));
    id.create(&seats.config)?;
    show(State(seats), Session(id)).await
}

pub(super) async fn show(State(seats): App, Session(id): Session) -> Result<Json<Value>, Refusal> {
    let unknown =
        || Refusal(StatusCode::NOT_FOUND, "invalid_params", format!("There is no session {id}."));
    let mut session = json!(id.summary(&seats.config).ok_or_else(unknown)?);
    // First, so that a turn that ends meanwhile is never shown as over without its last message.
    let requests = seats.seat(&id).requests();
    let dir = id.dir(&seats.config);
    check_format(&dir)?;
    session["messages"] = json!(History::open(&dir, seats.config.storage)?.messages);
    session["busy"] = requests.is_some().into();
    session["pending"] = json!(requests.unwrap_or_default().open());
    Ok(Json(session))
}

pub(super) async fn answer(
    State(seats): App,
    Session(id): Session,
    body: Bytes,
) -> Result<StatusCode, Refusal> {
    let answer: Answer = parse(&body)?;
    seats.seat(&id).answer(&answer.id, answer.text()).map(|()| StatusCode::NO_CONTENT)
}

pub(super) async fn cancel(State(seats): App, Session(id): Session) -> StatusCode {
    seats.seat(&id).cancel();
    StatusCode::NO_CONTENT
}

pub(super) async fn chat(
    State(seats): App,
    Session(id): Session,
    body: Bytes,
) -> Result<Response, Refusal> {
    let mut turn = seats.begin(&id, parse(&body)?)?;
    let events: Vec<_> = stream::poll_fn(|cx| turn.poll_recv(cx)).collect().await;
    let mut body = json!({"session_id": id, "reply": "", "events": events});
    match events.last() {
        Some(Event::Done { content }) => body["reply"] = json!(content),
        _ => {
            body["kind"] = "unavailable".into();
            body["error"] = json!(events.last())["message"].take();
            return Ok((StatusCode::BAD_GATEWAY, Json(body)).into_response());
        }
    }
    Ok(Json(body).into_response())
}

pub(super) async fn stream(
    State(seats): App,
    Session(id): Session,
    body: Bytes,
) -> Result<Response, Refusal> {
    respond_with_events(&seats, &id, parse(&body)?)
}

pub(super) async fn stream_query(
    State(seats): App,
    Session(id): Session,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, Refusal> {
    // A page on another port of this host can make a browser send a GET with our cookie and no Origin.
    if !headers.contains_key(AUTHORIZATION)
        && headers.get("sec-fetch-site").is_none_or(|it| it != "same-origin")
    {
        let message = "A GET that starts a turn needs the `Authorization` header.";
        return Err(Refusal(StatusCode::FORBIDDEN, "forbidden", message.into()));
    }
    let Query(prompt) =
        Query::try_from_uri(&uri).map_err(|error| Refusal::invalid(error.body_text()))?;
    respond_with_events(&seats, &id, prompt)
}

fn respond_with_events(seats: &Seats, id: &SessionId, prompt: Prompt) -> Result<Response, Refusal> {
    let mut turn = seats.begin(id, prompt)?;
    let events =
        stream::poll_fn(move |cx| turn.poll_recv(cx)).map(|it| sse::Event::default().json_data(it));
    Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
}

pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(body)
        .map_err(|error| Refusal::invalid(format!("The JSON is not understood: {error}.")))
}

impl Answer {
    pub(super) fn text(&self) -> String {
        self.answer.as_str().map_or_else(|| self.answer.to_string(), str::to_owned)
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Session {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refusal> {
        let in_path = Option::<Path<String>>::from_request_parts(parts, state).await;
        let in_path =
            in_path.map_err(|error| Refusal::invalid(error.body_text()))?.map(|Path(id)| id);
        let in_header =
            || Some(String::from_utf8_lossy(parts.headers.get("x-session-id")?.as_bytes()).into());
        let id = in_path.or_else(in_header).map(SessionId::try_from).transpose();
        Ok(Self(id.map_err(Refusal::invalid)?.unwrap_or_default()))
    }
}
