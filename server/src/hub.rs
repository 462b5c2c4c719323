//! The handle through which operations and transports reach the running hub.

use std::{ops::Deref, sync::Arc};

use bridge_core::Command;
use bridge_protocol::{Error, ErrorKind};
use tokio_util::sync::CancellationToken;

use crate::{
    Config,
    blobs::Blobs,
    connection::{Connection, Kind, Peer},
    keyring::Keyring,
    publish::Audience,
    store::Readers,
    writer::Writer,
};

/// Cheap to clone, as every request does.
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
    pub(crate) audience: Arc<Audience>,
    /// Cancelled when the hub begins to shut down.
    pub(crate) stopping: CancellationToken,
}

/// A stream's hold on its connection. Dropping it takes the agent offline.
pub(crate) struct Attached {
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
    pub(crate) fn attach(&self, secret: &str, kind: Kind, peer: &Peer) -> Attached {
        let connection = self.audience.connections.open(peer.connection_id(secret), kind, peer);
        if self.stopping.is_cancelled() {
            connection.closed.cancel();
        }
        Attached { hub: self.clone(), connection }
    }

    /// Counts a message as a heartbeat. It brings an offline agent back, and registers the one
    /// that the URL names. For an agent that is online it touches nothing but memory.
    pub(crate) async fn attend(&self, connection: &Arc<Connection>) -> Result<(), Error> {
        connection.hear();
        if connection.live().online {
            return Ok(());
        }
        match (self.writer.submit(connection, Command::Revive).await, &connection.peer.enrolment) {
            (Err(error), Some(enrolment)) if error.kind == ErrorKind::NotRegistered => {
                let command = connection.registration(enrolment.clone(), true)?;
                self.writer.submit(connection, command).await.map(drop)
            }
            (Err(error), None) if error.kind == ErrorKind::NotRegistered => Ok(()),
            // While the disk is full, an agent that is known here can still read.
            (Err(error), _) if connection.agent().is_err() => Err(error),
            _ => Ok(()),
        }
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        self.connection.closed.cancel();
        // An agent that the hub leaves has not left: it is awaited after the restart.
        if !self.hub.stopping.is_cancelled() {
            self.hub.writer.post(&self.connection, Command::Disconnect);
        }
    }
}
