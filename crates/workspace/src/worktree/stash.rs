//! The stash, which git shares among all worktrees. What a run leaves on it would be the user's next
//! `git stash pop`, and a run's own `pop` can take an entry of the user's. Both are put right.

use std::fs;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Worktree;
use crate::git::Git;

/// The guard makes this file when the run uses the stash, and lists in it the entries that it pushed.
const USE_FILE: &str = "stashed";

#[derive(Serialize, Deserialize)]
pub(super) struct Stash {
    commit: String,
    message: String,
}

/// Newest first.
async fn list(git: &Git) -> Result<Vec<Stash>> {
    let options = ["--walk-reflogs", "--ignore-missing", "--no-show-signature", "--format=%H %gs"];
    let lines = git.run(["log"]).args(options).args(["refs/stash", "--"]).lines().await?;
    let entries = lines.iter().filter_map(|line| line.split_once(' '));
    Ok(entries
        .map(|(commit, message)| Stash { commit: commit.into(), message: message.into() })
        .collect())
}

impl Worktree {
    /// The entries that no run has pushed.
    pub(super) async fn users_stashes(&self) -> Result<Vec<Stash>> {
        let mut entries = list(&self.bare()).await?;
        if !entries.is_empty() {
            for worktree in fs::read_dir(self.repository.state_dir())? {
                let pushed =
                    fs::read_to_string(worktree?.path().join(USE_FILE)).unwrap_or_default();
                entries.retain(|entry| !pushed.contains(&entry.commit));
            }
        }
        Ok(entries)
    }

    /// The entries that the run pushed and did not pop.
    pub(super) async fn own_stashes(&self) -> Result<Vec<String>> {
        let Ok(pushed) = fs::read_to_string(self.state_dir().join(USE_FILE)) else {
            return Ok(Vec::new());
        };
        let commits = list(&self.bare()).await?.into_iter().map(|entry| entry.commit);
        let is_users = |commit: &String| self.record.stashes.iter().any(|it| it.commit == *commit);
        Ok(commits.filter(|commit| pushed.contains(commit) && !is_users(commit)).collect())
    }

    /// Takes the run's entries off the stash, and puts back those of the user's that it dropped.
    /// Call it once the run's are on branches.
    pub(super) async fn restore_stash(&self) -> Result<()> {
        let use_file = self.state_dir().join(USE_FILE);
        if !use_file.exists() {
            return Ok(());
        }
        // Entries are dropped by their place in the list, which another job's ending would shift.
        let _lock = self.repository.lock("stash.lock").await?;
        let git = self.bare();
        for commit in self.own_stashes().await? {
            if let Some(place) = list(&git).await?.iter().position(|entry| entry.commit == commit) {
                git.run(["stash", "drop", "--quiet", &format!("stash@{{{place}}}")])
                    .succeed()
                    .await?;
            }
        }
        let present = list(&git).await?;
        for Stash { commit, message } in self.record.stashes.iter().rev() {
            if present.iter().all(|entry| entry.commit != *commit) {
                git.run(["stash", "store", &format!("--message={message}"), commit])
                    .succeed()
                    .await?;
            }
        }
        Ok(fs::remove_file(use_file)?)
    }
}
