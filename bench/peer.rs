//! The two ends of a round trip, on each transport. The hub and the floor get the same clients.
//! Anything unexpected, such as a refusal, ends the benchmark and is shown.

mod broker;
mod mcp;
mod methods;
mod sse;
mod websocket;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::methods::MethodPeer;
pub(crate) use self::{
    broker::Broker, mcp::McpPeer, methods::Link, sse::SsePeer, websocket::WebSocketPeer,
};

/// The sender or the receiver of a task.
pub(crate) trait Peer: Send + 'static {
    /// What another peer passes to `delegate` to reach this one.
    fn address(&self) -> &str;
    /// Returns the task's id.
    fn delegate(&mut self, to: &str, text: &str) -> impl Future<Output = String> + Send;
    /// Waits for the next task that is assigned to this peer.
    fn assigned(&mut self) -> impl Future<Output = Task> + Send;
    fn update(
        &mut self,
        task: &Task,
        status: &str,
        result: Option<&str>,
    ) -> impl Future<Output = ()> + Send;
    /// Waits until the task that this peer delegated has ended.
    fn result(&mut self, id: &str) -> impl Future<Output = Task> + Send;
}

/// As much of a task as a trip needs.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Task {
    pub(crate) id: String,
    pub(crate) from_agent: String,
    pub(crate) status: String,
    pub(crate) description: String,
    pub(crate) result: Option<String>,
}

#[derive(Deserialize)]
struct Registered {
    id: String,
}

fn register_params(number: usize) -> Value {
    json!({"name": format!("agent-{number}"), "project": "bench"})
}

fn delegate_params(to: &str, text: &str) -> Value {
    json!({"title": "A trip", "description": text, "to_agent": to})
}

fn update_params(task: &Task, status: &str, result: Option<&str>) -> Value {
    json!({"task_id": task.id, "status": status, "result": result})
}
