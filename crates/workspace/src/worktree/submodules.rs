//! Submodules. A worktree has those that the user's checkout has, each as a clone that borrows the
//! objects of the user's. So no network is needed, and no remote leads back to the user's clone.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bridge_process::Environment;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{history::Reflog, index::IndexEntry};
use crate::git::{Git, records};

#[derive(Serialize, Deserialize)]
pub(super) struct Submodule {
    /// The path starts at the top of the worktree, even within another submodule.
    pub(super) path: PathBuf,
}

/// Fills the submodules of `tree`, and theirs, from those of the checkout at `source`.
pub(super) async fn populate(
    source: &Path,
    tree: &Path,
    environment: &Environment,
) -> Result<Vec<Submodule>> {
    let (mut populated, mut parents) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(parent) = parents.pop() {
        if !tree.join(&parent).join(".gitmodules").exists() {
            continue;
        }
        let index = git_in(&tree.join(&parent)).run(IndexEntry::LIST).bytes().await?;
        for entry in records(&index).filter_map(IndexEntry::parse).filter(IndexEntry::is_gitlink) {
            let path = parent.join(entry.path.to_path_lossy());
            let (from, to) = (source.join(&path), tree.join(&path));
            if from.join(".git").exists() && to.is_dir() {
                let cloned = clone(&from, &to, &entry.id.to_str_lossy(), environment).await;
                cloned.with_context(|| {
                    format!("cannot check out the submodule {}", path.display())
                })?;
                parents.push(path.clone());
                populated.push(Submodule { path });
            }
        }
    }
    Ok(populated)
}

async fn clone(from: &Path, to: &Path, commit: &str, environment: &Environment) -> Result<()> {
    let clone =
        Git::discover(to).run(["clone", "--quiet", "--shared", "--no-checkout", "--origin=origin"]);
    clone.arg(from).arg(".").supervised(environment).await?;

    let git = git_in(to);
    match git_in(from).run(["config", "remote.origin.url"]).optional().await? {
        Some(url) => git.run(["remote", "set-url", "--", "origin", &url]).succeed().await?,
        None => git.run(["remote", "remove", "origin"]).succeed().await?,
    }
    // The commit is missing if the user has pulled, and has not updated the submodule since.
    if git.resolve(&format!("{commit}^{{commit}}")).await?.is_none() {
        git.run(["fetch", "--quiet", "origin", commit]).supervised(environment).await?;
    }
    git.run(["checkout", "--quiet", "--detach", commit]).supervised(environment).await
}

impl Submodule {
    /// Whether the submodule has edits, stashes or commits, none of which the outer patch carries.
    pub(super) async fn has_work(&self, tree: &Path) -> Result<bool> {
        let dir = tree.join(&self.path);
        if !dir.join(".git").exists() {
            return Ok(false);
        }
        let git = git_in(&dir);
        let status = git.run(["status", "--porcelain", "--untracked-files=normal"]).bytes().await?;
        Ok(!status.is_empty()
            || git.resolve("refs/stash").await?.is_some()
            || Reflog::read(&git).await?.commits_made().next().is_some())
    }
}

fn git_in(dir: &Path) -> Git {
    Git::in_tree(&dir.join(".git"), dir)
}
