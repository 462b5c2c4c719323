//! JSON-RPC on the hub's transports: calling an operation as a method, and errors with an HTTP status.

use std::sync::Arc;

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
pub(super) use bridge_protocol::rpc::Message;
use bridge_protocol::{Error, Method, rpc};
use jsonrpsee_types::{ErrorObjectOwned, Id, Notification};
use serde::Serialize;

use super::http::HttpError;
use crate::{connection::Connection, hub::Hub, operations, to_json};

/// An error for a whole message, with the HTTP status to send it under.
pub(super) struct RpcError(StatusCode, ErrorObjectOwned);

/// Runs an operation that was called as a method. A notification gets no answer.
pub(super) async fn answer(
    hub: &Hub,
    connection: &Arc<Connection>,
    method: Method,
    Message { id, params, .. }: Message,
) -> Option<String> {
    let reply = match method.parse(params) {
        Ok(call) => operations::call(hub, connection, call).await,
        Err(error) => hub.record_heartbeat(connection).await.and(Err(error)),
    };
    Some(rpc::response(id?, reply.map_err(Into::into)))
}

pub(super) fn notification(method: &str, params: impl Serialize) -> String {
    to_json(&Notification::new(method.into(), params))
}

/// Builds the response to a POST. A POST of only notifications has no answer, and gets 202.
pub(super) fn http_answer(answer: Option<String>) -> Response {
    match answer {
        Some(answer) => json_response(StatusCode::OK, answer),
        None => StatusCode::ACCEPTED.into_response(),
    }
}

fn json_response(status: StatusCode, json: String) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], json).into_response()
}

impl RpcError {
    pub(super) fn invalid(reason: &str) -> Self {
        rpc::invalid_request(reason).into()
    }

    pub(super) fn unknown_session(advice: &str) -> Self {
        let mut error = Error::not_registered();
        error.message = format!("There is no such session. {advice}");
        Self(StatusCode::NOT_FOUND, error.into())
    }

    pub(super) fn to_json(&self) -> String {
        self.answer(Id::Null)
    }

    /// Serializes the error as the answer to the request with this id.
    pub(super) fn answer(&self, id: Id) -> String {
        rpc::response::<()>(id, Err(self.1.clone()))
    }
}

impl From<ErrorObjectOwned> for RpcError {
    fn from(malformed: ErrorObjectOwned) -> Self {
        Self(StatusCode::BAD_REQUEST, malformed)
    }
}

impl From<HttpError> for RpcError {
    fn from(HttpError(status, error): HttpError) -> Self {
        Self(status, error.into())
    }
}

impl From<Error> for RpcError {
    fn from(error: Error) -> Self {
        HttpError::from(error).into()
    }
}

impl IntoResponse for RpcError {
    fn into_response(self) -> Response {
        json_response(self.0, self.to_json())
    }
}
