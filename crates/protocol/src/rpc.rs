//! JSON-RPC as the hub, a worker's relay and their clients frame it.

pub use jsonrpsee_types::Id;
use jsonrpsee_types::{ErrorCode, ErrorObject, ErrorObjectOwned, Response, ResponsePayload};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

use crate::{Error, ErrorKind, Method, Name, limits, to_json, tools};

/// The refusal of an `initialize` among a batch's members, which MCP forbids.
pub const NO_INITIALIZE: &str = "Send `initialize` by itself, and not in a batch.";

/// A request, a notification (no `id`) or a response (no `method`).
pub struct Message {
    pub id: Option<Id<'static>>,
    pub method: Option<String>,
    pub params: Value,
}

impl Message {
    pub fn parse(bytes: &[u8]) -> Result<Self, ErrorObjectOwned> {
        let mut message = match serde_json::from_slice(bytes) {
            Ok(Value::Object(message)) => message,
            Ok(_) => return Err(invalid_request("A JSON-RPC message is an object.")),
            Err(error) => {
                let reason = format!("Not JSON: {error}.");
                return Err(ErrorObject::owned(ErrorCode::ParseError.code(), reason, None::<()>));
            }
        };
        let id = message.swap_remove("id").map(read_id).transpose()?;
        let method = match message.swap_remove("method") {
            Some(Value::String(method)) => Some(method),
            None if message.contains_key("result") || message.contains_key("error") => None,
            _ => return Err(invalid_request("`method` must be a string.")),
        };
        Ok(Self { id, method, params: message.swap_remove("params").unwrap_or_default() })
    }

    pub fn operation(&self) -> Option<Method> {
        Method::find(self.method.as_deref()?)
    }

    /// Whether the message calls an operation that can wait, as a method or as a tool.
    pub fn may_wait(&self) -> bool {
        let tool = || Method::find(self.params["name"].as_str()?);
        matches!(self.operation().or_else(tool), Some(Method::Wait | Method::Pending))
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    /// If this is a tool call with blank arguments, which the MCP library would refuse, returns the
    /// same call with `{}` as its arguments.
    pub fn with_empty_arguments(&self) -> Option<Vec<u8>> {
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
    pub fn client_name(&self) -> Option<Name> {
        let info = self.params.get("clientInfo");
        let info = info.unwrap_or(&self.params["_meta"]["io.modelcontextprotocol/clientInfo"]);
        Name::nearest(info["name"].as_str()?)
    }
}

fn read_id(id: Value) -> Result<Id<'static>, ErrorObjectOwned> {
    let id = match id {
        Value::Null => Some(Id::Null),
        Value::Number(number) => number.as_u64().map(Id::Number),
        Value::String(text) => Some(Id::Str(text.into())),
        Value::Bool(_) | Value::Array(_) | Value::Object(_) => None,
    };
    id.ok_or_else(|| invalid_request("`id` must be a string, or a whole number from 0 up."))
}

/// Serializes the answer to the request with this id.
pub fn response<T: Clone + Serialize>(id: Id, outcome: Result<T, ErrorObjectOwned>) -> String {
    let payload = match outcome {
        Ok(result) => ResponsePayload::success(result),
        Err(error) => ResponsePayload::error(error),
    };
    to_json(&Response::new(payload, id))
}

pub fn invalid_request(reason: &str) -> ErrorObjectOwned {
    ErrorObject::owned(ErrorCode::InvalidRequest.code(), reason, None::<()>)
}

/// The `data` of an error that an operation failed with.
#[derive(Serialize, Deserialize)]
struct ErrorData {
    kind: ErrorKind,
}

impl From<Error> for ErrorObjectOwned {
    fn from(Error { kind, message }: Error) -> Self {
        Self::owned(kind.code(), message, Some(ErrorData { kind }))
    }
}

impl From<ErrorObjectOwned> for Error {
    /// Only JSON-RPC's own errors lack a kind, and they mean that the request was malformed.
    fn from(error: ErrorObjectOwned) -> Self {
        let data = error.data().and_then(|data| serde_json::from_str::<ErrorData>(data.get()).ok());
        Self::new(data.map_or(ErrorKind::InvalidParams, |data| data.kind), error.message())
    }
}

/// The members of a batch, or why it is refused as a whole. `None` if the bytes are no JSON array.
/// MCP 2025-03-26 requires every server to accept batches.
pub fn batch_members(bytes: &[u8]) -> Option<Result<Vec<&RawValue>, String>> {
    if !bytes.trim_ascii_start().starts_with(b"[") {
        return None;
    }
    let members: Vec<&RawValue> = serde_json::from_slice(bytes).ok()?;
    Some(match members.len() {
        1..=limits::BATCH => Ok(members),
        count => Err(format!("A batch holds 1 to {} messages, and not {count}.", limits::BATCH)),
    })
}

#[cfg(test)]
mod tests;
