//! The writer's copy of the agents and the open tasks, which it keeps current by replaying the
//! commits of other replicas.

use std::sync::Arc;

use bridge_core::{Command, Policy, State};
use bridge_protocol::Time;
use chrono::TimeDelta;

use super::STALL;
use crate::{
    publisher::Publisher,
    store::{Commit, Result, Snapshot},
};

pub(super) struct Cache {
    /// A failed commit drops the state, which then holds changes that the store may not have.
    pub(super) state: Option<State>,
    /// The number of the last commit that this replica has published.
    pub(super) last_commit: i64,
    /// How far the database's clock is ahead of this machine's.
    pub(super) skew: TimeDelta,
    /// The state was just loaded, or the hub has stalled. No silence before now may count against
    /// an agent or a replica.
    pub(super) has_missed_time: bool,
    pub(super) publisher: Arc<Publisher>,
    policy: Policy,
    /// When [`Self::detect_stall`] last ran, by this machine's clock.
    checked_at: Time,
}

impl Cache {
    pub(super) fn new(policy: Policy, publisher: Arc<Publisher>) -> Self {
        Self {
            state: None,
            last_commit: 0,
            skew: TimeDelta::zero(),
            has_missed_time: true,
            checked_at: crate::now(),
            policy,
            publisher,
        }
    }

    pub(super) fn detect_stall(&mut self) {
        let now = crate::now();
        self.has_missed_time |= self.checked_at + STALL < now;
        self.checked_at = now;
    }

    pub(super) fn is_current(&self) -> bool {
        self.state.is_some() && !self.has_missed_time
    }

    pub(super) fn has_agents_online(&self) -> bool {
        self.state.as_ref().is_some_and(|state| state.counters().stats.online_agents > 0)
    }

    pub(super) fn has_work_due(&self) -> bool {
        let Some(state) = &self.state else { return false };
        self.next_due(state, crate::now() + self.skew).is_some()
    }

    /// The next command that the hub must run by itself. `now` is by the database's clock.
    pub(super) fn next_due(&self, state: &State, now: Time) -> Option<Command> {
        state.due(now, |agent| self.publisher.worked_at.get(&agent).map(|at| *at + self.skew))
    }

    /// Applies and publishes the next few commits in the feed. Returns whether there were any.
    pub(super) fn replay(&mut self, db: Snapshot) -> Result<bool> {
        let Some(mut state) = self.state.take() else { return Ok(false) };
        let commits = db.commits_after(self.last_commit)?;
        for commit in &commits {
            commit.decisions.iter().for_each(|decision| state.apply(decision));
            self.publish(commit, &state);
        }
        self.state = Some(state);
        Ok(!commits.is_empty())
    }

    /// Takes out the state as of commit `head`, which must stay the last commit in `db` meanwhile.
    pub(super) fn catch_up(&mut self, db: Snapshot, head: i64) -> Result<State> {
        while self.last_commit < head && self.replay(db)? {}
        if let Some(state) = self.state.take().filter(|_| self.last_commit == head) {
            return Ok(state);
        }
        self.reload(db, head)
    }

    /// Loads the state afresh, and publishes the commits that were missed. One of those may be this
    /// replica's own, if the database's confirmation of it was lost.
    fn reload(&mut self, db: Snapshot, head: i64) -> Result<State> {
        let state = db.state(self.policy, crate::now() + self.skew)?;
        self.has_missed_time = true;
        while self.last_commit != head {
            let commits = db.commits_after(self.last_commit)?;
            commits.iter().for_each(|commit| self.publish(commit, &state));
            if commits.is_empty() {
                self.publisher.resync(&state);
                self.last_commit = head;
            }
        }
        Ok(state)
    }

    fn publish(&mut self, commit: &Commit, state: &State) {
        commit.decisions.iter().for_each(|decision| self.publisher.publish(decision, state));
        self.publisher.merge_last_seen(&commit.last_seen, self.skew, state);
        self.last_commit += 1;
    }
}
