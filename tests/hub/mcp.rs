//! Standard MCP on `/sse` and `/mcp`, byte by byte. The official SDKs are in `tests/clients`.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{
    client::{McpSession, last_message, rpc},
    *,
};

/// A client of `/mcp` that, like an older SDK, names no revision in its headers.
pub(crate) struct Http(McpSession);

impl Http {
    pub(crate) async fn with_session(hub: &Hub, path: &'static str) -> Self {
        let session = McpSession::initialize(&hub.into(), path, "cli").await.unwrap();
        Self(McpSession { revision: None, ..session })
    }

    fn stateless(path: &'static str) -> Self {
        Self(McpSession::stateless(path))
    }

    async fn post(&self, hub: &Hub, method: &str, params: Value) -> reqwest::Response {
        self.0.post(&hub.into(), method, &params).send().await.unwrap()
    }

    pub(crate) async fn request(&self, hub: &Hub, method: &str, params: Value) -> Value {
        last_message(self.post(hub, method, params).await).await.unwrap()
    }

    pub(crate) async fn tool(
        &self,
        hub: &Hub,
        name: &str,
        arguments: Value,
    ) -> Result<Value, Value> {
        tool_result(&self.request(hub, "tools/call", rpc::tool_params(name, &arguments)).await)
    }
}

fn hello() -> Value {
    rpc::initialize_params("cli", rpc::REVISION)
}

#[tokio::test]
async fn an_mcp_request_is_answered_on_the_stream_and_without_initialize_in_the_body_too() {
    let hub = Hub::open().await;
    let mut session = Sse::open(&hub, "/sse").await;
    let named = session.event("session").await;
    assert!(session.endpoint.ends_with(text(&named["session_id"])));

    let (status, body) = session.request("tools/list", json!({})).await;
    assert_eq!((status, &body), (200, &session.event("message").await));
    assert_eq!(session.request("initialize", hello()).await, (202, json!("")));
    assert_mentions(&session.event("message").await["result"]["instructions"], "get_pending_tasks");
    assert_eq!(session.request("tools/list", json!({})).await, (202, json!("")));
    assert_eq!(session.event("message").await["result"], body["result"]);

    let (status, body) = session.request("agent_register", json!({"name": "a"})).await;
    assert_eq!((status, &body["result"]["client"]), (200, &json!("cli")));
}

#[tokio::test]
async fn blank_arguments_are_no_arguments() {
    let hub = Hub::open().await;
    let http = Http::with_session(&hub, "/mcp?agent=a").await;
    let (session, mut link) = (Sse::open(&hub, "/sse?agent=b").await, hub.agent("c").await);
    for blank in [json!(null), json!("")] {
        let call = json!({"name": "agent_heartbeat", "arguments": blank});
        let responses = [
            http.request(&hub, "tools/call", call.clone()).await,
            session.request("tools/call", call.clone()).await.1,
            json!({"result": link.ok("tools/call", call).await}),
        ];
        for response in responses {
            assert_eq!(tool_result(&response).unwrap()["status"], "ok");
        }
    }
}

#[tokio::test]
async fn a_client_that_accepts_anything_is_answered_and_one_that_takes_no_stream_is_not() {
    let hub = Hub::open().await;
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    for (accept, status) in [("*/*", 200), ("application/json", 406)] {
        let request = hub.request(Method::POST, "/mcp").header("accept", accept).json(&ping);
        assert_eq!(hub.send(request).await.0, status, "{accept}");
    }
}

#[tokio::test]
async fn a_cancelled_fetch_marks_nothing_as_read() {
    let hub = Hub::open().await;
    let mut session = Sse::open(&hub, "/sse?agent=api").await;
    session.request("initialize", hello()).await;
    assert_eq!(session.event("message").await["id"], "initialize");
    let fetch = json!({"name": "get_pending_tasks", "arguments": {"wait_seconds": 200}, "_meta": {"progressToken": 7}});
    session.request("tools/call", fetch).await;
    while session.event("message").await["method"] != "notifications/progress" {}
    session.post(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "tools/call"}})).await;
    assert_refused(tool_result(&session.event("message").await), "unavailable", "cancelled");

    let task = hub.agent("web").await.delegate("api").await;
    session.event("task.assigned").await;
    assert_eq!(hub.task(&task).await["delivery"], "notified");
}

#[tokio::test]
async fn a_long_wait_becomes_a_stream_with_progress_that_ends_with_its_result_or_when_it_is_cancelled()
 {
    let hub = Hub::open().await;
    let (api, mut web) = (Http::with_session(&hub, "/mcp?agent=api").await, hub.agent("web").await);
    let fetch = json!({"name": "get_pending_tasks", "arguments": {"wait_seconds": 200}, "_meta": {"progressToken": 7}});
    let waiting = api.post(&hub, "tools/call", fetch.clone()).await;
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": rpc::ONLY_ID}});
    api.0.post(&(&hub).into(), "", &json!({})).body(cancel.to_string()).send().await.unwrap();
    assert_refused(tool_result(&last_message(waiting).await.unwrap()), "unavailable", "cancelled");

    let waiting = api.post(&hub, "tools/call", fetch).await;
    assert_eq!(waiting.headers()["content-type"], "text/event-stream");
    let task = web.delegate("api").await;
    let events = waiting.text().await.unwrap();
    assert_mentions(&events, r#""progressToken":7"#);
    assert_mentions(&events, text(&task["id"]));
}

#[tokio::test]
async fn a_tool_call_is_answered_alike_whether_or_not_the_library_reads_it() {
    let hub = Hub::open().await;
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    for (revision, meta) in [("2025-06-18", json!({})), ("2026-07-28", meta)] {
        let session =
            McpSession { revision: Some(revision), ..McpSession::stateless("/mcp?agent=a") };
        let answer = async |tool, named, accepted| {
            let params = json!({"name": tool, "arguments": {}, "_meta": meta});
            let headers = [("accept", accepted), ("mcp-method", "tools/call"), ("mcp-name", named)];
            let headers = headers
                .map(|(name, value): (&str, &str)| (name.parse().unwrap(), value.parse().unwrap()));
            let request = session.post(&(&hub).into(), "tools/call", &params);
            let response = request.headers(headers.into_iter().collect()).send().await.unwrap();
            (response.status(), last_message(response).await.unwrap())
        };
        let (usual, weighted) =
            ("application/json, text/event-stream", "application/json;q=1, text/event-stream");
        for (tool, named) in
            [("agent_list", "agent_list"), ("task_get", "task_get"), ("agent_list", "task_list")]
        {
            assert_eq!(answer(tool, named, usual).await, answer(tool, named, weighted).await);
        }
    }
}

#[tokio::test]
async fn a_session_outlives_the_hub_and_ends_on_delete() {
    let mut hub = Hub::open().await;
    let client = Http::with_session(&hub, "/mcp").await;
    let me = client.tool(&hub, "agent_register", json!({"name": "a"})).await.unwrap();
    assert_eq!(me.get("agent_key"), None);

    hub.crash_and_restart().await;
    let roster = client.tool(&hub, "agent_list", json!({})).await.unwrap();
    let listed = &roster["agents"][0];
    assert_eq!(
        (&listed["id"], &listed["status"], &listed["you"]),
        (&me["id"], &json!("ONLINE"), &json!(true))
    );

    let on_session = |method| {
        hub.request(method, "/mcp").header("mcp-session-id", client.0.id.as_ref().unwrap())
    };
    assert_eq!(hub.send(on_session(Method::GET)).await.0, 405);
    assert_eq!(hub.send(on_session(Method::DELETE)).await.0, 204);
    hub.sees("a", "OFFLINE").await;
    assert_eq!(client.post(&hub, "tools/list", json!({})).await.status(), 404);
}

#[tokio::test]
async fn a_stateless_caller_is_known_by_its_secret_key_and_by_nothing_public() {
    let mut hub = Hub::open().await;
    let client = Http::stateless("/mcp");
    let me = client
        .tool(&hub, "agent_register", json!({"name": "a", "agent_key": "mine"}))
        .await
        .unwrap();
    hub.crash_and_restart().await;

    for wrong in [&json!(null), &json!("mine"), &me["id"]] {
        let outcome = client.tool(&hub, "task_list", json!({"agent_key": wrong})).await;
        assert_refused(outcome, "not_registered", "agent_key");
    }
    let params = json!({"title": "T", "to_agent": "a", "agent_key": me["agent_key"]});
    let task = client.tool(&hub, "task_delegate", params.clone()).await.unwrap();
    assert_eq!(hub.task(&task).await["from_agent"], me["id"]);
    assert_eq!(
        client.request(&hub, "task.delegate", params).await["result"]["from_agent"],
        me["id"]
    );
    assert!(!hub.get("/api/agents").await.to_string().contains(text(&me["agent_key"])));
}

#[tokio::test]
async fn stateless_callers_that_share_a_url_are_one_agent_and_sessions_are_not() {
    let hub = Hub::open().await;
    let shared = Http::stateless("/mcp?agent=api&project=shop");
    let calls = (0..10).map(|_| shared.tool(&hub, "agent_heartbeat", json!({})));
    futures_util::future::try_join_all(calls).await.unwrap();
    Http::with_session(&hub, shared.0.path).await;
    assert_eq!(column(&hub.get("/api/agents").await["agents"], "name"), json!(["api", "api-2"]));
}

#[tokio::test]
async fn every_tool_has_a_schema_that_every_client_accepts() {
    fn lint(schema: &Value) {
        let keywords = ["type", "properties", "required", "items", "enum", "description"];
        assert!(
            schema.as_object().unwrap().keys().all(|key| keywords.contains(&&**key)),
            "{schema}"
        );
        match text(&schema["type"]) {
            "object" => {
                schema["properties"].as_object().iter().flat_map(|it| it.values()).for_each(lint)
            }
            "array" => lint(&schema["items"]),
            scalar => assert!(["string", "integer", "number", "boolean"].contains(&scalar)),
        }
    }
    let hub = Hub::open().await;
    let direct = Http::stateless("/mcp").request(&hub, "tools/list", json!({})).await;
    let legacy = Sse::open(&hub, "/sse").await.request("tools/list", json!({})).await.1;
    let proxied =
        Proxy::named(&hub.client_machine(), "a").await.request("tools/list", json!({})).await;
    assert!(proxied.to_string().len() < 10_000);

    for (list, has_key) in [(direct, true), (legacy, false), (proxied, false)] {
        let tools = list["result"]["tools"].as_array().unwrap();
        assert!(tools.len() >= 10);
        for tool in tools {
            lint(&tool["inputSchema"]);
            let properties = tool["inputSchema"]["properties"].as_object().unwrap();
            assert_eq!(properties.contains_key("agent_key"), has_key);
            assert!(
                !["instance", "peek", "attempt", "wake"]
                    .iter()
                    .any(|it| properties.contains_key(*it))
            );
            let hints = &tool["annotations"];
            assert!(hints["readOnlyHint"] == true || hints["destructiveHint"] == false, "{tool}");
            assert_eq!(hints["openWorldHint"], false);
        }
    }
}

#[tokio::test]
async fn a_wait_becomes_an_mcp_task_that_outlives_the_hub_and_ends_with_the_news() {
    let mut hub = Hub::open().await;
    let request = async |hub: &Hub, method: &str, mut params: Value| {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}},
        });
        let client =
            McpSession { revision: Some("2026-07-28"), ..McpSession::stateless("/mcp?agent=web") };
        let request = (client.post(&hub.into(), method, &params))
            .header("mcp-method", method)
            .header("mcp-name", text(params.get("name").unwrap_or(&params["taskId"])));
        last_message(request.send().await.unwrap()).await.unwrap()
    };
    let _api = hub.agent("api").await;
    let delegate = json!({"name": "task_delegate", "arguments": {"title": "T", "to_agent": "api"}});
    let task = tool_result(&request(&hub, "tools/call", delegate).await).unwrap();
    let wait = json!({"name": "task_wait", "arguments": {"task_ids": [task["id"]]}});
    let open = async || json!({"taskId": request(&hub, "tools/call", wait.clone()).await["result"]["taskId"]});
    let (kept, cancelled) = (open().await, open().await);
    request(&hub, "tasks/cancel", cancelled.clone()).await;

    hub.crash_and_restart().await;
    assert_eq!(request(&hub, "tasks/get", kept.clone()).await["result"]["status"], "working");
    hub.sees("web", "ONLINE").await;
    hub.agent("api").await.update(&task, json!({"status": "DONE", "result": "42"})).await;
    assert_eq!(request(&hub, "tasks/get", cancelled).await["result"]["status"], "cancelled");
    for _ in 0..2 {
        let ended = request(&hub, "tasks/get", kept.clone()).await;
        assert_eq!(tool_result(&ended["result"]).unwrap()["tasks"][0]["news"], "ended");
    }
    assert_eq!(tool_result(&request(&hub, "tools/call", wait).await).unwrap()["timed_out"], false);
    assert_eq!(
        request(&hub, "tasks/get", json!({"taskId": task["id"]})).await["error"]["code"],
        -32602
    );
}
