//! Tells connections and watchers of a decision, once it is on the disk. It runs on the writer's
//! thread, so nothing here may wait.

use bridge_core::{Decision, Effect, Signal, State, Topic};
use bridge_protocol::{AgentId, Time};
use chrono::TimeDelta;
use dashmap::DashMap;
use tokio::sync::Notify;

use crate::{
    connection::{Frame, Kind},
    metrics::Metrics,
    presence::Connections,
    store::Signs,
    watchers::Watchers,
};

/// Everyone who hears of changes.
#[derive(Default)]
pub(crate) struct Audience {
    pub(crate) connections: Connections,
    pub(crate) watchers: Watchers,
    pub(crate) metrics: Metrics,
    /// Signalled when there is something for the webhook.
    pub(crate) alerts: Notify,
    /// When each agent was last seen at work. It outlasts the agent's connection.
    pub(crate) signs_of_work: DashMap<AgentId, Time>,
}

impl Audience {
    /// `state` is as the whole batch left it.
    pub(crate) fn publish(&self, decision: &Decision, state: &State) {
        let rebind = |id| {
            let connection = self.connections.get(id)?;
            connection.bind(state);
            Some(connection)
        };
        for id in decision.agents.iter().filter_map(|record| record.connection) {
            rebind(id);
        }
        for signal in &decision.signals {
            match signal {
                Signal::Task { to, push, task } => {
                    if let Some(connection) = self.connections.get(*to) {
                        connection.send(Frame::Task(*push, task.clone()));
                    }
                }
                Signal::Message { to, message } => {
                    if let Some(connection) = self.connections.get(*to) {
                        connection.send(Frame::Message(message.clone().into()));
                        connection.news.notify_waiters();
                    }
                }
                Signal::Superseded { to, agent } => {
                    if let (Some(connection), Some(record)) = (rebind(*to), state.agent(*agent)) {
                        connection.send(Frame::Superseded(record.agent.clone().into()));
                        connection.news.notify_waiters();
                    }
                }
            }
        }
        let concerned = decision.tasks.iter().flat_map(|record| record.parties());
        for connection in
            concerned.filter_map(|id| self.connections.get(state.agent(id)?.connection?))
        {
            connection.news.notify_waiters();
        }
        for effect in &decision.effects {
            match effect {
                Effect::Alert(..) => self.alerts.notify_one(),
                Effect::AgentPruned(id) => {
                    self.signs_of_work.remove(id);
                    self.connections.forget(*id);
                }
                Effect::SessionClosed(id) => {
                    self.connections.get(*id).iter().for_each(|it| it.closed.cancel())
                }
                Effect::Message(_) | Effect::TaskPruned(_) => {}
            }
        }
        self.watchers.publish(decision, state);
    }

    /// Has everyone look again, because commits were made of which they were not told. Streams are
    /// closed: on a new one, an agent is offered its work again.
    pub(crate) fn start_over(&self, state: &State) {
        for connection in self.connections.all() {
            connection.bind(state);
            connection.news.notify_waiters();
            if connection.kind != Kind::Requests {
                connection.closed.cancel();
            }
        }
        self.watchers.start_over();
        self.alerts.notify_one();
    }

    /// What to tell the other replicas. `skew` is how far the database's clock is ahead of ours.
    pub(crate) fn signs(&self, since: Time, skew: TimeDelta) -> Signs {
        let work = self
            .signs_of_work
            .iter()
            .map(|entry| (*entry.key(), *entry))
            .filter(|(_, at)| *at >= since);
        let shift = |(agent, at): (AgentId, Time)| (agent, at + skew);
        Signs {
            of_life: self.connections.heard_since(since).into_iter().map(shift).collect(),
            of_work: work.map(shift).collect(),
        }
    }

    pub(crate) fn learn(&self, signs: &Signs, skew: TimeDelta, state: &State) {
        for (record, at) in
            signs.of_life.iter().filter_map(|(id, at)| Some((state.agent(*id)?, *at)))
        {
            self.connections.hear_elsewhere(record, at - skew);
        }
        for (agent, at) in &signs.of_work {
            let mut known = self.signs_of_work.entry(*agent).or_default();
            *known = (*at - skew).max(*known);
        }
    }
}

/// Logs ids and never texts, which are the users' own.
pub(crate) fn log(decision: &Decision) {
    for event in &decision.events {
        match &event.topic {
            Topic::Agent(id) => tracing::debug!(agent = %id, "{}", event.kind),
            Topic::Message(id) => tracing::debug!(%id, by = event.actor, "message sent"),
            Topic::Task { id, status, step, .. } => {
                tracing::debug!(task = %id, %status, by = event.actor, "task {step}");
            }
        }
    }
}
