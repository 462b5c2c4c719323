//! An agent on `/sse` that calls the operations as methods.

use bridge_test_support::client::{Endpoint, SseSession, rpc};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Peer, Registered, Task, delegate_params, register_params, update_params};

pub(crate) struct SsePeer {
    pub(crate) session: SseSession,
    id: String,
}

impl SsePeer {
    pub(crate) async fn connect(endpoint: &Endpoint, number: usize) -> Self {
        let mut session = SseSession::open(endpoint, "/sse").await.unwrap();
        session.event("session").await.unwrap();
        let mut peer = Self { session, id: String::new() };
        peer.id = peer.call::<Registered>("agent.register", register_params(number)).await.id;
        peer
    }

    async fn call<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> T {
        self.session.call(method, &params).await.unwrap()
    }

    async fn event(&mut self, name: &str) -> Task {
        rpc::parse(&self.session.event(name).await.unwrap()).unwrap()
    }
}

impl Peer for SsePeer {
    fn address(&self) -> &str {
        &self.id
    }

    async fn delegate(&mut self, to: &str, text: &str) -> String {
        self.call::<Task>("task.delegate", delegate_params(to, text)).await.id
    }

    async fn assigned(&mut self) -> Task {
        self.event("task.assigned").await
    }

    async fn update(&mut self, task: &Task, status: &str, result: Option<&str>) {
        let updated: Task = self.call("task.update", update_params(task, status, result)).await;
        assert_eq!(updated.status, status);
    }

    async fn result(&mut self, _: &str) -> Task {
        self.event("task.result").await
    }
}
