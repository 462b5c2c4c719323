//! The hub: transports → operations → hub → writer → store.

mod address;
mod blobs;
mod certificate;
mod config;
mod connection;
mod data_dir;
mod hub;
mod keyring;
mod listener;
mod metrics;
mod operations;
mod outbox;
mod peer_user;
mod presence;
mod publish;
mod reserve;
mod retention;
mod server;
mod store;
mod tokens;
mod transport;
mod watchers;
mod webhook;
mod writer;

use bridge_protocol::{Error, Time};
use chrono::SubsecRound;

pub use config::{Config, TlsFiles, WebhookConfig};
pub use server::Server;
pub use store::{PostgresUrl, Storage, TokenInfo};
pub use tokens::Tokens;
pub use transport::routes;

/// To the millisecond, which is what the store keeps.
fn now() -> Time {
    chrono::Utc::now().trunc_subsecs(3)
}

fn stopping() -> Error {
    Error::unavailable("The hub is shutting down. Try again in a moment.")
}

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our types have string keys and no failing fields")
}
