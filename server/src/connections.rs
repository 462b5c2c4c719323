//! The open connections, and when each agent was last heard. All of this is in memory.

use std::{sync::Arc, time::Instant};

use bridge_core::{AgentRecord, ConnectionId};
use bridge_protocol::{Agent, AgentId, Time};
use dashmap::DashMap;

use crate::connection::{Connection, Kind, Peer};

#[derive(Default)]
pub(crate) struct Connections {
    open: DashMap<ConnectionId, Arc<Connection>>,
    /// When other replicas last heard each agent.
    heard_elsewhere: DashMap<AgentId, Time>,
}

impl Connections {
    pub(crate) fn get(&self, id: ConnectionId) -> Option<Arc<Connection>> {
        self.open.get(&id).map(|entry| entry.clone())
    }

    /// Returns the open connection with this id, and creates it if there is none.
    pub(crate) fn open(&self, id: ConnectionId, kind: Kind, peer: &Peer) -> Arc<Connection> {
        let new = || Arc::new(Connection::new(id, kind, peer.clone()));
        let mut entry = self.open.entry(id).or_insert_with(new);
        if entry.closed.is_cancelled() {
            *entry = new();
        }
        entry.clone()
    }

    pub(crate) fn len(&self) -> usize {
        self.open.len()
    }

    pub(crate) fn all(&self) -> Vec<Arc<Connection>> {
        self.open.iter().map(|entry| entry.clone()).collect()
    }

    /// Drops the connections for which `keep` returns false. `keep` must not use this collection,
    /// which is locked meanwhile.
    pub(crate) fn retain(&self, mut keep: impl FnMut(&Arc<Connection>) -> bool) {
        self.open.retain(|_, connection| keep(connection));
    }

    pub(crate) fn close_all(&self) {
        self.open.iter().for_each(|connection| connection.closed.cancel());
    }

    /// Completes a stored agent with its last heartbeat, since heartbeats are not written.
    pub(crate) fn with_last_heartbeat(&self, record: AgentRecord) -> Agent {
        let connection = self.of(&record).filter(|_| record.is_online());
        let here = connection.map(|connection| connection.state().heard_at);
        let elsewhere = self.heard_elsewhere.get(&record.agent.id).map(|at| *at);
        let mut agent = record.agent;
        agent.last_heartbeat =
            here.into_iter().chain(elsewhere).fold(agent.last_heartbeat, Time::max);
        agent
    }

    /// The connection that acts as this agent, if this replica has it.
    pub(crate) fn of(&self, record: &AgentRecord) -> Option<Arc<Connection>> {
        self.get(record.connection?)
    }

    /// The agents that this replica has heard at or after `since`, each with the time. An agent in
    /// the middle of a request to `/mcp` counts as heard now.
    pub(crate) fn heard_since(&self, since: Time) -> Vec<(AgentId, Time)> {
        let now = crate::now();
        let last_heard = |connection: &Connection| {
            let state = connection.state();
            let is_in_request = state.calls > 0 && connection.kind == Kind::Requests;
            Some((state.agent?, if is_in_request { now } else { state.heard_at }))
        };
        let heard = self.open.iter().filter_map(|entry| last_heard(&entry));
        heard.filter(|(_, at)| *at >= since).collect()
    }

    pub(crate) fn mark_heard_elsewhere(&self, record: &AgentRecord, at: Time) {
        self.heard_elsewhere.insert(record.agent.id, at);
        if let Some(connection) = self.of(record) {
            connection.state().heard = Instant::now();
        }
    }

    pub(crate) fn forget(&self, agent: AgentId) {
        self.heard_elsewhere.remove(&agent);
    }
}
