//! The feed, from which each replica learns what the others have committed.

use std::{ops::ControlFlow, time::Duration};

use bridge_core::{Decision, ReplicaId};
use bridge_protocol::{AgentId, Time};
use serde::{Deserialize, Serialize};

use super::{
    Batch, Result, Snapshot,
    tables::Table,
    value::{json, values},
};

/// A replica that falls further behind than this loads everything again.
const RETENTION: Duration = Duration::from_secs(30);
const COMMITS_PER_READ: usize = 64;

/// `D` is a [`Decision`], or a reference to one.
#[derive(Serialize, Deserialize)]
pub(crate) struct Commit<D = Decision> {
    pub(crate) decisions: Vec<D>,
    #[serde(rename = "signs")]
    pub(crate) last_seen: LastSeen,
}

/// When one replica last heard each agent, and last saw it at work, by the database's clock. These
/// times are never in an agent's record, so replicas pass them on in the feed.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LastSeen {
    #[serde(rename = "of_life")]
    pub(crate) heard: Vec<(AgentId, Time)>,
    #[serde(rename = "of_work")]
    pub(crate) worked: Vec<(AgentId, Time)>,
}

impl Snapshot<'_> {
    /// Reads the next few commits after commit `number`, and stops at the first gap. A commit that
    /// a later release wrote, and that this release cannot read, counts as a gap.
    pub(crate) fn commits_after(self, number: i64) -> Result<Vec<Commit>> {
        let sql = "SELECT number, record FROM feed WHERE number > ?1 ORDER BY number LIMIT ?2";
        let mut commits = Vec::new();
        self.0.each(sql, &values![number, COMMITS_PER_READ], &mut |row| {
            let is_next = row.integer(0)? == number + 1 + commits.len() as i64;
            Ok(match row.record() {
                Ok(commit) if is_next => {
                    commits.push(commit);
                    ControlFlow::Continue(())
                }
                _ => ControlFlow::Break(()),
            })
        })?;
        Ok(commits)
    }
}

impl Batch<'_> {
    pub(crate) fn append_to_feed(&self, commit: &Commit<&Decision>) {
        self.put(Table::Feed, values![self.head.commits + 1, self.now, json(commit)]);
    }

    pub(crate) fn trim_feed(&self) -> Result<()> {
        let sql = "DELETE FROM feed WHERE number < (SELECT min(number) FROM feed WHERE at > ?1)";
        self.snapshot()?.0.execute(sql, &values![self.now - RETENTION]).map(drop)
    }

    /// Prompts the other replicas to read the feed as soon as this batch is committed.
    pub(crate) fn notify_replicas(&self, from: ReplicaId) -> Result<()> {
        self.snapshot()?.0.notify_replicas(from)
    }
}
