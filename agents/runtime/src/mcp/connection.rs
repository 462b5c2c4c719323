//! Starts or reaches one MCP server, as its entry in the project's MCP file says.

use std::{
    collections::HashMap,
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use anyhow::{Context, bail};
use bridge_process::{Child, Pipes};
use regex::Regex;
use reqwest::header::{HeaderMap, HeaderName};
use rmcp::{
    ClientHandler, RoleClient, ServiceError,
    model::{CallToolRequestParams, CallToolResult, ProtocolVersion, Tool},
    service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService},
    transport::{
        IntoTransport, StreamableHttpClientTransport,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, BufReader},
    process::Command,
};
use url::Url;

use super::sse;
use crate::{root::Root, secrets::Secrets};

/// How much of a server's stderr an error quotes.
const QUOTED_CHARS: usize = 300;

pub(super) struct Connection {
    service: RunningService<RoleClient, Listener>,
    handshake: Handshake,
    has_failed: AtomicBool,
    /// Dropping the connection ends the server's process.
    _process: Option<Child>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Handshake {
    /// That of the versions up to 2025-11-25.
    Initialize,
    /// That of 2026-07-28.
    Discover,
}

#[derive(Default)]
struct Listener {
    have_tools_changed: AtomicBool,
}

impl ClientHandler for Listener {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.have_tools_changed.store(true, SeqCst);
    }
}

#[derive(Deserialize)]
struct Entry {
    r#type: Option<String>,
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: HashMap<String, String>,
    url: Option<String>,
    #[serde(default)]
    headers: HashMap<String, String>,
}

impl Connection {
    /// The older handshake is tried first. A newer server refuses it at once, whereas an older one
    /// may hang or end at a request that it does not know.
    pub(super) async fn open(
        entry: &Value,
        root: &Root,
        secrets: &Secrets,
    ) -> anyhow::Result<Self> {
        let entry = &Entry::deserialize(entry)?;
        let open = |handshake| Box::pin(Self::open_with(entry, handshake, root, secrets));
        match open(Handshake::Initialize).await {
            Err(error) => open(Handshake::Discover).await.map_err(|_| error),
            connection => connection,
        }
    }

    async fn open_with(
        entry: &Entry,
        handshake: Handshake,
        root: &Root,
        secrets: &Secrets,
    ) -> anyhow::Result<Self> {
        let expand = |text: &str| expand_variables(text, root, secrets);
        if let Some(program) = &entry.command {
            let mut command = secrets.command(expand(program)?);
            for argument in &entry.args {
                command.arg(expand(argument)?);
            }
            root.configure(&mut command);
            for (name, value) in &entry.env {
                command.env(name, expand(value)?);
            }
            return Self::spawn(&mut command, handshake).await;
        }

        let url = entry.url.as_deref().context("it has neither a command nor a url")?;
        let url: Url = expand(url)?.parse().context("its url is not valid")?;
        let mut headers = HeaderMap::new();
        for (name, value) in &entry.headers {
            headers.insert(name.parse::<HeaderName>()?, expand(value)?.parse()?);
        }
        let client = bridge_llm::client_for(&url)
            .default_headers(headers)
            .pool_max_idle_per_host(0)
            .build()?;
        if entry.r#type.as_deref() == Some("sse") {
            return Self::over(sse::connect(client, url).await?, handshake).await;
        }
        let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
        Self::over(StreamableHttpClientTransport::with_client(client, config), handshake).await
    }

    pub(super) async fn spawn(command: &mut Command, handshake: Handshake) -> anyhow::Result<Self> {
        let program = command.as_std().get_program().display().to_string();
        let (child, Pipes { stdin, stdout, stderr }) = bridge_process::spawn(command)
            .await
            .with_context(|| format!("cannot run {program}"))?;
        // The task also keeps a server that logs a lot from blocking on a full pipe.
        let last_error = tokio::spawn(last_line(stderr));
        match Self::over((stdout, stdin), handshake).await {
            Ok(connection) => Ok(Self { _process: Some(child), ..connection }),
            Err(error) => {
                drop(child);
                bail!("{program} did not answer as an MCP server ({error}). {}", last_error.await?)
            }
        }
    }

    async fn over<E: std::error::Error + Send + Sync + 'static, A>(
        transport: impl IntoTransport<RoleClient, E, A>,
        handshake: Handshake,
    ) -> anyhow::Result<Self> {
        let lifecycle = match handshake {
            Handshake::Initialize => ClientLifecycleMode::Initialize,
            Handshake::Discover => ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            },
        };
        let service =
            Box::pin(Listener::default().serve_with_lifecycle(transport, lifecycle)).await?;
        Ok(Self { service, handshake, has_failed: AtomicBool::new(false), _process: None })
    }

    pub(super) fn instructions(&self) -> Option<String> {
        self.service.peer_info()?.instructions.clone().filter(|text| !text.trim().is_empty())
    }

    pub(super) fn is_lost(&self) -> bool {
        self.has_failed.load(SeqCst) || self.service.is_transport_closed()
    }

    /// Whether the tools may have changed since this was last asked. A server of 2026-07-28 announces
    /// nothing unasked. It says instead how long its list holds, and rmcp keeps the list that long.
    pub(super) fn take_change_of_tools(&self) -> bool {
        self.service.service().have_tools_changed.swap(false, SeqCst)
            || self.handshake == Handshake::Discover
    }

    pub(super) async fn list_tools(&self) -> anyhow::Result<Vec<Tool>> {
        self.watch(self.service.list_all_tools().await)
    }

    pub(super) async fn call(
        &self,
        request: CallToolRequestParams,
    ) -> anyhow::Result<CallToolResult> {
        self.watch(self.service.call_tool(request).await)
    }

    /// Notes a failure of the transport, which an error that the server sent is not.
    fn watch<T>(&self, outcome: Result<T, ServiceError>) -> anyhow::Result<T> {
        if let Err(ServiceError::TransportClosed | ServiceError::TransportSend(_)) = outcome {
            self.has_failed.store(true, SeqCst);
        }
        Ok(outcome?)
    }
}

/// Reads a stream to its end, and returns the start of its last line that is not blank.
async fn last_line(stream: impl AsyncRead + Unpin) -> String {
    let mut lines = BufReader::new(stream).split(b'\n');
    let mut last = Vec::new();
    while let Ok(Some(line)) = lines.next_segment().await {
        if !line.trim_ascii().is_empty() {
            last = line;
        }
    }
    bridge_text::shorten(&String::from_utf8_lossy(&last), QUOTED_CHARS).into_owned()
}

/// Replaces `${NAME}` and `${NAME:-default}`. The agent's own keys count as not set.
fn expand_variables(text: &str, root: &Root, secrets: &Secrets) -> anyhow::Result<String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{([A-Za-z0-9_]+)(?::-([^}]*))?\}").expect("a valid pattern")
    });
    let value_of = |name: &str| {
        if secrets.includes(name) { None } else { root.environment.get(name)?.into_string().ok() }
    };
    let mut missing = None;
    let expanded = VARIABLE.replace_all(text, |found: &regex::Captures| {
        let default = found.get(2).map(|default| default.as_str().to_owned());
        value_of(&found[1]).or(default).unwrap_or_else(|| {
            missing = Some(found[1].to_owned());
            String::new()
        })
    });
    match missing {
        Some(name) => bail!("${{{name}}} is not set, or is one of the agent's own keys"),
        None => Ok(expanded.into_owned()),
    }
}
