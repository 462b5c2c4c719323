//! What a hub logs about a request, what it keeps out of the log, and what it compresses.

use std::fs::{self, File};

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::harness::*;

async fn hub_that_logs(machine: Machine, level: &str) -> Hub {
    let mut serve = machine.command("agent-bridge");
    serve.args(["serve", "--log-level", level]).stderr(File::create(machine.path("log")).unwrap());
    let mut hub = Hub::stopped(machine);
    hub.start_with(serve).await;
    hub
}

fn log(hub: &Hub) -> String {
    fs::read_to_string(hub.machine.path("log")).unwrap()
}

async fn send(request: RequestBuilder) -> Response {
    soon("a response", request.send()).await.unwrap()
}

fn header(response: &Response, name: &str) -> String {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap()).into()
}

fn post_mcp(hub: &Hub, path: &str, method: &str, params: Value) -> RequestBuilder {
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    hub.request(Method::POST, path).json(&message)
}

/// The line of the log that an error's message refers its reader to.
fn logged_detail(hub: &Hub, message: &Value) -> String {
    let (_, id) = text(message).trim_end_matches('.').rsplit_once("request ").expect("no id");
    let log = log(hub);
    log.lines().rfind(|line| line.contains(id)).unwrap_or_else(|| panic!("{id}: {log}")).into()
}

#[tokio::test]
async fn no_secret_reaches_the_log_at_the_most_verbose_level() {
    let mut webhook = Mock::start().await;
    let machine = Machine::new()
        .with_env("BRIDGE_REQUIRE_TOKEN", "true")
        .with_env("BRIDGE_WEBHOOK_URL", format!("{}/hidden-path", webhook.url))
        .with_env("BRIDGE_WEBHOOK_SECRET", "hidden-signing-key");
    let mut hub = hub_that_logs(machine, "trace").await;
    hub.token = Some(hub.machine.token("admin", "operator").await);
    let mut secrets = vec!["hidden".to_owned(), hub.token.clone().unwrap()];

    let create = hub.request(Method::POST, "/api/tokens").json(&json!({"name": "laptop"}));
    let (_, issued) = hub.send(create).await;
    let code = text(&issued["sign_in_code"]);
    let signed_in = send(hub.anonymous(Method::POST, "/api/session").bearer_auth(code)).await;
    let cookie = header(&signed_in, "set-cookie").split(';').next().unwrap().to_owned();
    let as_browser = hub.anonymous(Method::GET, "/api/tasks").header("cookie", &cookie);
    assert_eq!(hub.send(as_browser).await.0, 200);
    let session = cookie.split_once('=').unwrap().1;
    secrets.extend([text(&issued["token"]), code, session].map(String::from));

    let stream = Sse::open(&hub, "/sse?agent=streamer").await;
    assert_eq!(stream.request("tools/call", json!({"name": "agent_list"})).await.0, 200);
    secrets.push(stream.endpoint.split_once("session_id=").unwrap().1.into());

    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let session_id =
        header(&send(post_mcp(&hub, "/mcp", "initialize", hello)).await, "mcp-session-id");
    let list =
        post_mcp(&hub, "/mcp", "tools/list", json!({})).header("mcp-session-id", &session_id);
    assert_eq!(hub.send(list).await.0, 200);
    let (_, keyed) = hub.send(post_mcp(&hub, "/mcp", "agent.register", json!({"name": "k"}))).await;
    let key = text(&keyed["result"]["agent_key"]);
    let call = json!({"name": "task_list", "arguments": {"agent_key": key}});
    tool_result(&hub.send(post_mcp(&hub, "/mcp", "tools/call", call)).await.1).unwrap();
    secrets.extend([session_id, key.into()]);

    let mut agent = hub.agent("a").await;
    let delegation = json!({"title": "hidden title", "to_agent": "a"});
    let (_, task) = hub.send(hub.request(Method::POST, "/api/tasks").json(&delegation)).await;
    agent.update(&task, json!({"status": "INPUT_REQUIRED", "note": "hidden question"})).await;
    webhook.next().await.answer(500, json!({}));
    eventually("the webhook's failure", async || log(&hub).contains("did not take")).await;

    let mistyped =
        hub.anonymous(Method::GET, "/api/tasks/hidden?token=hidden").bearer_auth("hidden");
    assert_eq!(hub.send(mistyped.header("x-request-id", "hidden")).await.0, 401);
    assert_eq!(hub.send(hub.request(Method::GET, "/hidden")).await.0, 404);

    let log = log(&hub);
    assert_mentions(&log, "method=POST route=/messages id=");
    assert_mentions(&log, "route=/api/tasks/{id} ");
    assert_mentions(&log, &format!("task={}", text(&task["id"])));
    for secret in secrets {
        assert!(!log.contains(&secret), "{secret} is in: {log}");
    }
}

#[tokio::test]
async fn every_answer_has_a_new_id_and_the_default_level_logs_no_request() {
    let hub = hub_that_logs(Machine::new(), "info").await;
    let before = log(&hub);
    let requests = [
        hub.request(Method::GET, "/api/stats"),
        hub.request(Method::GET, "/api/stats").header("x-request-id", "mine"),
        hub.request(Method::GET, "/api/stats").header("origin", "https://other.example"),
        hub.request(Method::GET, "/nowhere"),
        hub.request(Method::GET, "/sse"),
    ];
    let mut seen = vec![String::new(), "mine".into()];
    for request in requests {
        let id = header(&send(request).await, "x-request-id");
        assert!(!seen.contains(&id), "{id:?}");
        seen.push(id);
    }
    hub.agent("a").await.delegate("a").await;
    assert_eq!(log(&hub), before);
}

#[tokio::test]
async fn on_every_transport_a_failures_detail_is_only_logged_with_its_request_and_task() {
    let hub = hub_that_logs(Machine::new().on_sqlite(), "error").await;
    let mut agent = hub.agent("a").await;
    let tool = async |name, arguments| {
        let params = json!({"name": name, "arguments": arguments});
        tool_result(&hub.send(post_mcp(&hub, "/mcp?agent=b", "tools/call", params)).await.1)
    };
    tool("agent_list", json!({})).await.unwrap();
    let task = agent.delegate("b").await;
    let id = text(&task["id"]);
    let store = rusqlite::Connection::open(hub.machine.data_dir().join("hub.db")).unwrap();
    store.execute_batch("DROP TABLE events").unwrap();

    let response = send(hub.request(Method::GET, &format!("/api/tasks/{id}"))).await;
    let request_id = header(&response, "x-request-id");
    let by_rest = response.json::<Value>().await.unwrap()["error"].take();
    assert_mentions(&by_rest, &request_id);
    let by_tool = tool("task_get", json!({"task_id": id})).await.unwrap_err()["error"].take();
    let write = agent.call("task.update", json!({"task_id": id, "note": "Hurry"})).await;
    for message in [by_rest, by_tool, write.unwrap_err()["message"].take()] {
        assert_mentions(&message, "Try again");
        assert!(!text(&message).contains("events"), "{message}");
        let detail = logged_detail(&hub, &message);
        assert_mentions(&detail, "no such table: events");
        assert_mentions(&detail, id);
    }
}

#[tokio::test]
async fn an_unreachable_database_is_named_to_the_caller_and_its_password_to_nobody() {
    let mut postgres = PostgresServer::open().await;
    let url = postgres.database.url().replacen('@', ":sesame@", 1);
    let hub = hub_that_logs(Machine::new().with_env("BRIDGE_DATABASE_URL", url), "trace").await;
    hub.agent("a").await.delegate("a").await;

    postgres.crash().await;
    let (status, error) = hub.send(hub.request(Method::GET, "/api/stats")).await;
    assert_eq!(status, 503);
    assert_mentions(&error, "cannot be reached");
    assert!(!format!("{error}{}", log(&hub)).contains("sesame"));
}

#[tokio::test]
async fn only_the_dashboards_files_are_compressed() {
    let hub = Hub::open().await;
    // The usual client would unpack a reply, and drop the header.
    let client = reqwest::Client::builder().no_gzip().tls_certs_only([]).build().unwrap();
    let get = |path| client.get(format!("{}{path}", hub.url())).header("accept-encoding", "gzip");
    let cases = [
        ("/", "gzip"),
        ("/assets/index.js", "gzip"),
        ("/api/openapi.json", ""),
        ("/api/session", ""),
        ("/sse", ""),
    ];
    for (path, encoding) in cases {
        assert_eq!(header(&send(get(path)).await, "content-encoding"), encoding, "{path}");
    }

    let plain = send(client.get(format!("{}/assets/index.js", hub.url()))).await;
    assert_eq!(header(&plain, "content-encoding"), "");
    let cached = get("/assets/index.js").header("if-none-match", header(&plain, "etag"));
    assert_eq!(send(cached).await.status(), 304);
}
