//! One client's connection, whatever its transport: who it is, when it was last heard, and what
//! is on its way to it. It holds no task state.

use std::{collections::HashMap, net::IpAddr, sync::Arc, time::Instant};

use bridge_core::{
    AgentRecord, Caller, Channel, Client, Command, ConnectionId, Presence, Reader, State,
};
use bridge_protocol::{Agent, AgentId, Error, Message, Name, Push, Task, Time, params::Register};
use parking_lot::{Mutex, MutexGuard};
use sha2::{Digest, Sha256};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{grant::Grant, outbox::Outbox, store::Readers};

/// The most calls that one connection may have under way. Further calls are refused.
const MAX_CALLS: usize = 1024;

/// Who is at the other end of a request.
#[derive(Clone)]
pub(crate) struct Peer {
    pub(crate) grant: Grant,
    pub(crate) ip: IpAddr,
    /// The registration that `?agent=` in the request's URL asks for.
    pub(crate) url_registration: Option<Arc<Register>>,
}

impl Peer {
    /// Derives a connection's id from a secret such as a session id. The id is a hash, so it is
    /// safe to store. It covers the token's name and scope, so the secret is useless under another token.
    pub(crate) fn connection_id(&self, secret: &str) -> ConnectionId {
        let principal = &self.grant.principal;
        let mut hash = Sha256::new().chain_update(&*principal.token);
        for project in principal.scope.projects() {
            hash = hash.chain_update([1]).chain_update(project);
        }
        let hash = hash.chain_update([0]);
        let hash = hash.chain_update(secret).finalize();
        ConnectionId(Uuid::from_bytes(std::array::from_fn(|index| hash[index])))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Sse,
    WebSocket,
    /// The requests to `/mcp` that share a session id, an agent key or a URL.
    Requests,
}

pub(crate) struct Connection {
    pub(crate) id: ConnectionId,
    pub(crate) kind: Kind,
    pub(crate) peer: Peer,
    pub(crate) outbox: Outbox<Frame>,
    /// Signalled after each commit that concerns this connection's agent.
    pub(crate) news: Notify,
    /// Signalled only after those commits that can end a `task.wait`.
    pub(crate) interruptions: Notify,
    /// Cancelled when the connection must end, as it is when its token is revoked.
    pub(crate) closed: CancellationToken,
    state: Mutex<ConnectionState>,
}

/// A message for the transport to write to the client.
pub(crate) enum Frame {
    Task(Push, Box<Task>),
    Message(Box<Message>),
    Superseded(Box<Agent>),
    /// A JSON-RPC message.
    Rpc(String),
    Ping,
}

/// What changes while a connection lasts. The first four fields are copied from the committed record
/// of its agent.
pub(crate) struct ConnectionState {
    pub(crate) agent: Option<AgentId>,
    pub(crate) is_online: bool,
    /// The agent is offline only because the replica that brought it online was taken for dead.
    pub(crate) is_awaited: bool,
    /// This replica brought the agent online. Requests to `/mcp` may come to any replica, but only
    /// this one may take the agent offline for its silence.
    pub(crate) is_local: bool,
    /// When any replica last heard from the client.
    pub(crate) heard: Instant,
    /// When this replica last heard from the client.
    pub(crate) heard_at: Time,
    pub(crate) pinged: Instant,
    /// How many calls are under way.
    pub(crate) calls: usize,
    /// The client has sent MCP's `initialize`.
    pub(crate) is_initialized: bool,
    pub(crate) client_name: Option<Name>,
    /// The serial of the newest inbox entry that has cut one of the client's waits short.
    pub(crate) interrupted_by: i64,
    /// The MCP requests under way, by id, so that the client can cancel them.
    pub(crate) requests: HashMap<String, CancellationToken>,
}

/// Stands for a call under way, which counts as a heartbeat for as long as it lasts.
pub(crate) struct CallGuard<'a>(&'a Connection);

/// Stands for an MCP request under way, which its client can cancel for as long as this lasts.
pub(crate) struct RequestGuard<'a> {
    connection: &'a Connection,
    id: String,
    pub(crate) cancelled: CancellationToken,
}

impl Connection {
    pub(crate) fn new(id: ConnectionId, kind: Kind, peer: Peer) -> Self {
        let state = ConnectionState {
            agent: None,
            is_online: false,
            is_local: false,
            is_awaited: false,
            heard: Instant::now(),
            heard_at: crate::now(),
            pinged: Instant::now(),
            calls: 0,
            is_initialized: false,
            client_name: None,
            interrupted_by: 0,
            requests: HashMap::new(),
        };
        let closed = peer.grant.revoked.child_token();
        let (outbox, (news, interruptions)) =
            (Outbox::new(&peer.grant.account), Default::default());
        Self { id, kind, peer, outbox, news, interruptions, closed, state: Mutex::new(state) }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, ConnectionState> {
        self.state.lock()
    }

    pub(crate) fn caller(&self) -> Caller {
        Caller::Client(Client {
            connection: self.id,
            channel: match self.kind {
                Kind::Sse | Kind::WebSocket => Channel::Stream,
                Kind::Requests => Channel::Requests,
            },
            principal: self.peer.grant.principal.clone(),
            ip: self.peer.ip,
        })
    }

    /// Builds the command that registers an agent on this connection. `automatic` says that the
    /// URL asked for the registration, and no call did.
    pub(crate) async fn registration(
        &self,
        mut params: Register,
        automatic: bool,
    ) -> Result<Command, Error> {
        let grant = &self.peer.grant;
        grant.require_may_register()?;
        params.client = params.client.or_else(|| self.state().client_name.clone());
        let mut names_own_token = false;
        if let Some(names) = params.allow_from.clone().filter(|names| !names.is_empty()) {
            let known = grant.readers.read(|db| db.token_names()).await?;
            names_own_token = names.iter().any(|it| known.is_token_of(it, &grant.principal.owner));
        }
        Ok(Command::Register { params: params.into(), automatic, names_own_token })
    }

    /// The reader that this connection's agent is.
    pub(crate) fn reader(&self) -> Result<Reader, Error> {
        Ok(self.peer.grant.reader_as(self.agent()?))
    }

    pub(crate) fn readers(&self) -> &Readers {
        &self.peer.grant.readers
    }

    pub(crate) fn agent(&self) -> Result<AgentId, Error> {
        self.state().agent.ok_or_else(Error::not_registered)
    }

    /// Copies what the committed state says about this connection's agent.
    pub(crate) fn refresh(&self, committed: &State) {
        let record = committed.agent_on(self.id);
        let mut state = self.state();
        state.agent = record.map(|record| record.agent.id);
        state.is_online = record.is_some_and(AgentRecord::is_online);
        state.is_awaited = record.is_some_and(|record| record.presence == Presence::Awaited);
        state.is_local = record.is_some_and(|record| committed.is_here(record));
    }

    pub(crate) fn wake_waiters(&self, interrupts: bool) {
        self.news.notify_waiters();
        if interrupts {
            self.interruptions.notify_waiters();
        }
    }

    pub(crate) fn mark_heard(&self) {
        let mut state = self.state();
        state.heard = Instant::now();
        state.heard_at = crate::now();
    }

    pub(crate) fn begin_call(&self) -> Result<CallGuard<'_>, Error> {
        let mut state = self.state();
        if state.calls == MAX_CALLS {
            return Err(Error::limit(format!(
                "This connection already has the limit of {MAX_CALLS} calls under way."
            )));
        }
        state.calls += 1;
        Ok(CallGuard(self))
    }

    pub(crate) fn begin_request(&self, id: String) -> RequestGuard<'_> {
        let cancelled = CancellationToken::new();
        self.state().requests.insert(id.clone(), cancelled.clone());
        RequestGuard { connection: self, id, cancelled }
    }

    /// Queues a frame. A client that has fallen too far behind is disconnected instead, and later
    /// finds its news in its inbox.
    pub(crate) fn send(&self, frame: Frame) {
        if self.kind == Kind::Requests || self.closed.is_cancelled() {
            return;
        }
        let weight = match &frame {
            Frame::Task(_, task) => task.weight(),
            Frame::Message(message) => message.text.len(),
            Frame::Rpc(text) => text.capacity(),
            Frame::Superseded(_) | Frame::Ping => 0,
        };
        if self.outbox.push(frame, weight + size_of::<Frame>()).is_err() {
            tracing::warn!(ip = %self.peer.ip, "closing a connection that does not read");
            self.closed.cancel();
        }
    }
}

impl Drop for CallGuard<'_> {
    fn drop(&mut self) {
        self.0.mark_heard();
        self.0.state().calls -= 1;
    }
}

impl Drop for RequestGuard<'_> {
    fn drop(&mut self) {
        self.connection.state().requests.remove(&self.id);
    }
}
