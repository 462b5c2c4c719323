//! Reading JSON answers, and asserting what they hold.

use serde::Deserialize;
use serde_json::Value;

use crate::client::{
    Error,
    rpc::{ToolResult, refusal_kind},
};

/// The hub keeps a tool's result below this many UTF-16 units, so that no agent CLI cuts it.
const LONGEST_TOOL_RESULT: usize = 25_000;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

/// The entries of an array. Any other value has none.
pub fn entries(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// One field of every entry in a list.
pub fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

#[track_caller]
pub fn assert_mentions(haystack: impl ToString, needle: &str) {
    let haystack = haystack.to_string();
    assert!(haystack.contains(needle), "expected {needle:?} in: {haystack}");
}

/// Asserts the kind of a JSON-RPC error or of a tool's failure, and that it mentions `needle`.
#[track_caller]
pub fn assert_refused(outcome: Result<Value, Value>, kind: &str, needle: &str) {
    let error = outcome.expect_err("the call should be refused");
    assert_eq!(refusal_kind(&error), Some(kind), "{error}");
    assert_mentions(error, needle);
}

/// The object in a `tools/call` response, as an error if the tool failed.
pub fn tool_result(response: &Value) -> Result<Value, Value> {
    let result = ToolResult::deserialize(&response["result"])
        .unwrap_or_else(|_| panic!("no result in {response}"));
    assert!(result.text().encode_utf16().count() < LONGEST_TOOL_RESULT);
    match result.object() {
        Ok(object) => Ok(object),
        Err(Error::Refused(failure)) => Err(failure),
        Err(Error::Malformed(cause) | Error::Disconnected(cause)) => panic!("{cause}"),
    }
}
