//! Removing the worktrees of tasks that ended long ago. Only `remove_task` removes a branch with commits.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use bridge_protocol::{TaskId, Time};
use chrono::Utc;

use super::{REGISTRY_LOCK, Stage, Worktree};
use crate::Repository;

pub(super) const PRUNE_LOCK: &str = "prune.lock";
/// When a repository has more ended worktrees than this, the oldest go before their time.
const MAX_ENDED: usize = 20;
/// This many of the newest ended worktrees stay for their time, however many others are held.
const MIN_KEPT: usize = 10;

impl Repository {
    /// Whether pruning has fallen far behind. Git looks at every worktree when it adds one, so the
    /// caller should then prune before it makes another.
    pub fn is_overgrown(&self) -> bool {
        fs::read_dir(self.state_dir()).is_ok_and(|entries| entries.count() > 3 * MAX_ENDED)
    }

    /// Removes the worktrees that are due. Those in `home` are the caller's own, and are due after
    /// `keep`. Any other is due at the time that its own worker recorded.
    pub async fn prune(&self, home: &Path, keep: Duration) -> Result<()> {
        if !self.state_dir().exists() {
            return Ok(());
        }
        let _lock = self.lock(PRUNE_LOCK).await?;
        // This passes over the locks, a record that is being written, and any in a newer format.
        let names = fs::read_dir(self.state_dir())?.flatten().map(|entry| entry.file_name());
        let worktrees = names.filter_map(|name| self.worktree(&name.to_string_lossy()).ok());
        let mut ended: Vec<_> = worktrees.filter_map(|it| Some((it.ended_at()?, it))).collect();
        ended.sort_by_key(|(since, _)| *since);

        let mut count = ended.len();
        let older = count.saturating_sub(MIN_KEPT);
        for (place, (_, mut worktree)) in ended.into_iter().enumerate() {
            let keep = worktree.path().starts_with(home).then_some(keep);
            match worktree.remove_if_due(keep, count > MAX_ENDED && place < older).await {
                Ok(is_gone) => count -= usize::from(is_gone),
                Err(error) => {
                    tracing::warn!("cannot remove {}: {error:#}", worktree.path().display())
                }
            }
        }
        Ok(())
    }

    /// The branches of tasks, each with the id of its first task and its tip.
    pub async fn task_branches(&self) -> Result<Vec<TaskBranch>> {
        let list = [
            "for-each-ref",
            "--format=%(objectname) %(refname:lstrip=2)",
            "refs/heads/agent-bridge/*",
        ];
        let lines = self.bare().run(list).arg("refs/heads/agent-bridge-*").lines().await?;
        let read = |line: &String| {
            let (tip, branch) = line.split_once(' ')?;
            let name = &branch["agent-bridge/".len()..];
            let task = name.splitn(3, '-').take(2).collect::<Vec<_>>().join("-").parse().ok()?;
            Some(TaskBranch { task, name: name.into(), branch: branch.into(), tip: tip.into() })
        };
        Ok(lines.iter().filter_map(read).collect())
    }

    /// Whether the checkout's own branch has all of a commit.
    pub async fn has_merged(&self, commit: &str) -> Result<bool> {
        self.git().is_ancestor(commit, "HEAD").await
    }

    /// Removes a task's branch and its worktree, or with `is_dry_run` only tells whether it could. An error
    /// says why they stay.
    pub async fn remove_task(
        &self,
        TaskBranch { name, branch, tip, .. }: &TaskBranch,
        is_dry_run: bool,
    ) -> Result<()> {
        let (_lock, git, branch) =
            (self.lock(PRUNE_LOCK).await?, self.bare(), format!("refs/heads/{branch}"));
        let mut worktree = self.worktree(name).ok();
        if let Some(worktree) = &worktree {
            let is_spare = match &worktree.record.stage {
                Stage::Kept { head, .. } => !worktree.was_worked_in(head).await?,
                Stage::Held { .. } => !worktree.path().exists(),
                Stage::Removing => true,
                Stage::Reserved | Stage::Open | Stage::Taken(_) => {
                    bail!("its worker is not done with it")
                }
            };
            ensure!(is_spare, "{} has work that its change lacks", worktree.path().display());
            ensure!(!worktree.record.git_dir.join("locked").exists(), "its worktree is locked");
        }
        let checked_out_in =
            git.run(["for-each-ref", "--format=%(worktreepath)", &branch]).text().await?;
        ensure!(checked_out_in.is_empty(), "it is checked out in {checked_out_in}");
        if is_dry_run {
            return Ok(());
        }
        git.run(["update-ref", "-d", &branch, tip]).succeed().await?;
        match &mut worktree {
            Some(worktree) => worktree.remove().await,
            None => Ok(()),
        }
    }
}

pub struct TaskBranch {
    pub task: TaskId,
    /// The name of its worktree.
    name: String,
    pub branch: String,
    pub tip: String,
}

impl Worktree {
    fn ended_at(&self) -> Option<Time> {
        match self.record.stage {
            Stage::Kept { since, .. } | Stage::Held { since } => Some(since),
            Stage::Removing => Some(Time::MIN_UTC),
            Stage::Reserved | Stage::Open | Stage::Taken(_) => None,
        }
    }

    /// Returns whether the worktree is gone.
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
            // A person has removed the worktree, and only our record is left.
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
    pub(super) async fn was_worked_in(&self, head: &str) -> Result<bool> {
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

    /// The record is marked `Removing` first and deleted last, so that half a worktree is never
    /// taken for a run's work.
    pub async fn remove(&mut self) -> Result<()> {
        // On a full disk the record cannot be written, but the removal must go on to make room. If
        // it is then cut short, the rest of the worktree is only held.
        if let Err(error) = self.advance(Stage::Removing).await {
            tracing::debug!("{error:#}");
        }
        delete(self.path()).await?;
        let (git, lock) = (self.repository.bare(), self.repository.lock(REGISTRY_LOCK).await?);
        let forget = git.run(["worktree", "remove", "--force", "--force"]).arg(self.path());
        let forgotten = forget.holding(lock).succeed().await;
        // The command fails for a worktree that git never knew, or has already forgotten.
        if self.record.git_dir.exists() {
            forgotten?;
        }
        self.delete_branch_if_unused().await?;
        delete(&self.state_dir()).await
    }

    /// Deletes the task's branch if it has no commit of its own and is checked out nowhere.
    async fn delete_branch_if_unused(&self) -> Result<()> {
        let (git, name) = (self.repository.bare(), self.branch_ref());
        if git.resolve(&name).await?.as_deref() != Some(self.start())
            || self.record.follow_up.is_some()
        {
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
    let deleted = bridge_disk::if_found(tokio::fs::remove_dir_all(dir).await);
    deleted.map(drop).with_context(|| format!("cannot delete {}", dir.display()))
}
