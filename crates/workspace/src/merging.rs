//! Merging without a checkout. It only adds objects to the repository.

use anyhow::{Context, Result};
use bstr::ByteSlice;

use crate::{
    Repository,
    git::{Git, list_paths, records},
};

pub(crate) struct Merged {
    /// It has conflict markers where there are conflicts.
    pub(crate) tree: String,
    /// The files with a conflict, as a list in words.
    pub(crate) conflicts: Option<String>,
}

/// Several commits merged into one.
pub struct Combined {
    pub commit: String,
    /// The files that have conflict markers in it, as a list in words.
    pub conflicts: Option<String>,
}

impl Repository {
    pub async fn combine(&self, commits: &[String]) -> Result<Combined> {
        let git = self.git().with_users_identity().await?;
        let mut tips = git.run(["merge-base", "--independent"]).args(commits).lines().await?;
        // The order decides which side of a conflict is which, and so must be the same on every machine.
        tips.sort();
        let mut tips = tips.into_iter();
        let (mut commit, mut conflicts) = (tips.next().context("there is no commit")?, Vec::new());
        for tip in tips {
            let merged = merge(&git, &commit, &tip).await?;
            conflicts.extend(merged.conflicts);
            commit = git
                .commit(&merged.tree, &[&commit, &tip], "Merge the changes of earlier tasks\n")
                .text()
                .await?;
        }
        Ok(Combined {
            commit,
            conflicts: conflicts.into_iter().reduce(|all, more| format!("{all}, {more}")),
        })
    }
}

/// Does to the tree `ours` what was done from `base` to `theirs`.
pub(crate) async fn replay(git: &Git, base: &str, ours: &str, theirs: &str) -> Result<Merged> {
    // Before 2.40 git takes no base, and finds it only among the parents.
    let root = git.commit(base, &[], "base").text().await?;
    let [ours, theirs] = [ours, theirs].map(|tree| git.commit(tree, &[&root], "side").text());
    let (ours, theirs) = tokio::try_join!(ours, theirs)?;
    merge(git, &ours, &theirs).await
}

async fn merge(git: &Git, ours: &str, theirs: &str) -> Result<Merged> {
    let merge =
        git.run(["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs]);
    let (is_clean, output) =
        merge.yes_or_no().await.context("cannot merge, which takes git 2.38")?;
    let mut fields = records(&output);
    let tree = fields.next().context("git merged nothing")?.to_str_lossy().into();
    Ok(Merged {
        tree,
        conflicts: (!is_clean).then(|| list_paths(fields).unwrap_or("a folder".into())),
    })
}
