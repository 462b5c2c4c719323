//! A hub's settings.

use std::{path::PathBuf, time::Duration};

use bridge_core::{Policy, ReplicaId};
use bridge_llm::Model;
use url::Url;

use crate::Storage;

#[derive(Clone)]
pub struct Config {
    pub storage: Storage,
    /// The address behind a reverse proxy. It may have a path.
    pub public_url: Option<Url>,
    /// Guards the hub even on loopback.
    pub require_token: bool,
    /// Beyond loopback, `None` has the hub make a certificate of its own.
    pub tls: Option<TlsFiles>,
    /// Lets other machines come without TLS.
    pub plain_http: bool,
    /// Fewer are taken if the system does not allow that many open files.
    pub max_connections: usize,
    pub heartbeat_timeout: Duration,
    pub lease: Duration,
    /// For each agent. Zero lifts the limit.
    pub tasks_per_minute: usize,
    /// `None` keeps everything.
    pub retention: Option<Duration>,
    pub webhook: Option<WebhookConfig>,
    /// Picks among the agents that a task could be routed to.
    pub router: Option<Model>,
}

#[derive(Clone)]
pub struct WebhookConfig {
    pub url: Url,
    /// `None` has the hub make one, and keep it in its data directory.
    pub secret: Option<String>,
}

/// Both in PEM.
#[derive(Clone, Debug)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Config {
    pub const MAX_CONNECTIONS: usize = 20_000;
    pub const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(60);
    pub const LEASE: Duration = Duration::from_secs(10 * 60);
    pub const TASKS_PER_MINUTE: usize = 600;

    /// An open hub with the usual timings.
    pub fn new(data_dir: PathBuf) -> Self {
        Self {
            storage: Storage { data_dir, postgres: None },
            public_url: None,
            require_token: false,
            tls: None,
            plain_http: false,
            max_connections: Self::MAX_CONNECTIONS,
            heartbeat_timeout: Self::HEARTBEAT_TIMEOUT,
            lease: Self::LEASE,
            tasks_per_minute: Self::TASKS_PER_MINUTE,
            retention: None,
            webhook: None,
            router: None,
        }
    }

    pub(crate) fn policy(&self, replica: ReplicaId) -> Policy {
        let Self { lease, tasks_per_minute, .. } = *self;
        Policy { replica, lease, tasks_per_minute, alerts: self.webhook.is_some() }
    }

    /// The public URL's path without a last slash: "" or like `/bridge`.
    pub(crate) fn prefix(&self) -> &str {
        self.public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/'))
    }

    /// Whether browsers reach the hub through a reverse proxy's TLS.
    pub(crate) fn is_behind_tls(&self) -> bool {
        self.public_url.as_ref().is_some_and(|url| url.scheme() == "https")
    }
}
