//! A directory of state that carries its format version.

use std::{fs, path::Path};

use anyhow::Context;
use bridge_disk::create_and_write_private;
use bridge_protocol::Format;

const FORMAT_FILE: &str = "format";

/// Creates a private directory for a store, and refuses an existing store of a newer format. An
/// older store is marked with `format`, because the caller is about to write to it.
pub fn create_store(dir: &Path, format: Format) -> anyhow::Result<()> {
    let path = dir.join(FORMAT_FILE);
    if !path.exists() || check_store(dir, format)? < format.0 {
        create_and_write_private(&path, format!("{}\n", format.0))
            .with_context(|| format!("cannot write to {} (BRIDGE_DATA_DIR)", dir.display()))?;
    }
    Ok(())
}

/// Returns the store's format number, and refuses one that is newer than `format`.
pub fn check_store(dir: &Path, format: Format) -> anyhow::Result<u32> {
    let check = || {
        let found = fs::read_to_string(dir.join(FORMAT_FILE))?.trim().parse();
        let found = found.context("its file `format` should hold a number")?;
        format.admit(found)?;
        anyhow::Ok(found)
    };
    check().with_context(|| format!("cannot use {}", dir.display()))
}
