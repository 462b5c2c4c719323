//! What an agent CLI's run may do: whether its project is trusted, and which files it may not read.

use std::{env, path::Path};

use anyhow::Result;
use bridge_providers::{Provider, headless::Limits, restrictions::WorkDir};
use bridge_runtime::Trust;
use bridge_workspace::{checkout, secrets};

use crate::Config;

/// For a run in `dir`, with nothing hidden yet. A worktree has the trust of its checkout.
pub(crate) async fn of_run(config: &Config, dir: &Path) -> Result<Limits> {
    Ok(Limits {
        permissions: config.permissions,
        is_trusted: Trust::of(&config.dir, &config.data_dir).is_given()?,
        checkout: locate(&config.dir).await?,
        work_dir: locate(dir).await?,
        hidden: Vec::new(),
    })
}

/// Adds the secrets that the run could reach.
pub(crate) async fn hide_secrets(
    mut limits: Limits,
    provider: Option<Provider>,
    data_dir: &Path,
) -> Result<Limits> {
    let data_dir = data_dir.to_owned();
    let search = move || {
        let Limits { checkout, work_dir, hidden, .. } = &mut limits;
        if work_dir.root == checkout.root {
            *hidden = secrets::find(&work_dir.root, |_| false);
        } else {
            // The CLI applies each of the user's rules to only one of a file's two copies.
            let rules = bridge_providers::read_rules(provider, checkout)?;
            let is_forbidden = |path: &Path| {
                rules.forbidding(&work_dir.counterpart(path, &checkout.root)).is_some()
            };
            *hidden = secrets::find(&work_dir.root, is_forbidden);
            hidden.extend(secrets::find(&checkout.root, is_forbidden));
        }
        for dir in env::home_dir().into_iter().chain([data_dir]) {
            hidden.extend(secrets::find_at_top(&dir));
        }
        hidden.retain(|path| !work_dir.dir.starts_with(path));
        Ok(limits)
    };
    tokio::task::spawn_blocking(search).await?
}

async fn locate(dir: &Path) -> Result<WorkDir> {
    let (dir, root) =
        (bridge_disk::canonical(dir)?, bridge_disk::canonical(checkout::root(dir).await)?);
    Ok(WorkDir { root: if dir.starts_with(&root) { root } else { dir.clone() }, dir })
}
