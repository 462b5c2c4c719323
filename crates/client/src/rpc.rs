//! Reads the hub's JSON-RPC replies, whichever transport brought them.

use bridge_protocol::Error;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) fn decode<T: DeserializeOwned>(result: Value) -> Result<T, Error> {
    serde_json::from_value(result).map_err(|error| {
        Error::conflict(format!(
            "The hub's reply is not understood ({error}). Upgrade agent-bridge."
        ))
    })
}
