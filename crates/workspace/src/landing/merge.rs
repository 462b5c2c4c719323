//! Landing a change on the user's branch, under a working tree that is usually still dirty.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use bridge_protocol::Layer;

use super::{Staged, history::Committer, snapshots};
use crate::{
    Repository,
    git::{Difference, Version, list_paths},
    status::IndexCopy,
};

/// A merge that has been worked out, and has moved nothing yet.
pub struct Merge {
    repository: Repository,
    /// `None` if `HEAD` is detached.
    pub branch: Option<String>,
    old: String,
    /// `old`, with a commit of the user's own edits if the change needs those.
    with_own_edits: String,
    pub commit: String,
    /// Whether the merged tree is the one that the worker checked.
    pub is_as_checked: bool,
}

impl Repository {
    pub async fn plan_merge(&self, stack: &[Layer], squashes: bool) -> Result<Merge> {
        self.require_calm().await?;
        let (git, old, committer) = (self.git(), self.head().await?, Committer::of(self).await?);
        let Layer { title, change, .. } = stack.last().context("there is no change")?;
        let staged = self.stage(&self.files_of(stack).await?).await?;
        let with_own_edits = match self.with_sent_edits(stack, &old, &staged.tree).await? {
            Some(tree) => {
                committer.commit(&tree, &[&old], &format!("Prepare for \"{title}\"")).await?
            }
            None => old.clone(),
        };
        let (work, tree) = self.replay_stack(stack, &with_own_edits).await?;
        let commit = if squashes && tree != git.tree_of(&with_own_edits).await? {
            // A follow-up's title says only how it revises the first.
            committer.commit(&tree, &[&with_own_edits], &squashed_message(stack)).await?
        } else {
            committer.bring(&work, &with_own_edits, &tree, title).await?
        };
        let is_as_checked = tree == git.tree_of(&change.head).await?;
        let (repository, branch) = (self.clone(), self.branch().await?);
        let merge = Merge { repository, branch, old, with_own_edits, commit, is_as_checked };
        merge.prepare().await?;
        Ok(merge)
    }

    /// `HEAD`'s tree with the edits that were sent and are still uncommitted, if there are any. An edit that
    /// the user has since undone is left out, and one that has gone further is taken as it was sent.
    async fn with_sent_edits(
        &self,
        stack: &[Layer],
        head: &str,
        working: &str,
    ) -> Result<Option<String>> {
        let (git, mut sent) = (self.git(), HashMap::new());
        for (parent, snapshot) in snapshots(stack) {
            sent.extend(
                git.differences(parent, snapshot)
                    .await?
                    .into_iter()
                    .map(|it| (it.path.clone(), it)),
            );
        }
        let mut edits = Vec::new();
        for uncommitted in git.differences(head, working).await? {
            let is_still_open =
                |it: &Difference| it.old == uncommitted.old || it.new == uncommitted.new;
            edits.extend(sent.remove(&uncommitted.path).filter(is_still_open));
        }
        if edits.is_empty() {
            return Ok(None);
        }
        let index = self.copy_index().await?;
        index.git.run(["read-tree", head]).succeed().await?;
        index.git.stage(edits.iter().map(|it| (&*it.path, &it.new))).await?;
        index.git.run(["write-tree"]).text().await.map(Some)
    }
}

impl Merge {
    /// Whether the branch has all of the change already.
    pub fn is_empty(&self) -> bool {
        self.commit == self.old
    }

    /// The uncommitted edits that would be committed as the user's own, as a diff's summary.
    pub async fn own_edits(&self) -> Result<Option<String>> {
        let stat = self.repository.bare().run([
            "diff-tree",
            "-r",
            "--stat",
            &self.old,
            &self.with_own_edits,
        ]);
        Ok(Some(stat.text().await?).filter(|it| !it.is_empty()))
    }

    /// The index moves first, because that is the step which another git's lock can stop.
    pub async fn carry_out(&self) -> Result<()> {
        let (git, repository) = (self.repository.git(), &self.repository);
        repository.require_calm().await?;
        ensure!(
            repository.head().await? == self.old && repository.branch().await? == self.branch,
            "the branch has moved meanwhile; run this again"
        );
        let (index, from, to) = self.prepare().await?;
        let changed = git.differences(&self.old, &self.commit).await?;
        git.stage(changed.iter().map(|it| (&*it.path, &it.new))).await?;
        index
            .check_out(&from, &to)
            .await
            .context("the files could not all be written; `git reset` undoes the staging")?;
        git.run(["update-ref", "ORIG_HEAD", &self.old]).succeed().await?;
        git.run(["update-ref", "-m", "agent-bridge merge", "HEAD", &self.commit, &self.old])
            .succeed()
            .await?;
        git.run(["update-index", "-q", "--refresh"]).yes_or_no().await.map(drop)
    }

    /// Fails if an uncommitted edit is in the way. Returns an index, and the two trees between which it
    /// takes the working tree.
    async fn prepare(&self) -> Result<(IndexCopy, String, String)> {
        let (git, repository) = (self.repository.git(), &self.repository);
        let runs = git.differences(&self.with_own_edits, &self.commit).await?;
        let own = git.differences(&self.old, &self.with_own_edits).await?;
        let own: HashSet<_> = own.into_iter().map(|it| it.path).collect();
        let files = runs.iter().map(|it| &it.path).chain(&own).cloned().collect();
        let Staged { index, tree, half_staged } = repository.stage(&files).await?;
        let edited = git.differences(&self.with_own_edits, &tree).await?;
        let edited: HashMap<_, Version> = edited.into_iter().map(|it| (it.path, it.new)).collect();
        let is_in_the_way = |run: &&Difference| {
            edited.get(&run.path).is_some_and(|version| *version != run.new)
                || (half_staged.contains(&run.path) && !own.contains(&run.path))
        };
        if let Some(files) = list_paths(runs.iter().filter(is_in_the_way).map(|it| &it.path)) {
            bail!(
                "you have uncommitted edits in {files}, which it changes too; commit them, or use `agent-bridge apply`"
            );
        }
        let target = repository.copy_index().await?;
        target.git.run(["read-tree", &tree]).succeed().await?;
        target.git.stage(runs.iter().map(|it| (&*it.path, &it.new))).await?;
        let to = target.git.run(["write-tree"]).text().await?;
        repository.require_room(&index.git, &git.differences(&tree, &to).await?).await?;
        index.try_check_out(&tree, &to).await?;
        Ok((index, tree, to))
    }
}

fn squashed_message(stack: &[Layer]) -> String {
    let mut titles = stack.iter().filter(|it| !it.change.is_empty()).map(|it| &it.title);
    let subject = titles.next().map(ToString::to_string).unwrap_or_default();
    titles.fold(subject + "\n", |message, title| format!("{message}\n- {title}"))
}
