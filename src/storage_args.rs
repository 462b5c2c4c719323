//! The settings that say where a hub keeps its data.

use std::path::PathBuf;

use anyhow::Context;
use bridge_server::Storage;

use crate::settings::{self, Settings};

#[derive(clap::Args)]
pub(crate) struct StorageArgs {
    /// The hub's data directory [default: your data directory]. With BRIDGE_DATABASE_URL set, the data is in PostgreSQL instead
    #[arg(long, global = true, env = "BRIDGE_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl StorageArgs {
    pub(crate) fn data_dir(&self) -> anyhow::Result<PathBuf> {
        settings::data_dir(self.data_dir.clone())
    }

    pub(crate) fn resolve(self, settings: &Settings) -> anyhow::Result<Storage> {
        let postgres = settings.value("BRIDGE_DATABASE_URL").map(|url| url.parse()).transpose();
        Ok(Storage {
            data_dir: self.data_dir()?,
            postgres: postgres.context("cannot use BRIDGE_DATABASE_URL")?,
        })
    }
}
