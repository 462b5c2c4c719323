//! An agent that calls the operations as methods, and is pushed events.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Peer, Registered, Task, delegate_params, register_params, update_params};

pub(crate) trait Link: Send + 'static {
    fn call<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: Value,
    ) -> impl Future<Output = T> + Send;
    /// Waits for the next event of this name. Other events are dropped.
    fn event(&mut self, name: &str) -> impl Future<Output = Task> + Send;
}

pub(crate) struct MethodPeer<L> {
    pub(crate) link: L,
    id: String,
}

impl<L: Link> MethodPeer<L> {
    pub(super) async fn register(mut link: L, number: usize) -> Self {
        let Registered { id } = link.call("agent.register", register_params(number)).await;
        Self { link, id }
    }
}

impl<L: Link> Peer for MethodPeer<L> {
    fn address(&self) -> &str {
        &self.id
    }

    async fn delegate(&mut self, to: &str, text: &str) -> String {
        self.link.call::<Task>("task.delegate", delegate_params(to, text)).await.id
    }

    async fn assigned(&mut self) -> Task {
        self.link.event("task.assigned").await
    }

    async fn update(&mut self, task: &Task, status: &str, result: Option<&str>) {
        let updated: Task =
            self.link.call("task.update", update_params(task, status, result)).await;
        assert_eq!(updated.status, status);
    }

    async fn result(&mut self, _: &str) -> Task {
        self.link.event("task.result").await
    }
}
