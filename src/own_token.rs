//! The one token of `runtime` or `gateway`: from its setting, or else kept in the data directory.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use bridge_access::Secret;

use crate::settings::Settings;

/// Reads `RUNTIME_TOKEN` or `GATEWAY_TOKEN`, by `program`, or else the token's file in `data_dir`.
pub(crate) fn find(program: &str, settings: &Settings, data_dir: Option<&Path>) -> Option<Secret> {
    let saved = || fs::read_to_string(token_file(program, data_dir?)).ok();
    let token = settings.value(&format!("{}_TOKEN", program.to_uppercase())).or_else(saved)?;
    Some(token.trim()).filter(|token| !token.is_empty()).map(Secret::from)
}

/// Returns the token, and whether it is new.
pub(crate) fn find_or_make(
    program: &str,
    settings: &Settings,
    data_dir: &Path,
) -> anyhow::Result<(Secret, bool)> {
    if let Some(token) = find(program, settings, Some(data_dir)) {
        return Ok((token, false));
    }
    let (token, path) = (Secret::generate("ab_"), token_file(program, data_dir));
    bridge_disk::create_and_write_private(&path, token.reveal())
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok((token, true))
}

fn token_file(program: &str, data_dir: &Path) -> PathBuf {
    data_dir.join(format!("{program}-token"))
}
