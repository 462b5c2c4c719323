//! Starts the programs in scratch homes, and talks to them as their clients do.

mod gateway;
mod hub;
mod machine;
mod mock;
mod model;
mod postgres;
mod proxy;
mod relay;
mod socket;
mod sse;

use std::time::Duration;

use serde_json::Value;

pub(crate) use gateway::{Background, Gateway, Window, next_reply, reply_line};
pub(crate) use hub::{Hub, free_port};
pub(crate) use machine::{Machine, signal};
pub(crate) use mock::{Mock, Received};
pub(crate) use model::{Format, Model, Prompt};
pub(crate) use postgres::Postgres;
pub(crate) use proxy::Proxy;
pub(crate) use relay::Relay;
pub(crate) use socket::Socket;
pub(crate) use sse::Sse;

/// Far longer than anything should take. It is reached only by a test that is failing.
const PATIENCE: Duration = Duration::from_secs(40);

pub(crate) async fn soon<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("timed out: {what}"))
}

/// For the few states that announce themselves by no event.
pub(crate) async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let poll = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    soon(what, poll).await
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

/// One field of every entry in a list.
pub(crate) fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

#[track_caller]
pub(crate) fn assert_mentions(haystack: impl ToString, needle: &str) {
    let haystack = haystack.to_string();
    assert!(haystack.contains(needle), "expected {needle:?} in: {haystack}");
}

/// Asserts the kind of a JSON-RPC error or of a tool's failure, and that it mentions `needle`.
#[track_caller]
pub(crate) fn assert_refused(outcome: Result<Value, Value>, kind: &str, needle: &str) {
    let error = outcome.expect_err("the call should be refused");
    assert_eq!(error.get("data").unwrap_or(&error)["kind"], kind, "{error}");
    assert_mentions(error, needle);
}

/// The object in a `tools/call` response, as an error if the tool failed.
pub(crate) fn tool_result(response: &Value) -> Result<Value, Value> {
    let result = response.get("result").unwrap_or_else(|| panic!("no result in {response}"));
    let text = text(&result["content"][0]["text"]);
    assert!(text.encode_utf16().count() < 25_000);
    let object = serde_json::from_str(text).unwrap();
    if result["isError"] == true { Err(object) } else { Ok(object) }
}
