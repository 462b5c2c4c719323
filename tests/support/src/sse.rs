//! A test's session on `/sse`.

use serde_json::Value;

use crate::{
    Hub,
    client::{SseSession, rpc},
    hub::{json_or_string, status_and_body},
    wait::soon,
};

pub struct Sse {
    /// The path to which the session's requests are posted.
    pub endpoint: String,
    session: SseSession,
}

impl Sse {
    pub async fn open(hub: &Hub, path: &str) -> Self {
        let session = soon("the stream", SseSession::open(&hub.into(), path)).await.unwrap();
        Self { endpoint: session.messages_path().into(), session }
    }

    /// Returns the status and the body of the response.
    pub async fn post(&self, message: Value) -> (u16, Value) {
        status_and_body(self.session.post(message.to_string())).await
    }

    /// Posts a request whose id is its method's name.
    pub async fn request(&self, method: &str, params: Value) -> (u16, Value) {
        status_and_body(self.session.post(rpc::request(method, method, &params))).await
    }

    /// The data of the next event of that name, as JSON or else as a string.
    pub async fn event(&mut self, name: &str) -> Value {
        self.find(name).await.expect("the stream ended")
    }

    /// Like [`Self::event`], but returns `None` if the stream ends first.
    pub async fn find(&mut self, name: &str) -> Option<Value> {
        soon("an event", self.session.event(name)).await.ok().map(json_or_string)
    }
}
