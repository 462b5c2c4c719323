//! A hub's process, and HTTP requests to it.

use std::{
    process::{ExitStatus, Stdio},
    time::Duration,
};

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::{
    process::{Child, Command},
    time::timeout,
};

use crate::{
    Machine, Socket,
    assertions::{entries, text},
    client::{Endpoint, WebSocket},
    process::{free_port, greeting, signal},
    wait::soon,
};

/// How soon a wait looks again although `/ws` is quiet. Heartbeats, for one, are not announced.
const UNANNOUNCED_CHANGE_POLL: Duration = Duration::from_millis(250);

pub struct Hub {
    pub machine: Machine,
    pub port: u16,
    /// The token that the test's own requests carry.
    pub token: Option<String>,
    pub process: Option<Child>,
    /// The HTTP client. The fields above override its port and token, because tests change them.
    http: Endpoint,
}

impl Hub {
    pub async fn open() -> Self {
        Self::on(Machine::new()).await
    }

    pub async fn with(setting: &str, value: &str) -> Self {
        Self::on(Machine::new().with_env(setting, value)).await
    }

    /// A hub that requires tokens. The test's own token is an operator's.
    pub async fn guarded() -> Self {
        let mut hub = Self::with("BRIDGE_REQUIRE_TOKEN", "true").await;
        hub.token = Some(hub.machine.token("admin", "operator").await);
        hub
    }

    pub async fn on(machine: Machine) -> Self {
        let mut hub = Self::stopped(machine);
        hub.start().await;
        hub
    }

    pub fn stopped(machine: Machine) -> Self {
        let port = free_port();
        Self { machine, port, token: None, process: None, http: Endpoint::without_keep_alive(port) }
    }

    pub async fn start(&mut self) {
        let mut serve = self.machine.command("agent-bridge");
        serve.arg("serve");
        self.start_with(serve).await;
    }

    /// Starts the hub by a command of the test's own, and waits until it listens.
    pub async fn start_with(&mut self, mut serve: Command) {
        serve.env("SERVER_PORT", self.port.to_string()).env("LOG_LEVEL", "error");
        let mut process = serve.stdout(Stdio::piped()).spawn().unwrap();
        let greeting = greeting(&mut process).await;
        assert!(greeting.ends_with(&format!(":{}", self.port)), "{greeting}");
        self.process = Some(process);
    }

    /// Starts the hub so that a write past the limit on file size fails instead of killing it.
    #[cfg(target_os = "linux")]
    pub async fn start_ready_for_a_full_disk(&mut self) {
        let mut serve = self.machine.command("bash");
        serve.args(["-c", "trap '' XFSZ; exec agent-bridge serve 2>/dev/null"]);
        self.start_with(serve).await;
    }

    #[cfg(target_os = "linux")]
    pub async fn limit_file_size(&self, bytes: &str) {
        let pid = self.process.as_ref().unwrap().id().unwrap();
        self.machine.shell(&format!("prlimit --pid {pid} --fsize={bytes}:")).await;
    }

    /// Sends `kill -9`.
    pub async fn kill(&mut self) {
        self.process.take().unwrap().kill().await.unwrap();
    }

    pub async fn stop(&mut self) -> ExitStatus {
        self.signal("TERM");
        soon("the hub's exit", self.process.take().unwrap().wait()).await.unwrap()
    }

    pub async fn crash_and_restart(&mut self) {
        self.kill().await;
        self.start().await;
    }

    pub fn signal(&self, name: &str) {
        signal(self.process.as_ref().unwrap(), name);
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Another machine that is set up to use this hub.
    pub fn client_machine(&self) -> Machine {
        Machine::client_of(&self.url())
    }

    /// A request that carries no token.
    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        Endpoint::from(self).with_token(None).request(method, path)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        Endpoint::from(self).request(method, path)
    }

    /// Makes a request with this token, such as `PATCH /api/tasks/t-1`. A null body is left out.
    pub async fn ask(&self, token: &str, route: &str, body: Value) -> (u16, Value) {
        let (method, path) = route.split_once(' ').unwrap();
        let request = self.anonymous(method.parse().unwrap(), path).bearer_auth(token);
        self.send(if body.is_null() { request } else { request.json(&body) }).await
    }

    /// Returns the status, and the body as JSON or else as a string.
    pub async fn send(&self, request: RequestBuilder) -> (u16, Value) {
        status_and_body(request).await
    }

    pub async fn get(&self, path: &str) -> Value {
        let (status, body) = self.send(self.request(Method::GET, path)).await;
        assert_eq!(status, 200, "{body}");
        body
    }

    pub async fn task(&self, task: &Value) -> Value {
        self.get(&format!("/api/tasks/{}", text(&task["id"]))).await
    }

    /// Waits until something holds of the hub's agents or tasks. It looks again whenever `/ws`
    /// announces a change, which is sooner and cheaper than polling.
    pub async fn until(&self, what: &str, mut holds: impl AsyncFnMut() -> bool) {
        let wait = async {
            let mut watcher = None;
            while !holds().await {
                let socket = match &mut watcher {
                    Some(socket) => socket,
                    none => none.insert(WebSocket::open(&self.into(), "/ws").await.unwrap()),
                };
                // The hub drops a watcher that is slow to answer its pings.
                if let Ok(Err(_)) = timeout(UNANNOUNCED_CHANGE_POLL, socket.receive()).await {
                    watcher = None;
                }
            }
        };
        soon(what, wait).await
    }

    /// Waits until a field of a task has this value, and returns the task.
    pub async fn task_reaches(&self, task: &Value, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        self.until(&format!("{field} is {value}"), async || self.task(task).await[field] == value)
            .await;
        self.task(task).await
    }

    /// A registered agent on `/ws_proxy`.
    pub async fn agent(&self, name: &str) -> Socket {
        self.register(self.token.as_deref(), json!({"name": name})).await
    }

    pub async fn register(&self, token: Option<&str>, registration: Value) -> Socket {
        let mut socket = Socket::open(self, "/ws_proxy", token).await;
        socket.agent = socket.ok("agent.register", registration).await;
        socket
    }

    /// Waits until the agent of that name has this status, and returns it.
    pub async fn sees(&self, name: &str, status: &str) -> Value {
        let mut found = None;
        self.until(&format!("{name} is {status}"), async || {
            let page = self.get(&format!("/api/agents?status={status}")).await;
            found = entries(&page["agents"]).find(|agent| agent["name"] == name).cloned();
            found.is_some()
        })
        .await;
        found.unwrap()
    }
}

impl From<&Hub> for Endpoint {
    fn from(hub: &Hub) -> Self {
        let mut endpoint = hub.http.clone().with_token(hub.token.clone());
        endpoint.port = hub.port;
        endpoint
    }
}

pub(crate) async fn status_and_body(request: RequestBuilder) -> (u16, Value) {
    let response = soon("a response", request.send()).await.unwrap();
    let status = response.status().as_u16();
    (status, json_or_string(soon("a body", response.text()).await.unwrap()))
}

pub(crate) fn json_or_string(text: String) -> Value {
    serde_json::from_str(&text).unwrap_or_else(|_| text.into())
}
