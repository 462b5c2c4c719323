//! A hub's settings.

use std::{path::PathBuf, time::Duration};

use bridge_core::{Policy, Quotas, ReplicaId};
use bridge_llm::Model;
use url::Url;

use crate::Storage;

#[derive(Clone)]
pub struct Config {
    pub storage: Storage,
    /// The hub's address behind a reverse proxy, which may have a path.
    pub public_url: Option<Url>,
    /// Guards the hub even on loopback.
    pub require_token: bool,
    /// Without these files, a hub that listens beyond loopback makes a certificate of its own.
    pub tls: Option<TlsFiles>,
    /// Lets other machines connect without TLS.
    pub plain_http: bool,
    /// The hub accepts fewer connections if the system does not allow this many open files.
    pub max_connections: usize,
    pub quotas: Quotas,
    /// The bytes that requests and replies may take in memory, all together.
    pub memory_budget: usize,
    pub heartbeat_timeout: Duration,
    pub lease: Duration,
    /// How many tasks each agent may delegate in a minute. Zero lifts the limit.
    pub tasks_per_minute: usize,
    /// How long history is kept. `None` keeps it for ever.
    pub retention: Option<Duration>,
    pub webhook: Option<WebhookConfig>,
    /// The model that picks among the agents that a task could be routed to.
    pub router: Option<Model>,
}

#[derive(Clone)]
pub struct WebhookConfig {
    pub url: Url,
    /// The key that signs requests. Without one the hub makes its own, and writes it to its data
    /// directory.
    pub secret: Option<String>,
}

/// Both files are in PEM.
#[derive(Clone, Debug)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Config {
    pub const MAX_CONNECTIONS: usize = 20_000;
    pub const MEMORY_BUDGET: usize = 256 << 20;
    /// The heaviest request must fit in one token's half of the budget.
    pub const SMALLEST_MEMORY_BUDGET: usize = 128 << 20;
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
            quotas: Quotas::DEFAULT,
            memory_budget: Self::MEMORY_BUDGET,
            heartbeat_timeout: Self::HEARTBEAT_TIMEOUT,
            lease: Self::LEASE,
            tasks_per_minute: Self::TASKS_PER_MINUTE,
            retention: None,
            webhook: None,
            router: None,
        }
    }

    pub(crate) fn policy(&self, replica: ReplicaId) -> Policy {
        let Self { lease, tasks_per_minute, quotas, .. } = *self;
        Policy { replica, lease, tasks_per_minute, quotas, alerts: self.webhook.is_some() }
    }

    /// The public URL's path without a trailing slash, such as `/bridge`. It may be empty.
    pub(crate) fn prefix(&self) -> &str {
        self.public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/'))
    }

    /// Whether browsers reach the hub through a reverse proxy's TLS.
    pub(crate) fn is_behind_tls(&self) -> bool {
        self.public_url.as_ref().is_some_and(|url| url.scheme() == "https")
    }
}
