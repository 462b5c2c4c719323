//! Removing the worktrees of tasks that ended long ago. Branches with commits always stay.

use std::{fs, io, path::Path, time::Duration};

use anyhow::{Context, Result};
use bridge_protocol::Time;
use chrono::Utc;

use super::{REGISTRY_LOCK, Stage, Worktree};
use crate::Repository;

/// When a repository has more ended worktrees than this, the oldest go before their time.
const MOST: usize = 20;
/// However many of those are held, this many of the newest stay for their time.
const NEWEST: usize = 10;

impl Repository {
    /// Whether pruning has fallen far behind. Git looks at every worktree to add one, so the next
    /// had better wait for it.
    pub fn is_overgrown(&self) -> bool {
        fs::read_dir(self.state_dir()).is_ok_and(|entries| entries.count() > 3 * MOST)
    }

    /// The worktrees in `home` are the caller's own, and go after `keep`. Any other goes when its
    /// own worker meant it to.
    pub async fn prune(&self, home: &Path, keep: Duration) -> Result<()> {
        if !self.state_dir().exists() {
            return Ok(());
        }
        let _lock = self.lock("prune.lock").await?;
        // This passes over the locks, a record that is being written, and any in a newer format.
        let names = fs::read_dir(self.state_dir())?.flatten().map(|entry| entry.file_name());
        let worktrees = names.filter_map(|name| self.worktree(&name.to_string_lossy()).ok());
        let mut ended: Vec<_> = worktrees.filter_map(|it| Some((it.ended_at()?, it))).collect();
        ended.sort_by_key(|(since, _)| *since);

        let mut count = ended.len();
        let older = count.saturating_sub(NEWEST);
        for (place, (_, mut worktree)) in ended.into_iter().enumerate() {
            let keep = worktree.path().starts_with(home).then_some(keep);
            match worktree.remove_if_due(keep, count > MOST && place < older).await {
                Ok(is_gone) => count -= usize::from(is_gone),
                Err(error) => {
                    tracing::warn!("cannot remove {}: {error:#}", worktree.path().display())
                }
            }
        }
        Ok(())
    }
}

impl Worktree {
    fn ended_at(&self) -> Option<Time> {
        match self.record.stage {
            Stage::Kept { since, .. } | Stage::Held { since } => Some(since),
            Stage::Removing => Some(Time::MIN_UTC),
            Stage::Reserved | Stage::Open | Stage::Taken(_) => None,
        }
    }

    /// Returns whether it is gone.
    async fn remove_if_due(&mut self, keep: Option<Duration>, is_crowded: bool) -> Result<bool> {
        let is_due = match &self.record.stage {
            Stage::Kept { head, since, until } => {
                let is_old = keep.map_or(*until, |keep| *since + keep) <= Utc::now();
                let is_locked_by_user = self.record.git_dir.join("locked").exists();
                let is_due = (is_old || is_crowded) && !is_locked_by_user;
                if is_due && self.was_worked_in(head).await? {
                    tracing::warn!(
                        "keeping {}, which has work that its task's change lacks",
                        self.path().display()
                    );
                    return self.hold().await.map(|()| false);
                }
                is_due
            }
            // A person has removed it, and only our record is left.
            Stage::Held { .. } => !self.path().exists() && !self.record.git_dir.exists(),
            Stage::Removing => true,
            Stage::Reserved | Stage::Open | Stage::Taken(_) => false,
        };
        if is_due {
            self.remove().await?;
        }
        Ok(is_due)
    }

    /// Whether someone has committed or edited there since its task ended at `head`.
    async fn was_worked_in(&self, head: &str) -> Result<bool> {
        if self.record.git_dir.exists()
            && self.bare().resolve("HEAD").await?.as_deref() != Some(head)
        {
            return Ok(true);
        }
        if !self.path().exists() {
            return Ok(false);
        }
        let edits = self.edits().await?;
        Ok(edits.is_dirty || !edits.repositories.is_empty() || self.has_ignored_commits().await?)
    }

    /// Its record says so first and goes last, so half a worktree is never taken for a run's work.
    pub(super) async fn remove(&mut self) -> Result<()> {
        // A full disk must not keep it from making room. What is left of it would only be held.
        if let Err(error) = self.advance(Stage::Removing).await {
            tracing::debug!("{error:#}");
        }
        delete(self.path()).await?;
        let (git, lock) = (self.repository.bare(), self.repository.lock(REGISTRY_LOCK).await?);
        let forget = git.run(["worktree", "remove", "--force", "--force"]).arg(self.path());
        let forgotten = forget.holding(lock).succeed().await;
        // It fails for one that git never knew, or has already forgotten.
        if self.record.git_dir.exists() {
            forgotten?;
        }
        self.delete_branch_if_unused().await?;
        delete(&self.state_dir()).await
    }

    /// One that has no commit of its own, and that nobody has checked out.
    async fn delete_branch_if_unused(&self) -> Result<()> {
        let (git, name) = (self.repository.bare(), self.branch_ref());
        if git.resolve(&name).await?.as_deref() != Some(self.start()) {
            return Ok(());
        }
        let lock = self.repository.lock(REGISTRY_LOCK).await?;
        let checked_out_in =
            git.run(["for-each-ref", "--format=%(worktreepath)", &name]).holding(lock);
        if checked_out_in.text().await?.is_empty() {
            git.run(["update-ref", "-d", &name, self.start()]).succeed().await?;
        }
        Ok(())
    }
}

/// Deletes a folder, if it is there.
pub(super) async fn delete(dir: &Path) -> Result<()> {
    match tokio::fs::remove_dir_all(dir).await {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        deleted => deleted.with_context(|| format!("cannot delete {}", dir.display())),
    }
}
