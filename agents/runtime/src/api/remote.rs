//! A conversation that a `runtime` holds, as its client sees it.

use anyhow::{Context, bail};
use bridge_access::Secret;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::{Client, Method, RequestBuilder, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::AsyncBufReadExt;
use tokio_util::io::StreamReader;
use url::Url;

use crate::{Event, SessionId, Summary, Turn, turn::Line};

pub struct Remote {
    client: Client,
    url: Url,
    token: Secret,
    id: SessionId,
}

impl Remote {
    /// Checks the address and the token.
    pub async fn open(url: Url, token: Secret, id: SessionId) -> anyhow::Result<Self> {
        let remote = Self { client: bridge_llm::client_for(&url).build()?, url, token, id };
        remote.sessions().await?;
        Ok(remote)
    }

    pub async fn sessions(&self) -> anyhow::Result<Vec<Summary>> {
        let mut list: Value =
            self.send(self.request(Method::GET, "sessions")).await?.json().await?;
        Ok(serde_json::from_value(list["sessions"].take())?)
    }

    /// Dropping the turn leaves it running there, until [`Self::cancel`].
    pub fn say(&self, message: String) -> Turn<'_> {
        Turn::new(std::time::Duration::MAX, async move |line| self.relay(message, &line).await)
    }

    pub async fn cancel(&self) -> anyhow::Result<()> {
        self.send(self.request(Method::POST, &format!("sessions/{}/cancel", self.id)))
            .await
            .map(drop)
    }

    async fn relay(&self, message: String, line: &Line) -> anyhow::Result<String> {
        let request =
            self.request(Method::POST, "chat/stream").header("x-session-id", self.id.to_string());
        let body = self.send(request.json(&json!({"message": message}))).await?.bytes_stream();
        let mut frames = StreamReader::new(body.map_err(std::io::Error::other)).lines();
        // Events go on arriving while the person thinks: the server may stop waiting for the answer.
        let mut asking = futures_util::stream::FuturesUnordered::new();
        loop {
            let frame = tokio::select! {
                frame = frames.next_line() => frame.ok().flatten().context("the runtime went away in mid-turn")?,
                Some(()) = asking.next() => continue,
            };
            match frame.strip_prefix("data:").and_then(|data| serde_json::from_str(data).ok()) {
                Some(Event::Done { content }) => return Ok(content),
                Some(Event::Error { message, .. }) => bail!(message),
                Some(
                    ref request @ (Event::AskUser { ref id, .. }
                    | Event::PermissionRequest { ref id, .. }),
                ) => {
                    asking.push(self.pass_on(id.clone(), request.clone(), line));
                }
                Some(event) => line.tell(event).await,
                None => {}
            }
        }
    }

    async fn pass_on(&self, id: String, request: Event, line: &Line) {
        let answer = line.request(id.clone(), request).await.unwrap_or_default();
        let request = self.request(Method::POST, &format!("sessions/{}/answers", self.id));
        if let Err(error) = self.send(request.json(&json!({"id": id, "answer": answer}))).await {
            line.notice(format!("{error:#}")).await;
        }
    }

    fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let url = format!("{}/{route}", self.url.as_str().trim_end_matches('/'));
        self.client.request(method, url).bearer_auth(self.token.reveal())
    }

    async fn send(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        #[derive(Deserialize)]
        struct Refusal {
            error: String,
        }
        let response = request
            .send()
            .await
            .with_context(|| format!("cannot reach a runtime at {}", self.url))?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status => bail!(
                response
                    .json()
                    .await
                    .map_or(format!("{} answered {status}", self.url), |it: Refusal| it.error)
            ),
        }
    }
}
