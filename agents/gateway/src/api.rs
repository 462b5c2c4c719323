//! The gateway over REST and WebSocket, and a client for that.

mod remote;
mod socket;

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Path, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post, put},
};
use bridge_access::SingleToken;
use bridge_protocol::{Error, ErrorKind};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use self::remote::Remote;
use crate::{Gateway, Summary};

type App = State<Arc<Gateway>>;
type Answer<T> = Result<T, Refusal>;

struct Refusal(Error);

/// Serves until it is asked to stop.
pub async fn serve(
    listener: TcpListener,
    token: SingleToken,
    gateway: Arc<Gateway>,
) -> std::io::Result<()> {
    let stop = CancellationToken::new();
    let stopped = stop.clone().cancelled_owned();
    let ask_to_stop = async move || {
        stop.cancel();
        StatusCode::NO_CONTENT
    };
    let routes = Router::new()
        .route("/api/windows", get(list).post(create))
        .route("/api/windows/{window}", get(show).delete(kill))
        .route("/api/windows/{window}/text", post(text))
        .route("/api/windows/{window}/key", post(key))
        .route("/api/windows/{window}/answer", post(answer))
        .route("/api/windows/{window}/screen", get(screen))
        .route("/api/channels/{channel}", put(bind).delete(unbind))
        .route("/api/stop", post(ask_to_stop))
        .route("/ws", get(socket::upgrade))
        .with_state(gateway);
    axum::serve(listener, token.guard(routes, Router::new())).with_graceful_shutdown(stopped).await
}

async fn list(State(gateway): App) -> Json<Value> {
    Json(json!({"windows": gateway.list()}))
}

async fn create(State(gateway): App, body: Bytes) -> Answer<Json<Summary>> {
    let launch = parse(&body)?;
    // A caller that leaves must not cut a launch short.
    let created = tokio::spawn(async move { gateway.create(launch).await }).await;
    Ok(Json(created.map_err(|error| Error::unavailable(error.to_string()))??))
}

async fn show(State(gateway): App, Path(window): Path<String>) -> Answer<Json<Summary>> {
    Ok(Json(gateway.show(&window)?))
}

async fn kill(State(gateway): App, Path(window): Path<String>) -> Answer<StatusCode> {
    done(gateway.kill(&window).await)
}

async fn text(State(gateway): App, Path(window): Path<String>, body: Bytes) -> Answer<Json<Value>> {
    #[derive(Deserialize)]
    struct Body {
        text: String,
    }
    let Body { text } = parse(&body)?;
    Ok(Json(json!({"delivery": gateway.send_text(&window, &text).await?})))
}

async fn key(State(gateway): App, Path(window): Path<String>, body: Bytes) -> Answer<StatusCode> {
    #[derive(Deserialize)]
    struct Body {
        key: String,
        dialog: Option<String>,
    }
    let Body { key, dialog } = parse(&body)?;
    done(gateway.send_key(&window, key.parse()?, dialog).await)
}

async fn answer(
    State(gateway): App,
    Path(window): Path<String>,
    body: Bytes,
) -> Answer<StatusCode> {
    #[derive(Deserialize)]
    struct Body {
        dialog: String,
        option: usize,
    }
    let Body { dialog, option } = parse(&body)?;
    done(gateway.answer(&window, dialog, option).await)
}

async fn screen(State(gateway): App, Path(window): Path<String>) -> Answer<Json<Value>> {
    Ok(Json(json!({"text": gateway.screen(&window).await?})))
}

async fn bind(State(gateway): App, Path(channel): Path<String>, body: Bytes) -> Answer<StatusCode> {
    #[derive(Deserialize)]
    struct Body {
        window: String,
    }
    let Body { window } = parse(&body)?;
    done(gateway.bind(&channel.parse()?, &window).map(drop))
}

async fn unbind(State(gateway): App, Path(channel): Path<String>) -> Answer<StatusCode> {
    done(gateway.unbind(&channel.parse()?))
}

fn done(outcome: Result<(), Error>) -> Answer<StatusCode> {
    Ok(outcome.map(|()| StatusCode::NO_CONTENT)?)
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(json)
        .map_err(|it| Error::invalid_params(format!("Cannot use this JSON: {it}.")))
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0.kind {
            ErrorKind::AgentNotFound => StatusCode::NOT_FOUND,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::InvalidParams
            | ErrorKind::NotRegistered
            | ErrorKind::TaskNotFound
            | ErrorKind::Limit => StatusCode::BAD_REQUEST,
        };
        (status, Json(self.0)).into_response()
    }
}
