//! The list of running replicas, which is kept in the head row. Every commit renews its own
//! replica's lease, and removes the replicas whose leases have expired.

use std::time::Duration;

use bridge_core::ReplicaId;
use bridge_protocol::Time;
use uuid::Uuid;

use crate::{Config, store::Replica};

/// A replica's lease is the agents' heartbeat timeout, kept within these bounds.
const SHORTEST_LEASE: Duration = Duration::from_secs(3);
const LONGEST_LEASE: Duration = Duration::from_secs(10);
const LONGEST_HEARTBEAT_PERIOD: Duration = Duration::from_secs(1);

/// This hub's place among the replicas.
pub(super) struct Membership {
    pub(super) id: ReplicaId,
    pub(super) is_leader: bool,
    pub(super) is_leaving: bool,
    /// No other replica's silence counts from before this time.
    pub(super) awake_since: Time,
    data_dir_id: Uuid,
    has_joined: bool,
    lease: Duration,
    shares_store: bool,
    /// How often this replica commits even with nothing to do. On SQLite that only records until when
    /// its agents were served, for the start after a crash.
    heartbeat_period: Duration,
    /// This time is by this machine's clock.
    last_heartbeat: Time,
}

impl Membership {
    pub(super) fn new(config: &Config, data_dir_id: Uuid) -> Self {
        let shares_store = config.storage.postgres.is_some();
        let heartbeat_period = match shares_store {
            true => (config.lease.min(config.heartbeat_timeout) / 10).min(LONGEST_HEARTBEAT_PERIOD),
            false => config.heartbeat_timeout / 3,
        };
        Self {
            id: ReplicaId(Uuid::new_v4()),
            is_leader: false,
            is_leaving: false,
            awake_since: crate::now(),
            data_dir_id,
            has_joined: false,
            lease: config.heartbeat_timeout.clamp(SHORTEST_LEASE, LONGEST_LEASE),
            shares_store,
            heartbeat_period,
            last_heartbeat: crate::now(),
        }
    }

    /// Whether other hubs may be using the same store.
    pub(super) fn shares_store(&self) -> bool {
        self.shares_store
    }

    pub(super) fn is_heartbeat_due(&self) -> bool {
        let since_last = (crate::now() - self.last_heartbeat).abs().to_std().unwrap_or_default();
        since_last >= self.heartbeat_period || self.is_leaving
    }

    /// If a heartbeat is due, counts it as sent and returns the time of the previous heartbeat.
    pub(super) fn take_due_heartbeat(&mut self) -> Option<Time> {
        self.is_heartbeat_due().then(|| std::mem::replace(&mut self.last_heartbeat, crate::now()))
    }

    /// Renews this replica's lease, and removes the replicas that no longer run. Returns those.
    pub(super) fn renew(&mut self, replicas: &mut Vec<Replica>, now: Time) -> Vec<Replica> {
        match replicas.iter_mut().find(|replica| replica.id == self.id) {
            Some(own) => own.seen_at = now,
            None => {
                replicas.push(Replica { id: self.id, data_dir_id: self.data_dir_id, seen_at: now })
            }
        }
        let lost = replicas.extract_if(.., |replica| !self.is_running(replica, now)).collect();
        self.has_joined = true;
        self.is_leader = replicas.first().is_some_and(|oldest| oldest.id == self.id);
        lost
    }

    fn is_running(&self, replica: &Replica, now: Time) -> bool {
        if replica.id == self.id {
            return !(self.is_leaving && self.shares_store);
        }
        // This hub holds the lock on its data directory, so the hub that ran there before is gone.
        let is_predecessor = !self.has_joined && replica.data_dir_id == self.data_dir_id;
        let has_lease = now < self.awake_since.max(replica.seen_at) + self.lease;
        self.shares_store() && !is_predecessor && has_lease
    }
}
