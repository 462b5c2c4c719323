//! What never changes about a window.

use std::path::PathBuf;

use bridge_protocol::Time;
use bridge_providers::{Provider, terminal::Mode};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub id: String,
    /// The window's agent on the hub has the same name.
    pub name: String,
    pub provider: Provider,
    pub cwd: PathBuf,
    pub mode: Mode,
    pub created_at: Time,
}

impl Identity {
    /// Whether `wanted` is the window's id or its name.
    pub fn is_called(&self, wanted: &str) -> bool {
        [&self.id, &self.name].iter().any(|it| it.eq_ignore_ascii_case(wanted.trim()))
    }
}
