//! A session on `/sse`: a stream of events, and a path to which requests are posted.

use futures_util::{StreamExt, stream::BoxStream};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sse_stream::SseStream;

use super::{Endpoint, Error, Event, Result, rpc};

pub struct SseSession {
    endpoint: Endpoint,
    messages_path: String,
    events: BoxStream<'static, std::result::Result<sse_stream::Sse, sse_stream::Error>>,
}

impl SseSession {
    pub async fn open(endpoint: &Endpoint, path: &str) -> Result<Self> {
        let response = endpoint.request(Method::GET, path).send().await?.error_for_status()?;
        let events = SseStream::from_bytes_stream(response.bytes_stream()).boxed();
        let mut session = Self { endpoint: endpoint.clone(), messages_path: String::new(), events };
        session.messages_path = session.event("endpoint").await?;
        Ok(session)
    }

    /// The path, with the session's id, that the stream's first event named.
    pub fn messages_path(&self) -> &str {
        &self.messages_path
    }

    pub fn post(&self, json: String) -> RequestBuilder {
        self.endpoint.post_json(&self.messages_path, json)
    }

    /// Calls an operation, which is answered in the response's body. The future does not borrow
    /// the session, so the caller can read events while it waits.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        params: &Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let request = self.post(rpc::request(rpc::ONLY_ID, method, params));
        async {
            let response = request.send().await?;
            if response.status() == StatusCode::NOT_FOUND {
                return Err(Error::Disconnected("the hub no longer knows the session".into()));
            }
            rpc::answer(str::from_utf8(&response.bytes().await?)?)
        }
    }

    pub async fn next_event(&mut self) -> Result<Event<String>> {
        loop {
            let event = self.events.next().await.ok_or_else(Error::closed)??;
            if let Some((name, data)) = event.event.zip(event.data) {
                return Ok(Event { name, data });
            }
        }
    }

    /// Waits for the next event of that name, and returns its data. Other events are dropped.
    pub async fn event(&mut self, name: &str) -> Result<String> {
        loop {
            let event = self.next_event().await?;
            if event.name == name {
                return Ok(event.data);
            }
        }
    }
}
