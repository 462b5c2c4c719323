//! The readers of `/ws`, who are shown every change that their token may see.

use std::sync::{Arc, OnceLock, Weak};

use axum::extract::ws::Utf8Bytes;
use bridge_core::{
    Decision,
    Effect::{AgentPruned, TaskPruned},
    Event, State, Topic,
};
use bridge_protocol::{Agent, ChangeKind, Task};
use parking_lot::Mutex;
use serde::Serialize;

use crate::outbox::Outbox;

#[derive(Default)]
pub(crate) struct Watchers(Mutex<Vec<Weak<Watcher>>>);

pub(crate) struct Watcher {
    /// Shown only the tasks of this token's agents.
    owner: Option<String>,
    pub(crate) outbox: Outbox<Entry>,
}

pub(crate) enum Entry {
    Change(Arc<Change>),
    /// Agents or tasks are gone, which only a new snapshot can show.
    Pruned,
}

#[derive(Serialize)]
pub(crate) struct Change {
    #[serde(rename = "type")]
    kind: ChangeKind,
    data: Data,
    pub(crate) seq: i64,
    #[serde(skip)]
    text: OnceLock<Utf8Bytes>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Data {
    Agent(Agent),
    Task(Task),
}

impl Watchers {
    /// It is served until it is dropped.
    pub(crate) fn add(&self, owner: Option<String>) -> Arc<Watcher> {
        let watcher = Arc::new(Watcher { owner, outbox: Outbox::default() });
        self.0.lock().push(Arc::downgrade(&watcher));
        watcher
    }

    /// Has each sent a new snapshot.
    pub(crate) fn start_over(&self) {
        self.0
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|watcher| watcher.outbox.overflow());
    }

    pub(crate) fn publish(&self, decision: &Decision, state: &State) {
        let mut watchers = self.0.lock();
        watchers.retain(|watcher| watcher.strong_count() > 0);
        if watchers.is_empty() {
            return;
        }
        for Event { seq, kind, topic, .. } in &decision.events {
            let (agent, task) = match topic {
                Topic::Agent(id) => (decision.agent(*id), None),
                Topic::Task { id, .. } => (None, decision.task(*id)),
                Topic::Message(_) => continue,
            };
            let (data, weight) = match (agent, task) {
                (Some(record), _) => (Data::Agent(record.agent.clone()), 1024),
                (_, Some(record)) => (Data::Task(record.task.clone()), record.task.weight()),
                _ => continue,
            };
            let is_visible_to = |owner: &String| {
                let is_owned = |id| state.agent(id).is_some_and(|it| it.agent.owner == *owner);
                task.is_none_or(|record| record.parties().any(is_owned))
            };
            let change = Arc::new(Change { kind: *kind, data, seq: *seq, text: OnceLock::new() });
            for watcher in watchers.iter().filter_map(Weak::upgrade) {
                if watcher.owner.as_ref().is_none_or(is_visible_to) {
                    // One that overflows is sent a new snapshot when it next reads.
                    watcher.outbox.push(Entry::Change(change.clone()), weight).ok();
                }
            }
        }
        if decision.effects.iter().any(|it| matches!(it, TaskPruned(_) | AgentPruned(_))) {
            for watcher in watchers.iter().filter_map(Weak::upgrade) {
                watcher.outbox.push(Entry::Pruned, size_of::<Entry>()).ok();
            }
        }
    }
}

impl Change {
    /// Its JSON, made once for all watchers and not on the writer's thread.
    pub(crate) fn text(&self) -> Utf8Bytes {
        self.text.get_or_init(|| crate::to_json(self).into()).clone()
    }
}
