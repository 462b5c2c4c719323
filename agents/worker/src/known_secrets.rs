//! The values that a run could print, and that must reach neither its log nor an approval.

use std::{cmp::Reverse, path::PathBuf};

use bridge_runtime::Secrets;
use bridge_workspace::secrets;

use crate::Config;

/// The worker's own secrets, those in its environment, those in the `.env` files of `dirs`, and all the values in
/// the `included` files.
pub(crate) async fn gather(
    config: &Config,
    dirs: Vec<PathBuf>,
    included: Vec<PathBuf>,
) -> anyhow::Result<Secrets> {
    let mut all = config.secrets.0.clone();
    all.extend(config.endpoint.token().map(|token| ("BRIDGE_TOKEN".into(), token)));
    all.extend(
        tokio::task::spawn_blocking(move || {
            [secrets::known_values(&dirs), secrets::all_values(&included)].concat()
        })
        .await?,
    );
    // One value may hold another, and must be blanked whole.
    all.sort_by_key(|(_, value)| Reverse(value.len()));
    Ok(Secrets(all))
}
