//! How a hub lets in the programs of the user who runs it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Format;

/// The content of an owner-only file in the hub's data directory. The token changes at every
/// start, so a program that takes over the port of a stopped hub learns nothing of use.
#[derive(Serialize, Deserialize)]
pub struct LocalAccess {
    /// The port that the hub is known by. These credentials are for no other.
    pub port: u16,
    /// A plain loopback address of the same hub, which needs no certificate.
    pub url: String,
    pub token: String,
}

impl LocalAccess {
    pub const FORMAT: Format = Format(1);

    pub fn path(data_dir: &Path) -> PathBuf {
        data_dir.join("local-access.json")
    }
}
