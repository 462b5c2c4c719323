//! Writes a change as a patch, and checks that the patch reproduces the change.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bridge_protocol::NewChange;
use bstr::ByteSlice;

use crate::{
    Repository, ScratchFile,
    git::{Git, Invocation, records},
};

impl Repository {
    /// Writes a change's patch under this name, in a new folder in `scratch`.
    pub async fn patch(
        &self,
        change: &NewChange,
        name: &str,
        scratch: &Path,
    ) -> Result<ScratchFile> {
        let (git, patch) = (self.bare(), ScratchFile::new(name, scratch)?);
        patch
            .fill("patch", "", diff(&git, &change.base, &change.head).args(["--patch", "--binary"]))
            .await?;
        let git = git.with("GIT_INDEX_FILE", patch.dir.path().join("index"));
        verify(&git, change, patch.path()).await.context("its patch does not reproduce it")?;
        Ok(patch)
    }

    /// The difference between two trees for a model or a person to read, cut at about `bytes`.
    pub async fn readable_diff(&self, old: &str, new: &str, bytes: u64) -> Result<String> {
        use tokio::io::AsyncReadExt;
        let mut command =
            diff(&self.bare(), old, new).args(["--stat=200", "--patch"]).killed_on_drop();
        let (mut child, mut text) = (command.start()?, Vec::new());
        child.stdout.take().expect("stdout is piped").take(bytes).read_to_end(&mut text).await?;
        if text.len() as u64 == bytes {
            text.extend(b"\n[The diff is cut here. Read the other files themselves.]");
        } else {
            let output = child.wait_with_output().await?;
            ensure!(output.status.success(), command.failure(&output));
        }
        Ok(text.to_str_lossy().into())
    }

    /// The files that differ between two trees, from the top of the repository.
    pub async fn changed_files(&self, old: &str, new: &str) -> Result<Vec<String>> {
        let differences = self.bare().differences(old, new).await?;
        Ok(differences.iter().map(|it| it.path.to_str_lossy().into()).collect())
    }

    /// Makes a commit of a patch on top of `HEAD`, without touching the checkout.
    pub async fn commit_patch(&self, patch: &Path, message: &str) -> Result<NewChange> {
        let (index, base) = (tempfile::tempdir()?, self.head().await?);
        let git = self
            .git()
            .with("GIT_INDEX_FILE", index.path().join("index"))
            .with_users_identity()
            .await?;
        git.run(["read-tree", &base]).succeed().await?;
        git.run(["apply", "--cached", "--whitespace=nowarn"]).arg(patch).succeed().await?;
        let head =
            git.commit(&git.run(["write-tree"]).text().await?, &[&base], message).text().await?;
        measure(&git, &base, &head, "").await
    }
}

/// Counts what differs between two commits.
pub(crate) async fn measure(git: &Git, base: &str, head: &str, branch: &str) -> Result<NewChange> {
    let mut change = NewChange {
        base: base.into(),
        head: head.into(),
        branch: branch.into(),
        ..NewChange::default()
    };
    // Without `-z`, odd names are quoted, so each file is one line. A binary file's counts are "-".
    for line in diff(git, base, head).arg("--numstat").lines().await? {
        let mut counts = line.split('\t').map(|count| count.parse().unwrap_or(0));
        change.files_changed += 1;
        change.insertions = change.insertions.saturating_add(counts.next().unwrap_or(0));
        change.deletions = change.deletions.saturating_add(counts.next().unwrap_or(0));
    }
    Ok(change)
}

/// Uses `diff-tree`, because the user's settings for `git diff` do not apply to it.
fn diff(git: &Git, base: &str, head: &str) -> Invocation {
    git.run(["diff-tree", "-r", "--find-renames", "--ignore-submodules=none", base, head])
}

/// Applies the patch to the old versions of the changed files, and expects their new versions. The
/// index holds no other file, so the cost does not grow with the repository.
async fn verify(git: &Git, change: &NewChange, patch: &Path) -> Result<()> {
    let files = git.differences(&change.base, &change.head).await?;
    git.stage(files.iter().filter(|it| it.old.is_some()).map(|it| (&*it.path, &it.old))).await?;
    let after =
        files.iter().filter_map(|it| Some([it.new.as_deref()?, b" 0\t", &it.path].concat()));
    git.run(["apply", "--cached", "--whitespace=nowarn"]).arg(patch).succeed().await?;
    let applied = git.run(["ls-files", "--stage", "-z"]).bytes().await?;
    ensure!(records(&applied).eq(after), "it gives other files");
    Ok(())
}
