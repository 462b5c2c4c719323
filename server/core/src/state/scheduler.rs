//! Which tasks need a review and which pauses end, and when. Each timer is an ordered set, so finding what is due reads
//! only its first entry.

use std::{collections::BTreeSet, time::Duration};

use bridge_protocol::{AgentId, TaskId, Time};

use crate::{AgentRecord, TaskRecord};

#[derive(Debug)]
pub(super) struct Scheduler {
    lease: Duration,
    /// No lease counts from before this, so time in which the hub was down is held against nobody.
    awake_since: Time,
    /// Tasks to review now, because their agent, parent or dependency has changed.
    marked: BTreeSet<TaskId>,
    lease_starts: BTreeSet<(Time, TaskId)>,
    deadlines: BTreeSet<(Time, TaskId)>,
    pauses: BTreeSet<(Time, AgentId)>,
}

impl Scheduler {
    pub(super) fn new(lease: Duration, awake_since: Time) -> Self {
        let (marked, lease_starts, deadlines, pauses) = Default::default();
        Self { lease, awake_since, marked, lease_starts, deadlines, pauses }
    }

    pub(super) fn wake_up(&mut self, now: Time) {
        self.awake_since = now;
    }

    pub(super) fn has_run_out(&self, start: Time, now: Time) -> bool {
        start.max(self.awake_since) + self.lease <= now
    }

    pub(super) fn ended_pause(&self, now: Time) -> Option<AgentId> {
        self.pauses.first().filter(|(until, _)| *until <= now).map(|(_, agent)| *agent)
    }

    pub(super) fn task_to_review(&self, now: Time) -> Option<TaskId> {
        let overdue = self.deadlines.first().filter(|(deadline, _)| *deadline <= now);
        let expired = self.lease_starts.first().filter(|(start, _)| self.has_run_out(*start, now));
        self.marked.first().or(overdue.or(expired).map(|(_, task)| task)).copied()
    }

    pub(super) fn mark(&mut self, tasks: impl IntoIterator<Item = TaskId>) {
        self.marked.extend(tasks);
    }

    pub(super) fn unmark(&mut self, task: TaskId) {
        self.marked.remove(&task);
    }

    pub(super) fn index_agent(&mut self, record: &AgentRecord, present: bool) {
        set(&mut self.pauses, record.agent.paused_until, record.agent.id, present);
    }

    pub(super) fn index_task(&mut self, record: &TaskRecord, present: bool) {
        // A routed task also moves on if it is not started within a lease of its offer.
        let offer = record.offered_at.filter(|_| record.is_routable() && !record.seeking);
        let start = record.lease_start().into_iter().chain(offer).min();
        set(&mut self.lease_starts, start, record.task.id, present);
        set(&mut self.deadlines, record.task.deadline, record.task.id, present);
    }
}

fn set<Id: Ord>(timers: &mut BTreeSet<(Time, Id)>, time: Option<Time>, id: Id, present: bool) {
    match time {
        Some(time) if present => _ = timers.insert((time, id)),
        Some(time) => _ = timers.remove(&(time, id)),
        None => {}
    }
}
