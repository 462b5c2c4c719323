//! An agent with a session on `/mcp`, which calls tools as a model's client does. That transport
//! pushes nothing, so two waits take the place of the two events.

use bridge_test_support::client::{Endpoint, McpSession};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{Peer, Registered, Task, delegate_params, register_params, update_params};

pub(crate) struct McpPeer {
    id: String,
    endpoint: Endpoint,
    session: McpSession,
}

#[derive(Deserialize)]
struct Tasks {
    tasks: Vec<Task>,
}

impl McpPeer {
    pub(crate) async fn connect(endpoint: &Endpoint, number: usize) -> Self {
        let session = McpSession::initialize(endpoint, "/mcp", "bench").await.unwrap();
        let mut peer = Self { id: String::new(), endpoint: endpoint.clone(), session };
        peer.id = peer.call::<Registered>("agent_register", register_params(number)).await.id;
        peer
    }

    async fn call<T: DeserializeOwned>(&self, tool: &str, arguments: Value) -> T {
        self.session.call_tool(&self.endpoint, tool, &arguments).await.unwrap()
    }
}

impl Peer for McpPeer {
    fn address(&self) -> &str {
        &self.id
    }

    async fn delegate(&mut self, to: &str, text: &str) -> String {
        self.call::<Task>("task_delegate", delegate_params(to, text)).await.id
    }

    async fn assigned(&mut self) -> Task {
        self.call::<Tasks>("get_pending_tasks", json!({"wait_seconds": 60})).await.tasks.remove(0)
    }

    async fn update(&mut self, task: &Task, status: &str, result: Option<&str>) {
        let updated: Task = self.call("task_update", update_params(task, status, result)).await;
        assert_eq!(updated.status, status);
    }

    async fn result(&mut self, id: &str) -> Task {
        self.call::<Tasks>("task_wait", json!({"task_ids": [id]})).await.tasks.remove(0)
    }
}
