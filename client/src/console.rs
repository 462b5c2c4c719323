//! What a person at a terminal asks of the hub, with whichever token the machine has.

use bridge_protocol::{
    Agent, Call, Error, ErrorKind, Noted, Task, TaskDetail, TaskId, Time, params::Update,
};
use futures_util::{Stream, StreamExt};
use reqwest::{Method, header::ACCEPT};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_tungstenite::{
    client_async,
    tungstenite::{Message, client::IntoClientRequest},
};

use crate::{Rest, default_agent_name, rest::PATIENCE};

impl Rest {
    pub async fn task(&self, id: TaskId) -> Result<TaskDetail, Error> {
        self.get(&format!("/api/tasks/{id}"), &[]).await
    }

    /// All pages of the roster.
    pub async fn agents(&self, filter: &[(&str, Option<String>)]) -> Result<Vec<Agent>, Error> {
        #[derive(Deserialize)]
        struct Page {
            agents: Vec<Agent>,
            next: Option<String>,
        }
        let (mut agents, mut after) = (Vec::new(), None);
        loop {
            let query = [filter, &[("limit", Some("1000".into())), ("after", after)]].concat();
            let page: Page = self.get("/api/agents", &query).await?;
            agents.extend(page.agents);
            after = page.next;
            if after.is_none() {
                return Ok(agents);
            }
        }
    }

    pub async fn pause(&self, agent: &Agent, until: Time) -> Result<Agent, Error> {
        let request = self.request(Method::PATCH, &format!("/api/agents/{}", agent.id));
        self.json(request.json(&json!({"paused_until": until})).timeout(PATIENCE)).await
    }

    /// `params` is a `Delegate`, or a call of that with an idempotency key.
    pub async fn delegate(&self, params: impl Into<Call>) -> Result<Noted<Task>, Error> {
        self.write(Method::POST, "/api/tasks", params.into()).await
    }

    pub async fn update(&self, params: Update) -> Result<Noted<Task>, Error> {
        self.write(Method::PATCH, &format!("/api/tasks/{}", params.task_id), params.into()).await
    }

    /// It has no timeout, because it takes longer the larger the hub's store is.
    pub async fn purge(&self, id: TaskId) -> Result<Noted<Task>, Error> {
        self.json(self.request(Method::POST, &format!("/api/tasks/{id}/purge"))).await
    }

    /// The messages of `/ws`, until the connection is lost.
    pub async fn watch(&self) -> Result<impl Stream<Item = Value> + Unpin + use<>, Error> {
        // A refused handshake says less than this does.
        self.whoami().await?;
        let (url, headers) = self.endpoint.resolve();
        let lost = |error| Error::unavailable(format!("Cannot watch the hub: {error}."));
        let mut request = url.websocket("/ws").into_client_request().map_err(lost)?;
        request.headers_mut().extend(headers);
        let stream = self.endpoint.dial(&url).await?;
        let (socket, _) = client_async(request, stream).await.map_err(lost)?;
        let messages = socket.take_while(|message| std::future::ready(message.is_ok()));
        Ok(messages.filter_map(|message| {
            std::future::ready(match message {
                Ok(Message::Text(text)) => serde_json::from_str(&text).ok(),
                _ => None,
            })
        }))
    }

    /// An operator writes as a person. An agent's token cannot, so it writes as an agent that
    /// stands for this machine's terminal, and that all commands run here share.
    async fn write(&self, method: Method, route: &str, call: Call) -> Result<Noted<Task>, Error> {
        if self.whoami().await?.role != "agent" {
            return self.json(self.request(method, route).json(&call).timeout(PATIENCE)).await;
        }
        let request = (self.request(Method::POST, "/mcp"))
            .query(&[("agent", &*default_agent_name("terminal"))])
            .header(ACCEPT, "application/json, text/event-stream")
            .json(&json!({"jsonrpc": "2.0", "id": 1, "method": call.request.method().name(), "params": call}));
        let events = self.send(request.timeout(PATIENCE)).await?.text().await.unwrap_or_default();
        let data = events.lines().filter_map(|line| line.strip_prefix("data:")).next_back();
        let mut reply: Value = serde_json::from_str(data.unwrap_or(&events)).unwrap_or_default();
        serde_json::from_value(reply["result"].take()).map_err(|_| {
            let kind = ErrorKind::deserialize(&reply["error"]["data"]["kind"])
                .unwrap_or(ErrorKind::Unavailable);
            Error::new(
                kind,
                reply["error"]["message"].as_str().unwrap_or("The hub's reply was cut off."),
            )
        })
    }
}
