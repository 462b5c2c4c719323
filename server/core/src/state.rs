//! What the rules can see. Agents and open tasks are held in memory with their indexes; history is
//! looked up in an [`Archive`], so memory does not grow with it.

mod groups;
mod projects;
mod roster;
mod router;
mod scheduler;
mod tally;
mod window;

use std::{collections::HashMap, ops::Deref, sync::Arc, time::Duration};

use bridge_protocol::{
    AgentId, Delivery, Error, FileId, Message, MessageId, Subject, TaskId, TaskStatus, Time, limits,
};

pub use self::roster::Roster;
pub(crate) use self::{groups::Groups, router::Pool};
use self::{router::Router, scheduler::Scheduler, tally::Tally, window::Window};
use crate::{
    AgentRecord, Command, Counters, Decision, Effect, FileRecord, Quotas, Receipt, ReplicaId,
    TaskRecord, Unread,
};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub state: &'a State,
    pub archive: &'a dyn Archive,
}

/// The records that are not held in memory. It must show every decision applied so far, whether
/// or not that is committed yet. An error that does not also stop the commit means a damaged record.
pub trait Archive {
    fn task(&self, id: TaskId) -> Result<Option<TaskRecord>, Error>;
    fn unread(&self, agent: AgentId, subject: Subject) -> Result<Option<Unread>, Error>;
    fn receipt(&self, actor: &str, key: &str) -> Result<Option<Receipt>, Error>;
    fn message(&self, id: MessageId) -> Result<Option<Message>, Error>;
    fn file(&self, id: FileId) -> Result<Option<FileRecord>, Error>;
    /// The file that this token has uploaded with the same name and content, if any.
    fn same_file(&self, like: &FileRecord) -> Result<Option<FileRecord>, Error>;
    fn shared_result(&self, task: TaskId) -> Result<Option<Arc<str>>, Error>;
    fn tasks_with_file(&self, id: FileId) -> Result<Vec<TaskId>, Error>;
    /// The tasks that depend on this one, oldest first.
    fn dependents(&self, id: TaskId) -> Result<Vec<TaskId>, Error>;
    /// The number of the last line of a task's log, or 0.
    fn last_log_seq(&self, task: TaskId) -> Result<i64, Error>;
    /// How much of the store this token has filled.
    fn stored_bytes(&self, token: &str) -> u64;
}

/// The settings that the rules follow.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// The replica on which they run.
    pub replica: ReplicaId,
    pub lease: Duration,
    /// For each agent. Zero lifts the limit.
    pub tasks_per_minute: usize,
    pub quotas: Quotas,
    /// Whether anything delivers alerts. If not, none are kept.
    pub alerts: bool,
}

#[derive(Debug)]
pub struct State {
    policy: Policy,
    counters: Counters,
    roster: Roster,
    router: Router,
    scheduler: Scheduler,

    /// Boxed, because a table has up to twice as many slots as entries.
    open_tasks: HashMap<TaskId, Box<TaskRecord>>,
    sent: Groups<AgentId, TaskId>,
    assigned: Groups<AgentId, TaskId>,
    started: Groups<AgentId, TaskId>,
    /// By depth, the tasks that an agent has started or at least read.
    active: Groups<AgentId, (u8, TaskId)>,
    /// The descendants and the waiting dependents of a task.
    followers: Groups<TaskId, TaskId>,
    seeking: Groups<Pool, TaskId>,
    open_by_token: Tally,

    /// For the rate limits. A restart forgets both, which lets through one extra window at most.
    recent_tasks: Window<AgentId>,
    recent_messages: Window<[AgentId; 2]>,
}

/// The agents, and the ways to find one.
impl Deref for State {
    type Target = Roster;

    fn deref(&self) -> &Roster {
        &self.roster
    }
}

impl State {
    /// Leases start afresh at `now`.
    pub fn new(
        policy: Policy,
        now: Time,
        counters: Counters,
        agents: impl IntoIterator<Item = AgentRecord>,
        open_tasks: impl IntoIterator<Item = TaskRecord>,
    ) -> Self {
        let mut state = Self {
            policy,
            counters,
            roster: Roster::default(),
            router: Router::default(),
            scheduler: Scheduler::new(policy.lease, now),
            open_tasks: HashMap::new(),
            sent: Groups::default(),
            assigned: Groups::default(),
            started: Groups::default(),
            active: Groups::default(),
            followers: Groups::default(),
            seeking: Groups::default(),
            open_by_token: Tally::default(),
            recent_tasks: Window::new(Duration::from_secs(60)),
            recent_messages: Window::new(limits::MESSAGE_WINDOW),
        };
        agents.into_iter().for_each(|record| state.put_agent(record));
        for record in open_tasks {
            // The review queue is not stored, so queue every task that may have been in it.
            if record.is_routable()
                || record.offered_at.is_none()
                || record.task.parent_task.is_some()
            {
                state.scheduler.mark([record.task.id]);
            }
            state.put_task(record);
        }
        state
    }

    pub fn apply(&mut self, decision: &Decision) {
        let is_new = |id: i64, counters: Counters| id > counters.last_id;
        if let Some(task) = decision.reviewed {
            self.scheduler.unmark(task);
        }
        for record in &decision.agents {
            if !self.roster.take_status_of(record) {
                self.put_agent(record.clone());
            }
        }
        for record @ TaskRecord { task, .. } in &decision.tasks {
            if let Some(sender) = task.from_agent
                && is_new(task.id.0, self.counters)
                && self.policy.tasks_per_minute > 0
            {
                self.recent_tasks.add(sender, task.created_at);
            }
            self.put_task(record.clone());
        }
        for effect in &decision.effects {
            match effect {
                Effect::Message(message) if is_new(message.id.0, self.counters) => {
                    self.recent_messages
                        .add(pair(message.from_agent, message.to_agent), message.at);
                }
                Effect::AgentPruned(id) => {
                    if let Some(record) = self.roster.remove(*id) {
                        self.scheduler.index_agent(&record, false);
                        self.mark_tasks_waiting_for(&record);
                    }
                }
                Effect::Message(_)
                | Effect::SessionClosed(_)
                | Effect::Alert(..)
                | Effect::Logged { .. }
                | Effect::TaskPruned(_) => {}
            }
        }
        self.counters = decision.counters;
    }

    /// The next command that time or earlier changes call for. Run these as the hub until there is
    /// none. `worked_at` gives an agent's last sign of work.
    pub fn due(&self, now: Time, worked_at: impl Fn(AgentId) -> Option<Time>) -> Option<Command> {
        if let Some(agent) = self.scheduler.ended_pause(now) {
            return Some(Command::EndPause(agent));
        }
        let task = self.scheduler.task_to_review(now)?;
        let worked_at = self.open_task(task).and_then(TaskRecord::offered_to).and_then(worked_at);
        Some(Command::Review { task, worked_at })
    }

    /// Starts every lease afresh, because the hub has not been running.
    pub fn wake_up(&mut self, now: Time) {
        self.scheduler.wake_up(now);
    }

    /// Whether the agent last came online on this replica.
    pub fn is_here(&self, record: &AgentRecord) -> bool {
        record.replica == Some(self.policy.replica)
    }

    pub(crate) fn policy(&self) -> Policy {
        self.policy
    }

    pub fn counters(&self) -> Counters {
        self.counters
    }

    pub(crate) fn lease_has_run_out(&self, start: Time, now: Time) -> bool {
        self.scheduler.has_run_out(start, now)
    }

    /// The agents that routing may pick, best first.
    pub(crate) fn candidates(&self, pool: &Pool) -> impl Iterator<Item = &AgentRecord> + use<'_> {
        self.router.ranked(pool).filter_map(|id| self.agent(id))
    }

    pub(crate) fn is_candidate(&self, agent: AgentId, pool: &Pool) -> bool {
        self.router.pools_of(agent).contains(pool)
    }

    pub(crate) fn open_task(&self, id: TaskId) -> Option<&TaskRecord> {
        self.open_tasks.get(&id).map(Box::as_ref)
    }

    /// How much of its quota on open tasks a token has used.
    pub(crate) fn open_tasks_of(&self, token: &str) -> usize {
        self.open_by_token.get(token)
    }

    /// An agent's open tasks, oldest first.
    pub(crate) fn assigned_to(&self, agent: AgentId) -> impl Iterator<Item = &TaskRecord> {
        self.assigned.get(&agent).map(|id| &*self.open_tasks[&id])
    }

    pub(crate) fn started_by(&self, agent: AgentId) -> impl Iterator<Item = TaskId> + use<'_> {
        self.started.get(&agent)
    }

    /// The depth of the deepest task that an agent may be working on.
    pub(crate) fn active_depth(&self, agent: AgentId) -> u8 {
        self.active.last(&agent).map_or(0, |(depth, _)| depth)
    }

    /// Whether the agent has started or sent open tasks, which another conversation could not take over.
    pub(crate) fn has_commitments(&self, agent: AgentId) -> bool {
        self.started.len(&agent) + self.sent.len(&agent) > 0
    }

    pub(crate) fn has_open_tasks(&self, agent: AgentId) -> bool {
        self.assigned.len(&agent) + self.sent.len(&agent) > 0
    }

    /// How long until the agent may delegate again, if it may not now.
    pub(crate) fn task_cooldown(&self, agent: AgentId, now: Time) -> Option<Duration> {
        let limit = Some(self.policy.tasks_per_minute).filter(|limit| *limit > 0)?;
        self.recent_tasks.cooldown(&agent, limit, now)
    }

    pub(crate) fn message_cooldown(&self, a: AgentId, b: AgentId, now: Time) -> Option<Duration> {
        self.recent_messages.cooldown(&pair(a, b), limits::MESSAGES, now)
    }

    fn put_agent(&mut self, record: AgentRecord) {
        let id = record.agent.id;
        let old = self.roster.remove(id);
        if let Some(old) = &old {
            self.scheduler.index_agent(old, false);
        }
        self.scheduler.index_agent(&record, true);
        if old.as_ref().is_none_or(|old| router::changes_routing(old, &record)) {
            let has_left = |old: &AgentRecord| {
                old.project_key() != record.project_key()
                    || old.agent.shared_with != record.agent.shared_with
                    || !record.agent.is_worker
            };
            if let Some(old) = old.filter(has_left) {
                self.mark_tasks_waiting_for(&old);
            }
            self.router.put(&record, self.assigned.len(&id));
            self.scheduler.mark(self.assigned.get(&id));
            self.scheduler
                .mark(self.router.pools_of(id).iter().flat_map(|pool| self.seeking.get(pool)));
        }
        self.roster.insert(record);
    }

    /// A worker has left its project or stopped sharing it, so its tasks may now go to a conversation.
    fn mark_tasks_waiting_for(&mut self, gone: &AgentRecord) {
        if gone.agent.is_worker {
            let pools = Pool::served_by(&gone.agent);
            self.scheduler.mark(pools.iter().flat_map(|pool| self.seeking.get(pool)));
        }
    }

    fn put_task(&mut self, record: TaskRecord) {
        let (id, new_agent) = (record.task.id, record.task.to_agent);
        let old = self.open_tasks.remove(&id);
        if let Some(old) = &old {
            self.index_task(old, false);
        }
        if record.task.status.has_ended() {
            self.scheduler.mark(self.followers.get(&id));
        } else {
            self.index_task(&record, true);
            self.open_tasks.insert(id, record.into());
        }
        for agent in old.and_then(|old| old.task.to_agent).into_iter().chain(new_agent) {
            self.router.set_load(agent, self.assigned.len(&agent));
        }
    }

    fn index_task(&mut self, record: &TaskRecord, present: bool) {
        let task = &record.task;
        self.scheduler.index_task(record, present);
        self.open_by_token.set(&record.from_token, record.units(), present);
        if let Some(sender) = task.from_agent {
            self.sent.set(sender, task.id, present);
        }
        if let Some(agent) = task.to_agent {
            let is_active = task.status != TaskStatus::Pending || task.delivery == Delivery::Read;
            self.assigned.set(agent, task.id, present);
            self.started.set(agent, task.id, present && task.status.is_started());
            self.active.set(agent, (record.depth, task.id), present && is_active);
        }
        let awaited = task.depends_on.iter().filter(|_| task.awaits_dependencies());
        for leader in awaited.chain(&record.ancestors) {
            self.followers.set(*leader, task.id, present);
        }
        if record.seeking {
            self.seeking.set(Pool::of(task), task.id, present);
        }
    }
}

fn pair(a: AgentId, b: AgentId) -> [AgentId; 2] {
    [a.min(b), a.max(b)]
}
