//! The one loop through which every change goes. It takes the commands that have queued up, decides
//! them, commits once, and only then publishes and replies.
//!
//! No write waits for a timer. A lone write is synced at once, and the writes that arrive during a
//! sync share the next one.

mod cache;
mod membership;
mod thread;
mod transaction;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{Builder, JoinHandle},
    time::{Duration, Instant},
};

use bridge_core::{Caller, Command, ReplicaId};
use bridge_protocol::{Error, Reply};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};
use uuid::Uuid;

use self::{cache::Cache, membership::Membership, thread::WriterThread};
use crate::{
    Config, PostgresUrl,
    connection::Connection,
    error::{ServerError, shutting_down},
    grant::Grant,
    publisher::Publisher,
    store::{Segment, Store},
};

/// When this many commands are queued, callers wait for room.
const QUEUE_LENGTH: usize = 4096;
/// The most commands that share one commit.
const BATCH_LENGTH: usize = 256;
/// No command joins a commit whose rows have reached this size.
const BATCH_BYTES: usize = 4 << 20;
/// How often an idle writer looks for due work and for other replicas' commits, and how often a
/// failing writer tries the store again.
const TICK: Duration = Duration::from_millis(100);
/// A gap this long between two passes of the loop shows that the hub or its store was frozen, or
/// that the machine slept.
const STALL: Duration = Duration::from_secs(2);

type Outcome = Result<Option<Reply>, ServerError>;

type Commands = std::vec::IntoIter<(Caller, Command)>;

/// A handle to the writer's thread.
#[derive(Clone)]
pub(crate) struct Writer {
    queue: mpsc::Sender<Message>,
    replica: ReplicaId,
    status: Arc<Status>,
}

enum Message {
    Job(Box<Job>),
    Segment(Segment, oneshot::Sender<Result<(), ServerError>>),
    Tick,
    Stop,
}

struct Job {
    caller: Caller,
    command: Command,
    requester: Requester,
}

/// Where a job's outcome goes.
struct Requester {
    connection: Option<Arc<Connection>>,
    reply: Option<oneshot::Sender<Outcome>>,
    _turn: Option<OwnedSemaphorePermit>,
}

/// What the writer's thread tells the rest of the hub about itself.
#[derive(Default)]
struct Status {
    last_success: Mutex<Option<Instant>>,
    is_failing: AtomicBool,
    is_leader: AtomicBool,
}

impl Writer {
    /// Takes the agents of the previous run offline, and then starts the writer's thread.
    pub(crate) fn start(
        store: Store,
        config: &Config,
        data_dir_id: Uuid,
        publisher: Arc<Publisher>,
    ) -> anyhow::Result<(Self, JoinHandle<()>)> {
        let membership = Membership::new(config, data_dir_id);
        let replica = membership.id;
        let cache = Cache::new(config.policy(replica), publisher);
        let status = Arc::<Status>::default();
        let mut writer = WriterThread { store, cache, membership, status: status.clone() };
        writer.transact(&mut Commands::default())?;

        let (queue, messages) = mpsc::channel(QUEUE_LENGTH);
        let thread = Builder::new().name("writer".into()).spawn(|| writer.run(messages))?;
        Ok((Self { queue, replica, status }, thread))
    }

    /// Runs a connection's command. Once queued, the command runs even if this future is dropped.
    pub(crate) async fn submit(
        &self,
        connection: &Arc<Connection>,
        command: Command,
    ) -> Result<Option<Reply>, Error> {
        let turn = connection.peer.grant.account.write_turn().await;
        self.run(connection.caller(), Some(connection.clone()), turn, command).await
    }

    /// Runs a command that comes by no agent's connection.
    pub(crate) async fn submit_as(
        &self,
        grant: &Grant,
        command: Command,
    ) -> Result<Option<Reply>, Error> {
        self.run(grant.caller(), None, grant.account.write_turn().await, command).await
    }

    /// Runs a command of the hub's own.
    pub(crate) async fn submit_own(&self, command: Command) -> Result<(), Error> {
        self.run(Caller::Hub, None, None, command).await.map(drop)
    }

    pub(crate) async fn save_segment(&self, segment: Segment) -> Result<(), Error> {
        let (reply, outcome) = oneshot::channel();
        self.queue.send(Message::Segment(segment, reply)).await.map_err(|_| shutting_down())?;
        outcome.await.map_err(|_| shutting_down())?.map_err(ServerError::report)
    }

    /// Queues a connection's change of presence, and does not wait for it.
    pub(crate) fn post(&self, connection: &Arc<Connection>, command: Command) {
        let requester =
            Requester { connection: Some(connection.clone()), reply: None, _turn: None };
        let job = Job { caller: connection.caller(), command, requester };
        // If the queue is full, the next presence sweep posts the change again.
        let _ = self.queue.try_send(Message::Job(job.into()));
    }

    pub(crate) fn can_write(&self) -> bool {
        !self.status.is_failing.load(Ordering::Relaxed) && !self.queue.is_closed()
    }

    /// This is false while the store fails or hangs. The heartbeats that other replicas receive do
    /// not reach this replica then, so it must not take any agent for silent.
    pub(crate) fn is_keeping_up(&self) -> bool {
        self.status.last_success.lock().is_some_and(|at| at.elapsed() < STALL)
    }

    /// The leader is the replica that has run the longest. It alone delivers to the webhook.
    pub(crate) fn is_leader(&self) -> bool {
        self.status.is_leader.load(Ordering::Relaxed)
    }

    /// Wakes the writer whenever another replica has committed. This never returns.
    pub(crate) async fn follow_replicas(&self, postgres: &PostgresUrl) {
        let wake = |committer| {
            if committer != self.replica {
                // A full queue keeps the writer awake in any case.
                let _ = self.queue.try_send(Message::Tick);
            }
        };
        postgres.listen(wake).await
    }

    /// Wakes the writer once a tick. This returns only if the writer's thread has died.
    pub(crate) async fn tick(&self) {
        while self.queue.send(Message::Tick).await.is_ok() {
            tokio::time::sleep(TICK).await;
        }
    }

    /// Tells the writer's thread to end once it has run all that is queued.
    pub(crate) async fn stop(&self) {
        // The send fails only if the thread has ended already.
        let _ = self.queue.send(Message::Stop).await;
    }

    async fn run(
        &self,
        caller: Caller,
        connection: Option<Arc<Connection>>,
        turn: Option<OwnedSemaphorePermit>,
        command: Command,
    ) -> Result<Option<Reply>, Error> {
        let (reply, outcome) = oneshot::channel();
        let job = Job {
            caller,
            command,
            requester: Requester { connection, reply: Some(reply), _turn: turn },
        };
        self.queue.send(Message::Job(job.into())).await.map_err(|_| shutting_down())?;
        outcome.await.map_err(|_| shutting_down())?.map_err(ServerError::report)
    }
}
