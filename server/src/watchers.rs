//! The clients of `/ws`, who are shown every change that their token may see.

use std::sync::{Arc, OnceLock, Weak};

use axum::body::Bytes;
use bridge_core::{
    Decision,
    Effect::{self, AgentPruned, TaskPruned},
    Event, Reader, State, Topic,
};
use bridge_protocol::{Agent, LogLine, Task, TaskId};
use parking_lot::Mutex;
use serde::Serialize;

use crate::{grant::Grant, outbox::Outbox};

/// Roughly the size of an agent's record in bytes.
const AGENT_WEIGHT: usize = 1024;

#[derive(Default)]
pub(crate) struct Watchers(Mutex<Vec<Weak<Watcher>>>);

pub(crate) struct Watcher {
    reader: Reader,
    pub(crate) outbox: Outbox<Entry>,
}

pub(crate) enum Entry {
    Change(Arc<Change>),
    /// New lines of a log. No snapshot has them, so they are sent whatever their `seq`.
    Log(Arc<Change>),
    /// Agents or tasks were deleted or may have left the watcher's sight, which only a new snapshot can show.
    Stale,
}

#[derive(Serialize)]
pub(crate) struct Change {
    #[serde(rename = "type")]
    kind: &'static str,
    data: Data,
    pub(crate) seq: i64,
    #[serde(skip)]
    text: OnceLock<Bytes>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Data {
    Agent(Box<Agent>),
    Task(Box<Task>),
    Log { task_id: TaskId, lines: Vec<LogLine> },
}

impl Watchers {
    /// Adds a watcher, which is sent changes until it is dropped.
    pub(crate) fn add(&self, grant: &Grant) -> Arc<Watcher> {
        let watcher =
            Arc::new(Watcher { reader: grant.reader(), outbox: Outbox::new(&grant.account) });
        self.0.lock().push(Arc::downgrade(&watcher));
        watcher
    }

    /// Makes every watcher start again from a new snapshot.
    pub(crate) fn resync(&self) {
        for watcher in self.active() {
            watcher.outbox.overflow();
        }
    }

    pub(crate) fn publish(&self, decision: &Decision, state: &State) {
        let watchers = self.active();
        if watchers.is_empty() {
            return;
        }
        for event in &decision.events {
            match event.topic {
                Topic::Agent(id) => {
                    let Some(record) = decision.agent(id) else { continue };
                    let change = Change::of(event, Data::Agent(record.agent.clone().into()));
                    let has_moved = decision.moved.contains(&id.0);
                    for watcher in &watchers {
                        let scope = &watcher.reader.principal.scope;
                        if record.is_in(scope) {
                            watcher.push(Entry::Change(change.clone()), AGENT_WEIGHT);
                        } else if has_moved {
                            watcher.mark_stale();
                        }
                    }
                }
                Topic::Task { id, .. } | Topic::Usage(id) => {
                    let Some(record) = decision.task(id) else { continue };
                    let change = Change::of(event, Data::Task(record.task.clone().into()));
                    let (audience, has_moved) = (record.audience(), decision.moved.contains(&id.0));
                    for watcher in &watchers {
                        if watcher.reader.may_read(&audience, state) == Ok(true) {
                            watcher.push(Entry::Change(change.clone()), record.task.weight());
                        } else if has_moved {
                            watcher.mark_stale();
                        }
                    }
                }
                Topic::Message(_) => {}
            }
        }
        for effect in &decision.effects {
            let Effect::Logged { task, audience, lines } = effect else { continue };
            let weight = lines.iter().map(|line| size_of::<LogLine>() + line.text.len()).sum();
            let data = Data::Log { task_id: *task, lines: lines.clone() };
            let change = Change::new("task.log", data, decision.counters.last_seq);
            for watcher in &watchers {
                if watcher.reader.may_read(audience, state) == Ok(true) {
                    watcher.push(Entry::Log(change.clone()), weight);
                }
            }
        }
        if decision.effects.iter().any(|effect| matches!(effect, TaskPruned(_) | AgentPruned(_))) {
            for watcher in &watchers {
                watcher.mark_stale();
            }
        }
    }

    /// Forgets the watchers that have been dropped, and returns the others.
    fn active(&self) -> Vec<Arc<Watcher>> {
        let mut watchers = self.0.lock();
        watchers.retain(|watcher| watcher.strong_count() > 0);
        watchers.iter().filter_map(Weak::upgrade).collect()
    }
}

impl Watcher {
    fn mark_stale(&self) {
        self.push(Entry::Stale, size_of::<Entry>());
    }

    fn push(&self, entry: Entry, weight: usize) {
        // A watcher whose outbox overflows is sent a new snapshot when it next reads.
        let _ = self.outbox.push(entry, weight);
    }
}

impl Change {
    fn new(kind: &'static str, data: Data, seq: i64) -> Arc<Self> {
        Arc::new(Self { kind, data, seq, text: OnceLock::new() })
    }

    fn of(event: &Event, data: Data) -> Arc<Self> {
        Self::new(event.kind.as_str(), data, event.seq)
    }

    /// The change as JSON. The first watcher to send it serializes it for all, which keeps that work
    /// off the writer's thread.
    pub(crate) fn text(&self) -> Bytes {
        self.text.get_or_init(|| crate::to_json(self).into()).clone()
    }
}
