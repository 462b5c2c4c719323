//! JSON-RPC with a CLI, in both directions. Codex's app server and the Agent Client Protocol share it.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{driver::Effects, json::text};

const METHOD_NOT_FOUND: i32 = -32601;

/// Our requests that wait for a response, each with what it was for.
pub(crate) struct Calls<Purpose> {
    last_id: u64,
    open: HashMap<u64, Purpose>,
}

pub(crate) enum Incoming<'a, Purpose> {
    Request {
        id: &'a Value,
        method: &'a str,
        params: &'a Value,
    },
    Notification {
        method: &'a str,
        params: &'a Value,
    },
    /// With the result, or the error in words.
    Response(Purpose, Result<&'a Value, String>),
}

impl<Purpose> Calls<Purpose> {
    pub(crate) fn new() -> Self {
        Self { last_id: 0, open: HashMap::new() }
    }

    pub(crate) fn call(
        &mut self,
        purpose: Purpose,
        method: &str,
        params: Value,
        effects: &mut Effects,
    ) {
        self.last_id += 1;
        self.open.insert(self.last_id, purpose);
        effects.send(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
    }

    /// The two sides number their requests alike, so only a message with no method is a response.
    pub(crate) fn sort<'a>(&mut self, message: &'a Value) -> Option<Incoming<'a, Purpose>> {
        let params = &message["params"];
        Some(match (message["method"].as_str(), message.get("id")) {
            (Some(method), Some(id)) => Incoming::Request { id, method, params },
            (Some(method), None) => Incoming::Notification { method, params },
            (None, id) => {
                let purpose = self.open.remove(&id?.as_u64()?)?;
                let error = message.get("error").filter(|error| !error.is_null());
                Incoming::Response(
                    purpose,
                    error.map_or(Ok(&message["result"]), |it| Err(explain(it))),
                )
            }
        })
    }

    pub(crate) fn is_waiting_for(&self, purpose: &Purpose) -> bool
    where
        Purpose: PartialEq,
    {
        self.open.values().any(|open| open == purpose)
    }
}

pub(crate) fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

pub(crate) fn result(id: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

/// A CLI waits for ever on a request that gets no response.
pub(crate) fn unsupported(id: &Value) -> Value {
    let error = json!({"code": METHOD_NOT_FOUND, "message": "This client does not support that."});
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}

/// Agents often say only "Internal error", and put the cause in `data`.
fn explain(error: &Value) -> String {
    let (message, data) = (text(&error["message"]), &error["data"]);
    match data["details"].as_str().or(data.as_str()) {
        Some(details) => format!("{message}: {details}"),
        None if data.is_null() => message.into(),
        None => format!("{message}: {data}"),
    }
}
