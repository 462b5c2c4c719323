//! Accepts connections up to a limit, and tells the clients beyond it why they are refused.

use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use axum::{
    Extension, Json, Router,
    extract::ConnectInfo,
    http::{StatusCode, header},
    middleware::AddExtension,
};
use axum_server::{Handle, accept::Accept, tls_rustls::RustlsConfig};
use bridge_access::Channel;
use bridge_protocol::Error;
use futures_util::future::BoxFuture;
use tokio::{
    net::TcpStream,
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tokio_util::{either::Either, io::InspectReader};
use tower_layer::Layer;

use crate::{TlsFiles, peer_user};

/// How long a connection gets to send the head of a request. This also bounds how long it may idle.
const REQUEST_HEAD_TIMEOUT: Duration = Duration::from_secs(30);
const REQUEST_HEAD_BYTES: usize = 64 << 10;
/// The first byte that a TLS client sends. No HTTP request starts with it.
const TLS_HANDSHAKE: u8 = 0x16;
/// How many connections beyond the limit are sent a refusal at one time. Further connections are
/// just closed.
const MAX_REFUSALS: usize = 64;
/// File descriptors that connections leave for the database, for files and for refusals.
const SPARE_DESCRIPTORS: usize = 256;

/// The limit on connections, which all of a hub's listeners share.
#[derive(Clone)]
pub(crate) struct Admission {
    permits: Arc<Semaphore>,
    refusals: Arc<Semaphore>,
    refusal: Router,
}

/// What one listener does with a new connection.
#[derive(Clone)]
struct Acceptor {
    admission: Admission,
    /// TLS shares its port with plain HTTP, which the guard then allows or refuses by its `Host`.
    tls: Option<RustlsConfig>,
    /// Only an open hub has a use for the peer's user.
    checks_user: bool,
}

/// A socket that holds its permit until it is closed, even after an upgrade to a WebSocket.
type Admitted = InspectReader<TcpStream, Box<dyn Fn(&[u8]) + Send>>;

impl Admission {
    /// Raises the limit on open files as far as `wanted` connections need and the system allows.
    pub(crate) fn new(wanted: usize) -> io::Result<Self> {
        let needed = wanted.saturating_add(SPARE_DESCRIPTORS);
        let descriptors = rlimit::increase_nofile_limit(needed as u64)? as usize;
        let cap = wanted.min(descriptors.saturating_sub(SPARE_DESCRIPTORS).max(descriptors / 2));
        let limit = if cap < wanted {
            format!("its limit of {descriptors} open files (ulimit -n)")
        } else {
            "BRIDGE_MAX_CONNECTIONS".into()
        };
        let error = Error::unavailable(format!(
            "The hub has {cap} connections, the most that {limit} allows. Try again later."
        ));
        let headers = [(header::RETRY_AFTER, "5"), (header::CONNECTION, "close")];
        let refusal =
            Router::new().fallback((StatusCode::SERVICE_UNAVAILABLE, headers, Json(error)));
        Ok(Self {
            permits: Semaphore::new(cap).into(),
            refusals: Semaphore::new(MAX_REFUSALS).into(),
            refusal,
        })
    }

    pub(crate) async fn serve(
        self,
        listener: TcpListener,
        tls: Option<RustlsConfig>,
        checks_user: bool,
        router: Router,
        handle: Handle<SocketAddr>,
    ) -> anyhow::Result<()> {
        let service = router.into_make_service();
        let mut server = axum_server::from_tcp(listener)?
            .handle(handle)
            .first_request_timeout(REQUEST_HEAD_TIMEOUT);
        server
            .http_builder()
            .http1()
            .header_read_timeout(REQUEST_HEAD_TIMEOUT)
            .max_buf_size(REQUEST_HEAD_BYTES);
        Ok(server.acceptor(Acceptor { admission: self, tls, checks_user }).serve(service).await?)
    }

    /// Takes a permit, and picks the router for the connection: the hub's own, or beyond the limit
    /// the router that refuses.
    fn admit(&self, router: Router) -> io::Result<(OwnedSemaphorePermit, Router)> {
        if let Ok(permit) = self.permits.clone().try_acquire_owned() {
            return Ok((permit, router));
        }
        let permit = self.refusals.clone().try_acquire_owned().map_err(io::Error::other)?;
        Ok((permit, self.refusal.clone()))
    }
}

type Stream = Either<Admitted, Box<TlsStream<Admitted>>>;
type Service = AddExtension<AddExtension<Router, ConnectInfo<SocketAddr>>, Channel>;

impl Acceptor {
    async fn open(self, stream: TcpStream, router: Router) -> io::Result<(Stream, Service)> {
        let (permit, router) = self.admission.admit(router)?;
        stream.set_nodelay(true)?;
        let peer = stream.peer_addr()?;
        let is_own_user = self.checks_user && peer_user::is_own(peer, stream.local_addr()?).await;
        let tls = match self.tls {
            Some(tls) if starts_with_tls(&stream).await? => Some(tls),
            _ => None,
        };

        let service = Extension(ConnectInfo(peer)).layer(router);
        let service =
            Extension(Channel { is_encrypted: tls.is_some(), is_own_user }).layer(service);
        let keep_permit = move |_: &[u8]| {
            let _while_open = &permit;
        };
        let admitted: Admitted = InspectReader::new(stream, Box::new(keep_permit));
        let Some(tls) = tls else { return Ok((Either::Left(admitted), service)) };
        let encrypted = TlsAcceptor::from(tls.get_inner()).accept(admitted).await?;
        Ok((Either::Right(Box::new(encrypted)), service))
    }
}

async fn starts_with_tls(stream: &TcpStream) -> io::Result<bool> {
    let mut first = [0];
    stream.peek(&mut first).await?;
    Ok(first == [TLS_HANDSHAKE])
}

impl Accept<TcpStream, Router> for Acceptor {
    type Stream = Stream;
    type Service = Service;
    type Future = BoxFuture<'static, io::Result<(Stream, Service)>>;

    fn accept(&self, stream: TcpStream, router: Router) -> Self::Future {
        let opening = self.clone().open(stream, router);
        Box::pin(async { timeout(REQUEST_HEAD_TIMEOUT, opening).await? })
    }
}

pub(crate) async fn load_tls(
    TlsFiles { certificate, key }: &TlsFiles,
) -> anyhow::Result<RustlsConfig> {
    RustlsConfig::from_pem_file(certificate, key).await.with_context(|| {
        let (certificate, key) = (certificate.display(), key.display());
        format!("cannot use the certificate {certificate} (BRIDGE_TLS_CERT) with the key {key} (BRIDGE_TLS_KEY)")
    })
}
