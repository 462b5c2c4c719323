//! An agent on a message broker, which knows nothing of tasks. Each step of a trip is one message.

use uuid::Uuid;

use super::{Peer, Task};

pub(crate) trait Broker: Send + 'static {
    fn address(&self) -> &str;
    /// Returns once the broker has acknowledged it.
    fn publish(&mut self, to: &str, task: &Task) -> impl Future<Output = ()> + Send;
    fn consume(&mut self) -> impl Future<Output = Task> + Send;
}

impl<B: Broker> Peer for B {
    fn address(&self) -> &str {
        Broker::address(self)
    }

    async fn delegate(&mut self, to: &str, text: &str) -> String {
        let (id, from_agent) = (Uuid::now_v7().to_string(), Broker::address(self).into());
        let task = Task { id, from_agent, description: text.into(), ..Task::default() };
        self.publish(to, &task).await;
        task.id
    }

    async fn assigned(&mut self) -> Task {
        self.consume().await
    }

    async fn update(&mut self, task: &Task, status: &str, result: Option<&str>) {
        let (id, result) = (task.id.clone(), result.map(Into::into));
        self.publish(
            &task.from_agent,
            &Task { id, status: status.into(), result, ..Task::default() },
        )
        .await;
    }

    async fn result(&mut self, _: &str) -> Task {
        assert_eq!(self.consume().await.status, "IN_PROGRESS");
        self.consume().await
    }
}
