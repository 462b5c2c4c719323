//! JSON-RPC batches, which MCP 2025-03-26 requires, on every transport and through the proxy.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn tool(id: u64, name: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": name, "arguments": arguments}))
}

fn hello(id: u64) -> Value {
    let client = json!({"name": "cli", "version": "1"});
    let params = json!({"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": client});
    request(id, "initialize", params)
}

fn notification() -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
}

fn mixed() -> Value {
    let ping = request(1, "ping", json!({}));
    json!([ping, notification(), tool(2, "agent_list", json!({})), 7, hello(3)])
}

fn answer_to(answers: &Value, id: impl Into<Value>) -> &Value {
    let id = id.into();
    answers.as_array().expect("an array").iter().find(|it| it["id"] == id).expect("an answer")
}

#[track_caller]
fn assert_answers_mixed(answers: &Value) {
    assert_eq!(answers.as_array().map(Vec::len), Some(4), "{answers}");
    assert_eq!(answer_to(answers, 1)["result"], json!({}));
    assert_mentions(tool_result(answer_to(answers, 2)).unwrap(), "colleague");
    assert_mentions(&answer_to(answers, 3)["error"]["message"], "by itself");
    assert_eq!(answer_to(answers, Value::Null)["error"]["code"], -32600);
}

#[tokio::test]
async fn every_transport_answers_a_batch_with_one_array() {
    let hub = Hub::open().await;
    let _colleague = hub.agent("colleague").await;
    let post = |body: Value| hub.send(hub.request(Method::POST, "/mcp?agent=a").json(&body));
    assert_answers_mixed(&post(mixed()).await.1);
    assert_eq!(post(json!([notification()])).await.0, 202);
    let (status, refusal) = post(vec![notification(); 101].into()).await;
    assert_eq!((status, &refusal["error"]["code"]), (400, &json!(-32600)));
    let stale = hub.request(Method::POST, "/mcp").header("mcp-session-id", "gone").json(&mixed());
    assert_eq!(hub.send(stale).await.0, 404);

    let mut session = Sse::open(&hub, "/sse?agent=b").await;
    let operations = json!([request(1, "agent.list", json!({}))]);
    assert_mentions(&session.post(operations).await.1[0]["result"], "colleague");
    session.post(hello(0)).await;
    assert_eq!(session.event("message").await["result"]["protocolVersion"], "2025-03-26");
    assert_eq!(session.post(mixed()).await.0, 202);
    assert_answers_mixed(&session.event("message").await);

    let mut link = hub.agent("c").await;
    link.send_text(mixed().to_string()).await;
    assert_answers_mixed(&link.find(Value::is_array).await.unwrap());

    let mut proxy = Proxy::named(&hub.client_machine(), "d").await;
    proxy.write(json!([notification()])).await;
    proxy.write(mixed()).await;
    assert_answers_mixed(&proxy.next_message().await);
    proxy.write("[]").await;
    assert_eq!(proxy.next_message().await["error"]["code"], -32600);
}

#[tokio::test]
async fn a_proxys_batch_marks_its_news_as_read_and_outlives_a_cancelled_call() {
    let hub = Hub::open().await;
    let mut proxy = Proxy::named(&hub.client_machine(), "api").await;
    proxy.me().await;
    let mut sender = hub.agent("sender").await;
    let task = sender.delegate("api").await;
    let fetch = |id| tool(id, "get_pending_tasks", json!({}));
    proxy.write(json!([fetch(11), fetch(12)])).await;
    assert_mentions(answer_to(&proxy.next_message().await, 11), text(&task["id"]));
    hub.task_reaches(&task, "delivery", "read").await;

    let sent =
        proxy.ok("task_delegate", json!({"title": "Never done", "to_agent": "sender"})).await;
    let wait = tool(13, "task_wait", json!({"task_id": sent["id"], "timeout_seconds": 200}));
    proxy.write(json!([wait, request(14, "ping", json!({}))])).await;
    let params = json!({"requestId": 13});
    proxy
        .write(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}))
        .await;
    assert_eq!(answer_to(&proxy.next_message().await, 14)["result"], json!({}));
}
