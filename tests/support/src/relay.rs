//! A network between a client and its hubs: a load balancer whose connections can be made to fail.

use std::{io, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::broadcast,
    time::sleep,
};
use tokio_util::task::AbortOnDropHandle;

use crate::{Hub, Machine};

/// A WebSocket's ping or pong is no longer than this, and every reply is longer.
const PING_BYTES: usize = 20;
const BUFFER_BYTES: usize = 16 << 10;

/// The relay takes connections until it is dropped.
pub struct Relay {
    pub port: u16,
    faults: broadcast::Sender<NetworkFault>,
    _listener: AbortOnDropHandle<()>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Balancing {
    /// Each connection goes to the next hub.
    RoundRobin,
    /// Connections go to one hub until that hub refuses one.
    Sticky,
}

/// A fault strikes the connections that are open. Later connections work.
#[derive(Clone, Copy)]
pub enum NetworkFault {
    /// The connections break in place of the hub's next reply, so a write is done and the client
    /// cannot know.
    LoseReply,
    /// Nothing passes for this long, not even a close, and then the connections break.
    Drop(Duration),
    /// Nothing passes for this long, and then all that was held up arrives, perhaps after its retry.
    Delay(Duration),
}

impl Relay {
    pub async fn to(hub: &Hub) -> Self {
        Self::balancing(vec![hub.port], Balancing::Sticky).await
    }

    /// The first connection goes to the first of the ports.
    pub async fn balancing(mut hub_ports: Vec<u16>, balancing: Balancing) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let faults = broadcast::Sender::new(4);
        let source = faults.clone();
        let listener = tokio::spawn(async move {
            loop {
                let (client, _) = listener.accept().await.unwrap();
                if let Some(hub) = connect(&mut hub_ports).await {
                    tokio::spawn(forward(client, hub, source.subscribe()));
                }
                if balancing == Balancing::RoundRobin {
                    hub_ports.rotate_left(1);
                }
            }
        });
        Self { port, faults, _listener: AbortOnDropHandle::new(listener) }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// A new machine that reaches the hub through this relay.
    pub fn client_machine(&self) -> Machine {
        Machine::client_of(&self.url())
    }

    /// Makes the open connections lose every packet from now on.
    pub fn swallow(&self) {
        self.inject(NetworkFault::Drop(Duration::MAX));
    }

    pub fn lose_next_reply(&self) {
        self.inject(NetworkFault::LoseReply);
    }

    pub fn inject(&self, fault: NetworkFault) {
        // This fails only when no connection is open.
        let _ = self.faults.send(fault);
    }
}

/// Tries the ports in turn, and leaves the one that accepted in front.
async fn connect(ports: &mut [u16]) -> Option<TcpStream> {
    for _ in 0..ports.len() {
        match TcpStream::connect(("127.0.0.1", ports[0])).await {
            Ok(hub) => return Some(hub),
            Err(_) => ports.rotate_left(1),
        }
    }
    None
}

/// Copies bytes both ways until either end closes or a fault breaks the connection.
async fn forward(
    mut client: TcpStream,
    mut hub: TcpStream,
    mut faults: broadcast::Receiver<NetworkFault>,
) -> io::Result<()> {
    client.set_nodelay(true)?;
    hub.set_nodelay(true)?;
    let (mut request, mut reply) = (vec![0; BUFFER_BYTES], vec![0; BUFFER_BYTES]);
    let mut loses_reply = false;
    loop {
        tokio::select! {
            biased;
            Ok(fault) = faults.recv() => match fault {
                NetworkFault::LoseReply => loses_reply = true,
                NetworkFault::Delay(time) => sleep(time).await,
                NetworkFault::Drop(time) => {
                    sleep(time).await;
                    return Ok(());
                }
            },
            length = client.read(&mut request) => match length? {
                0 => return Ok(()),
                length => hub.write_all(&request[..length]).await?,
            },
            length = hub.read(&mut reply) => match length? {
                0 => return Ok(()),
                length if loses_reply && length > PING_BYTES => return Ok(()),
                length => client.write_all(&reply[..length]).await?,
            },
        }
    }
}
