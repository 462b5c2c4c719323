//! The stdio MCP server that an agent CLI starts beside each conversation. It gives that
//! conversation an identity on the hub, wakes it when work waits, and hides the hub's outages from a
//! client that would give up on them.

mod agent_cache;
mod approvals;
mod context;
mod conversation;
mod conversations;
pub mod discovery;
mod files;
mod hooks;
mod identity;
mod mcp;
mod own_changes;
mod tools;
mod wake;

use std::{path::PathBuf, time::Duration};

use bridge_client::Endpoint;
use bridge_llm::Model;
use bridge_protocol::Name;

pub use hooks::{HookMode, HookReply, run_hook};
pub use mcp::serve_stdio;

/// How long a tool's result waits for a call that it can do without, such as a heartbeat.
const QUICK_CALL_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Config {
    pub endpoint: Endpoint,
    /// Where the conversation works.
    pub dir: PathBuf,
    /// The name, the project and the skills replace what the proxy would find by itself.
    pub name: Option<Name>,
    pub project: Option<Name>,
    pub skills: Option<Vec<Name>>,
    /// The other people, or the tokens, whose work the agent takes unasked.
    pub allow_from: Vec<Name>,
    /// Where received files go.
    pub output_dir: PathBuf,
    /// Picks among the agents that a task could be routed to.
    pub router: Option<Model>,
    /// How long a call waits for a hub that is away.
    pub outage_wait: Duration,
    pub wake: WakeConfig,
    /// Where hooks look for this proxy. With `None` it takes no hooks.
    pub data_dir: Option<PathBuf>,
    /// A worker takes the change of its own runs.
    pub is_under_worker: bool,
    /// The directory of the gateway's window that the client runs in.
    pub window: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub struct WakeConfig {
    /// Whether turns may be started at all.
    pub is_on: bool,
    pub per_hour: usize,
    /// How long a wake may bring no fetch before it is sent again.
    pub retry_after: Duration,
}
