//! What the HTTP routes share: the caller, the query and the body of a request, and an error as a
//! response.

use std::{borrow::Cow, net::SocketAddr, time::Duration};

use axum::{
    Json,
    body::{Body, Bytes, to_bytes},
    extract::{ConnectInfo, FromRequestParts},
    http::{StatusCode, Uri, request::Parts},
    response::{IntoResponse, Response},
};
use bridge_protocol::{Error, ErrorKind, Parameters, limits, params::Register};
use futures_util::StreamExt;
use serde_json::{Map, Value};
use url::form_urlencoded;

use super::weight::ARRIVAL_TIMEOUT;
use crate::{connection::Peer, grant::Grant};

/// How long a body may stall before its request is given up.
const BODY_STALL_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct HttpError(pub(super) StatusCode, pub(super) Error);

impl From<Error> for HttpError {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::InvalidParams | ErrorKind::NotRegistered => StatusCode::BAD_REQUEST,
            ErrorKind::AgentNotFound | ErrorKind::TaskNotFound => StatusCode::NOT_FOUND,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::Limit => StatusCode::BAD_REQUEST,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self(status, error)
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.0, Json(self.1)).into_response()
    }
}

impl<S: Sync> FromRequestParts<S> for Peer {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Response> {
        let (Some(grant), Some(ConnectInfo::<SocketAddr>(address))) =
            (parts.extensions.get::<Grant>(), parts.extensions.get())
        else {
            return Err(StatusCode::INTERNAL_SERVER_ERROR.into_response());
        };
        let url_registration =
            url_registration(&parts.uri).map_err(|error| HttpError::from(error).into_response())?;
        let url_registration = url_registration.map(Into::into);
        Ok(Self { grant: grant.clone(), ip: address.ip().to_canonical(), url_registration })
    }
}

/// Turns a URL's query into arguments, which are then parsed as leniently as any others.
pub(super) fn query(uri: &Uri) -> Map<String, Value> {
    pairs(uri).map(|(name, value)| (name.into_owned(), value.into())).collect()
}

/// The value of one of a query's parameters. As in [`query`], the last one of that name counts.
pub(super) fn parameter<'a>(uri: &'a Uri, name: &str) -> Option<Cow<'a, str>> {
    pairs(uri).filter(|(key, _)| key == name).last().map(|(_, value)| value)
}

fn pairs(uri: &Uri) -> form_urlencoded::Parse<'_> {
    form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
}

/// Takes the body that the middleware `read_whole` has buffered, which neither waits nor copies.
pub(super) async fn read_body(body: Body) -> Result<Bytes, HttpError> {
    to_bytes(body, limits::REQUEST_BYTES).await.map_err(cut_off)
}

pub(super) async fn next_chunk(
    chunks: &mut axum::body::BodyDataStream,
) -> Result<Option<Bytes>, HttpError> {
    match tokio::time::timeout(BODY_STALL_TIMEOUT, chunks.next()).await {
        Ok(chunk) => chunk.transpose().map_err(cut_off),
        Err(_) => Err(HttpError(
            StatusCode::REQUEST_TIMEOUT,
            Error::limit(format!(
                "The request's body stalled for {} s.",
                BODY_STALL_TIMEOUT.as_secs()
            )),
        )),
    }
}

/// Reads and drops the rest of a request that is refused. Otherwise its sender would see only a broken pipe.
pub(super) fn discard(mut chunks: axum::body::BodyDataStream) {
    let discard = async move { while let Ok(Some(_)) = next_chunk(&mut chunks).await {} };
    tokio::spawn(tokio::time::timeout(ARRIVAL_TIMEOUT, discard));
}

fn cut_off(error: axum::Error) -> HttpError {
    Error::invalid_params(format!("The request's body was cut off: {error}.")).into()
}

/// Reads the registration in `?agent=NAME&project=P`.
fn url_registration(uri: &Uri) -> Result<Option<Register>, Error> {
    let Some(name) = parameter(uri, "agent").filter(|name| !name.is_empty()) else {
        return Ok(None);
    };
    let (name, project) = (name.into(), parameter(uri, "project").into());
    Register::parse(Map::from_iter([("name".into(), name), ("project".into(), project)])).map(Some)
}

/// Reads a body that holds named arguments as a JSON object.
pub(super) async fn arguments(body: Body) -> Result<Map<String, Value>, HttpError> {
    serde_json::from_slice(&read_body(body).await?).map_err(|error| {
        Error::invalid_params(format!("The body must be a JSON object: {error}.")).into()
    })
}
