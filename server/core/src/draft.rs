//! A decision in the making. Rules change records through it, and it keeps the bookkeeping that
//! must never be forgotten: an event for every change, and the status that follows from a task.

use std::collections::{BTreeMap, BTreeSet};

use bridge_protocol::{
    AgentId, AgentStatus, Alert, AlertData, AlertKind, ChangeKind, Delivery, Error, Message, News,
    Push, Reply, Subject, Task, TaskId, Time,
};

use crate::{
    AgentRecord, Caller, Channel, Counters, Decision, Effect, Event, Person, Principal, Reach,
    Reader, Scope, Signal, State, TaskRecord, Topic, Unread, View, Write,
};

/// The low bits of an id are noise. A mistyped id, or one from a hub that was since wiped, then
/// names nothing instead of something else, while ids still rise and so keep inserts cheap.
const ID_NOISE_BITS: u32 = 20;

/// On whose behalf a command runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Actor {
    Agent(AgentId),
    /// By the name of their token.
    Person(String),
    Hub,
}

impl Actor {
    pub(crate) fn agent(&self) -> Option<AgentId> {
        match self {
            Self::Agent(id) => Some(*id),
            Self::Person(_) | Self::Hub => None,
        }
    }
}

impl std::fmt::Display for Actor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Agent(id) => write!(f, "{id}"),
            Self::Person(name) => write!(f, "operator:{name}"),
            Self::Hub => write!(f, "hub"),
        }
    }
}

pub(crate) struct Draft<'a> {
    pub(crate) view: View<'a>,
    pub(crate) now: Time,
    caller: &'a Caller,
    /// `None` for a connection on which no agent is registered.
    pub(crate) actor: Option<Actor>,
    /// A refusal that is to be stored together with what it left behind.
    pub(crate) refusal: Option<Error>,
    pub(crate) reviewed: Option<TaskId>,
    counters: Counters,
    agents: BTreeMap<AgentId, AgentRecord>,
    tasks: BTreeMap<TaskId, TaskRecord>,
    effects: Vec<Effect>,
    writes: Vec<Write>,
    events: Vec<Event>,
    signals: Vec<Signal>,
    /// Each with whether its news interrupts a wait.
    pushes: Vec<(AgentId, Push, TaskId, bool)>,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(view: View<'a>, caller: &'a Caller, now: Time) -> Self {
        let actor = match caller {
            Caller::Client(client) => {
                view.state.agent_on(client.connection).map(|record| Actor::Agent(record.agent.id))
            }
            Caller::Person(person) => Some(Actor::Person(person.principal.token.to_string())),
            Caller::Hub => Some(Actor::Hub),
        };
        Self {
            view,
            now,
            caller,
            actor,
            refusal: None,
            reviewed: None,
            counters: view.state.counters(),
            agents: BTreeMap::new(),
            tasks: BTreeMap::new(),
            effects: Vec::new(),
            writes: Vec::new(),
            events: Vec::new(),
            signals: Vec::new(),
            pushes: Vec::new(),
        }
    }

    /// The state before this draft. Its indexes do not show the draft's changes.
    pub(crate) fn state(&self) -> &'a State {
        self.view.state
    }

    pub(crate) fn actor(&self) -> Result<Actor, Error> {
        self.actor.clone().ok_or_else(Error::not_registered)
    }

    /// The caller, if that is a person and no agent.
    pub(crate) fn person(&self) -> Option<&'a Person> {
        match self.caller {
            Caller::Person(person) => Some(person),
            Caller::Client(_) | Caller::Hub => None,
        }
    }

    /// Whether the caller is a person who may do to this task whatever its sender may.
    pub(crate) fn speaks_for_sender(&self, task: &Task) -> bool {
        self.person().is_some_and(|it| it.is_operator || *it.principal.owner == task.from_owner)
    }

    /// The calling agent.
    pub(crate) fn me(&self) -> Result<&AgentRecord, Error> {
        self.actor()?.agent().and_then(|id| self.agent(id)).ok_or_else(Error::not_registered)
    }

    /// The name of the caller's token. The hub itself has none.
    pub(crate) fn token(&self) -> Option<&'a str> {
        self.caller.principal().map(|principal| &*principal.token)
    }

    pub(crate) fn principal(&self) -> Result<&'a Principal, Error> {
        self.caller.principal().ok_or_else(Error::not_registered)
    }

    pub(crate) fn scope(&self) -> Result<&'a Scope, Error> {
        self.principal().map(|principal| &principal.scope)
    }

    /// A task that the caller may read.
    pub(crate) fn readable_task(&self, id: TaskId) -> Result<TaskRecord, Error> {
        self.reader()?.task(id, self.find_task(id)?, self.state())
    }

    pub(crate) fn reader(&self) -> Result<Reader, Error> {
        let reach = match self.person() {
            Some(person) if person.is_operator => Reach::Everyone,
            Some(_) => Reach::Owner,
            None if bridge_protocol::is_terminal(&self.me()?.agent.name) => Reach::Token,
            None => Reach::Agent(self.me()?.agent.id),
        };
        Ok(Reader { principal: self.principal()?.clone(), reach })
    }

    pub(crate) fn agent(&self, id: AgentId) -> Option<&AgentRecord> {
        self.agents.get(&id).or_else(|| self.state().agent(id))
    }

    pub(crate) fn task(&self, id: TaskId) -> Result<TaskRecord, Error> {
        self.find_task(id)?.ok_or_else(|| Error::task_not_found(id))
    }

    pub(crate) fn changed_tasks(&self) -> impl Iterator<Item = &TaskRecord> {
        self.tasks.values()
    }

    pub(crate) fn changed_agents(&self) -> impl Iterator<Item = &AgentRecord> {
        self.agents.values()
    }

    pub(crate) fn is_open(&self, id: TaskId) -> bool {
        self.loaded_task(id).is_some_and(|record| !record.task.status.has_ended())
    }

    /// The task as a reply or a connection gets it.
    pub(crate) fn show(&self, record: TaskRecord) -> Result<Task, Error> {
        record.into_task(|id| {
            let just_shared = self.writes.iter().find_map(|write| {
                let Write::SharedResult { task, text, .. } = write else { return None };
                (*task == id).then(|| text.clone())
            });
            just_shared.map_or_else(|| self.view.archive.shared_result(id), |text| Ok(Some(text)))
        })
    }

    pub(crate) fn new_id(&mut self) -> i64 {
        let seed = (self.now.timestamp_micros() ^ self.counters.last_id) as u64;
        let noise = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - ID_NOISE_BITS);
        let ordinal = (self.counters.last_id >> ID_NOISE_BITS) + 1;
        self.counters.last_id = ordinal << ID_NOISE_BITS | noise as i64;
        self.counters.last_id
    }

    /// Stores an agent with its status brought up to date, if that changes anything.
    pub(crate) fn put_agent(&mut self, mut record: AgentRecord) -> bridge_protocol::Agent {
        let id = record.agent.id;
        record.agent.current_task = self.current_task(id);
        record.agent.status = match record.agent.current_task {
            _ if !record.is_online() => AgentStatus::Offline,
            Some(_) => AgentStatus::Busy,
            None => record.reported,
        };
        let shared_with: BTreeSet<_> = record.allow_from.iter().chain(&record.guests).collect();
        record.agent.shared_with = shared_with.into_iter().cloned().collect();
        let agent = record.agent.clone();
        let before = self.agent(id);
        if before != Some(&record) {
            let kind = match (before.is_some_and(AgentRecord::is_online), record.is_online()) {
                (false, true) => ChangeKind::AgentOnline,
                (true, false) => ChangeKind::AgentOffline,
                _ => ChangeKind::AgentUpdated,
            };
            self.log(kind, Topic::Agent(id));
            self.agents.insert(id, record);
        }
        agent
    }

    /// Stores a task, with one step of its history.
    pub(crate) fn put_task(
        &mut self,
        mut record: TaskRecord,
        step: &'static str,
        note: Option<String>,
    ) {
        record.task.awaits_agent = self.awaits_agent(&record);
        let (id, status) = (record.task.id, record.task.status);
        let is_new = id.0 > self.state().counters().last_id && !self.tasks.contains_key(&id);
        let kind = if is_new { ChangeKind::TaskCreated } else { ChangeKind::TaskUpdated };
        let before = if is_new { Some(0) } else { self.loaded_task(id).map(|it| it.task.weight()) };
        let growth = before.map_or(0, |before| record.task.weight().saturating_sub(before));
        self.log(kind, Topic::Task { id, status, step, note, growth });
        self.tasks.insert(id, record);
    }

    pub(crate) fn awaits_agent(&self, record: &TaskRecord) -> bool {
        record.awaits_agent(record.task.to_agent.and_then(|id| self.agent(id)))
    }

    /// Stores a task that has made progress, which renews its lease.
    pub(crate) fn advance(
        &mut self,
        mut record: TaskRecord,
        step: &'static str,
        note: Option<String>,
    ) {
        record.lease_from = self.now;
        record.task.stalled = false;
        self.amend(record, step, note);
    }

    /// Stores a task that has changed without making progress, so its lease runs on.
    pub(crate) fn amend(
        &mut self,
        mut record: TaskRecord,
        step: &'static str,
        note: Option<String>,
    ) {
        record.task.updated_at = self.now;
        self.put_task(record, step, note);
    }

    /// Stores what a task has used so far. Watchers see that, but it is no step of its history.
    pub(crate) fn put_usage(&mut self, record: TaskRecord) {
        self.log(ChangeKind::TaskUpdated, Topic::Usage(record.task.id));
        self.put_quietly(record);
    }

    /// Stores bookkeeping that shows nowhere on the wire, and so is no event.
    pub(crate) fn put_quietly(&mut self, record: TaskRecord) {
        self.tasks.insert(record.task.id, record);
    }

    /// Stores a message, and puts it in its receiver's inbox and on its connection.
    pub(crate) fn post(&mut self, mut message: Message) -> Message {
        let (agent, subject) = (message.to_agent, Subject::Message(message.id));
        message.delivery = self.delivery_to(agent);
        self.log(ChangeKind::MessageSent, Topic::Message(message.id));
        let serial = self.counters.last_seq;
        self.write(Write::Unread(Unread { agent, subject, serial, news: News::Message }));
        self.effect(Effect::Message(message.clone()));
        if let Some(to) = self.agent(agent).and_then(|record| record.connection) {
            self.signal(Signal::Message { to, message: message.clone() });
        }
        message
    }

    /// Queues an alert for the webhook. Call this before storing the change that the alert is about.
    pub(crate) fn alert(
        &mut self,
        kind: AlertKind,
        agent: Option<AgentId>,
        task: Option<&Task>,
        detail: &str,
    ) {
        if !self.state().policy().alerts {
            return;
        }
        let subject = task.map(|task| task.id.to_string()).or(agent.map(|id| id.to_string()));
        let text = match (kind, subject.unwrap_or_default()) {
            (AlertKind::Question, id) => format!("Task {id} has a question for a person."),
            (AlertKind::Approval, id) => format!("Task {id} needs a person's approval."),
            (AlertKind::Acceptance, id) => format!("Task {id} waits to be accepted."),
            (AlertKind::Stalled, id) => format!("Task {id} has stalled."),
            (AlertKind::Attention, id) => format!("Agent {id} needs a person."),
        };
        let data = AlertData {
            task_id: task.map(|task| task.id),
            title: task.map(|task| task.title.to_string()),
            question_id: task.and_then(|task| Some(task.question.as_ref()?.id.clone())),
            agent_id: agent,
            agent_name: agent.and_then(|id| self.agent(id)).map(|record| record.agent.address()),
            owner: agent.and_then(|id| self.agent(id)).map(|it| it.agent.owned_by.clone()),
            detail: detail.into(),
        };
        let alert = Alert { kind, timestamp: self.now, text, data };
        self.effect(Effect::Alert(self.next_seq(), alert));
    }

    pub(crate) fn next_seq(&self) -> i64 {
        self.counters.last_seq + 1
    }

    pub(crate) fn effect(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub(crate) fn write(&mut self, write: Write) {
        self.writes.push(write);
    }

    pub(crate) fn prune_task(&mut self, record: &TaskRecord) {
        self.counters.stats.move_task(Some(record.task.status), None);
        self.effect(Effect::TaskPruned(record.task.id));
    }

    pub(crate) fn prune_agent(&mut self, record: &AgentRecord) {
        self.counters.stats.move_agent(Some(record.agent.status), None);
        self.effect(Effect::AgentPruned(record.agent.id));
    }

    pub(crate) fn signal(&mut self, signal: Signal) {
        self.signals.push(signal);
    }

    /// Puts news of a task in an agent's inbox and on its connection. Call it before
    /// [`Self::put_task`]. An agent is told nothing of its own doing.
    pub(crate) fn notify(&mut self, agent: Option<AgentId>, record: &mut TaskRecord, news: News) {
        let Some(agent) = agent else { return };
        let is_own_doing = self.actor == Some(Actor::Agent(agent)) && news != News::Assigned;
        if !is_own_doing {
            let (subject, serial) = (Subject::Task(record.task.id), self.next_seq());
            self.write(Write::Unread(Unread { agent, subject, serial, news }));
            if record.task.to_agent == Some(agent) {
                record.task.delivery = self.delivery_to(agent);
            }
        }
        let push = match news {
            News::Assigned => Push::Assigned,
            News::Ended => Push::Result,
            News::Note
            | News::Answered
            | News::Withdrawn
            | News::Progress
            | News::Question
            | News::Stalled
            | News::Retried
            | News::Landing
            | News::Message => Push::Updated,
        };
        // A worker can be on both sides of a task, and then one of its jobs waits for what another did.
        let is_for_other_job =
            record.task.from_agent == record.task.to_agent && news != News::Withdrawn;
        if push != Push::Updated || !is_own_doing || is_for_other_job {
            self.pushes.push((agent, push, record.task.id, news.interrupts()));
        }
    }

    /// Lets the sender's connection know when a person has acted in the sender's place.
    pub(crate) fn push_persons_change(&mut self, record: &TaskRecord) {
        if self.person().is_some() {
            self.push(record.task.from_agent, Push::Updated, record.task.id);
        }
    }

    /// Sends a task, as it stands at the end of this decision, to an agent's connection.
    pub(crate) fn push(&mut self, agent: Option<AgentId>, push: Push, task: TaskId) {
        self.pushes.extend(agent.map(|agent| (agent, push, task, false)));
    }

    pub(crate) fn finish(mut self, reply: Option<Reply>) -> Decision {
        let before = self.tasks.keys().filter_map(|id| self.state().open_task(*id));
        let holders: BTreeSet<_> = (self.tasks.values().chain(before))
            .filter(|record| record.task.status.is_started())
            .filter_map(|record| record.task.to_agent)
            .collect();
        for holder in holders {
            if let Some(record) = self.agent(holder).cloned() {
                self.put_agent(record);
            }
        }
        for (agent, push, task, interrupts) in std::mem::take(&mut self.pushes) {
            let to = self.agent(agent).and_then(|record| record.connection);
            if let (Some(to), Some(record)) = (to, self.loaded_task(task))
                && let Ok(task) = self.show(record.clone())
            {
                self.signal(Signal::Task { to, push, task: task.into(), interrupts });
            }
        }
        self.recount();
        Decision {
            moved: self.moved(),
            agents: self.agents.into_values().collect(),
            tasks: self.tasks.into_values().collect(),
            effects: self.effects,
            writes: self.writes,
            events: self.events,
            signals: self.signals,
            counters: self.counters,
            token: self.caller.principal().map(|principal| principal.token.clone()),
            reviewed: self.reviewed,
            reply: self.refusal.map_or(Ok(reply), Err),
        }
    }

    fn moved(&self) -> Vec<i64> {
        let state = self.state();
        let agents = self.agents.iter().filter(|(id, new)| {
            state.agent(**id).is_some_and(|old| old.agent.project != new.agent.project)
        });
        let has_left = |old: &Option<String>, new: &Option<String>| old.is_some() && old != new;
        let tasks = self.tasks.iter().filter(|(id, new)| {
            state.open_task(**id).is_some_and(|old| {
                has_left(&old.project, &new.project)
                    || has_left(&old.task.to_owner, &new.task.to_owner)
            })
        });
        agents.map(|(id, _)| id.0).chain(tasks.map(|(id, _)| id.0)).collect()
    }

    fn recount(&mut self) {
        let (state, stats) = (self.state(), &mut self.counters.stats);
        for (id, record) in &self.agents {
            stats.move_agent(state.agent(*id).map(|it| it.agent.status), Some(record.agent.status));
        }
        for (id, record) in &self.tasks {
            let before = state.open_task(*id).map(|it| it.task.status);
            // A task that is neither open nor new has ended, so its status cannot have changed.
            if before.is_some() || id.0 > state.counters().last_id {
                stats.move_task(before, Some(record.task.status));
            }
        }
    }

    fn find_task(&self, id: TaskId) -> Result<Option<TaskRecord>, Error> {
        match self.loaded_task(id) {
            Some(record) => Ok(Some(record.clone())),
            None => self.view.archive.task(id),
        }
    }

    fn loaded_task(&self, id: TaskId) -> Option<&TaskRecord> {
        self.tasks.get(&id).or_else(|| self.state().open_task(id))
    }

    fn delivery_to(&self, agent: AgentId) -> Delivery {
        match self.agent(agent) {
            Some(it) if it.is_online() && it.channel == Channel::Stream => Delivery::Notified,
            _ => Delivery::Queued,
        }
    }

    fn current_task(&self, agent: AgentId) -> Option<TaskId> {
        let untouched = self.state().started_by(agent).find(|id| !self.tasks.contains_key(id));
        let touched = (self.tasks.values().map(|record| &record.task))
            .filter(|task| task.to_agent == Some(agent) && task.status.is_started());
        touched.map(|task| task.id).chain(untouched).min()
    }

    fn log(&mut self, kind: ChangeKind, topic: Topic) {
        self.counters.last_seq += 1;
        let actor = self.actor.as_ref().unwrap_or(&Actor::Hub).to_string();
        self.events.push(Event { seq: self.counters.last_seq, at: self.now, kind, actor, topic });
    }
}
