//! Accepts connections, and speaks HTTP/1.1 on them, in the clear or in TLS.

mod admission;
mod handover;

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use axum::{Router, extract::ConnectInfo};
use bridge_access::Channel;
use futures_util::FutureExt;
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::OwnedSemaphorePermit,
    task::JoinSet,
    time::timeout,
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tokio_util::{either::Either, io::InspectReader, sync::CancellationToken};
use tower_service::Service;

use self::handover::Handover;
pub(crate) use self::{admission::Admission, handover::take_socket};
use crate::peer_user;

/// How long a connection gets to send the head of a request. This also bounds how long it may idle.
const REQUEST_HEAD_TIMEOUT: Duration = Duration::from_secs(30);
const REQUEST_HEAD_BYTES: usize = 64 << 10;
/// How long requests under way get to finish at shutdown.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);
/// The first byte that a TLS client sends. No HTTP request starts with it.
const TLS_HANDSHAKE: u8 = 0x16;

pub(crate) type Socket = Either<Admitted, Box<TlsStream<Admitted>>>;

/// A socket that holds its permit until it is closed, even after an upgrade or a handover.
type Admitted = InspectReader<TcpStream, Box<dyn Fn(&[u8]) + Send>>;

pub(crate) struct Listener {
    pub(crate) socket: std::net::TcpListener,
    pub(crate) acceptor: Acceptor,
}

/// What one listener does with a new connection.
#[derive(Clone)]
pub(crate) struct Acceptor {
    /// TLS shares its port with plain HTTP, which the guard then allows or refuses by its `Host`.
    pub(crate) tls: Option<TlsAcceptor>,
    /// Only an open hub has a use for the peer's user.
    pub(crate) checks_user: bool,
}

struct Accepted {
    socket: Socket,
    peer: SocketAddr,
    channel: Channel,
}

impl Listener {
    /// Serves until `stopping` is cancelled and the connections have had their time to close.
    pub(crate) async fn serve(
        self,
        admission: Arc<Admission>,
        stopping: CancellationToken,
    ) -> io::Result<()> {
        self.socket.set_nonblocking(true)?;
        let (mut socket, mut connections) = (TcpListener::from_std(self.socket)?, JoinSet::new());
        loop {
            let (stream, peer) = tokio::select! {
                () = stopping.cancelled() => break,
                Some(_) = connections.join_next() => continue,
                accepted = axum::serve::Listener::accept(&mut socket) => accepted,
            };
            let Some((permit, router)) = admission.admit() else { continue };
            // Polling a `CancellationToken` locks it, so each connection gets a child.
            let (acceptor, stopping) = (self.acceptor.clone(), stopping.child_token());
            connections.spawn(async move {
                let opening = timeout(REQUEST_HEAD_TIMEOUT, acceptor.open(stream, peer, permit));
                let opened = stopping.run_until_cancelled(Box::pin(opening)).await;
                // Whatever fails on one connection is for its client to notice.
                if let Some(Ok(Ok(accepted))) = opened {
                    let _ = accepted.serve(router, &stopping).await;
                }
            });
        }
        drop(socket);
        // Dropping the set then ends the requests that are not done in time.
        let _ = timeout(SHUTDOWN_TIMEOUT, admission.all_closed()).await;
        Ok(())
    }
}

impl Acceptor {
    async fn open(
        self,
        stream: TcpStream,
        peer: SocketAddr,
        permit: OwnedSemaphorePermit,
    ) -> io::Result<Accepted> {
        stream.set_nodelay(true)?;
        let is_own_user = self.checks_user && peer_user::is_own(peer, stream.local_addr()?).await;
        let tls = match self.tls {
            Some(tls) if starts_with_tls(&stream).await? => Some(tls),
            _ => None,
        };
        let channel = Channel { is_encrypted: tls.is_some(), is_own_user };
        let keep_permit = move |_: &[u8]| {
            let _while_open = &permit;
        };
        let admitted: Admitted = InspectReader::new(stream, Box::new(keep_permit));
        let socket = match tls {
            Some(tls) => Either::Right(Box::new(tls.accept(admitted).await?)),
            None => Either::Left(admitted),
        };
        Ok(Accepted { socket, peer, channel })
    }
}

async fn starts_with_tls(stream: &TcpStream) -> io::Result<bool> {
    let mut first = [0];
    stream.peek(&mut first).await?;
    Ok(first == [TLS_HANDSHAKE])
}

impl Accepted {
    async fn serve(self, router: Router, stopping: &CancellationToken) -> io::Result<()> {
        let Self { socket, peer, channel } = self;
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(ConnectInfo(peer));
            request.extensions_mut().insert(channel);
            router.clone().call(request).map(|Ok(response)| Handover::intercept(response))
        });
        let mut connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(REQUEST_HEAD_TIMEOUT)
            .max_buf_size(REQUEST_HEAD_BYTES)
            .serve_connection(TokioIo::new(socket), service)
            .with_upgrades();
        let outcome = tokio::select! {
            biased;
            outcome = &mut connection => outcome,
            () = stopping.cancelled() => {
                std::pin::Pin::new(&mut connection).graceful_shutdown();
                (&mut connection).await
            }
        };
        let Err(error) = outcome else { return Ok(()) };
        let socket = connection.into_parts().map(|parts| parts.io.into_inner());
        match Handover::behind(&error).zip(socket) {
            Some((handover, socket)) => handover.complete(socket).await,
            None => Err(io::Error::other(error)),
        }
    }
}
