//! The handle through which operations and transports reach the running hub.

use std::{ops::Deref, sync::Arc};

use bridge_core::Command;
use bridge_protocol::{Error, ErrorKind, params::Register};
use tokio_util::sync::CancellationToken;

use crate::{
    Config,
    blobs::Blobs,
    connection::{Connection, Kind, Peer},
    keyring::Keyring,
    publisher::Publisher,
    store::Readers,
    writer::Writer,
};

/// Every request clones this, which is cheap.
#[derive(Clone)]
pub(crate) struct Hub(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub(crate) config: Config,
    /// Whether the hub's own user needs a token too.
    pub(crate) is_guarded: bool,
    pub(crate) keyring: Arc<Keyring>,
    pub(crate) writer: Writer,
    pub(crate) readers: Readers,
    pub(crate) blobs: Blobs,
    pub(crate) publisher: Arc<Publisher>,
    /// Cancelled when the hub begins to shut down.
    pub(crate) stopping: CancellationToken,
}

/// Lives as long as an SSE stream or a WebSocket does. Dropping the guard takes the agent offline.
pub(crate) struct StreamGuard {
    hub: Hub,
    pub(crate) connection: Arc<Connection>,
}

impl Deref for Hub {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Hub {
    pub(crate) fn open_stream(&self, secret: &str, kind: Kind, peer: &Peer) -> StreamGuard {
        let connection = self.publisher.connections.open(peer.connection_id(secret), kind, peer);
        if self.stopping.is_cancelled() {
            connection.closed.cancel();
        }
        StreamGuard { hub: self.clone(), connection }
    }

    /// Counts a message as a heartbeat. This brings an offline agent back, or registers the agent
    /// that the URL names. For an agent that is online, it touches nothing but memory.
    pub(crate) async fn record_heartbeat(&self, connection: &Arc<Connection>) -> Result<(), Error> {
        connection.mark_heard();
        if connection.state().is_online {
            return Ok(());
        }
        match self.writer.submit(connection, Command::Revive).await {
            Err(error) if error.kind == ErrorKind::NotRegistered => {
                self.register_from_url(connection).await
            }
            Err(error) if connection.agent().is_err() => Err(error),
            // While the disk is full, an agent that is known here can still read.
            Ok(_) | Err(_) => Ok(()),
        }
    }

    async fn register_from_url(&self, connection: &Arc<Connection>) -> Result<(), Error> {
        let Some(params) = &connection.peer.url_registration else { return Ok(()) };
        let command = connection.registration(Register::clone(params), true).await?;
        self.writer.submit(connection, command).await.map(drop)
    }
}

impl Drop for StreamGuard {
    fn drop(&mut self) {
        self.connection.closed.cancel();
        // When the hub itself stops, the agent has not left. It is awaited after the restart.
        if !self.hub.stopping.is_cancelled() {
            self.hub.writer.post(&self.connection, Command::Disconnect);
        }
    }
}
