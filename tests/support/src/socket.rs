//! A test's WebSocket, on which calls may overlap and messages are claimed in any order.

use serde_json::{Value, json};

use crate::{
    client::{Endpoint, WebSocket, rpc},
    wait::soon,
};

/// Some tests send many megabytes.
const READ_BUFFER_BYTES: usize = 64 << 10;

/// The socket answers pings only while the test is reading it.
pub struct Socket {
    /// The answer to its `agent.register`, if it has registered.
    pub agent: Value,
    connection: WebSocket,
    /// The messages that have arrived and that the test has not yet asked for.
    unclaimed: Vec<Value>,
    last_id: u64,
}

impl Socket {
    pub async fn open(server: impl Into<Endpoint>, path: &str, token: Option<&str>) -> Self {
        let endpoint = server.into().with_token(token.map(String::from));
        let connection =
            WebSocket::with_read_buffer(&endpoint, path, READ_BUFFER_BYTES).await.unwrap();
        Self { agent: Value::Null, connection, unclaimed: Vec::new(), last_id: 0 }
    }

    pub async fn send_text(&mut self, text: impl Into<String>) {
        // The test sees a closed connection when it reads the answer.
        let _ = self.connection.send(text.into()).await;
    }

    /// Sends a request, and returns its id.
    pub async fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send_text(rpc::request(self.last_id, method, &params)).await;
        self.last_id
    }

    /// Waits for the answer to a request. If the connection closes first, the error is `null`.
    pub async fn finish(&mut self, id: u64) -> Result<Value, Value> {
        let mut response = self.find(|message| message["id"] == id).await.ok_or(Value::Null)?;
        response.get_mut("result").map(Value::take).ok_or(response["error"].take())
    }

    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        let id = self.begin(method, params).await;
        self.finish(id).await
    }

    /// Makes a call that must succeed.
    pub async fn ok(&mut self, method: &str, params: Value) -> Value {
        self.call(method, params).await.unwrap_or_else(|error| panic!("{method}: {error}"))
    }

    pub async fn delegate(&mut self, to: &str) -> Value {
        self.ok("task.delegate", json!({"title": "Add the endpoint", "to_agent": to})).await
    }

    pub async fn update(&mut self, task: &Value, mut params: Value) -> Value {
        params["task_id"] = task["id"].clone();
        self.ok("task.update", params).await
    }

    /// The parameters of the next notification of that name.
    pub async fn event(&mut self, name: &str) -> Value {
        self.find(|message| message["method"] == name).await.expect("closed")["params"].take()
    }

    /// The first message that matches, or `None` if the connection closes before one comes.
    pub async fn find(&mut self, matches: impl Fn(&Value) -> bool) -> Option<Value> {
        if let Some(index) = self.unclaimed.iter().position(&matches) {
            return Some(self.unclaimed.remove(index));
        }
        loop {
            let text = soon("a message", self.connection.receive()).await.ok()?;
            let message = rpc::parse(&text).unwrap();
            if matches(&message) {
                return Some(message);
            }
            self.unclaimed.push(message);
        }
    }

    /// Waits until the server closes the connection.
    pub async fn closes(&mut self) {
        self.find(|_| false).await;
    }
}
