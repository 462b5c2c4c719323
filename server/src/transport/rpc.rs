//! JSON-RPC framing, and the choice between an operation called as a method and standard MCP.

use std::sync::Arc;

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use bridge_protocol::{Error, Method, Name, tools};
use jsonrpsee_types::{
    ErrorCode, ErrorObject, ErrorObjectOwned, Id, Notification, ResponsePayload,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::http::Failure;
use crate::{connection::Connection, hub::Hub, operations, to_json};

/// A request, a notification (no `id`) or a response (no `method`).
pub(super) struct Message {
    pub(super) id: Option<Id<'static>>,
    pub(super) method: Option<String>,
    pub(super) params: Value,
}

/// A message that is refused as a whole.
pub(super) struct Refusal(StatusCode, ErrorObjectOwned);

impl Message {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Refusal> {
        let mut message = match serde_json::from_slice(bytes) {
            Ok(Value::Object(message)) => message,
            Ok(_) => return Err(Refusal::invalid("A JSON-RPC message is an object.")),
            Err(error) => {
                return Err(Refusal::malformed(
                    ErrorCode::ParseError,
                    &format!("Not JSON: {error}."),
                ));
            }
        };
        let id = (message.get("id").map(Id::deserialize).transpose())
            .map_err(|_| Refusal::invalid("`id` must be a string, or a whole number from 0 up."))?
            .map(Id::into_owned);
        let method = match message.swap_remove("method") {
            Some(Value::String(method)) => Some(method),
            None if message.contains_key("result") || message.contains_key("error") => None,
            _ => return Err(Refusal::invalid("`method` must be a string.")),
        };
        Ok(Self { id, method, params: message.swap_remove("params").unwrap_or_default() })
    }

    pub(super) fn operation(&self) -> Option<Method> {
        Method::find(self.method.as_deref()?)
    }

    /// Whether it asks for an operation that can wait, as a method or as a tool.
    pub(super) fn may_wait(&self) -> bool {
        let tool = || Method::find(self.params["name"].as_str()?);
        matches!(self.operation().or_else(tool), Some(Method::Wait | Method::Pending))
    }

    pub(super) fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    /// The bytes to hand on in place of those that came, if MCP's library would refuse those.
    pub(super) fn mended(&self) -> Option<Vec<u8>> {
        (self.is("tools/call") && tools::has_blank_arguments(&self.params)).then(|| {
            let mut request =
                json!({"jsonrpc": "2.0", "method": self.method, "params": self.params});
            request["params"]["arguments"] = json!({});
            if let Some(id) = &self.id {
                request["id"] = json!(id);
            }
            request.to_string().into_bytes()
        })
    }

    /// What an MCP client calls itself: in `initialize`, or from 2026-07-28 on in every request.
    pub(super) fn client_name(&self) -> Option<Name> {
        let info = self.params.get("clientInfo");
        let info = info.unwrap_or(&self.params["_meta"]["io.modelcontextprotocol/clientInfo"]);
        Name::nearest(info["name"].as_str()?)
    }
}

/// Runs an operation that was called as a method. A notification gets no answer.
pub(super) async fn answer(
    hub: &Hub,
    connection: &Arc<Connection>,
    method: Method,
    Message { id, params, .. }: Message,
) -> Option<String> {
    let reply = match method.parse(params) {
        Ok(call) => operations::call(hub, connection, call).await,
        Err(error) => hub.attend(connection).await.and(Err(error)),
    };
    let payload = match reply {
        Ok(reply) => ResponsePayload::success(reply),
        Err(error) => ResponsePayload::error(error_object(error)),
    };
    Some(to_json(&jsonrpsee_types::Response::new(payload, id?)))
}

pub(super) fn notification(method: &str, params: impl Serialize) -> String {
    to_json(&Notification::new(method.into(), params))
}

/// The response to a POST, which may have held nothing that wants an answer.
pub(super) fn http_answer(answer: Option<String>) -> Response {
    match answer {
        Some(answer) => json_response(StatusCode::OK, answer),
        None => StatusCode::ACCEPTED.into_response(),
    }
}

fn json_response(status: StatusCode, json: String) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], json).into_response()
}

fn error_object(Error { kind, message }: Error) -> ErrorObjectOwned {
    ErrorObject::owned(kind.code(), message, Some(json!({"kind": kind})))
}

impl Refusal {
    pub(super) fn invalid(reason: &str) -> Self {
        Self::malformed(ErrorCode::InvalidRequest, reason)
    }

    fn malformed(code: ErrorCode, reason: &str) -> Self {
        Self(StatusCode::BAD_REQUEST, ErrorObject::owned(code.code(), reason, None::<()>))
    }

    pub(super) fn unknown_session(advice: &str) -> Self {
        let mut error = Error::not_registered();
        error.message = format!("There is no such session. {advice}");
        Self(StatusCode::NOT_FOUND, error_object(error))
    }

    pub(super) fn to_json(&self) -> String {
        self.answer(Id::Null)
    }

    /// As the answer to the request with this id.
    pub(super) fn answer(&self, id: Id) -> String {
        let payload = ResponsePayload::<()>::error(self.1.clone());
        to_json(&jsonrpsee_types::Response::new(payload, id))
    }
}

impl From<Failure> for Refusal {
    fn from(Failure(status, error): Failure) -> Self {
        Self(status, error_object(error))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Failure::from(error).into()
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        json_response(self.0, self.to_json())
    }
}

#[cfg(test)]
mod tests;
