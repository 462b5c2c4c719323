//! Writing our own types as JSON.

use serde::Serialize;

/// Starts with room for a usual task, since growing to that size costs more than the writing does.
pub fn to_json(value: &impl Serialize) -> String {
    let mut bytes = Vec::with_capacity(2048);
    serde_json::to_writer(&mut bytes, value)
        .expect("our types have string keys and no failing fields");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}
