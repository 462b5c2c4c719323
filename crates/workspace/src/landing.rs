//! Bringing a change, with those that it was built on, into the user's checkout. Everything is worked out
//! beside the checkout first, so a refusal moves nothing.

mod history;
mod merge;
mod push;

use std::{collections::HashSet, path::Path};

use anyhow::{Context, Result, bail, ensure};
use bridge_protocol::{Layer, Review};
use bstr::ByteSlice;

pub use self::{merge::Merge, push::Outgoing};
use crate::{
    Repository,
    git::{Difference, Git, list_paths},
    merging::replay,
    status::{IndexCopy, status},
};

/// The runs' own work in a stack of changes: all that leads from `foundation` to `head`.
struct Work {
    /// The commits that the runs started from, and that are none of theirs.
    bases: Vec<String>,
    /// Those bases as one commit.
    foundation: String,
    head: String,
}

/// The working tree as far as some files go. In `tree`, every other file is as in `HEAD`.
struct Staged {
    index: IndexCopy,
    tree: String,
    /// Those of the files whose staged version is neither `HEAD`'s nor the working tree's.
    half_staged: Vec<Vec<u8>>,
}

impl Repository {
    /// Writes the runs' edits into the working tree, and leaves the index alone. Returns how many files
    /// that changed.
    pub async fn apply(&self, stack: &[Layer]) -> Result<usize> {
        self.require_calm().await?;
        let git = self.git();
        let Staged { index, tree, .. } = self.stage(&self.files_of(stack).await?).await?;
        let (_, applied) = self.replay_stack(stack, &tree).await?;
        let differences = git.differences(&tree, &applied).await?;
        self.require_room(&index.git, &differences).await?;
        index.check_out(&tree, &applied).await?;
        Ok(differences.len())
    }

    /// Returns the work that was replayed on `tree`, and the new tree. A change that has landed before may
    /// have been edited since, so if there is a conflict, those are left out.
    async fn replay_stack(&self, stack: &[Layer], tree: &str) -> Result<(Work, String)> {
        let (git, mut conflicts) = (self.git(), String::new());
        for skips_landed in [false, true] {
            let work = self.work_in(stack, skips_landed).await?;
            let merged = replay(&git, &work.foundation, tree, &work.head).await?;
            match merged.conflicts {
                Some(files) => conflicts = files,
                None => return Ok((work, merged.tree)),
            }
        }
        bail!(
            "it conflicts with your work in {conflicts}; have it redone on that, with `agent-bridge retry --base working`"
        )
    }

    async fn work_in(&self, stack: &[Layer], skips_landed: bool) -> Result<Work> {
        let (git, last) = (self.bare(), stack.last().context("there is no change")?);
        let counts = |layer: &&Layer| {
            let is_skipped = skips_landed
                && layer.change.review == Some(Review::Landed)
                && layer.task != last.task;
            !layer.change.is_empty() && !is_skipped
        };
        let mut bases = Vec::new();
        'layers: for (place, layer) in stack.iter().enumerate() {
            let base = if counts(&layer) { &layer.change.base } else { &layer.change.head };
            for below in stack[..place].iter().rev().filter(counts) {
                if git.is_ancestor(&below.change.head, base).await? {
                    continue 'layers;
                }
            }
            bases.push(base.clone());
        }
        let foundation = self.combine(&bases).await?.commit;
        Ok(Work { bases, foundation, head: last.change.head.clone() })
    }

    /// The files that the stack, or the uncommitted work that it started from, has a say in. A file that the
    /// user's commits have renamed since is known by its new name too.
    async fn files_of(&self, stack: &[Layer]) -> Result<HashSet<Vec<u8>>> {
        let (git, work) = (self.git(), self.work_in(stack, false).await?);
        let mut files = git.differences(&work.foundation, &work.head).await?;
        let on_head = replay(&git, &work.foundation, "HEAD", &work.head).await?;
        files.extend(git.differences("HEAD", &on_head.tree).await?);
        for (parent, snapshot) in snapshots(stack) {
            files.extend(git.differences(parent, snapshot).await?);
        }
        Ok(files.into_iter().map(|it| it.path).collect())
    }

    /// Stages the edits of `files` in a copy of the index. An edit that may be a rename of one of them
    /// is not followed, so that shows as a conflict.
    async fn stage(&self, files: &HashSet<Vec<u8>>) -> Result<Staged> {
        let index = self.copy_index().await?;
        let (taken, others): (Vec<_>, Vec<_>) =
            status(&index.git).await?.into_iter().partition(|it| files.contains(&it.path));
        let half_staged = taken.iter().filter(|it| it.is_staged() && it.in_tree != b' ');
        let half_staged = half_staged.map(|it| it.path.clone()).collect();
        Ok(Staged { tree: index.write_tree(&taken, &others).await?, index, half_staged })
    }

    async fn require_calm(&self) -> Result<()> {
        let marks =
            ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
        let has_conflicts = !self.git().run(["ls-files", "--unmerged"]).bytes().await?.is_empty();
        ensure!(
            !has_conflicts && !marks.iter().any(|name| self.git_dir.join(name).exists()),
            "this checkout is in the middle of a merge or a rebase; finish or abort that first"
        );
        Ok(())
    }

    /// Fails if a new file would take the place of something that git does not track. Git itself would
    /// overwrite a file that it ignores. `staged` has the index of the old tree.
    async fn require_room(&self, staged: &Git, differences: &[Difference]) -> Result<()> {
        let replaced: HashSet<_> = differences
            .iter()
            .filter(|it| it.old.is_some())
            .map(|it| it.path.to_path_lossy())
            .collect();
        let mut in_the_way = Vec::new();
        for added in differences.iter().filter(|it| it.old.is_none()) {
            let path = added.path.to_path_lossy();
            let kind =
                |part: &Path| self.top.join(part).symlink_metadata().map(|it| it.is_dir()).ok();
            let parts: Vec<_> = path.ancestors().collect();
            let is_blocked =
                match parts.into_iter().rev().skip(1).find(|part| kind(part) != Some(true)) {
                    Some(part) => kind(part).is_some() && !replaced.contains(part),
                    None => !staged
                        .run(["ls-files", "--others", "--"])
                        .arg(&*path)
                        .bytes()
                        .await?
                        .is_empty(),
                };
            in_the_way.extend(is_blocked.then_some(&added.path));
        }
        match list_paths(in_the_way) {
            Some(files) => {
                bail!("it would overwrite what git does not track at {files}; move that away first")
            }
            None => Ok(()),
        }
    }
}

/// The snapshots of uncommitted work that the stack started from, each after its parent.
fn snapshots(stack: &[Layer]) -> impl Iterator<Item = (&str, &str)> {
    let sent = stack.iter().filter_map(|layer| layer.sent.as_ref());
    sent.filter_map(|it| Some((it.parent.as_deref()?, &*it.commit)))
}
