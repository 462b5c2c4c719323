//! JSON-RPC batches, which MCP 2025-03-26 requires every server to accept.

use serde_json::value::RawValue;

use crate::limits;

/// The refusal of an `initialize` among a batch's members, which MCP forbids.
pub const NO_INITIALIZE: &str = "Send `initialize` by itself, and not in a batch.";

/// The members of a batch, or why it is refused as a whole. `None` if the bytes are no JSON array.
pub fn members(bytes: &[u8]) -> Option<Result<Vec<&RawValue>, String>> {
    if !bytes.trim_ascii_start().starts_with(b"[") {
        return None;
    }
    let members: Vec<&RawValue> = serde_json::from_slice(bytes).ok()?;
    Some(match members.len() {
        1..=limits::BATCH => Ok(members),
        count => Err(format!("A batch holds 1 to {} messages, and not {count}.", limits::BATCH)),
    })
}
