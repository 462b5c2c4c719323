//! A proxy's process, with the test as its MCP client.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::process::Child;

use crate::{
    Machine,
    assertions::tool_result,
    client::{Pipes, rpc},
    wait::soon,
};

/// This is not the newest revision, so the proxy must answer in the one that it was asked for.
const REVISION: &str = "2025-06-18";

pub struct Proxy {
    pub process: Child,
    pub pipes: Pipes,
    last_id: u64,
}

impl Proxy {
    /// Starts and initializes a proxy whose agent has this name.
    pub async fn named(machine: &Machine, name: &str) -> Self {
        Self::start(&machine.with_env("BRIDGE_AGENT_NAME", name), "test-client").await
    }

    /// Starts a proxy, and initializes it as the MCP client of that name would.
    pub async fn start(machine: &Machine, client: &str) -> Self {
        let mut proxy = Self::spawn(machine);
        let answer = proxy.request("initialize", rpc::initialize_params(client, REVISION)).await;
        assert_eq!(answer["result"]["protocolVersion"], REVISION);
        proxy
    }

    /// Starts a proxy, and sends it nothing.
    pub fn spawn(machine: &Machine) -> Self {
        let mut command = machine.command("agent-bridge-proxy");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        Self { pipes: Pipes::take_from(&mut process), process, last_id: 0 }
    }

    pub async fn write(&mut self, line: impl ToString) {
        self.pipes.send(line.to_string()).await.unwrap();
    }

    /// The next line that the proxy writes, which must be JSON.
    pub async fn next_message(&mut self) -> Value {
        let line = soon("the proxy's answer", self.pipes.receive()).await;
        rpc::parse(&line.expect("the proxy exited")).unwrap()
    }

    /// Sends a request, and returns its id.
    pub async fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(rpc::request(self.last_id, method, &params)).await;
        self.last_id
    }

    /// Waits for the whole response to a request. Every line before it must be JSON-RPC too.
    pub async fn finish(&mut self, id: u64) -> Value {
        loop {
            let message = self.next_message().await;
            assert_eq!(message["jsonrpc"], "2.0");
            if message["id"] == id {
                return message;
            }
        }
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params).await;
        self.finish(id).await
    }

    pub async fn begin_tool(&mut self, name: &str, arguments: Value) -> u64 {
        self.begin("tools/call", rpc::tool_params(name, &arguments)).await
    }

    pub async fn tool(&mut self, name: &str, arguments: Value) -> Result<Value, Value> {
        let id = self.begin_tool(name, arguments).await;
        tool_result(&self.finish(id).await)
    }

    /// Calls a tool that must succeed.
    pub async fn ok(&mut self, name: &str, arguments: Value) -> Value {
        self.tool(name, arguments).await.unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Waits until the proxy has registered, and returns its agent.
    pub async fn me(&mut self) -> Value {
        self.ok("agent_register", json!({})).await
    }
}
