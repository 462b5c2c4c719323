//! Giving a follow-up the branch and the folder of the task before it.

use std::{fs, path::Path};

use anyhow::Result;

use super::{Stage, Worktree, prune::PRUNE_LOCK};
use crate::Repository;

impl Repository {
    /// Takes over the worktree `name`, whose `branch` must still be at `start`. `None` if someone has
    /// worked there since.
    pub async fn resume(
        &self,
        task: &str,
        name: &str,
        path: &Path,
        branch: &str,
        start: &str,
    ) -> Result<Option<Worktree>> {
        let _lock = self.lock(PRUNE_LOCK).await?;
        let known = self.worktree(name).ok();
        // A worker took it over, and died before it could put that in its journal.
        if known
            .as_ref()
            .is_some_and(|it| it.record.follow_up.as_deref() == Some(task) && it.is_usable())
        {
            return Ok(known);
        }
        let list = [
            "for-each-ref",
            "--format=%(objectname)%(worktreepath)",
            &format!("refs/heads/{branch}"),
        ];
        let (tip, mut worktree) = (
            self.bare().run(list).text().await?,
            self.new_worktree(name, path.into(), branch.into(), start),
        );
        // A branch that is checked out has its path there. One that is missing was merged and removed.
        if !tip.is_empty() && tip != start {
            return Ok(None);
        }
        match known {
            Some(kept) if !tip.is_empty() && kept.is_untouched_at(start).await? => {
                worktree = kept;
                worktree.record.start = start.into();
                worktree.reopen().await?;
            }
            None if !path.exists() => fs::create_dir_all(self.create_state_dir()?.join(name))?,
            Some(_) | None => return Ok(None),
        }
        worktree.record.follow_up = Some(task.into());
        worktree.save().await?;
        Ok(Some(worktree))
    }
}

impl Worktree {
    async fn is_untouched_at(&self, commit: &str) -> Result<bool> {
        let is_kept = matches!(&self.record.stage, Stage::Kept { head, .. } if head == commit);
        Ok(is_kept && self.path().exists() && !self.was_worked_in(commit).await?)
    }

    /// The reflog starts anew, since the earlier task's commits are none of this one's.
    async fn reopen(&mut self) -> Result<()> {
        self.furnish().await?;
        let git = self.bare();
        git.run(["reflog", "expire", "--expire=all", "HEAD"]).succeed().await?;
        git.run(["symbolic-ref", "-m", "follow-up", "HEAD", &self.branch_ref()]).succeed().await?;
        self.record.stage = Stage::Open;
        Ok(())
    }
}
