//! One write transaction: take the lock, catch up, decide, commit, publish.

use std::time::Instant;

use bridge_core::{AgentRecord, Caller, Command, Decision, State, Topic, View, decide};
use bridge_protocol::{AgentId, Time};

use super::{BATCH_BYTES, BATCH_LENGTH, Commands, Outcome, cache::Cache, membership::Membership};
use crate::store::{Batch, Commit, LastSeen, Replica, Result, Segment, Store};

/// A transaction takes the state out of the cache, and puts it back only if it commits. After a
/// failure the cache is therefore loaded again.
pub(super) struct Transaction<'a> {
    cache: &'a mut Cache,
    membership: &'a mut Membership,
    batch: Batch<'a>,
    state: State,
    /// Each command's decision or refusal, in order. A command sees the effects of those before it.
    results: Vec<Result<Decision>>,
    started: Instant,
    /// The transaction commits even if no command changes anything. That saves the list of
    /// replicas, and shows that the store can be written.
    must_commit: bool,
}

impl<'a> Transaction<'a> {
    pub(super) fn begin(
        store: &'a mut Store,
        cache: &'a mut Cache,
        membership: &'a mut Membership,
    ) -> Result<Self> {
        let started = Instant::now();
        if cache.state.is_none() {
            // Loading may take seconds, so it comes before the lock that other replicas wait for.
            cache.state = Some(store.read(|db| cache.catch_up(db, db.head()?.commits))?);
        }
        let mut batch = store.begin()?;
        cache.skew = batch.now - crate::now();
        let mut state = cache.catch_up(batch.snapshot()?, batch.head.commits)?;

        cache.detect_stall();
        let has_missed_time = std::mem::take(&mut cache.has_missed_time);
        if has_missed_time {
            state.wake_up(batch.now);
            membership.awake_since = batch.now;
        }
        let lost = membership.renew(&mut batch.head.replicas, batch.now);
        let must_commit = has_missed_time || !lost.is_empty();
        let mut transaction =
            Self { cache, membership, batch, state, results: Vec::new(), started, must_commit };
        if must_commit {
            transaction.apply(&Caller::Hub, Command::Await(transaction.orphaned_agents(&lost)))?;
        }
        Ok(transaction)
    }

    /// Runs as many commands as there is room for, and then the work that has come due. Returns the
    /// outcomes of the commands that it took, once they are committed and published.
    pub(super) fn run(mut self, commands: &mut Commands) -> Result<Vec<Outcome>> {
        let start = self.results.len();
        while self.batch.size() < BATCH_BYTES
            && let Some((caller, command)) = commands.next()
        {
            self.apply(&caller, command)?;
        }
        let end = self.results.len();
        while self.batch.size() < BATCH_BYTES
            && self.results.len() < end + BATCH_LENGTH
            && let Some(command) = self.cache.next_due(&self.state, self.batch.now)
        {
            self.apply(&Caller::Hub, command)?;
        }
        let results = self.commit()?.into_iter().take(end).skip(start);
        Ok(results.map(|result| Ok(result?.reply?)).collect())
    }

    pub(super) fn save_segment(mut self, segment: Segment) -> Result<()> {
        self.batch.save_segment(segment)?;
        self.must_commit = true;
        self.commit().map(drop)
    }

    /// Fails only if the store does. A refusal by the rules is one of the results.
    fn apply(&mut self, caller: &Caller, command: Command) -> Result<()> {
        let view = View { state: &self.state, archive: &self.batch };
        let result = decide(view, caller, command, self.batch.now)
            .map_err(|refusal| self.batch.restore_detail(refusal));
        if let Ok(decision) = self.results.push_mut(result) {
            self.batch.save(decision)?;
            self.state.apply(decision);
        }
        Ok(())
    }

    fn commit(self) -> Result<Vec<Result<Decision>>> {
        let Self { cache, membership, batch, state, results, started, must_commit } = self;
        let decisions: Vec<_> = results.iter().flatten().collect();
        let writes = decisions.iter().filter(|decision| !decision.changes_nothing()).count();
        let mut commit = Commit { decisions, last_seen: LastSeen::default() };
        let previous_heartbeat = membership.take_due_heartbeat();
        if writes > 0 || must_commit || previous_heartbeat.is_some() {
            if let Some(since) = previous_heartbeat.filter(|_| membership.shares_store()) {
                commit.last_seen = cache.publisher.last_seen(since, cache.skew);
                batch.trim_feed()?;
            }
            if membership.shares_store() {
                batch.append_to_feed(&commit);
            }
            if writes > 0 && batch.head.replicas.iter().any(|other| other.id != membership.id) {
                batch.notify_replicas(membership.id)?;
            }
            batch.commit()?;
            cache.last_commit += 1;
        } else {
            batch.abandon()?;
        }

        cache.publisher.metrics.committed(writes, started.elapsed());
        for decision in commit.decisions {
            cache.publisher.publish(decision, &state);
            log(decision);
        }
        cache.state = Some(state);
        Ok(results)
    }

    /// The agents that are recorded as online, but whose connections no running replica has.
    fn orphaned_agents(&self, lost: &[Replica]) -> Vec<(AgentId, Option<Time>)> {
        let online = self.state.agents().filter(|record| record.is_online());
        let served_until = |record: &AgentRecord| {
            lost.iter().find(|replica| Some(replica.id) == record.replica).map(|it| it.seen_at)
        };
        online.filter(|it| !self.is_served(it)).map(|it| (it.agent.id, served_until(it))).collect()
    }

    fn is_served(&self, agent: &AgentRecord) -> bool {
        if !self.batch.head.replicas.iter().any(|replica| Some(replica.id) == agent.replica) {
            return false;
        }
        !self.state.is_here(agent) || self.cache.publisher.connections.of(agent).is_some()
    }
}

/// Logs ids and never texts, because the texts are the users' own.
fn log(decision: &Decision) {
    for event in &decision.events {
        match &event.topic {
            Topic::Agent(id) => tracing::debug!(agent = %id, "{}", event.kind),
            Topic::Usage(_) => {}
            Topic::Message(id) => tracing::debug!(%id, by = event.actor, "message sent"),
            Topic::Task { id, status, step, .. } => {
                tracing::debug!(task = %id, %status, by = event.actor, "task {step}");
            }
        }
    }
}
