//! An agent on `/sse`.

use bridge_test_support::client::{Endpoint, SseSession, rpc};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Link, MethodPeer, Task};

pub(crate) type SsePeer = MethodPeer<SseSession>;

impl SsePeer {
    pub(crate) async fn connect(endpoint: &Endpoint, number: usize) -> Self {
        let mut session = SseSession::open(endpoint, "/sse").await.unwrap();
        session.event("session").await.unwrap();
        Self::register(session, number).await
    }
}

impl Link for SseSession {
    async fn call<T: DeserializeOwned>(&mut self, method: &str, params: Value) -> T {
        SseSession::call(self, method, &params).await.unwrap()
    }

    async fn event(&mut self, name: &str) -> Task {
        rpc::parse(&SseSession::event(self, name).await.unwrap()).unwrap()
    }
}
