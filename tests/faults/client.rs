//! An agent's calls, on any transport. The client reconnects and sends each call again until it has
//! an answer, and records every write in the history.

mod connection;

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use bridge_checker::history::{Intent, Observation};
use bridge_protocol::AgentId;
use bridge_test_support::{
    client::{Error, rpc::refusal_kind},
    entries, text,
};
use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use self::connection::Connection;
use crate::{
    agents::{Agent, Transport},
    rest::{self, FIRST_TIMEOUT, RETRY_DELAY},
    shared::Shared,
};

/// How long a wait for news lasts.
pub(crate) const WAIT_SECONDS: f64 = 0.5;
/// One answered write in this many is sent again all the same.
const NEEDLESS_REPEATS: u32 = 30;

pub(crate) struct Client {
    pub(crate) shared: Arc<Shared>,
    pub(crate) rng: Rng,
    pub(crate) id: AgentId,
    /// The agent's index in `Shared::agents`.
    number: usize,
    connection: Option<Connection>,
    is_registered: bool,
    writes: u64,
    lost_tries: usize,
}

impl Client {
    /// Registers the agent with that index.
    pub(crate) async fn join(shared: Arc<Shared>, number: usize, rng: Rng) -> Self {
        let id = AgentId(0);
        let mut client = Self {
            shared,
            rng,
            id,
            number,
            connection: None,
            is_registered: false,
            writes: 0,
            lost_tries: 0,
        };
        client.call("agent_heartbeat", &json!({})).await;
        client
    }

    pub(crate) fn agent(&self) -> &Agent {
        &self.shared.agents[self.number]
    }

    pub(crate) fn new_key(&mut self) -> String {
        self.writes += 1;
        format!("{}/{}", self.agent().name, self.writes)
    }

    /// A request that the hub has no reason to refuse.
    pub(crate) async fn rest(&mut self, method: Method, path: &str, body: &str) -> String {
        let answer =
            rest::request(&self.shared.endpoint_of(self.agent()), method, path, body).await;
        answer.unwrap_or_else(|refusal| panic!("{path} got {refusal}"))
    }

    /// Makes a new idempotency key, and sends the parameters that `params` makes from the key.
    /// Returns the task, unless the write is refused.
    pub(crate) async fn write(
        &mut self,
        intent: Intent,
        params: impl FnOnce(&str) -> Value,
    ) -> Option<Observation> {
        let key = self.new_key();
        let mut params = params(&key);
        let (operation, key_field) = match intent.task() {
            None => ("task_delegate", "title"),
            Some(id) => {
                params["task_id"] = id.to_string().into();
                ("task_update", "note")
            }
        };
        // What a note says comes after the key.
        let words =
            params[key_field].as_str().map(|words| format!("\n{words}")).unwrap_or_default();
        params[key_field] = format!("{key}{words}").into();
        params["idempotency_key"] = key.as_str().into();
        let index = self.shared.begin_write(Some(self.id), key, intent);
        let lost_tries = self.lost_tries;
        let answer = self.call(operation, &params).await;
        // A try that got no answer may still be on its way when a later one is refused.
        if answer.is_none() && self.lost_tries > lost_tries {
            return None;
        }
        let task = self.shared.end_write(index, answer.as_ref());
        // A refusal uses no key up, so a refused write that is sent again may yet take effect.
        if task.is_some()
            && self.rng.u32(..NEEDLESS_REPEATS) == 0
            && let Some(again) = self.call(operation, &params).await
        {
            self.shared.observe(&again);
        }
        task
    }

    /// Waits until the inbox has something. Over a link that can break, news is safe only if the
    /// client peeks first and acknowledges later. A proxy does so for its client, and `/mcp` cannot.
    pub(crate) async fn inbox(&mut self) -> Value {
        let wait = json!({"wait_seconds": WAIT_SECONDS, "peek": true});
        let inbox = self.call("get_pending_tasks", &wait).await.unwrap_or_default();
        for message in entries(&inbox["messages"]) {
            let (id, words) = (text(&message["id"]).parse().unwrap(), text(&message["text"]));
            self.shared.history().received_messages.push((self.id, id, words.into()));
        }
        let news = entries(&inbox["updates"]).chain(entries(&inbox["messages"]));
        let ids: Vec<_> = news.filter_map(|it| it.get("inbox_id")).collect();
        if !ids.is_empty() {
            self.call("inbox.ack", &json!({"ids": ids})).await;
        }
        inbox
    }

    /// Tries a call until the hub answers it. Returns `None` if the hub refuses it for good.
    pub(crate) async fn call(&mut self, operation: &str, params: &Value) -> Option<Value> {
        // A proxy has time limits of its own, and its answer may hold news that it has marked read.
        let is_proxy = self.agent().transport == Transport::Proxy;
        let mut limit = if is_proxy { Duration::MAX } else { FIRST_TIMEOUT };
        let mut is_uncounted_write = params.get("idempotency_key").is_some();
        loop {
            match timeout(limit, self.try_call(operation, params)).await {
                Ok(Ok(reply)) => return Some(self.spell_out(reply, params)),
                Ok(Err(Error::Refused(refusal))) => {
                    if !self.should_retry(operation, params, &refusal).await {
                        return None;
                    }
                }
                Ok(Err(Error::Malformed(what))) if !self.may_get_half_an_answer() => {
                    panic!("{operation} got {what}")
                }
                Ok(Err(Error::Disconnected(_) | Error::Malformed(_))) => self.disconnect(),
                Err(_) => {
                    limit *= 2;
                    self.disconnect();
                }
            }
            self.lost_tries += 1;
            if std::mem::take(&mut is_uncounted_write) {
                self.shared.retries.fetch_add(1, Relaxed);
            }
            sleep(RETRY_DELAY).await;
        }
    }

    /// Puts back into a tool's result what it leaves out as known: the caller itself, a first attempt, and what was sent.
    fn spell_out(&self, mut reply: Value, params: &Value) -> Value {
        let complete = |task: &mut Value| {
            if task.get("created_at").is_none() {
                let is_started = ["IN_PROGRESS", "INPUT_REQUIRED"].contains(&text(&task["status"]));
                let me = (!self.agent().is_sender).then_some(self.id);
                let known = [("attempt", json!(u8::from(is_started))), ("to_agent", json!(me))];
                for (field, value) in
                    known.into_iter().chain([("result", params["result"].clone())])
                {
                    task.as_object_mut().unwrap().entry(field).or_insert(value);
                }
            }
        };
        for list in ["tasks", "updates"] {
            reply
                .get_mut(list)
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
                .for_each(complete);
        }
        if reply["id"].as_str().is_some_and(|id| id.starts_with("t-")) {
            complete(&mut reply);
        }
        reply
    }

    async fn should_retry(&mut self, operation: &str, params: &Value, refusal: &Value) -> bool {
        match refusal_kind(refusal) {
            Some("unavailable") => true,
            // The registration of an older connection arrived late, and took the agent with it.
            Some("not_registered") if self.agent().has_own_link() => {
                self.disconnect();
                true
            }
            // Another agent has taken the task over, or the task has ended.
            Some("conflict") if ["task_update", "task.log"].contains(&operation) => false,
            // The hub's disk had no room for a file.
            Some("limit") if refusal["error"].as_str().is_some_and(|it| it.contains("disk")) => {
                true
            }
            // Two agents have talked too much.
            Some("limit") if operation == "agent_message" => false,
            _ => {
                let what = format!("{operation} {params} got {refusal}");
                self.shared.record_anomaly(self.agent(), what);
                sleep(RETRY_DELAY).await;
                false
            }
        }
    }

    /// A fault can end a proxy in the middle of a line, and a stream of `/mcp` before its answer.
    fn may_get_half_an_answer(&self) -> bool {
        matches!(self.agent().transport, Transport::Proxy | Transport::Mcp)
    }

    async fn try_call(&mut self, operation: &str, params: &Value) -> Result<Value, Error> {
        let (shared, agent) = (&*self.shared, &self.shared.agents[self.number]);
        let connection = match &mut self.connection {
            Some(connection) => connection,
            none => none.insert(Connection::open(shared, agent).await?),
        };
        if !self.is_registered {
            let me = json!({"name": agent.name, "instance": agent.name, "skills": [agent.skill()]});
            let registered = connection.call(shared, "agent_register", &me).await?;
            self.id = text(&registered["id"]).parse().unwrap();
            self.is_registered = true;
        }
        connection.call(shared, operation, params).await
    }

    fn disconnect(&mut self) {
        // A session on `/mcp` outlives its connections, and the hub's restarts.
        if self.agent().transport != Transport::Mcp {
            self.connection = None;
            self.is_registered = false;
        }
    }
}
