//! The client of a conversation that a `runtime` holds.

use std::time::Duration;

use anyhow::{Context, bail};
use bridge_access::Secret;
use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use reqwest::{Client, Method, RequestBuilder, Response};
use serde::Deserialize;
use serde_json::json;
use sse_stream::SseStream;
use url::Url;

use super::answer::Answer;
use crate::{
    session::{SessionId, Summary},
    turn::{Event, Turn, UserChannel},
};

pub struct Remote {
    client: Client,
    url: Url,
    token: Secret,
    id: SessionId,
}

#[derive(Deserialize)]
struct SessionList {
    sessions: Vec<Summary>,
}

#[derive(Deserialize)]
struct ErrorBody {
    error: String,
}

impl Remote {
    /// Checks the address and the token.
    pub async fn open(url: Url, token: Secret, id: SessionId) -> anyhow::Result<Self> {
        let remote = Self { client: bridge_llm::client_for(&url).build()?, url, token, id };
        remote.sessions().await?;
        Ok(remote)
    }

    pub async fn sessions(&self) -> anyhow::Result<Vec<Summary>> {
        let response = self.send(self.request(Method::GET, "sessions")).await?;
        Ok(response.json::<SessionList>().await?.sessions)
    }

    /// Dropping the turn leaves it running in the runtime, until [`Self::cancel`].
    pub fn say(&self, message: String) -> Turn<'_> {
        // The runtime decides how long a request waits for its answer.
        Turn::new(Duration::MAX, async move |user| self.relay(message, &user).await)
    }

    pub async fn cancel(&self) -> anyhow::Result<()> {
        self.send(self.request(Method::POST, &format!("sessions/{}/cancel", self.id))).await?;
        Ok(())
    }

    /// Starts a turn in the runtime. Passes its events on to the user, and the user's answers back.
    async fn relay(&self, message: String, user: &UserChannel) -> anyhow::Result<String> {
        let request =
            self.request(Method::POST, "chat/stream").header("x-session-id", self.id.to_string());
        let response = self.send(request.json(&json!({"message": message}))).await?;
        let mut frames = SseStream::from_bytes_stream(response.bytes_stream());
        // Events are read while the person thinks, because the runtime may stop waiting for the
        // answer.
        let mut open_requests = FuturesUnordered::new();
        loop {
            let frame = tokio::select! {
                frame = frames.next() => frame,
                Some(()) = open_requests.next() => continue,
            };
            let Some(Ok(frame)) = frame else { bail!("the runtime went away in mid-turn") };
            // A newer runtime may send events that this client does not know.
            let Ok(event) = serde_json::from_str(&frame.data.unwrap_or_default()) else { continue };
            match event {
                Event::Done { content } => return Ok(content),
                Event::Error { message, .. } => bail!(message),
                Event::AskUser { id, question } => {
                    open_requests.push(self.relay_question(id, question, user).boxed())
                }
                Event::PermissionRequest { id, tool, preview } => {
                    open_requests.push(self.relay_permission(id, tool, preview, user).boxed())
                }
                Event::Token { .. }
                | Event::Thinking { .. }
                | Event::ToolStart { .. }
                | Event::ToolResult { .. }
                | Event::Answered { .. }
                | Event::Retry { .. }
                | Event::Notice { .. } => user.send(event).await,
            }
        }
    }

    async fn relay_question(&self, id: String, question: String, user: &UserChannel) {
        let words = user.ask(id.clone(), question).await.unwrap_or_default();
        self.send_answer(Answer::words(id, words), user).await;
    }

    async fn relay_permission(
        &self,
        id: String,
        tool: String,
        preview: String,
        user: &UserChannel,
    ) {
        let permission = user.ask_permission(id.clone(), tool, preview).await;
        self.send_answer(Answer::permission(id, permission), user).await;
    }

    /// An answer that the runtime does not take is only a notice, because the turn goes on.
    async fn send_answer(&self, answer: Answer, user: &UserChannel) {
        let request = self.request(Method::POST, &format!("sessions/{}/answers", self.id));
        if let Err(error) = self.send(request.json(&answer)).await {
            user.notify(format!("{error:#}")).await;
        }
    }

    fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let url = format!("{}/{route}", self.url.as_str().trim_end_matches('/'));
        self.client.request(method, url).bearer_auth(self.token.reveal())
    }

    async fn send(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        let response = request
            .send()
            .await
            .with_context(|| format!("cannot reach a runtime at {}", self.url))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        match response.json().await {
            Ok(ErrorBody { error }) => bail!(error),
            Err(_) => bail!("{} answered {status}", self.url),
        }
    }
}
