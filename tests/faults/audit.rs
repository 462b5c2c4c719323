//! Reads what a hub holds through REST, on connections that no fault of the network touches.

use std::ops::RangeInclusive;

use bridge_checker::history::{Belongings, Observation, Step, StoredTask};
use bridge_protocol::{AgentId, TaskId, Time};
use bridge_test_support::{client::Endpoint, entries, eventually, soon, text};
use futures_util::{StreamExt, future::OptionFuture, stream};
use reqwest::Method;
use serde_json::Value;

use crate::rest;

/// How many tasks' histories are read at once.
const READERS: usize = 8;

pub(crate) struct Auditor(Endpoint);

impl Auditor {
    pub(crate) fn of(hub_port: u16, token: &str) -> Self {
        Self(Endpoint::new(hub_port).with_token(Some(token.into())))
    }

    /// Returns `None` while the hub cannot answer.
    pub(crate) async fn task(&self, id: TaskId) -> Option<Observation> {
        self.get(&format!("tasks/{id}")).await.ok().map(|task| Observation::of(&task))
    }

    pub(crate) async fn is_busy(&self, name: &str) -> bool {
        let page = self.get("agents?status=BUSY").await.unwrap_or_default();
        entries(&page["agents"]).any(|agent| agent["name"] == name)
    }

    /// The id and the name of every agent.
    pub(crate) async fn agents(&self) -> Vec<(AgentId, String)> {
        let read = |it: &Value| (text(&it["id"]).parse().unwrap(), text(&it["name"]).into());
        self.list("agents?limit=1000&", "agents", read).await
    }

    /// Every task, with the times between which it was open.
    pub(crate) async fn tasks(&self) -> Vec<(StoredTask, RangeInclusive<Time>)> {
        let tasks = stream::iter(self.list("tasks?limit=1000&", "tasks", Value::clone).await);
        let whole = tasks.map(async |task| {
            let (state, title) = (Observation::of(&task), text(&task["title"]).into());
            let steps = self.list(&format!("tasks/{}/events?", state.id), "events", Step::of).await;
            let [from, until] =
                ["created_at", "updated_at"].map(|it| text(&task[it]).parse().unwrap());
            (
                StoredTask { belongings: self.belongings(&task).await, state, title, steps },
                from..=until,
            )
        });
        whole.buffer_unordered(READERS).collect().await
    }

    async fn belongings(&self, task: &Value) -> Belongings {
        let id = |id: &Value| id.as_str().map(|id| id.parse().unwrap());
        let download = async |id: &Value| {
            rest::request(&self.0, Method::GET, &format!("files/{}", text(id)), "").await.unwrap()
        };
        let (mut files, change) = (Vec::new(), &task["change"]);
        for file in entries(&task["files"]).filter(|file| file["name"] == "spec.txt") {
            files.push(download(&file["id"]).await);
        }
        let patch =
            [&change["whole_patch"], &change["patch"]].into_iter().find(|id| id.is_string());
        let log = format!("tasks/{}/log?", text(&task["id"]));
        Belongings {
            needs_a_yes: task["to_owner"].is_string() && task["to_owner"] != task["from_owner"],
            depends_on: id(&task["depends_on"][0]),
            dependency_result: task["dependency_results"][0]["result"].as_str().map(Into::into),
            follows: id(&task["follows"]),
            files,
            log: self.list(&log, "lines", |line| text(&line["text"]).into()).await,
            patch: OptionFuture::from(patch.map(download)).await,
        }
    }

    async fn list<T>(&self, query: &str, field: &str, read: impl Fn(&Value) -> T) -> Vec<T> {
        let (mut all, mut after) = (Vec::new(), String::new());
        loop {
            let mut page = Value::Null;
            let path = format!("{query}after={after}");
            // A replica may not yet have found out that a connection of its own is dead.
            eventually(&path, async || self.get(&path).await.map(|body| page = body).is_ok()).await;
            all.extend(entries(&page[field]).map(&read));
            let next = &page["next"];
            if next.is_null() {
                return all;
            }
            // The cursor is an id, or the number of an event.
            after = next.as_str().map_or_else(|| next.to_string(), String::from);
        }
    }

    async fn get(&self, path: &str) -> reqwest::Result<Value> {
        let request = self.0.request(Method::GET, &format!("/api/{path}"));
        let response = soon(path, request.send()).await?;
        Ok(response.error_for_status()?.text().await?.parse().unwrap())
    }
}
