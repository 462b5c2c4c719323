//! Starts the parts of a hub, and stops them in order.

use std::{
    fs::File,
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use anyhow::{Context, anyhow, bail};
use axum_server::{Handle, tls_rustls::RustlsConfig};
use bridge_access::{Secret, Site, is_loopback};
use bridge_protocol::LocalAccess;
use futures_util::future::{OptionFuture, try_join_all};
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use crate::{
    Config,
    address::Address,
    blobs::Blobs,
    certificate::OwnCertificate,
    data_dir,
    hub::{Hub, Parts},
    indexer,
    keyring::Keyring,
    listener::{Admission, load_tls},
    presence,
    publisher::Publisher,
    reserve, retention,
    store::{Readers, Store},
    tokens::TOKEN_PREFIX,
    transport,
    webhook::Webhook,
    writer::Writer,
};

/// The name of the fact by which replicas agree that they are one hub.
const HUB_ID: &str = "hub_id";
/// How long requests under way get to finish at shutdown.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);

/// A hub that is ready to serve. Connections queue at its listener until [`Server::run`].
pub struct Server {
    hub: Hub,
    webhook: Option<Webhook>,
    site: Site,
    url: String,
    listeners: Vec<(TcpListener, Option<RustlsConfig>)>,
    writer_thread: JoinHandle<()>,
    _lock: File,
}

impl Server {
    pub async fn open(config: Config, listener: TcpListener) -> anyhow::Result<Self> {
        if let Some(url) = &config.public_url
            && !(config.is_behind_tls() || is_loopback(url) || config.plain_http)
        {
            bail!(
                "BRIDGE_PUBLIC_URL is {url}, so tokens and tasks would cross the network in clear \
                 text; use https, or on a network that you trust add --plain-http"
            );
        }
        let tls = match &config.tls {
            Some(files) => Some(load_tls(files).await?),
            None => None,
        };
        tokio::task::spawn_blocking(move || Self::assemble(config, listener, tls)).await?
    }

    fn assemble(
        config: Config,
        listener: TcpListener,
        mut tls: Option<RustlsConfig>,
    ) -> anyhow::Result<Self> {
        let (address, dir) = (listener.local_addr()?, &config.storage.data_dir);
        data_dir::prepare(dir)?;
        let lock = data_dir::lock(dir)?;
        let _released = reserve::release_if_needed(&config.storage);
        let store = Store::open(&config.storage)?;
        let webhook =
            config.webhook.as_ref().map(|it| Webhook::new(it, &store, dir)).transpose()?;

        let is_guarded =
            config.require_token || config.public_url.is_some() || !address.ip().is_loopback();
        let mut pin = None;
        if tls.is_none() && !address.ip().is_loopback() {
            let own = OwnCertificate::find_or_make(&store)?;
            pin = Some(own.pin());
            tls = Some(own.into_config()?);
        }
        let public_address = Address::new(&config, address, pin);

        let local_token = Secret::generate(TOKEN_PREFIX);
        let mut local_address = SocketAddr::from((Ipv4Addr::LOCALHOST, address.port()));
        let takes_local_requests =
            address == local_address || address.ip() == Ipv4Addr::UNSPECIFIED;
        let mut listeners = vec![(listener, tls)];
        if !takes_local_requests {
            // Local programs must not stop working because the hub moved to another address.
            // This listener has the same guard as the main one.
            let loopback = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            local_address = loopback.local_addr()?;
            listeners.push((loopback, None));
        }
        // An open hub leaves credentials too, for a system that cannot tell a connection's user.
        let access = LocalAccess {
            port: address.port(),
            url: format!("http://{local_address}"),
            token: local_token.reveal().into(),
        };
        match data_dir::publish_access(dir, &access) {
            Err(error) if !is_guarded => tracing::warn!("{error:#}"),
            published => published?,
        }

        let site = if is_guarded {
            Site::guarded(address.ip(), config.public_url.clone(), config.plain_http)
        } else {
            Site::Open
        };
        let readers = Readers::new(config.storage.clone());
        let data_dir_id = data_dir::id(dir)?;
        let hub_id = match config.storage.postgres {
            Some(_) => store.settle_fact(HUB_ID, &data_dir_id.to_string())?.parse()?,
            None => data_dir_id,
        };
        let keyring =
            Arc::new(Keyring::new(&config, readers.clone(), &local_token, is_guarded, hub_id));
        let publisher = Arc::new(Publisher::new(config.storage.postgres.is_some()));
        let (writer, writer_thread) = Writer::start(store, &config, data_dir_id, publisher.clone())
            .with_context(|| format!("cannot use {}", config.storage))?;
        // The address is saved only after the writer has started, so that a damaged store is left
        // as it was.
        if let Err(error) = public_address.save(&Store::connect(&config.storage)?) {
            tracing::warn!("`agent-bridge token` may print an old address: {error:#}");
        }
        let blobs = Blobs::open(&config.storage, readers.clone())?;
        reserve::set_aside(&config.storage);
        let stopping = CancellationToken::new();
        let hub =
            Hub(Parts { config, is_guarded, keyring, writer, readers, blobs, publisher, stopping }
                .into());
        Ok(Self {
            hub,
            webhook,
            site,
            url: public_address.url,
            listeners,
            writer_thread,
            _lock: lock,
        })
    }

    /// The address by which others reach the hub.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Whether the hub's own user needs a token too.
    pub fn is_guarded(&self) -> bool {
        self.hub.is_guarded
    }

    /// Serves until `shutdown`, then lets every write under way finish.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
        let Self { hub, webhook, site, url: _, listeners, writer_thread, _lock } = self;
        let router = transport::router(hub.clone(), site);
        let admission = Admission::new(hub.config.max_connections)
            .context("cannot raise the limit on open files")?;
        let handles: Vec<_> = listeners.iter().map(|_| Handle::new()).collect();
        let listeners = listeners.into_iter().zip(&handles);
        let serving = try_join_all(listeners.map(|((listener, tls), handle)| {
            admission.clone().serve(listener, tls, !hub.is_guarded, router.clone(), handle.clone())
        }));
        let lifetime = async {
            let outcome = tokio::select! {
                () = shutdown => Ok(()),
                outcome = run_background_work(&hub, webhook.as_ref()) => outcome,
            };
            hub.stopping.cancel();
            hub.publisher.connections.close_all();
            handles.iter().for_each(|handle| handle.graceful_shutdown(Some(SHUTDOWN_TIMEOUT)));
            outcome
        };
        let outcome = tokio::try_join!(serving, lifetime).map(drop);

        hub.readers.close();
        hub.writer.stop().await;
        if tokio::task::spawn_blocking(|| writer_thread.join()).await?.is_err() {
            tracing::error!("the writer's thread panicked");
        }
        outcome
    }
}

/// The async runtime for a hub. It leaves one core to the writer's thread, since threads that take turns on a core
/// spend much of their time waking each other.
pub fn runtime() -> io::Result<Runtime> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    Builder::new_multi_thread().worker_threads(cores.max(2) - 1).enable_all().build()
}

/// Binds the listener for [`Server::open`]. An error says what to do.
pub fn listen(host: &str, port: u16) -> anyhow::Result<TcpListener> {
    match TcpListener::bind((host.trim_matches(['[', ']']), port)) {
        Ok(listener) => Ok(listener),
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => bail!(
            "port {port} is already in use, perhaps by another hub; stop that, or choose another \
             with --port (SERVER_PORT)"
        ),
        Err(error) => bail!("cannot listen on {host}:{port} (SERVER_HOST, SERVER_PORT): {error}"),
    }
}

/// Runs all that the hub does without a request. This returns only if the writer has died.
async fn run_background_work(hub: &Hub, webhook: Option<&Webhook>) -> anyhow::Result<()> {
    let postgres = hub.config.storage.postgres.as_ref();
    let follow_replicas = OptionFuture::from(postgres.map(|url| hub.writer.follow_replicas(url)));
    let deliver_alerts = OptionFuture::from(webhook.map(|webhook| webhook.run(hub)));
    tokio::select! {
        () = hub.writer.tick() => Err(anyhow!("the writer stopped unexpectedly")),
        () = presence::sweep(hub) => Ok(()),
        () = hub.keyring.keep_fresh() => Ok(()),
        () = retention::run(hub) => Ok(()),
        () = indexer::run(hub) => Ok(()),
        Some(()) = follow_replicas => Ok(()),
        Some(()) = deliver_alerts => Ok(()),
    }
}
