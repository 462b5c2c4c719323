//! The commits by which a change comes onto a branch.

use anyhow::Result;

use super::Work;
use crate::{Repository, git::Git, merging::replay};

/// Makes commits as the user would.
pub(super) struct Committer {
    git: Git,
    signs: bool,
}

impl Committer {
    pub(super) async fn of(repository: &Repository) -> Result<Self> {
        let git = repository.git().with_users_identity().await?;
        let signs = git.run(["config", "--bool", "commit.gpgSign"]).optional().await?;
        Ok(Self { git, signs: signs.as_deref() == Some("true") })
    }

    pub(super) async fn commit(
        &self,
        tree: &str,
        parents: &[&str],
        message: &str,
    ) -> Result<String> {
        self.git
            .commit(tree, parents, &format!("{}\n", message.trim_end()))
            .args(self.signs.then_some("-S"))
            .text()
            .await
    }

    /// Returns a commit on `tip` that has `tree`. The runs' own commits are merged if they start from the
    /// branch's history, and are otherwise made anew, without what they started from.
    pub(super) async fn bring(
        &self,
        work: &Work,
        tip: &str,
        tree: &str,
        title: &str,
    ) -> Result<String> {
        let Self { git, signs } = self;
        if git.tree_of(tip).await? == tree {
            return Ok(tip.into());
        }
        let foreign = git
            .run(["rev-list", "--max-count=1"])
            .args(&work.bases)
            .args(["--not", tip])
            .text()
            .await?;
        if foreign.is_empty() && !signs && !git.is_ancestor(&work.head, tip).await? {
            if git.is_ancestor(tip, &work.head).await? && git.tree_of(&work.head).await? == tree {
                return Ok(work.head.clone());
            }
            return self.commit(tree, &[tip, &work.head], &format!("Merge \"{title}\"")).await;
        }
        match self.pick_each(work, tip).await? {
            Some(picked) if git.tree_of(&picked).await? == tree => Ok(picked),
            Some(_) | None => self.commit(tree, &[tip], title).await,
        }
    }

    /// `None` if one of the commits has a conflict, which a later one or a merge may have settled.
    async fn pick_each(&self, work: &Work, tip: &str) -> Result<Option<String>> {
        let list = self.git.run([
            "rev-list",
            "--reverse",
            "--topo-order",
            "--no-merges",
            &work.head,
            "--not",
            tip,
        ]);
        let mut tip = tip.to_owned();
        for commit in list.args(&work.bases).lines().await? {
            let Some(parent) = self.git.resolve(&format!("{commit}^")).await? else {
                return Ok(None);
            };
            let merged = replay(&self.git, &parent, &tip, &commit).await?;
            if merged.conflicts.is_some() {
                return Ok(None);
            }
            if merged.tree != self.git.tree_of(&tip).await? {
                tip = self.copy(&commit, &merged.tree, &tip).await?;
            }
        }
        Ok(Some(tip))
    }

    /// A commit with the author and the message of `original`.
    async fn copy(&self, original: &str, tree: &str, parent: &str) -> Result<String> {
        let format = "--format=%an%x00%ae%x00%aI%x00%B";
        let details =
            self.git.run(["log", "-1", "--no-show-signature", format, original]).text().await?;
        let (mut details, mut git) = (details.splitn(4, '\0'), self.git.clone());
        for (variable, value) in
            ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"].into_iter().zip(&mut details)
        {
            git = git.with(variable, value);
        }
        Self { git, signs: self.signs }
            .commit(tree, &[parent], details.next().unwrap_or_default())
            .await
    }
}
