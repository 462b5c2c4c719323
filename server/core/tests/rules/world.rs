//! A hub without I/O.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use bridge_core::{Decision, *};
use bridge_protocol::*;
use chrono::TimeDelta;
use serde_json::{Value, json};

/// In seconds.
pub(crate) const LEASE: i64 = 600;
const POLICY: Policy = Policy {
    replica: ReplicaId(uuid::Uuid::nil()),
    lease: Duration::from_secs(LEASE as u64),
    tasks_per_minute: 250,
    quotas: Quotas::DEFAULT,
    alerts: true,
};

/// A token such as `ann/laptop` is Ann's, and any other the hub owner's. `ann/laptop:shop` reaches only that project.
pub(crate) fn principal(token: &str) -> Principal {
    let owner = token.split_once('/').map_or(HUB_OWNER, |(owner, _)| owner);
    Principal {
        token: token.into(),
        owner: owner.into(),
        scope: Scope::of(token.split(':').skip(1)),
    }
}

pub(crate) fn operator() -> Caller {
    Caller::Person(Person { principal: principal("admin"), is_operator: true })
}

pub(crate) fn member(owner: &str) -> Caller {
    Caller::Person(Person { principal: principal(&format!("{owner}/phone")), is_operator: false })
}

/// What a store would hold.
#[derive(Default)]
pub(crate) struct Disk {
    pub(crate) agents: BTreeMap<AgentId, AgentRecord>,
    pub(crate) tasks: BTreeMap<TaskId, TaskRecord>,
    pub(crate) inbox: BTreeMap<(AgentId, Subject), Unread>,
    pub(crate) events: Vec<Event>,
    pub(crate) alerts: Vec<Alert>,
    pub(crate) messages: BTreeMap<MessageId, Message>,
    pub(crate) files: BTreeMap<FileId, FileRecord>,
    results: HashMap<TaskId, Arc<str>>,
    receipts: HashMap<(String, String), Receipt>,
    pub(crate) counters: Counters,
}

pub(crate) struct World {
    pub(crate) disk: Disk,
    pub(crate) now: Time,
    pub(crate) signals: Vec<Signal>,
    signs_of_work: HashMap<AgentId, Time>,
    state: State,
    connections: u128,
}

impl World {
    pub(crate) fn new() -> Self {
        let now = "2027-01-01T00:00:00Z".parse().unwrap();
        let state = State::new(POLICY, now, Counters::default(), [], []);
        let (disk, signals, signs_of_work) = Default::default();
        Self { disk, now, signals, signs_of_work, state, connections: 0 }
    }

    pub(crate) fn connect(&mut self, token: &str, channel: Channel) -> Caller {
        self.connections += 1;
        let connection = ConnectionId(uuid::Uuid::from_u128(self.connections));
        Caller::Client(Client {
            connection,
            channel,
            principal: principal(token),
            ip: std::net::Ipv6Addr::LOCALHOST.into(),
        })
    }

    /// Connects and registers.
    pub(crate) fn join(&mut self, registration: Value) -> (Caller, Value) {
        self.join_with("team", registration)
    }

    pub(crate) fn join_with(&mut self, token: &str, registration: Value) -> (Caller, Value) {
        let caller = self.connect(token, Channel::Stream);
        let agent = self.call(&caller, "agent.register", registration).unwrap();
        (caller, agent)
    }

    pub(crate) fn agent(&mut self, name: &str) -> Caller {
        self.join(json!({"name": name})).0
    }

    /// The agent that a caller acts as.
    pub(crate) fn who(&self, caller: &Caller) -> Option<&AgentRecord> {
        let Caller::Client(client) = caller else { return None };
        self.disk.agents.values().find(|record| record.connection == Some(client.connection))
    }

    pub(crate) fn call(
        &mut self,
        caller: &Caller,
        method: &str,
        params: Value,
    ) -> Result<Value, Error> {
        let Call { request, idempotency_key } = Method::find(method).unwrap().parse(params)?;
        let fingerprint = request.intent().to_string();
        let command = match request {
            Request::Register(params) => {
                let mut allowed = params.allow_from.iter().flatten();
                let names_own_token = allowed.any(|name| name.eq_ignore_ascii_case("team"));
                Command::Register { params: params.into(), automatic: false, names_own_token }
            }
            Request::UpdateStatus(params) => Command::UpdateStatus(params),
            Request::Delegate(params) => Command::Delegate(params.into()),
            Request::Update(params) => Command::Update(params.into()),
            Request::SendMessage(params) => Command::Message(params),
            Request::Ack(params) => Command::Acknowledge(params.ids),
            Request::AppendLog(params) => Command::AppendLog(params),
            read @ (Request::Beat(_)
            | Request::ListAgents(_)
            | Request::ListTasks(_)
            | Request::GetTask(_)
            | Request::Wait(_)
            | Request::Pending(_)) => panic!("{read:?} is no write"),
        };
        self.run(caller, Command::Revive).ok();
        match idempotency_key {
            Some(key) => {
                self.run(caller, Command::Once(Retry { key, fingerprint }, command.into()))
            }
            None => self.run(caller, command),
        }
    }

    /// Delegates a task with a title and these other parameters, and returns its id.
    pub(crate) fn delegate(&mut self, caller: &Caller, mut params: Value) -> TaskId {
        params["title"] = "Add the endpoint".into();
        self.call(caller, "task.delegate", params).unwrap()["id"].as_str().unwrap().parse().unwrap()
    }

    pub(crate) fn update(
        &mut self,
        caller: &Caller,
        id: TaskId,
        mut params: Value,
    ) -> Result<Value, Error> {
        params["task_id"] = json!(id);
        self.call(caller, "task.update", params)
    }

    pub(crate) fn set(&mut self, caller: &Caller, id: TaskId, status: &str) {
        self.update(caller, id, json!({"status": status})).unwrap();
    }

    pub(crate) fn leave(&mut self, caller: &Caller) {
        self.run(caller, Command::Disconnect).unwrap();
    }

    pub(crate) fn fall_silent(&mut self, caller: &Caller) {
        self.run(caller, Command::Expire { last_heard: self.now }).unwrap();
    }

    /// Runs a command, and then all that has come due.
    pub(crate) fn run(&mut self, caller: &Caller, command: Command) -> Result<Value, Error> {
        let reply = self.decide(caller, command);
        self.settle();
        reply
    }

    pub(crate) fn show_work(&mut self, caller: &Caller) {
        let agent = self.who(caller).map(|record| record.agent.id);
        self.signs_of_work.extend(agent.map(|agent| (agent, self.now)));
    }

    fn settle(&mut self) {
        for _ in 0..10_000 {
            let due = self.state.due(self.now, |agent| self.signs_of_work.get(&agent).copied());
            let Some(command) = due else { return };
            self.decide(&Caller::Hub, command).unwrap();
        }
        panic!("something stays due for ever");
    }

    fn decide(&mut self, caller: &Caller, command: Command) -> Result<Value, Error> {
        let view = View { state: &self.state, archive: &self.disk };
        let decision = decide(view, caller, command, self.now)?;
        self.disk.save(&decision);
        self.state.apply(&decision);
        self.signals.extend(decision.signals);
        decision.reply.map(|reply| json!(reply))
    }

    pub(crate) fn pass(&mut self, seconds: i64) {
        self.now += TimeDelta::seconds(seconds);
        self.settle();
    }

    pub(crate) fn be_down_for(&mut self, seconds: i64) {
        self.now += TimeDelta::seconds(seconds);
        self.restart();
    }

    /// Forgets all that is not on the disk.
    pub(crate) fn restart(&mut self) {
        let open = self.disk.tasks.values().filter(|record| !record.task.status.has_ended());
        self.state = State::new(
            POLICY,
            self.now,
            self.disk.counters,
            self.disk.agents.values().cloned(),
            open.cloned(),
        );
        self.signs_of_work.clear();
        self.run(
            &Caller::Hub,
            Command::Await(self.disk.agents.keys().map(|id| (*id, None)).collect()),
        )
        .unwrap();
    }

    pub(crate) fn task(&self, id: TaskId) -> &Task {
        &self.disk.tasks[&id].task
    }

    pub(crate) fn news(&self, caller: &Caller, id: TaskId) -> Option<News> {
        let agent = self.who(caller)?.agent.id;
        self.disk.inbox.get(&(agent, Subject::Task(id))).map(|unread| unread.news)
    }

    /// The name of a task's agent.
    pub(crate) fn assignee(&self, id: TaskId) -> Option<&str> {
        Some(&self.disk.agents[&self.task(id).to_agent?].agent.name)
    }

    /// How often a step stands in a task's history.
    pub(crate) fn count(&self, task: TaskId, name: &str) -> usize {
        let is_it = |it: &&Event| matches!(it.topic, Topic::Task { id, step, .. } if (id, step) == (task, name));
        self.disk.events.iter().filter(is_it).count()
    }

    pub(crate) fn alerts(&self) -> Vec<AlertKind> {
        self.disk.alerts.iter().map(|alert| alert.kind).collect()
    }

    pub(crate) fn notes(&self, task: TaskId) -> Vec<&str> {
        let topics = self.disk.events.iter().map(|event| &event.topic);
        let notes = topics.filter_map(|topic| match topic {
            Topic::Task { id, note, .. } if *id == task => note.as_deref(),
            Topic::Agent(_) | Topic::Message(_) | Topic::Usage(_) | Topic::Task { .. } => None,
        });
        notes.collect()
    }
}

impl Disk {
    fn save(&mut self, decision: &Decision) {
        self.counters = decision.counters;
        self.agents.extend(decision.agents.iter().map(|record| (record.agent.id, record.clone())));
        self.tasks.extend(decision.tasks.iter().map(|record| (record.task.id, record.clone())));
        self.events.extend(decision.events.iter().cloned());
        for write in decision.writes.iter().cloned() {
            match write {
                Write::Unread(unread) => {
                    _ = self.inbox.insert((unread.agent, unread.subject), unread)
                }
                Write::Read(agent, subject) => _ = self.inbox.remove(&(agent, subject)),
                Write::Receipt { actor, key, receipt } => {
                    _ = self.receipts.insert((actor, key), receipt)
                }
                Write::SharedResult { task, text } => _ = self.results.insert(task, text),
                Write::File(record) => _ = self.files.insert(record.file.id, record),
                Write::FilePruned(id) => _ = self.files.remove(&id),
                Write::SessionOpened(..)
                | Write::Dependency { .. }
                | Write::Wait(..)
                | Write::Used(..)
                | Write::AlertSettled(_)
                | Write::TaskPurged(_)
                | Write::FileDetached(..)
                | Write::RetainedFrom(_) => {}
            }
        }
        for effect in decision.effects.iter().cloned() {
            match effect {
                Effect::Message(message) => _ = self.messages.insert(message.id, message),
                Effect::Alert(_, alert) => self.alerts.push(alert),
                Effect::TaskPruned(id) => {
                    self.tasks.remove(&id);
                    self.inbox.retain(|(_, subject), _| *subject != Subject::Task(id));
                }
                Effect::AgentPruned(id) => _ = self.agents.remove(&id),
                Effect::SessionClosed(_) | Effect::Logged { .. } => {}
            }
        }
    }
}

impl Archive for Disk {
    fn task(&self, id: TaskId) -> Result<Option<TaskRecord>, Error> {
        Ok(self.tasks.get(&id).cloned())
    }

    fn unread(&self, agent: AgentId, subject: Subject) -> Result<Option<Unread>, Error> {
        Ok(self.inbox.get(&(agent, subject)).copied())
    }

    fn receipt(&self, actor: &str, key: &str) -> Result<Option<Receipt>, Error> {
        Ok(self.receipts.get(&(actor.into(), key.into())).cloned())
    }

    fn message(&self, id: MessageId) -> Result<Option<Message>, Error> {
        Ok(self.messages.get(&id).cloned())
    }

    fn file(&self, id: FileId) -> Result<Option<FileRecord>, Error> {
        Ok(self.files.get(&id).cloned())
    }

    fn same_file(&self, like: &FileRecord) -> Result<Option<FileRecord>, Error> {
        let key =
            |it: &FileRecord| (it.token.clone(), it.file.name.clone(), it.file.sha256.clone());
        Ok(self.files.values().find(|record| key(record) == key(like)).cloned())
    }

    fn dependents(&self, id: TaskId) -> Result<Vec<TaskId>, Error> {
        let tasks = self.tasks.values().map(|record| &record.task);
        Ok(tasks.filter(|task| task.depends_on.contains(&id)).map(|task| task.id).collect())
    }

    fn last_log_seq(&self, _: TaskId) -> Result<i64, Error> {
        unreachable!("logs are tested on the real stores")
    }

    fn stored_bytes(&self, _: &str) -> u64 {
        0
    }

    fn shared_result(&self, task: TaskId) -> Result<Option<Arc<str>>, Error> {
        Ok(self.results.get(&task).cloned())
    }

    fn tasks_with_file(&self, id: FileId) -> Result<Vec<TaskId>, Error> {
        let has_it = |task: &&Task| task.all_files().any(|file| file.id == id);
        Ok(self
            .tasks
            .values()
            .map(|record| &record.task)
            .filter(has_it)
            .map(|task| task.id)
            .collect())
    }
}

/// Asserts that a call was refused for this reason, in words that hold `text`.
#[track_caller]
pub(crate) fn assert_refused(outcome: Result<Value, Error>, kind: ErrorKind, text: &str) {
    let error = outcome.expect_err("the call should be refused");
    assert_eq!(error.kind, kind, "{error}");
    assert!(error.message.contains(text), "{error}");
}
