//! One MCP server over time: it may end and be restarted, or change its tools.

use std::{env, sync::Arc, time::Duration};

use anyhow::anyhow;
use bridge_providers::claude::names::{MCP_START_TIMEOUT_VARIABLE, MCP_TOOL_TIMEOUT_VARIABLE};
use bridge_text::Excerpt;
use parking_lot::Mutex;
use rmcp::model::{CallToolRequestParams, CallToolResult, Tool};
use serde_json::Value;
use tokio::process::Command;

use super::connection::{Connection, Handshake};
use crate::{root::Root, secrets::Secrets};

const DEFAULT_START_TIMEOUT_MS: u64 = 30_000;
const DEFAULT_TOOL_TIMEOUT_MS: u64 = 300_000;
/// How often a server is restarted without answering a call in between.
const MAX_RESTARTS: usize = 3;
const MAX_INSTRUCTIONS_BYTES: usize = 8_000;

pub(super) struct Server {
    pub(super) name: String,
    /// Its entry in the project's MCP file, if that is where it comes from.
    entry: Option<Value>,
    state: Mutex<State>,
}

struct State {
    connection: Arc<Connection>,
    tools: Vec<Tool>,
    has_new_tools: bool,
    restarts: usize,
}

impl Server {
    pub(super) async fn start(
        name: &str,
        entry: &Value,
        root: &Root,
        secrets: &Secrets,
    ) -> anyhow::Result<Self> {
        let state = State::open(Connection::open(entry, root, secrets)).await?;
        Ok(Self { name: name.into(), entry: Some(entry.clone()), state: state.into() })
    }

    /// Starts the server of the program that opened the conversation.
    pub(super) async fn start_own(name: &str, command: &mut Command) -> anyhow::Result<Self> {
        let state = State::open(Connection::spawn(command, Handshake::Initialize)).await?;
        Ok(Self { name: name.into(), entry: None, state: state.into() })
    }

    pub(super) fn is_own(&self) -> bool {
        self.entry.is_none()
    }

    pub(super) fn tools(&self) -> Vec<Tool> {
        self.state.lock().tools.clone()
    }

    /// Whether the tools have been listed since this was last asked.
    pub(super) fn take_new_tools(&self) -> bool {
        std::mem::take(&mut self.state.lock().has_new_tools)
    }

    pub(super) fn instructions(&self) -> Option<String> {
        let text = Excerpt::of(&self.connection().instructions()?, MAX_INSTRUCTIONS_BYTES);
        Some(format!("The MCP server {} says of its tools:\n\n{text}", self.name))
    }

    /// A call that fails is never repeated, because it may have taken effect.
    pub(super) async fn call(
        &self,
        request: CallToolRequestParams,
    ) -> anyhow::Result<CallToolResult> {
        let connection = self.connection();
        let call = connection.call(request);
        let result = with_timeout(MCP_TOOL_TIMEOUT_VARIABLE, DEFAULT_TOOL_TIMEOUT_MS, call).await?;
        self.state.lock().restarts = 0;
        Ok(result)
    }

    /// Returns what the person should be told. If anything fails, the tools stay as they were.
    pub(super) async fn refresh(&self, root: &Root, secrets: &Secrets) -> Option<String> {
        let (name, connection) = (&self.name, self.connection());
        if connection.is_lost() {
            return self.restart(root, secrets).await;
        }
        if !connection.take_change_of_tools() {
            return None;
        }
        let listing = connection.list_tools();
        match with_timeout(MCP_START_TIMEOUT_VARIABLE, DEFAULT_START_TIMEOUT_MS, listing).await {
            Ok(tools) => {
                let mut state = self.state.lock();
                (state.tools, state.has_new_tools) = (tools, true);
            }
            Err(error) => return Some(format!("The MCP server {name} lists no tools: {error:#}")),
        }
        None
    }

    async fn restart(&self, root: &Root, secrets: &Secrets) -> Option<String> {
        let (name, restarts) = (&self.name, self.state.lock().restarts + 1);
        let entry = self.entry.as_ref().filter(|_| restarts <= MAX_RESTARTS)?;
        self.state.lock().restarts = restarts;
        Some(match State::open(Connection::open(entry, root, secrets)).await {
            Ok(state) => {
                *self.state.lock() = State { restarts, ..state };
                format!("The MCP server {name} was lost, and is connected again.")
            }
            Err(error) => format!("The MCP server {name} was lost, and does not start: {error:#}"),
        })
    }

    fn connection(&self) -> Arc<Connection> {
        self.state.lock().connection.clone()
    }
}

impl State {
    /// Waits for a connection to open and to list its tools. One timeout covers both.
    async fn open(
        opening: impl Future<Output = anyhow::Result<Connection>>,
    ) -> anyhow::Result<Self> {
        let start = async {
            let connection = Arc::new(opening.await?);
            let tools = connection.list_tools().await?;
            Ok(Self { tools, has_new_tools: true, connection, restarts: 0 })
        };
        with_timeout(MCP_START_TIMEOUT_VARIABLE, DEFAULT_START_TIMEOUT_MS, start).await
    }
}

/// `variable` is the environment variable that overrides `default_ms`.
async fn with_timeout<T>(
    variable: &str,
    default_ms: u64,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    let ms = env::var(variable).unwrap_or_default().trim().parse().unwrap_or(default_ms);
    let timed_out = |_| anyhow!("it timed out after {ms} ms ({variable})");
    tokio::time::timeout(Duration::from_millis(ms), work).await.map_err(timed_out)?
}
