//! What the agents and the injector of one run share.

use std::sync::{
    Mutex, MutexGuard,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use bridge_checker::history::{Answer, History, Intent, Observation, Write};
use bridge_protocol::AgentId;
use bridge_test_support::client::Endpoint;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{
    agents::{Agent, Transport},
    plan::Fault,
    programs::Programs,
    servers::Tokens,
    service::Service,
};

pub(crate) struct Shared {
    pub(crate) agents: Vec<Agent>,
    pub(crate) programs: Programs,
    pub(crate) tokens: Tokens,
    pub(crate) service: Service,
    /// When the service was killed.
    pub(crate) service_kills: Mutex<Vec<bridge_protocol::Time>>,
    pub(crate) wakes: AtomicUsize,
    /// The faults that are over.
    pub(crate) faults: Mutex<Vec<Fault>>,
    /// How many writes were sent again because no answer came.
    pub(crate) retries: AtomicUsize,
    /// Tells the senders to delegate no more, and to leave once all their tasks have ended.
    pub(crate) is_closing: AtomicBool,
    /// Tells the holders to leave.
    pub(crate) is_over: AtomicBool,
    /// The injector's request for a holder that goes silent. The first holder without a proxy
    /// that starts a task which another agent may take over answers the request.
    pub(crate) pause_request: Mutex<Option<oneshot::Sender<Pause>>>,
    history: Mutex<History>,
}

/// The holder of the task stays silent until this value is dropped.
pub(crate) struct Pause {
    pub(crate) task: Observation,
    pub(crate) _resume: oneshot::Sender<()>,
}

impl Shared {
    pub(crate) async fn new(agents: Vec<Agent>, programs: Programs, tokens: Tokens) -> Self {
        let worker = agents.iter().find(|agent| agent.transport == Transport::Service).unwrap();
        Self {
            service: Service::set_up(worker, &tokens.anns_machine).await,
            agents,
            programs,
            tokens,
            service_kills: Mutex::default(),
            wakes: AtomicUsize::new(0),
            faults: Mutex::default(),
            retries: AtomicUsize::new(0),
            is_closing: AtomicBool::new(false),
            is_over: AtomicBool::new(false),
            pause_request: Mutex::default(),
            history: Mutex::default(),
        }
    }

    pub(crate) fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap()
    }

    /// Records a task that an agent was shown.
    pub(crate) fn observe(&self, task: &Value) -> Observation {
        let observation = Observation::of(task);
        self.history().observations.push(observation.clone());
        observation
    }

    /// Records a write that is about to be sent. Returns its index.
    pub(crate) fn begin_write(&self, agent: Option<AgentId>, key: String, intent: Intent) -> usize {
        let writes = &mut self.history().writes;
        writes.push(Write { agent, key, intent, answer: Answer::Unknown });
        writes.len() - 1
    }

    /// Records the task that a write was answered with, or that it was refused.
    pub(crate) fn end_write(&self, index: usize, task: Option<&Value>) -> Option<Observation> {
        let task = task.map(|task| self.observe(task));
        self.history().writes[index].answer =
            task.as_ref().map_or(Answer::Refused, |task| Answer::Acknowledged(task.id));
        task
    }

    /// The hub as this agent reaches it.
    pub(crate) fn endpoint_of(&self, agent: &Agent) -> Endpoint {
        // Each request has a new connection, and so goes to the next replica.
        Endpoint::without_keep_alive(agent.relay.port).with_token(Some(self.tokens.agents.clone()))
    }

    /// Records that a task's outcome has reached its sender.
    pub(crate) fn record_outcome(&self, sender: AgentId, task: &Observation) {
        self.history().delivered_outcomes.push((sender, task.id));
    }

    pub(crate) fn record_anomaly(&self, agent: &Agent, what: impl std::fmt::Display) {
        self.history().anomalies.push(format!("{}: {what}", agent.name));
    }

    /// How many tasks have come back to their senders.
    pub(crate) fn progress(&self) -> usize {
        self.history().delivered_outcomes.len()
    }

    pub(crate) fn retries(&self) -> usize {
        self.retries.load(Relaxed)
    }

    pub(crate) fn start_worker(&self, agent: &Agent) {
        let mut command = match agent.transport == Transport::Service {
            true => self.service.command(),
            false => self.programs.worker(agent, &self.tokens.agents),
        };
        agent.process.replace(command.stderr(self.programs.open_log(&agent.name)).spawn().unwrap());
    }
}
