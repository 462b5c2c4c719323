//! `agent-bridge serve`

use std::{
    io::{self, Write},
    net::{Ipv4Addr, SocketAddr},
    path::{self, Path, PathBuf},
    time::Duration,
};

use anyhow::{bail, ensure};
use bridge_client::HubUrl;
use bridge_server::{Config, Quotas, Server, TlsFiles, Tokens, WebhookConfig, listen};
use bridge_service::HubConfig;
use bytesize::ByteSize;
use clap::builder::{BoolishValueParser, RangedU64ValueParser};
use url::Url;

use crate::{
    llm_args::LlmArgs,
    settings::{self, Settings},
    shutdown,
    storage_args::StorageArgs,
    values::{period, web_url},
};

const DEFAULT_PORT: u16 = 8000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address to listen on. On any but a loopback one, every request needs a token, and other machines TLS
    #[arg(long, env = "SERVER_HOST", default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 picks a free one
    #[arg(long, env = "SERVER_PORT", default_value_t = DEFAULT_PORT)]
    pub(super) port: u16,
    #[command(flatten)]
    pub(super) storage: StorageArgs,
    /// The hub's address behind a reverse proxy; it may have a path. Every request then needs a token
    #[arg(long, env = "BRIDGE_PUBLIC_URL", value_name = "URL")]
    public_url: Option<HubUrl>,
    /// Want a token even on loopback
    #[arg(long, env = "BRIDGE_REQUIRE_TOKEN", value_parser = BoolishValueParser::new())]
    require_token: bool,
    /// Serve HTTPS with this certificate chain, in PEM, instead of one that the hub makes
    #[arg(long, env = "BRIDGE_TLS_CERT", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, env = "BRIDGE_TLS_KEY", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// Let other machines come without TLS, on a network that you trust
    #[arg(long, env = "BRIDGE_PLAIN_HTTP", value_parser = BoolishValueParser::new())]
    plain_http: bool,
    /// The most connections at once. Further ones are answered with 503
    #[arg(long, env = "BRIDGE_MAX_CONNECTIONS", default_value_t = Config::MAX_CONNECTIONS, value_name = "COUNT", value_parser = RangedU64ValueParser::<usize>::new().range(1..=u32::MAX.into()))]
    max_connections: usize,
    /// The memory for requests and replies, in the whole hub. One token gets about half
    #[arg(long, env = "BRIDGE_MEMORY_BUDGET", default_value = size(Config::MEMORY_BUDGET as u64), value_name = "SIZE")]
    memory_budget: ByteSize,
    /// The most open tasks that one token may have sent; 0 lifts the quota
    #[arg(long, env = "BRIDGE_QUOTA_TASKS", default_value_t = Quotas::DEFAULT.open_tasks, value_name = "COUNT")]
    quota_tasks: usize,
    /// The most that one token may have stored, in tasks, logs and files; 0 lifts the quota
    #[arg(long, env = "BRIDGE_QUOTA_BYTES", default_value = size(Quotas::DEFAULT.stored_bytes), value_name = "SIZE")]
    quota_bytes: ByteSize,
    /// The most agents that one token may have on the roster; 0 lifts the quota
    #[arg(long, env = "BRIDGE_QUOTA_AGENTS", default_value_t = Quotas::DEFAULT.agents, value_name = "COUNT")]
    quota_agents: usize,
    /// The most streams, sockets and requests that one token may have at once; 0 lifts the quota
    #[arg(long, env = "BRIDGE_QUOTA_CONNECTIONS", default_value_t = Quotas::DEFAULT.connections, value_name = "COUNT")]
    quota_connections: usize,
    /// The silence after which an agent is OFFLINE
    #[arg(long, env = "BRIDGE_HEARTBEAT_TIMEOUT", default_value = in_words(Config::HEARTBEAT_TIMEOUT), value_name = "DURATION", value_parser = period)]
    heartbeat_timeout: Duration,
    /// How long a task may go without progress before it counts as stalled
    #[arg(long, env = "BRIDGE_LEASE", default_value = in_words(Config::LEASE), value_name = "DURATION", value_parser = period)]
    lease: Duration,
    /// The most tasks that one agent may delegate in a minute; 0 lifts the limit
    #[arg(long, env = "BRIDGE_TASKS_PER_MINUTE", default_value_t = Config::TASKS_PER_MINUTE, value_name = "COUNT")]
    tasks_per_minute: usize,
    /// Prune ended tasks, their files, messages and absent agents at this age [default: keep everything]
    #[arg(long, env = "BRIDGE_RETENTION", value_name = "DURATION", value_parser = period)]
    retention: Option<Duration>,
    /// Told when something needs a person. Requests are signed with BRIDGE_WEBHOOK_SECRET
    #[arg(long, env = "BRIDGE_WEBHOOK_URL", value_name = "URL", value_parser = web_url)]
    webhook_url: Option<Url>,
    #[command(flatten)]
    llm: LlmArgs,
}

pub(super) fn configure(args: Args, settings: &Settings) -> anyhow::Result<HubConfig> {
    let tls = match (args.tls_cert, args.tls_key) {
        (Some(certificate), Some(key)) => Some(TlsFiles { certificate, key }),
        (None, None) => None,
        (Some(_), None) | (None, Some(_)) => {
            bail!("TLS needs both BRIDGE_TLS_CERT and BRIDGE_TLS_KEY")
        }
    };
    let (memory_budget, smallest) =
        (args.memory_budget, ByteSize(Config::SMALLEST_MEMORY_BUDGET as u64));
    ensure!(
        memory_budget >= smallest,
        "BRIDGE_MEMORY_BUDGET is {memory_budget}, and the largest request needs {smallest}"
    );
    let server = Config {
        storage: args.storage.resolve(settings)?,
        public_url: args.public_url.map(Into::into),
        require_token: args.require_token,
        tls,
        plain_http: args.plain_http,
        max_connections: args.max_connections,
        memory_budget: memory_budget.0.try_into()?,
        quotas: Quotas {
            open_tasks: args.quota_tasks,
            agents: args.quota_agents,
            stored_bytes: args.quota_bytes.0,
            connections: args.quota_connections,
        },
        heartbeat_timeout: args.heartbeat_timeout,
        lease: args.lease,
        tasks_per_minute: args.tasks_per_minute,
        retention: args.retention,
        webhook: (args.webhook_url)
            .map(|url| WebhookConfig { url, secret: settings.value("BRIDGE_WEBHOOK_SECRET") }),
        router: args.llm.model(settings),
    };
    Ok(HubConfig { host: args.host, port: args.port, server })
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let shutdown = shutdown::signal()?;
    let HubConfig { host, port, server: config } = configure(args, settings)?;
    let listener = listen(&host, port)?;
    let address = listener.local_addr()?;
    let server = Server::open(config.clone(), listener).await?;

    let is_plain = address.ip().is_loopback() || config.plain_http || config.public_url.is_some();
    let scheme = if is_plain && config.tls.is_none() { "http" } else { "https" };
    let mut greeting = format!("Agent Bridge is listening on {scheme}://{address}\n");
    greeting += &format!("Its data is in {}\n\n", config.storage);
    if server.is_guarded() {
        let link =
            tokio::task::block_in_place(|| Tokens::open(&config.storage)?.note_guarded_start())?;
        greeting += &guarded_advice(server.url(), link);
        greeting += &local_advice(address.port(), &config.storage.data_dir)?;
    } else {
        greeting += &open_advice(scheme, address);
    }
    // A hub whose launcher has stopped reading serves all the same.
    if let Err(error) = io::stdout().write_all(greeting.as_bytes()) {
        tracing::debug!("cannot print the greeting: {error}");
    }
    server.run(shutdown).await
}

fn in_words(duration: Duration) -> String {
    humantime::format_duration(duration).to_string()
}

fn open_advice(scheme: &str, address: SocketAddr) -> String {
    let is_default = scheme == "http" && address == (Ipv4Addr::LOCALHOST, DEFAULT_PORT).into();
    let step = if is_default { "setup".into() } else { format!("join {scheme}://{address}") };
    format!(
        "Only this machine can connect, and only you without a token.\n\
         The dashboard is at that address.\n\
         Next, connect your agent CLIs:\n  agent-bridge {step}\n"
    )
}

pub(super) fn guarded_advice(url: &str, first_link: Option<Vec<String>>) -> String {
    let sign_in = match first_link {
        Some(link) => format!(
            "Sign in to the dashboard with this link, which works once and for 10 minutes:\n  {}\n\
             For a new one:\n  agent-bridge token link",
            link.join("\n  ")
        ),
        None => {
            format!("The dashboard is at {url}. For a sign-in link:\n  agent-bridge token link")
        }
    };
    format!(
        "Every request needs a token. Next, let another machine in:\n  \
         agent-bridge token create NAME\n\n{sign_in}\n\n"
    )
}

/// Clients read neither the hub's flags nor its `./.env`, so they are told what is not the default.
fn local_advice(port: u16, data_dir: &Path) -> io::Result<String> {
    let mut needs = String::new();
    if port != DEFAULT_PORT {
        needs += &format!("  BRIDGE_URL=http://localhost:{port}\n");
    }
    if settings::default_data_dir().as_deref() != Some(data_dir) {
        let dir = path::absolute(data_dir)?;
        needs += &format!("  {}", settings::assignment("BRIDGE_DATA_DIR", &dir.to_string_lossy()));
    }
    let end = if needs.is_empty() { "." } else { ", given these settings:" };
    Ok(format!("Your own programs on this machine find their token by themselves{end}\n{needs}"))
}

/// As a user would type it, such as `20GiB`.
fn size(bytes: u64) -> String {
    format!("{:.0}", ByteSize(bytes)).replace(' ', "")
}
