//! One agent's link to the hub. It registers by itself, reconnects for ever, and carries a call
//! across a short outage.

mod socket;

use std::{sync::Arc, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use bridge_protocol::{
    Agent, AgentId, Call, Error, ErrorKind, Name, Noted, Operation, Push, Request, Title,
    params::{Dial, Register},
    tools::Effect,
};
use futures_util::StreamExt;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, timeout_at},
};
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use self::socket::Socket;
use crate::{Endpoint, rpc};

const PERSIST_PAUSE: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_millis(100);
/// The longest delay between connections, before jitter, which can double it.
const LONGEST_RETRY: Duration = Duration::from_millis(1500);

/// Dropping the link closes its connection, which takes the agent offline.
pub struct Link {
    shared: Arc<Shared>,
    outage_wait: Duration,
    _connection_task: AbortOnDropHandle<()>,
}

struct Shared {
    endpoint: Endpoint,
    /// The registration is sent again on every connection.
    registration: Mutex<Register>,
    agent: Mutex<Option<AgentId>>,
    state: watch::Sender<State>,
    /// Asks for the registration to be sent again, which also takes a superseded agent back.
    must_register: Notify,
    /// The value counts registrations. Every event from the hub also marks it as changed.
    changes: watch::Sender<u64>,
}

#[derive(Clone)]
enum State {
    Up(Arc<Socket>),
    /// The hub is away, for this reason. Calls wait for it to come back.
    Down(String),
    /// The hub refuses the link. Calls fail at once, because a person must change something first.
    Refused(Error),
    /// A newer connection acts as this agent.
    Superseded,
}

/// Why a connection ended.
enum Disconnect {
    Lost,
    Superseded,
}

impl Link {
    /// Starts connecting. `outage_wait` is how long a call waits for a hub that is away.
    pub fn open(endpoint: Endpoint, registration: Register, outage_wait: Duration) -> Self {
        let shared = Arc::new(Shared {
            endpoint,
            registration: Mutex::new(registration),
            agent: Mutex::default(),
            state: watch::Sender::new(State::Down("it has not answered yet".into())),
            must_register: Notify::new(),
            changes: watch::Sender::new(0),
        });
        let connection_task = AbortOnDropHandle::new(tokio::spawn(shared.clone().stay_connected()));
        Self { shared, outage_wait, _connection_task: connection_task }
    }

    /// The agent that the link last registered as.
    pub fn agent(&self) -> Option<AgentId> {
        *self.shared.agent.lock()
    }

    /// The receiver wakes whenever the agent's inbox or tasks may have changed. Its value rises
    /// with every new registration, after which the hub has forgotten the agent's reported status.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.shared.changes.subscribe()
    }

    /// Makes the link act as the agent that the hub knows by this key. If there is none, the
    /// present agent gets the key. Calls wait until the hub has the new registration.
    pub fn set_instance(&self, instance: Title) {
        let previous = self.shared.registration.lock().instance.replace(instance.clone());
        if previous != Some(instance) {
            self.shared.register_again();
        }
    }

    /// Changes the registration. This also takes the agent back from a newer connection.
    pub async fn register(
        &self,
        amend: impl FnOnce(Register) -> Result<Register, Error>,
    ) -> Result<Noted<Agent>, Error> {
        if matches!(*self.shared.state.borrow(), State::Superseded) {
            self.shared.register_again();
        }
        // `amend` starts from the agent's name, which is known only once the hub has answered.
        self.socket(Instant::now() + self.outage_wait).await?;
        let registration = amend(self.shared.registration.lock().clone())?;
        let reply = self.call(registration.clone()).await?;
        *self.shared.registration.lock() = registration;
        *self.shared.agent.lock() = Some(reply.value.id);
        Ok(reply)
    }

    pub async fn call<O: Operation>(&self, params: O) -> Result<O::Reply, Error> {
        rpc::decode(self.send(params.into().into()).await?)
    }

    /// Calls until the hub answers, however long it is away. It is for calls that are harmless to repeat.
    pub async fn persist<O: Operation + Clone>(&self, params: O) -> Result<O::Reply, Error> {
        loop {
            match self.call(params.clone()).await {
                Err(error) if error.kind == ErrorKind::Unavailable => {
                    tokio::time::sleep(PERSIST_PAUSE).await
                }
                answer => return answer,
            }
        }
    }

    pub fn is_away(&self) -> bool {
        matches!(*self.shared.state.borrow(), State::Down(_))
    }

    /// Calls once, and only if the hub is there now.
    pub async fn try_call<O: Operation>(&self, params: O) -> Result<O::Reply, Error> {
        let State::Up(socket) = self.shared.state.borrow().clone() else {
            return Err(Error::unavailable("The hub is away."));
        };
        socket.call(params).await
    }

    /// Sends a call until it is answered or the hub has been away for too long. A write goes with
    /// an idempotency key, so it takes effect once however often it is sent.
    pub async fn send(&self, mut call: Call) -> Result<Value, Error> {
        let is_write = call.request.method().effect() != Effect::Reads
            && !matches!(call.request, Request::Pending(_));
        if is_write && call.idempotency_key.is_none() {
            // Keys that rise with time keep the hub's index of them cheap.
            let key = Uuid::now_v7().simple().to_string();
            call.idempotency_key = Some(key.parse().expect("a UUID is a valid key"));
        }
        let mut deadline = Instant::now() + self.outage_wait;
        let mut was_sent = false;
        let mut failure = loop {
            let socket = match self.socket(deadline).await {
                Ok(socket) => socket,
                Err(error) => break error,
            };
            let sent_at = Instant::now();
            let error = match socket.send(&call).await {
                Err(error) if error.kind == ErrorKind::Unavailable => error,
                answer => return answer,
            };
            // The time that a waiting call spent at the hub comes off its own wait, and does not
            // count as outage.
            let waited = call.request.shorten_wait(sent_at.elapsed());
            deadline = if was_sent { deadline + waited } else { Instant::now() + self.outage_wait };
            was_sent = true;
            if Instant::now() >= deadline {
                break error;
            }
            sleep(FIRST_RETRY).await;
        };
        if let Some(key) = call.idempotency_key.filter(|_| is_write && was_sent) {
            failure.message += &format!(
                " The call may have gone through. It is safe to repeat with idempotency_key \"{key}\"."
            );
        }
        Err(failure)
    }

    async fn socket(&self, deadline: Instant) -> Result<Arc<Socket>, Error> {
        let mut states = self.shared.state.subscribe();
        // After a timeout the state is still `Down`, which is reported below.
        let _ =
            timeout_at(deadline, states.wait_for(|state| !matches!(state, State::Down(_)))).await;
        match states.borrow().clone() {
            State::Up(socket) => Ok(socket),
            State::Refused(error) => Err(error),
            State::Superseded => Err(Error::conflict(
                "This conversation was resumed elsewhere, and that copy now acts as its agent. \
                 agent_register takes it back.",
            )),
            State::Down(reason) => Err(Error::unavailable(format!(
                "The hub at {} is not reachable: {reason}. Tasks that it has are safe, and the \
                 connection comes back by itself. Try again later, or ask the user whether \
                 `agent-bridge up` or `agent-bridge serve` is running.",
                self.shared.endpoint.url(),
            ))),
        }
    }
}

impl Shared {
    fn register_again(&self) {
        self.state.send_replace(State::Down("it has not answered yet".into()));
        self.must_register.notify_one();
    }

    async fn stay_connected(self: Arc<Self>) {
        let schedule = ExponentialBuilder::new()
            .with_min_delay(FIRST_RETRY)
            .with_max_delay(LONGEST_RETRY)
            .with_jitter()
            .without_max_times();
        let mut delays = schedule.build();
        let link: Name = Uuid::new_v4().to_string().parse().expect("a UUID is a name");
        // A slow registration from an old connection can arrive after a newer one. So connections
        // are numbered, and the hub refuses a number lower than one that it has seen.
        for number in 1.. {
            match self.connect(Dial { link: link.clone(), number }).await {
                Ok(Disconnect::Superseded) => {
                    tracing::warn!("another connection has taken this agent over");
                    self.state.send_replace(State::Superseded);
                    self.must_register.notified().await;
                    continue;
                }
                Ok(Disconnect::Lost) => {
                    delays = schedule.build();
                    self.report_failure(State::Down("the connection was lost".into()));
                }
                Err(error) if error.kind == ErrorKind::Unavailable => {
                    self.report_failure(State::Down(error.message));
                }
                Err(error) => self.report_failure(State::Refused(error)),
            }
            sleep(delays.next().unwrap_or(LONGEST_RETRY)).await;
        }
    }

    /// Connects and registers, and returns when that connection is over.
    async fn connect(&self, dial: Dial) -> Result<Disconnect, Error> {
        let (socket, events) = Socket::open(&self.endpoint).await?;
        let socket = Arc::new(socket);
        let mut events = std::pin::pin!(events);
        self.send_registration(&socket, &dial).await?;
        loop {
            tokio::select! {
                () = self.must_register.notified() => self.send_registration(&socket, &dial).await?,
                event = events.next() => match event.flatten() {
                    None => return Ok(Disconnect::Lost),
                    Some(Push::Superseded) => return Ok(Disconnect::Superseded),
                    Some(Push::Assigned | Push::Updated | Push::Result | Push::Message) => {
                        self.changes.send_modify(|_| {});
                    }
                },
            }
        }
    }

    async fn send_registration(&self, socket: &Arc<Socket>, dial: &Dial) -> Result<(), Error> {
        let sent = Register { dial: Some(dial.clone()), ..self.registration.lock().clone() };
        let agent = socket.call(sent.clone()).await?.value;
        tracing::info!("joined {} as {} ({})", self.endpoint.url(), agent.address(), agent.id);
        *self.agent.lock() = Some(agent.id);
        let mut registration = self.registration.lock();
        // A resumed conversation keeps the address that it had, whatever was asked for.
        if let Some(name) = Name::nearest(&agent.name) {
            registration.name = name;
            registration.project = agent.project.as_deref().and_then(Name::nearest);
        }
        // If the instance changed meanwhile, another registration is due before any call.
        if registration.instance == sent.instance {
            self.state.send_replace(State::Up(socket.clone()));
            self.changes.send_modify(|registrations| *registrations += 1);
        }
        Ok(())
    }

    /// Enters a state of failure. Its reason is logged once, however often it repeats.
    fn report_failure(&self, state: State) {
        let previous = self.state.send_replace(state.clone());
        let Some(reason) = state.failure().filter(|reason| previous.failure() != Some(reason))
        else {
            return;
        };
        let url = self.endpoint.url();
        if matches!(state, State::Refused(_)) {
            tracing::warn!("no link to {url}: {reason}");
        } else if self.agent.lock().is_some() {
            tracing::warn!("no link to {url}: {reason}; still trying");
        } else {
            tracing::warn!("no link to {url}: {reason}; still trying. {}", url.advice());
        }
    }
}

impl State {
    fn failure(&self) -> Option<&str> {
        match self {
            Self::Down(reason) => Some(reason),
            Self::Refused(error) => Some(&error.message),
            Self::Up(_) | Self::Superseded => None,
        }
    }
}
