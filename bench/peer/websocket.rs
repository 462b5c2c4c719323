//! An agent on `/ws_proxy`. Each of its writes has an idempotency key of the kind that the proxy's have.

use std::collections::VecDeque;

use bridge_test_support::client::{Endpoint, Event, WebSocket};
use serde::de::DeserializeOwned;
use serde_json::Value;
use uuid::Uuid;

use super::{Peer, Registered, Task, delegate_params, register_params, update_params};

pub(crate) struct WebSocketPeer {
    id: String,
    socket: WebSocket,
    /// The events that came while a call was waiting for its answer.
    events: VecDeque<Event<Task>>,
}

impl WebSocketPeer {
    pub(crate) async fn connect(endpoint: &Endpoint, number: usize) -> Self {
        let socket = WebSocket::open(endpoint, "/ws_proxy").await.unwrap();
        let mut peer = Self { id: String::new(), socket, events: VecDeque::new() };
        peer.id = peer.call::<Registered>("agent.register", register_params(number)).await.id;
        peer
    }

    pub(crate) async fn call<T: DeserializeOwned>(&mut self, method: &str, mut params: Value) -> T {
        params["idempotency_key"] = Uuid::now_v7().simple().to_string().into();
        self.socket.call(method, &params, |event| self.events.push_back(event)).await.unwrap()
    }

    async fn event(&mut self, name: &str) -> Task {
        loop {
            let event = match self.events.pop_front() {
                Some(event) => event,
                None => self.socket.next_event().await.unwrap(),
            };
            if event.name == name {
                return event.data;
            }
        }
    }
}

impl Peer for WebSocketPeer {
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
