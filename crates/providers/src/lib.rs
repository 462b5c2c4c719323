//! What we know of each agent CLI: how to set it up, read its hooks, wake it, run it unattended and
//! drive it in a terminal. Nothing here knows of the hub.
//!
//! The crate has three layers. At the bottom, modules such as [`settings`], [`headless`] and
//! [`terminal`] define one capability each, as a trait with the helpers that CLIs share. In the middle,
//! each CLI's folder implements the capabilities that it has, and lists them in its row. On top,
//! [`Provider`] is the table of those rows, and the handle that other crates use.

mod acp;
pub mod driver;
pub mod gateway;
pub mod headless;
pub mod hooks;
mod json;
pub mod mcp_client;
pub mod parent;
pub mod restrictions;
mod row;
mod rpc;
pub mod settings;
pub mod terminal;

pub mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod pi;
mod qwen;

mod provider;

use std::time::Duration;

pub use provider::{
    Capability, Provider, footprints, prepare_acp_run, read_rules, record_hook, settings_paths,
};
pub use row::{Footprint, ServerList};

/// The name under which every CLI knows the proxy.
pub const SERVER_NAME: &str = "agent-bridge";
/// The variable by which a worker tells its CLI's proxy where to connect in place of the hub.
pub const WORKER_URL: &str = "BRIDGE_WORKER_URL";
/// The variable by which a worker tells its CLI's proxy where to save the files that it receives.
pub const OUTPUT_DIR: &str = "DEFAULT_OUTPUT_DIR";
/// How long to wait if a CLI does not say when its quota comes back.
pub const QUOTA_PAUSE: Duration = Duration::from_secs(15 * 60);

#[cfg(test)]
mod tests;
