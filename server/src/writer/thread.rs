//! The writer's loop. It gathers what has queued up, runs a transaction if there is anything to do,
//! and replies.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Instant,
};

use tokio::sync::mpsc;

use super::{
    BATCH_LENGTH, Commands, Message, Outcome, Requester, Status, cache::Cache,
    membership::Membership, transaction::Transaction,
};
use crate::{
    error::ServerError,
    store::{Result, Segment, Store},
};

pub(super) struct WriterThread {
    pub(super) store: Store,
    pub(super) cache: Cache,
    pub(super) membership: Membership,
    pub(super) status: Arc<Status>,
}

impl WriterThread {
    pub(super) fn run(mut self, mut queue: mpsc::Receiver<Message>) {
        let mut messages = Vec::new();
        loop {
            if self.cache.has_work_due() && !queue.is_closed() {
                messages.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(BATCH_LENGTH));
            } else if queue.blocking_recv_many(&mut messages, BATCH_LENGTH) == 0 {
                break;
            }
            let (mut commands, mut requesters) = (Vec::new(), Vec::new());
            for message in messages.drain(..) {
                match message {
                    Message::Job(job) => {
                        commands.push((job.caller, job.command));
                        requesters.push(job.requester);
                    }
                    Message::Segment(segment, reply) => _ = reply.send(self.save_segment(segment)),
                    Message::Tick => {}
                    Message::Stop => queue.close(),
                }
            }
            self.serve(commands.into_iter(), requesters.into_iter());
        }
        self.leave();
    }

    /// Runs as many of the commands as fit in one transaction, and returns their outcomes.
    pub(super) fn transact(&mut self, commands: &mut Commands) -> Result<Vec<Outcome>> {
        let transaction =
            Transaction::begin(&mut self.store, &mut self.cache, &mut self.membership)?;
        let outcomes = transaction.run(commands)?;
        self.status.is_leader.store(self.membership.is_leader, Ordering::Relaxed);
        if self.status.is_failing.swap(false, Ordering::Relaxed) {
            tracing::info!("the database can be written again");
        }
        Ok(outcomes)
    }

    /// A segment has a transaction of its own, so that no command fails for its sake on a disk that is nearly full.
    fn save_segment(&mut self, segment: Segment) -> Result<()> {
        Transaction::begin(&mut self.store, &mut self.cache, &mut self.membership)?
            .save_segment(segment)
    }

    /// Runs all the commands, in as many transactions as they need.
    fn serve(&mut self, mut commands: Commands, mut requesters: impl Iterator<Item = Requester>) {
        loop {
            match self.transact_if_needed(&mut commands) {
                Ok(outcomes) => self.reply(outcomes, requesters.by_ref()),
                Err(error) => return self.fail(error, requesters),
            }
            *self.status.last_success.lock() = Some(Instant::now());
            if commands.len() == 0 {
                return;
            }
        }
    }

    fn transact_if_needed(&mut self, commands: &mut Commands) -> Result<Vec<Outcome>> {
        self.cache.detect_stall();
        if commands.len() > 0 {
            return self.transact(commands);
        }
        // Replaying needs no lock, and may show that another replica has done what is due.
        if self.membership.shares_store() {
            self.cache.replay(self.store.latest())?;
        }
        let needs_heartbeats = self.membership.shares_store() || self.cache.has_agents_online();
        let is_idle = self.cache.is_current()
            && !self.cache.has_work_due()
            && !(needs_heartbeats && self.membership.is_heartbeat_due());
        if is_idle { Ok(Vec::new()) } else { self.transact(commands) }
    }

    fn reply(
        &self,
        outcomes: impl IntoIterator<Item = Outcome>,
        requesters: impl Iterator<Item = Requester>,
    ) {
        for (outcome, Requester { connection, reply, .. }) in outcomes.into_iter().zip(requesters) {
            if let (Some(connection), Some(state)) = (connection, &self.cache.state) {
                connection.refresh(state);
            }
            if let Some(reply) = reply {
                // The caller may have left, and the write stands all the same.
                let _ = reply.send(outcome);
            }
        }
    }

    fn fail(&mut self, error: ServerError, requesters: impl Iterator<Item = Requester>) {
        self.cache.state = None;
        if !self.status.is_failing.swap(true, Ordering::Relaxed) {
            tracing::error!("{error}");
        }
        self.reply(std::iter::repeat(Err(error)), requesters);
    }

    /// Gives up this replica's lease, so that the other replicas need not wait for it to expire,
    /// and records until when its agents were served.
    fn leave(&mut self) {
        if self.cache.state.is_none()
            || !(self.membership.shares_store() || self.cache.has_agents_online())
        {
            return;
        }
        self.membership.is_leaving = true;
        if let Err(error) = self.transact(&mut Commands::default()) {
            tracing::warn!("cannot record that this hub is stopping: {error}");
        }
    }
}
