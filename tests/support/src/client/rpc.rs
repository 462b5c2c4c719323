//! The JSON-RPC and MCP messages that all transports carry.

use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, json};

use super::{Error, Event, Result};

/// The revision of MCP that the client asks for.
pub const REVISION: &str = "2025-11-25";

/// The id of every request on a connection whose calls never overlap.
pub const ONLY_ID: u64 = 1;

pub(super) enum Incoming<T, P> {
    Answer(T),
    Notification(Option<Event<P>>),
}

/// The result of `tools/call`.
#[derive(Deserialize)]
pub struct ToolResult {
    content: Vec<Content>,
    #[serde(default, rename = "isError")]
    is_error: bool,
}

#[derive(Deserialize)]
struct Content {
    text: String,
}

#[derive(Serialize)]
struct Request<'a, Id> {
    jsonrpc: &'static str,
    id: Id,
    method: &'a str,
    params: &'a Value,
}

#[derive(Deserialize)]
struct Message<T, P> {
    result: Option<T>,
    error: Option<Value>,
    method: Option<String>,
    params: Option<P>,
}

pub fn request(id: impl Serialize, method: &str, params: &Value) -> String {
    serde_json::to_string(&Request { jsonrpc: "2.0", id, method, params }).unwrap()
}

/// The parameters of `initialize`.
pub fn initialize_params(client_name: &str, revision: &str) -> Value {
    let client = json!({"name": client_name, "version": "1"});
    json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client})
}

/// The parameters of `tools/call`.
pub fn tool_params(name: &str, arguments: &Value) -> Value {
    json!({"name": name, "arguments": arguments})
}

/// The `kind` of a JSON-RPC error or of a tool's failure.
pub fn refusal_kind(refusal: &Value) -> Option<&str> {
    refusal.get("data").unwrap_or(refusal)["kind"].as_str()
}

pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Malformed(format!("{error}: {json}")))
}

/// Reads a message from a connection that carries both answers and notifications.
pub(super) fn incoming<T, P>(json: &str) -> Result<Incoming<T, P>>
where
    T: DeserializeOwned,
    P: DeserializeOwned,
{
    let message: Message<T, P> = parse(json)?;
    if let Some(name) = message.method {
        return Ok(Incoming::Notification(message.params.map(|data| Event { name, data })));
    }
    if let Some(result) = message.result {
        return Ok(Incoming::Answer(result));
    }
    Err(message.error.map_or_else(|| Error::Malformed(json.into()), Error::Refused))
}

/// Reads the body of an HTTP response, which must be the answer.
pub(super) fn answer<T: DeserializeOwned>(json: &str) -> Result<T> {
    match incoming::<T, IgnoredAny>(json)? {
        Incoming::Answer(result) => Ok(result),
        Incoming::Notification(_) => Err(Error::Malformed(json.into())),
    }
}

impl ToolResult {
    /// The text that a model is shown.
    pub fn text(&self) -> &str {
        &self.content[0].text
    }

    /// The JSON object in the text. A tool's failure is a refusal.
    pub fn object<T: DeserializeOwned>(&self) -> Result<T> {
        if self.is_error {
            return Err(Error::Refused(parse(self.text())?));
        }
        parse(self.text())
    }
}
