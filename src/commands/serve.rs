//! `agent-bridge serve`

use std::{
    io::{self, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::{self, Path, PathBuf},
    time::Duration,
};

use anyhow::{anyhow, bail};
use bridge_client::HubUrl;
use bridge_server::{Config, Server, TlsFiles, Tokens, WebhookConfig};
use clap::builder::{BoolishValueParser, RangedU64ValueParser};
use url::Url;

use crate::{
    llm_args::LlmArgs,
    settings::{self, Settings},
    shutdown,
    storage_args::StorageArgs,
    values::{period, web_url},
};

const PORT: u16 = 8000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address to listen on. On any but a loopback one, every request needs a token, and other machines TLS
    #[arg(long, env = "SERVER_HOST", default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 picks a free one
    #[arg(long, env = "SERVER_PORT", default_value_t = PORT)]
    port: u16,
    #[command(flatten)]
    storage: StorageArgs,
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
    /// The silence after which an agent is OFFLINE
    #[arg(long, env = "BRIDGE_HEARTBEAT_TIMEOUT", default_value = spelt(Config::HEARTBEAT_TIMEOUT), value_name = "DURATION", value_parser = period)]
    heartbeat_timeout: Duration,
    /// How long a task may go without progress before it counts as stalled
    #[arg(long, env = "BRIDGE_LEASE", default_value = spelt(Config::LEASE), value_name = "DURATION", value_parser = period)]
    lease: Duration,
    /// The most tasks that one agent may delegate in a minute; 0 lifts the limit
    #[arg(long, env = "BRIDGE_TASKS_PER_MINUTE", default_value_t = Config::TASKS_PER_MINUTE, value_name = "COUNT")]
    tasks_per_minute: usize,
    /// Prune ended tasks, their files, messages and absent agents at this age [default: keep everything]
    #[arg(long, env = "BRIDGE_RETENTION", value_name = "DURATION", value_parser = period)]
    retention: Option<Duration>,
    /// Told when something needs a person. Requests are signed with BRIDGE_WEBHOOK_SECRET
    #[arg(long, env = "BRIDGE_WEBHOOK_URL", value_name = "URL", value_parser = web_url, hide_env_values = true, hide_default_value = true)]
    webhook_url: Option<Url>,
    #[command(flatten)]
    llm: LlmArgs,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let shutdown = shutdown::signal()?;
    let tls = match (args.tls_cert, args.tls_key) {
        (Some(certificate), Some(key)) => Some(TlsFiles { certificate, key }),
        (None, None) => None,
        _ => bail!("TLS needs both BRIDGE_TLS_CERT and BRIDGE_TLS_KEY"),
    };
    let config = Config {
        storage: args.storage.resolve(settings)?,
        public_url: args.public_url.map(Into::into),
        require_token: args.require_token,
        tls,
        plain_http: args.plain_http,
        max_connections: args.max_connections,
        heartbeat_timeout: args.heartbeat_timeout,
        lease: args.lease,
        tasks_per_minute: args.tasks_per_minute,
        retention: args.retention,
        webhook: (args.webhook_url)
            .map(|url| WebhookConfig { url, secret: settings.secret("BRIDGE_WEBHOOK_SECRET") }),
        router: args.llm.model(settings),
    };
    let listener = listen(&args.host, args.port)?;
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
    io::stdout().write_all(greeting.as_bytes()).ok();
    server.run(shutdown).await
}

fn spelt(duration: Duration) -> String {
    humantime::format_duration(duration).to_string()
}

fn listen(host: &str, port: u16) -> anyhow::Result<TcpListener> {
    TcpListener::bind((host.trim_matches(['[', ']']), port)).map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => anyhow!(
            "port {port} is already in use, perhaps by another hub; stop that, or choose another \
             with --port (SERVER_PORT)"
        ),
        _ => anyhow!("cannot listen on {host}:{port} (SERVER_HOST, SERVER_PORT): {error}"),
    })
}

fn open_advice(scheme: &str, address: SocketAddr) -> String {
    let is_default = scheme == "http" && address == (Ipv4Addr::LOCALHOST, PORT).into();
    let step = if is_default { "setup".into() } else { format!("join {scheme}://{address}") };
    format!(
        "Only this machine can connect, and only you without a token.\n\
         The dashboard is at that address.\n\
         Next, connect your agent CLIs:\n  agent-bridge {step}\n"
    )
}

fn guarded_advice(url: &str, first_link: Option<Vec<String>>) -> String {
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
    if port != PORT {
        needs += &format!("  BRIDGE_URL=http://localhost:{port}\n");
    }
    if !settings::data_dir(None).is_ok_and(|default| default == data_dir) {
        let dir = path::absolute(data_dir)?;
        needs += &format!("  {}", settings::assignment("BRIDGE_DATA_DIR", &dir.to_string_lossy()));
    }
    let end = if needs.is_empty() { "." } else { ", given these settings:" };
    Ok(format!("Your own programs on this machine find their token by themselves{end}\n{needs}"))
}
