//! Starts the parts of a hub, and stops them in order.

use std::{
    fs::File,
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::Arc,
    thread::JoinHandle,
};

use anyhow::{Context, anyhow, bail};
use bridge_access::{Secret, Site, is_loopback};
use bridge_protocol::LocalAccess;
use futures_util::future::{BoxFuture, FutureExt, OptionFuture, TryFutureExt, try_join_all};
use tokio_util::sync::CancellationToken;

use crate::{
    Config,
    address::Address,
    blobs::Blobs,
    certificate::{self, OwnCertificate},
    data_dir,
    hub::{Hub, Parts},
    indexer,
    keyring::Keyring,
    listener::{Acceptor, Admission, Listener},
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

/// A hub that is ready to serve. Connections queue at its listener until [`Server::run`].
pub struct Server {
    hub: Hub,
    webhook: Option<Webhook>,
    site: Site,
    url: String,
    listeners: Vec<Listener>,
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
        tokio::task::spawn_blocking(move || Self::assemble(config, listener)).await?
    }

    fn assemble(config: Config, listener: TcpListener) -> anyhow::Result<Self> {
        let mut tls = config.tls.as_ref().map(certificate::load).transpose()?;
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
            tls = Some(own.into_acceptor()?);
        }
        let public_address = Address::new(&config, address, pin);

        let local_token = Secret::generate(TOKEN_PREFIX);
        let mut local_address = SocketAddr::from((Ipv4Addr::LOCALHOST, address.port()));
        let takes_local_requests =
            address == local_address || address.ip() == Ipv4Addr::UNSPECIFIED;
        let listen =
            |socket, tls| Listener { socket, acceptor: Acceptor { tls, checks_user: !is_guarded } };
        let mut listeners = vec![listen(listener, tls)];
        if !takes_local_requests {
            // Local programs must not stop working because the hub moved to another address.
            // This listener has the same guard as the main one.
            let loopback = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            local_address = loopback.local_addr()?;
            listeners.push(listen(loopback, None));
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
    pub async fn run(self, shutdown: impl Future<Output = ()> + Send) -> anyhow::Result<()> {
        self.boxed_run(shutdown.boxed()).await
    }

    /// A future is compiled in the crate that polls it. Behind this box, all that serves a request is compiled once,
    /// and at this crate's level of optimisation.
    #[inline(never)]
    fn boxed_run(self, shutdown: BoxFuture<()>) -> BoxFuture<anyhow::Result<()>> {
        self.serve(shutdown).boxed()
    }

    async fn serve(self, shutdown: BoxFuture<'_, ()>) -> anyhow::Result<()> {
        let Self { hub, webhook, site, url: _, listeners, writer_thread, _lock } = self;
        let router = transport::router(hub.clone(), site);
        let admission = Admission::new(router, hub.config.max_connections)
            .context("cannot raise the limit on open files")?;
        let admission = Arc::new(admission);
        let serve = |listener: Listener| listener.serve(admission.clone(), hub.stopping.clone());
        let serving = try_join_all(listeners.into_iter().map(serve)).err_into();
        let lifetime = async {
            let outcome = tokio::select! {
                () = shutdown => Ok(()),
                outcome = run_background_work(&hub, webhook.as_ref()) => outcome,
            };
            hub.stopping.cancel();
            hub.publisher.connections.close_all();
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
