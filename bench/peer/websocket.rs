//! An agent on `/ws_proxy`. Each of its writes has an idempotency key of the kind that the proxy's have.

use std::collections::VecDeque;

use bridge_test_support::client::{Endpoint, Event, WebSocket};
use serde::de::DeserializeOwned;
use serde_json::Value;
use uuid::Uuid;

use super::{Link, MethodPeer, Task};

pub(crate) type WebSocketPeer = MethodPeer<KeyedSocket>;

pub(crate) struct KeyedSocket {
    socket: WebSocket,
    /// The events that came while a call was waiting for its answer.
    events: VecDeque<Event<Task>>,
}

impl WebSocketPeer {
    pub(crate) async fn connect(endpoint: &Endpoint, number: usize) -> Self {
        let socket = WebSocket::open(endpoint, "/ws_proxy").await.unwrap();
        Self::register(KeyedSocket { socket, events: VecDeque::new() }, number).await
    }
}

impl Link for KeyedSocket {
    async fn call<T: DeserializeOwned>(&mut self, method: &str, mut params: Value) -> T {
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
