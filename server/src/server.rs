//! Starts the parts of a hub, and stops them in order.

use std::{
    fs::File,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::Arc,
    thread::JoinHandle,
    time::Duration,
};

use anyhow::{Context, anyhow, bail};
use axum_server::{Handle, tls_rustls::RustlsConfig};
use bridge_access::{Secret, Site, is_loopback};
use bridge_protocol::LocalAccess;
use futures_util::future::{OptionFuture, try_join_all};
use tokio_util::sync::CancellationToken;

use crate::{
    Config,
    address::Address,
    blobs::Blobs,
    certificate::OwnCertificate,
    data_dir,
    hub::{Hub, Parts},
    keyring::Keyring,
    listener::{Admission, load_tls},
    publish::Audience,
    reserve, retention,
    store::{Readers, Store},
    tokens::TOKEN_PREFIX,
    transport,
    webhook::Webhook,
    writer::Writer,
};

/// How long requests under way get to finish at shutdown.
const GRACE: Duration = Duration::from_secs(3);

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
        let _room = reserve::borrow(&config.storage);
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
        let outside = Address::new(&config, address, pin);

        let local_token = Secret::generate(TOKEN_PREFIX);
        let mut local_address = SocketAddr::from((Ipv4Addr::LOCALHOST, address.port()));
        let takes_local_requests =
            address == local_address || address.ip() == Ipv4Addr::UNSPECIFIED;
        let mut listeners = vec![(listener, tls)];
        if !takes_local_requests {
            // Local programs must not stop working because the hub moved to another address.
            // This listener has the same guard as the main one.
            let side_door = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            local_address = side_door.local_addr()?;
            listeners.push((side_door, None));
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

        let site = match is_guarded {
            true => Site::guarded(address.ip(), config.public_url.clone(), config.plain_http),
            false => Site::Open,
        };
        let readers = Readers::new(config.storage.clone());
        let keyring = Arc::new(Keyring::new(readers.clone(), &local_token, is_guarded));
        let audience = Arc::new(Audience::default());
        let (writer, writer_thread) =
            Writer::start(store, &config, data_dir::id(dir)?, audience.clone())
                .with_context(|| format!("cannot use {}", config.storage))?;
        // Only now, so that a store which the writer finds damaged is left as it was.
        if let Err(error) = outside.save(&Store::connect(&config.storage)?) {
            tracing::warn!("`agent-bridge token` may print an old address: {error:#}");
        }
        let blobs = Blobs::open(&config.storage, readers.clone())?;
        reserve::keep(&config.storage);
        let stopping = CancellationToken::new();
        let hub =
            Hub(Parts { config, is_guarded, keyring, writer, readers, blobs, audience, stopping }
                .into());
        Ok(Self { hub, webhook, site, url: outside.url, listeners, writer_thread, _lock: lock })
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
        let serving =
            try_join_all((listeners.into_iter().zip(&handles)).map(|((listener, tls), handle)| {
                admission.clone().serve(
                    listener,
                    tls,
                    !hub.is_guarded,
                    router.clone(),
                    handle.clone(),
                )
            }));
        let connections = &hub.audience.connections;
        let housekeeping = async {
            let outcome = tokio::select! {
                () = shutdown => Ok(()),
                () = hub.writer.keep_time() => Err(anyhow!("the writer stopped unexpectedly")),
                () = connections.sweep_for_ever(&hub.writer, hub.config.heartbeat_timeout) => Ok(()),
                Some(()) = OptionFuture::from(hub.config.storage.postgres.as_ref().map(|it| hub.writer.take_hints(it))) => Ok(()),
                () = hub.keyring.follow() => Ok(()),
                () = retention::prune_for_ever(&hub) => Ok(()),
                Some(()) = OptionFuture::from(webhook.as_ref().map(|it| it.deliver_for_ever(&hub))) => Ok(()),
            };
            hub.stopping.cancel();
            connections.close_all();
            handles.iter().for_each(|handle| handle.graceful_shutdown(Some(GRACE)));
            outcome
        };
        let outcome = tokio::try_join!(serving, housekeeping).map(drop);

        hub.readers.close();
        hub.writer.stop().await;
        tokio::task::spawn_blocking(|| writer_thread.join().ok()).await?;
        outcome
    }
}
