//! Tells connections and watchers of a decision once it is on the disk. This runs on the writer's
//! thread, so nothing here may wait.

use bridge_core::{Decision, Effect, Signal, State};
use bridge_protocol::{AgentId, Time};
use chrono::TimeDelta;
use dashmap::DashMap;
use tokio::sync::Notify;

use crate::{
    connection::{Frame, Kind},
    connections::Connections,
    inboxes::Inboxes,
    metrics::Metrics,
    store::LastSeen,
    watchers::Watchers,
};

/// The memory that the writer's thread shares with the rest of the hub.
pub(crate) struct Publisher {
    pub(crate) connections: Connections,
    pub(crate) inboxes: Inboxes,
    pub(crate) watchers: Watchers,
    pub(crate) metrics: Metrics,
    /// Signalled when there is an alert for the webhook.
    pub(crate) alerts: Notify,
    /// Signalled when there may be more for the search index.
    pub(crate) changed_tasks: Notify,
    /// When each agent last showed a sign of work. An entry outlasts the agent's connection.
    pub(crate) worked_at: DashMap<AgentId, Time>,
}

impl Publisher {
    pub(crate) fn new(can_have_replicas: bool) -> Self {
        let (connections, watchers, metrics, alerts, changed_tasks, worked_at) = Default::default();
        let inboxes = Inboxes::new(can_have_replicas);
        Self { connections, inboxes, watchers, metrics, alerts, changed_tasks, worked_at }
    }

    /// `state` already includes the whole commit that `decision` is a part of.
    pub(crate) fn publish(&self, decision: &Decision, state: &State) {
        self.inboxes.apply(decision);
        for connection in decision.agents.iter().filter_map(|agent| self.connections.of(agent)) {
            connection.refresh(state);
        }
        for signal in &decision.signals {
            self.send_signal(signal, state);
        }
        for record in &decision.tasks {
            for connection in
                record.parties().filter_map(|id| self.connections.of(state.agent(id)?))
            {
                connection.wake_waiters(record.task.status.has_ended());
            }
            self.changed_tasks.notify_one();
        }
        for effect in &decision.effects {
            self.apply_effect(effect);
        }
        self.watchers.publish(decision, state);
    }

    /// Makes every client read afresh, after commits that this replica could not replay. Streams
    /// are closed, because an agent is offered its work again when it reconnects.
    pub(crate) fn resync(&self, state: &State) {
        self.inboxes.forget();
        for connection in self.connections.all() {
            connection.refresh(state);
            connection.wake_waiters(true);
            if connection.kind != Kind::Requests {
                connection.closed.cancel();
            }
        }
        self.watchers.resync();
        self.alerts.notify_one();
    }

    /// Collects what this replica has seen of agents at or after `since`, for the other replicas.
    /// `skew` is how far the database's clock is ahead of this machine's.
    pub(crate) fn last_seen(&self, since: Time, skew: TimeDelta) -> LastSeen {
        let work = self.worked_at.iter().map(|entry| (*entry.key(), *entry));
        let by_database_clock = |(agent, at): (AgentId, Time)| (agent, at + skew);
        LastSeen {
            heard: self.connections.heard_since(since).into_iter().map(by_database_clock).collect(),
            worked: work.filter(|(_, at)| *at >= since).map(by_database_clock).collect(),
        }
    }

    /// Takes in what another replica has seen of agents.
    pub(crate) fn merge_last_seen(&self, seen: &LastSeen, skew: TimeDelta, state: &State) {
        for &(agent, at) in &seen.heard {
            if let Some(record) = state.agent(agent) {
                self.connections.mark_heard_elsewhere(record, at - skew);
            }
        }
        for &(agent, at) in &seen.worked {
            let mut known = self.worked_at.entry(agent).or_default();
            *known = (at - skew).max(*known);
        }
    }

    fn send_signal(&self, signal: &Signal, state: &State) {
        let (Signal::Task { to, .. } | Signal::Message { to, .. } | Signal::Superseded { to, .. }) =
            signal;
        let Some(connection) = self.connections.get(*to) else { return };
        match signal {
            Signal::Task { push, task, interrupts, .. } => {
                connection.send(Frame::Task(*push, task.clone()));
                connection.wake_waiters(*interrupts);
            }
            Signal::Message { message, .. } => {
                connection.send(Frame::Message(message.clone().into()));
                connection.wake_waiters(true);
            }
            Signal::Superseded { agent, .. } => {
                connection.refresh(state);
                if let Some(record) = state.agent(*agent) {
                    connection.send(Frame::Superseded(record.agent.clone().into()));
                    connection.wake_waiters(true);
                }
            }
        }
    }

    fn apply_effect(&self, effect: &Effect) {
        match effect {
            Effect::Alert(..) => self.alerts.notify_one(),
            Effect::AgentPruned(id) => {
                self.worked_at.remove(id);
                self.connections.forget(*id);
            }
            Effect::SessionClosed(id) => {
                if let Some(connection) = self.connections.get(*id) {
                    connection.closed.cancel();
                }
            }
            Effect::Message(_) | Effect::Logged { .. } | Effect::TaskPruned(_) => {}
        }
    }
}
