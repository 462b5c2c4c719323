//! The hub. A request passes through its layers in this order: transport → operations → hub →
//! writer → store.

mod account;
mod address;
mod blobs;
mod certificate;
mod config;
mod connection;
mod connections;
mod data_dir;
mod error;
mod grant;
mod hub;
mod inboxes;
mod indexer;
mod keyring;
mod listener;
mod metrics;
mod operations;
mod outbox;
mod peer_user;
mod presence;
mod publisher;
mod reserve;
mod retention;
mod server;
mod store;
mod tokens;
mod transport;
mod watchers;
mod webhook;
mod writer;

use bridge_protocol::{Time, to_json};
use chrono::SubsecRound;

pub use bridge_core::Quotas;
pub use config::{Config, TlsFiles, WebhookConfig};
pub use server::{Server, listen};
pub use store::{PostgresUrl, Storage, TokenChange, TokenInfo};
pub use tokens::{Terms, Tokens};
pub use transport::routes;

/// The time, cut to the millisecond because the store keeps no more.
fn now() -> Time {
    chrono::Utc::now().trunc_subsecs(3)
}
