//! Every route and every operation, tried with every kind of token and with none.

use std::collections::BTreeSet;

use bridge_protocol::Method as Operation;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::harness::*;

/// The columns of both tables, each with the flags of its token. The agent, the task, the file and the sessions that a
/// request names are all `owner`'s: a machine of Ann's, in the project `shop`.
const CALLERS: [(&str, &str); 13] = [
    ("nobody", ""),
    ("viewer", "--role viewer"),
    ("stranger", "--owner ann"),
    ("bobs-pc", "--owner bob"),
    ("bob", "--owner bob --role member"),
    ("far-viewer", "--role viewer --project blog"),
    ("far-agent", "--owner ann --project blog"),
    ("far-member", "--owner ann --role member --project blog"),
    ("far-operator", "--role operator --project blog"),
    ("owner", "--owner ann --project shop"),
    ("ann", "--owner ann --role member"),
    ("near-operator", "--role operator --project shop"),
    ("chief", "--role operator"),
];

/// The task's title and the file's content.
const PRIVATE: &str = "words of the owner";
/// In place of a status: a success whose body has those words. No other answer may have them.
const SEES: u16 = 0;

/// In the order in which they are tried, so what ends something comes after what needs it.
#[rustfmt::skip]
const ROUTES: &[(&str, [u16; CALLERS.len()])] = &[
    //                                                                             far   far   far   far               near
    //                                               none  view  strng bobpc bob   view  agent membr oper  owner ann   oper  oper
    ("GET /",                                       [200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("GET /assets/{*name}",                         [200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("GET /health",                                 [200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("GET /metrics",                                [401,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("GET /api/openapi.json",                       [401,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("GET /api/stats",                              [401,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("GET /api/activity",                           [401,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("GET /api/usage",                              [401,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("GET /api/session",                            [401,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("POST /api/session",                           [401,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("DELETE /api/session",                         [401,  204,  204,  204,  204,  204,  204,  204,  204,  204,  204,  204,  204]),
    ("GET /api/agents",                             [401,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("GET /api/agents/{id}",                        [401,  200,  200,  200,  200,  404,  404,  404,  404,  200,  200,  200,  200]),
    ("PATCH /api/agents/{id}",                      [401,  403,  403,  403,  403,  404,  404,  404,  404,  200,  200,  200,  200]),
    ("DELETE /api/agents/{id}/shared_with/{owner}", [401,  403,  403,  403,  403,  404,  404,  404,  404,  403,  409,  409,  409]),
    ("GET /api/tasks",                              [401,  SEES, 200,  200,  200,  200,  200,  200,  200,  SEES, SEES, SEES, SEES]),
    ("GET /api/tasks/{id}",                         [401,  SEES, 403,  403,  403,  404,  404,  404,  404,  SEES, SEES, SEES, SEES]),
    ("PATCH /api/tasks/{id}",                       [401,  403,  403,  403,  403,  403,  403,  404,  404,  403,  SEES, SEES, SEES]),
    ("GET /api/tasks/{id}/events",                  [401,  200,  403,  403,  403,  404,  404,  404,  404,  200,  200,  200,  200]),
    ("GET /api/tasks/{id}/log",                     [401,  200,  403,  403,  403,  404,  404,  404,  404,  200,  200,  200,  200]),
    ("POST /api/files",                             [401,  403,  201,  201,  201,  403,  201,  201,  201,  201,  201,  201,  201]),
    ("GET /api/files/{id}",                         [401,  SEES, 403,  403,  403,  404,  404,  404,  404,  SEES, SEES, SEES, SEES]),
    ("GET /api/tokens",                             [401,  403,  403,  403,  403,  403,  403,  403,  403,  403,  403,  403,  200]),
    ("POST /api/tokens",                            [401,  403,  403,  403,  403,  403,  403,  403,  403,  403,  403,  403,  201]),
    ("POST /api/tokens/{name}/rotate",              [401,  403,  403,  403,  403,  403,  403,  403,  403,  403,  403,  403,  200]),
    ("DELETE /api/tokens/{name}",                   [401,  403,  403,  403,  403,  403,  403,  403,  403,  403,  403,  403,  204]),
    ("GET /ws",                                     [401,  SEES, 101,  101,  101,  101,  101,  101,  101,  SEES, SEES, SEES, SEES]),
    ("GET /ws_proxy",                               [401,  101,  101,  101,  101,  101,  101,  101,  101,  101,  101,  101,  101]),
    ("GET /sse",                                    [401,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200,  200]),
    ("POST /messages",                              [401,  404,  404,  404,  404,  404,  404,  404,  404,  200,  404,  404,  404]),
    ("POST /mcp",                                   [401,  404,  404,  404,  404,  404,  404,  404,  404,  200,  404,  404,  404]),
    ("DELETE /mcp",                                 [401,  404,  404,  404,  404,  404,  404,  404,  404,  204,  404,  404,  404]),
    ("POST /api/tasks",                             [401,  403,  403,  403,  201,  403,  403,  404,  404,  403,  201,  201,  201]),
    ("POST /api/agents/{id}/retire",                [401,  403,  403,  403,  403,  404,  404,  404,  404,  200,  200,  200,  200]),
    ("POST /api/tasks/{id}/purge",                  [401,  403,  403,  403,  403,  403,  403,  403,  404,  403,  403,  200,  200]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Answer {
    /// HTTP's 401.
    Shut,
    /// `forbidden`.
    Deny,
    /// `not_registered`.
    Anon,
    /// There is no such task or agent.
    Gone,
    /// The new task waits for a yes.
    Held,
    Done,
    /// Done, with the private words in the result.
    Sees,
}
use Answer::*;

/// Whoever registers is an agent like any other, even with an operator's token.
#[rustfmt::skip]
const OPERATIONS: &[(&str, [Answer; CALLERS.len()])] = &[
    //                                                     far   far   far   far               near
    //                       none  view  strng bobpc bob   view  agent membr oper  owner ann   oper  oper
    ("agent.register",      [Shut, Deny, Done, Done, Deny, Deny, Done, Deny, Done, Done, Deny, Done, Done]),
    ("agent.heartbeat",     [Shut, Anon, Done, Done, Anon, Anon, Done, Anon, Done, Done, Anon, Done, Done]),
    ("agent.update_status", [Shut, Anon, Done, Done, Anon, Anon, Done, Anon, Done, Done, Anon, Done, Done]),
    ("agent.list",          [Shut, Done, Done, Done, Done, Done, Done, Done, Done, Done, Done, Done, Done]),
    ("task.pending",        [Shut, Anon, Done, Done, Anon, Anon, Done, Anon, Done, Sees, Anon, Done, Done]),
    ("task.list",           [Shut, Anon, Done, Done, Anon, Anon, Done, Anon, Done, Sees, Anon, Done, Done]),
    ("task.get",            [Shut, Anon, Deny, Deny, Anon, Anon, Gone, Anon, Gone, Sees, Anon, Deny, Deny]),
    ("task.wait",           [Shut, Anon, Deny, Deny, Anon, Anon, Gone, Anon, Gone, Sees, Anon, Deny, Deny]),
    ("task.update",         [Shut, Anon, Deny, Deny, Anon, Anon, Gone, Anon, Gone, Sees, Anon, Deny, Deny]),
    ("task.log",            [Shut, Anon, Deny, Deny, Anon, Anon, Gone, Anon, Gone, Done, Anon, Deny, Deny]),
    ("inbox.ack",           [Shut, Anon, Done, Done, Anon, Anon, Done, Anon, Done, Done, Anon, Done, Done]),
    ("agent.message",       [Shut, Anon, Done, Deny, Anon, Anon, Gone, Anon, Gone, Done, Anon, Deny, Deny]),
    ("task.delegate",       [Shut, Anon, Done, Held, Anon, Anon, Gone, Anon, Gone, Done, Anon, Held, Held]),
];

#[test]
fn the_tables_have_a_row_for_every_route_and_every_operation() {
    let routes: BTreeSet<_> = ROUTES.iter().map(|(route, _)| route.to_string()).collect();
    assert_eq!(routes, bridge_server::routes());
    let operations: BTreeSet<_> = OPERATIONS.iter().map(|(name, _)| *name).collect();
    assert_eq!(operations, Operation::ALL.iter().map(|it| it.name()).collect());
}

#[tokio::test]
async fn each_route_answers_each_token_as_the_table_says() {
    let scene = Scene::new().await;
    let (_stream, endpoint) = scene.stream("owner").await;
    let session = scene.session("owner").await;
    for (route, expected) in ROUTES {
        let mut answers = Vec::new();
        for (caller, _) in CALLERS {
            answers.push(scene.visit(caller, route, &endpoint, &session).await);
        }
        assert_eq!(answers, expected, "{route}");
    }
}

#[tokio::test]
async fn each_operation_answers_each_token_as_the_table_says_on_every_transport() {
    for path in ["/ws_proxy", "/sse", "/mcp"] {
        let scene = Scene::new().await;
        for (column, (caller, _)) in CALLERS.into_iter().enumerate() {
            let mut line = Line::open(&scene, caller, path).await;
            for (operation, expected) in OPERATIONS {
                let answer = line.call(&scene, caller, operation).await;
                // A tool's reply to a write repeats nothing of the task.
                let is_brief =
                    (path, *operation, expected[column]) == ("/mcp", "task.update", Sees);
                assert_eq!(
                    answer,
                    if is_brief { Done } else { expected[column] },
                    "{operation} by {caller} on {path}"
                );
            }
        }
    }
}

#[tokio::test]
async fn a_request_that_fits_no_route_is_refused_in_json() {
    let hub = Hub::guarded().await;
    let cases =
        [("GET", "/api/nothing", 404), ("PUT", "/api/tasks", 405), ("GET", "/api/tasks/%FF", 400)];
    for (method, path, expected) in cases {
        let (status, refusal) = hub.send(hub.request(method.parse().unwrap(), path)).await;
        assert_eq!((status, &refusal["kind"]), (expected, &json!("invalid_params")), "{path}");
    }
}

/// A guarded hub on which `owner`'s agent, now offline, has a task with a file.
struct Scene {
    hub: Hub,
    tokens: Vec<(&'static str, String)>,
    task: Value,
    file: Value,
}

impl Scene {
    async fn new() -> Self {
        let hub = Hub::guarded().await;
        let mut tokens = Vec::new();
        for (name, flags) in &CALLERS[1..] {
            tokens.push((
                *name,
                hub.machine.token_with(name, &Vec::from_iter(flags.split(' '))).await,
            ));
        }
        let mut scene = Self { hub, tokens, task: Value::Null, file: Value::Null };
        let upload = scene.request("owner", "POST", "/api/files?name=f").body(PRIVATE);
        scene.file = scene.hub.send(upload).await.1;
        let mut agent = scene.hub.register(scene.token("owner"), json!({"name": "a"})).await;
        let task = json!({"title": PRIVATE, "to_agent": "a", "files": scene.file["id"]});
        scene.task = agent.ok("task.delegate", task).await;
        agent.update(&scene.task, json!({"status": "IN_PROGRESS"})).await;
        drop(agent);
        scene.hub.sees("a", "OFFLINE").await;
        scene
    }

    fn token(&self, caller: &str) -> Option<&str> {
        self.tokens.iter().find(|(name, _)| *name == caller).map(|(_, token)| token.as_str())
    }

    fn request(&self, caller: &str, method: &str, path: &str) -> RequestBuilder {
        let request = self.hub.anonymous(method.parse().unwrap(), path);
        let request = request.header("accept", "application/json, text/event-stream");
        self.token(caller).iter().fold(request, RequestBuilder::bearer_auth)
    }

    /// A session on `/sse`, and where to post to it.
    async fn stream(&self, caller: &str) -> (reqwest::Response, String) {
        let mut stream = self.request(caller, "GET", "/sse").send().await.unwrap();
        let greeting = soon("the endpoint", stream.chunk()).await.unwrap().unwrap();
        let greeting = String::from_utf8_lossy(&greeting);
        let endpoint = greeting.lines().find_map(|line| line.strip_prefix("data: "));
        (stream, endpoint.unwrap().into())
    }

    /// The id of a session on `/mcp`.
    async fn session(&self, caller: &str) -> String {
        let client = json!({"name": "cli", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        let request = self.request(caller, "POST", "/mcp").json(&rpc("initialize", hello));
        request.send().await.unwrap().headers()["mcp-session-id"].to_str().unwrap().into()
    }

    /// One request does for every route, because each ignores what is meant for the others.
    async fn visit(&self, caller: &str, route: &str, endpoint: &str, session: &str) -> u16 {
        let (method, path) = route.split_once(' ').unwrap();
        let path = path
            .replace("agents/{id}", &format!("agents/{}", text(&self.task["to_agent"])))
            .replace("tasks/{id}", &format!("tasks/{}", text(&self.task["id"])))
            .replace("files/{id}", &format!("files/{}", text(&self.file["id"])))
            .replace("{name}", "spare")
            .replace("{owner}", "bob")
            .replace("{*name}", "index.js");
        let path = if path == "/messages" { endpoint.into() } else { format!("{path}?name=f") };
        let request = self.request(caller, method, &path).header("mcp-session-id", session);
        let request = match method {
            "GET" if route.starts_with("GET /ws") => request
                .header("connection", "upgrade")
                .header("upgrade", "websocket")
                .header("sec-websocket-version", "13")
                .header("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA=="),
            "GET" | "DELETE" => request,
            "PATCH" if route.contains("/tasks/") => request.json(&json!({"note": "Hello"})),
            _ if route.contains("/api/") => request.json(&json!({
                "name": "spare", "title": "T", "to_agent": "a", "paused_until": "2000-01-01T00:00:00Z",
            })),
            _ => request.json(&rpc("agent.list", json!({}))),
        };
        let response = soon("a response", request.send()).await.unwrap();
        let status = response.status().as_u16();
        let body = match (route, status) {
            ("GET /ws", 101) => {
                let mut watcher = Socket::open(&self.hub, "/ws", self.token(caller)).await;
                watcher.find(|_| true).await.unwrap().to_string()
            }
            ("GET /ws_proxy", 101) | ("GET /sse", 200) => String::new(),
            _ => soon("a body", response.text()).await.unwrap(),
        };
        assert!(status < 300 || !body.contains(PRIVATE), "{route} told {caller}: {body}");
        if body.contains(PRIVATE) { SEES } else { status }
    }
}

/// A caller's own connection.
enum Line {
    /// Without a token there is none to be had, so each call is tried without one.
    Lacking(&'static str, &'static str),
    Link(Box<Socket>),
    Sse {
        _stream: reqwest::Response,
        endpoint: String,
    },
    Mcp {
        session: String,
    },
}

impl Line {
    async fn open(scene: &Scene, caller: &str, path: &'static str) -> Self {
        match (path, scene.token(caller)) {
            ("/ws_proxy", None) => Self::Lacking("GET", path),
            ("/sse", None) => Self::Lacking("POST", "/messages"),
            (_, None) => Self::Lacking("POST", path),
            ("/ws_proxy", token) => Self::Link(Socket::open(&scene.hub, path, token).await.into()),
            ("/sse", _) => {
                let (_stream, endpoint) = scene.stream(caller).await;
                Self::Sse { _stream, endpoint }
            }
            _ => Self::Mcp { session: scene.session(caller).await },
        }
    }

    /// All ask for the name of `owner`'s agent, and only `owner` may become that agent by it.
    async fn call(&mut self, scene: &Scene, caller: &str, operation: &str) -> Answer {
        let task = &scene.task["id"];
        let mut params = json!({
            "name": "a", "title": "T", "text": "Hello", "note": "Hello",
            "task_id": task, "task_ids": [task], "ids": [task], "timeout_seconds": "1ms", "lines": [],
        });
        if ["agent.message", "task.delegate"].contains(&operation) {
            params = json!({"to_agent": scene.task["to_agent"], "title": "T", "text": "Hello"});
        }
        let post = |path| scene.request(caller, "POST", path);
        let request = match self {
            Self::Link(socket) => return Answer::of(socket.call(operation, params).await),
            Self::Lacking(method, path) => scene.request(caller, method, path),
            Self::Sse { endpoint, .. } => post(endpoint.as_str()),
            Self::Mcp { session } => post("/mcp").header("mcp-session-id", &*session),
        };
        // Where there is a tool, `/mcp` is tried with that, as its clients do.
        let tool = Operation::find(operation).unwrap().tool();
        let tool = tool.filter(|_| matches!(self, Self::Mcp { .. }));
        let message = match &tool {
            Some(tool) => rpc("tools/call", json!({"name": tool.name, "arguments": params})),
            None => rpc(operation, params),
        };
        let (status, mut response) = scene.hub.send(request.json(&message)).await;
        if let Some(events) = response.as_str() {
            let last = events.lines().filter_map(|line| line.strip_prefix("data: ")).next_back();
            response = serde_json::from_str(last.unwrap()).unwrap();
        }
        match response.get("result") {
            _ if status == 401 => Shut,
            Some(_) if tool.is_some() => Answer::of(tool_result(&response)),
            result => Answer::of(result.cloned().ok_or(response["error"].clone())),
        }
    }
}

impl Answer {
    fn of(outcome: Result<Value, Value>) -> Self {
        let (Ok(value) | Err(value)) = &outcome;
        let kind = value.get("data").unwrap_or(value)["kind"].as_str();
        match (outcome.is_ok(), kind, value.to_string().contains(PRIVATE)) {
            (true, _, true) => Sees,
            (true, _, false) if value["awaits_acceptance"] == true => Held,
            (true, _, false) => Done,
            (false, Some("task_not_found" | "agent_not_found"), false) => Gone,
            (false, Some("forbidden"), false) => Deny,
            (false, Some("not_registered"), false) => Anon,
            _ => panic!("an answer that no cell stands for: {value}"),
        }
    }
}

fn rpc(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}
