//! What a person at a terminal asks of the hub, with whichever token the machine has.

use std::time::Duration;

use bridge_protocol::{
    Agent, AgentId, Call, Error, HistoryEntry, LogPage, Noted, Role, Stats, Task, TaskDetail,
    TaskId, Time, params::Update,
};
use jsonrpsee_types::{Response, ResponseSuccess};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, header::ACCEPT};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio_stream::{Stream, StreamExt};
use tokio_tungstenite::{
    client_async,
    tungstenite::{Message, client::IntoClientRequest},
};

use crate::{Rest, default_agent_name, rest::REQUEST_TIMEOUT, rpc};

/// The hub pings its watchers far more often. A connection that is silent for this long has died, as when a
/// laptop slept.
const WATCH_SILENCE: Duration = Duration::from_secs(120);

/// What a message of `/ws` is about.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Watched {
    Task(Box<Task>),
    Agent(Box<Agent>),
    Snapshot { agents: Vec<Agent>, tasks: Vec<Task>, stats: Stats },
}

impl Watched {
    /// `None` for a log's lines, and for a kind of message that only a newer hub knows.
    pub fn of(message: &Value) -> Option<Self> {
        Self::deserialize(message.get("data")?).ok()
    }
}

impl Rest {
    pub async fn task(&self, id: TaskId) -> Result<TaskDetail, Error> {
        self.get(&format!("/api/tasks/{id}"), &[]).await
    }

    /// Reads the page of a task's log that follows line `after`.
    pub async fn log(&self, id: TaskId, after: i64) -> Result<LogPage, Error> {
        self.get(&format!("/api/tasks/{id}/log"), &[("after", Some(after.to_string()))]).await
    }

    /// Lists the agents that match `filter`, from all pages.
    pub async fn agents(&self, filter: &[(&str, Option<String>)]) -> Result<Vec<Agent>, Error> {
        let query = [filter, &[("limit", Some("1000".into()))]].concat();
        self.all_pages("/api/agents", "agents", &query).await
    }

    pub async fn history(&self, id: TaskId) -> Result<Vec<HistoryEntry>, Error> {
        self.all_pages(&format!("/api/tasks/{id}/events"), "events", &[]).await
    }

    pub async fn pause(&self, agent: &Agent, until: Time) -> Result<Agent, Error> {
        let request = self.request(Method::PATCH, &format!("/api/agents/{}", agent.id));
        self.json(request.json(&json!({"paused_until": until})).timeout(REQUEST_TIMEOUT)).await
    }

    pub async fn retire(&self, agent: AgentId) -> Result<Agent, Error> {
        let request = self.request(Method::POST, &format!("/api/agents/{agent}/retire"));
        self.json(request.timeout(REQUEST_TIMEOUT)).await
    }

    pub async fn unshare(&self, agent: AgentId, guest: &str) -> Result<Agent, Error> {
        let guest = utf8_percent_encode(guest, NON_ALPHANUMERIC);
        let route = format!("/api/agents/{agent}/shared_with/{guest}");
        self.json(self.request(Method::DELETE, &route).timeout(REQUEST_TIMEOUT)).await
    }

    /// The tasks that wait for this caller to accept them, oldest first.
    pub async fn tasks_to_accept(&self) -> Result<Vec<Task>, Error> {
        let me = Some(self.whoami().await?.owner);
        let held_up: Vec<Task> =
            self.all_pages("/api/tasks", "tasks", &[("held_up", Some("true".into()))]).await?;
        let is_mine = |task: &Task| task.awaits_acceptance && task.to_owner == me;
        Ok(held_up.into_iter().filter(is_mine).rev().collect())
    }

    /// `params` is a `Delegate`, or a [`Call`] that holds a `Delegate` and an idempotency key.
    pub async fn delegate(&self, params: impl Into<Call>) -> Result<Noted<Task>, Error> {
        self.write(Method::POST, "/api/tasks", params.into()).await
    }

    pub async fn update(&self, params: Update) -> Result<Noted<Task>, Error> {
        self.write(Method::PATCH, &format!("/api/tasks/{}", params.task_id), params.into()).await
    }

    /// A purge has no timeout, because its duration grows with the hub's store.
    pub async fn purge(&self, id: TaskId) -> Result<Noted<Task>, Error> {
        self.json(self.request(Method::POST, &format!("/api/tasks/{id}/purge"))).await
    }

    /// The messages of `/ws`, until the connection is lost.
    pub async fn watch(&self) -> Result<impl Stream<Item = Value> + Unpin + use<>, Error> {
        // A refused request gives the reason, which a refused handshake does not.
        self.whoami().await?;
        let (url, headers) = self.endpoint.resolve();
        let lost = |error| Error::unavailable(format!("Cannot watch the hub: {error}."));
        let mut request = url.websocket("/ws").into_client_request().map_err(lost)?;
        request.headers_mut().extend(headers);
        let stream = self.endpoint.connect(&url).await?;
        let (socket, _) = client_async(request, stream).await.map_err(lost)?;
        let frames = socket.timeout(WATCH_SILENCE).map_while(|frame| frame.ok()?.ok());
        Ok(Box::pin(frames.filter_map(|frame| {
            let Message::Text(text) = frame else { return None };
            serde_json::from_str(&text).ok()
        })))
    }

    /// Reads the list in `field` from each page of a route.
    async fn all_pages<T: DeserializeOwned>(
        &self,
        route: &str,
        field: &str,
        query: &[(&str, Option<String>)],
    ) -> Result<Vec<T>, Error> {
        let (mut entries, mut after) = (Vec::new(), None);
        loop {
            let mut page: Value = self.get(route, &[query, &[("after", after)]].concat()).await?;
            entries.append(&mut rpc::decode(page[field].take())?);
            // The cursor is an id, or the number of an event.
            let next = &page["next"];
            if next.is_null() {
                return Ok(entries);
            }
            after = Some(next.as_str().map_or_else(|| next.to_string(), String::from));
        }
    }

    /// A member's or an operator's token writes as a person, through REST. An agent's token may not do that.
    async fn write(&self, method: Method, route: &str, call: Call) -> Result<Noted<Task>, Error> {
        if self.whoami().await?.role == Role::Agent {
            return self.write_as_terminal(call).await;
        }
        self.json(self.request(method, route).json(&call).timeout(REQUEST_TIMEOUT)).await
    }

    /// Writes as the agent that stands for this machine's terminal, which all commands here share.
    async fn write_as_terminal(&self, call: Call) -> Result<Noted<Task>, Error> {
        let method = call.request.method().name();
        // MCP wants both types accepted, but the hub streams only the answers of calls that wait.
        let request = (self.request(Method::POST, "/mcp"))
            .query(&[("agent", &*default_agent_name("terminal"))])
            .header(ACCEPT, "application/json, text/event-stream")
            .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": call}));
        let body = self.send(request.timeout(REQUEST_TIMEOUT)).await?.bytes().await;
        let cut_off = || Error::unavailable("The hub's reply was cut off.");
        let body = body.map_err(|_| cut_off())?;
        let response: Response<Value> = serde_json::from_slice(&body).map_err(|_| cut_off())?;
        let success = ResponseSuccess::try_from(response)?;
        rpc::decode(success.result)
    }
}
