//! A change as a patch, which is shown to be whole before anyone is given it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bridge_protocol::{NewChange, limits};
use bstr::ByteSlice;
use tempfile::TempDir;
use tokio::{
    fs::File,
    io::{AsyncReadExt, AsyncWriteExt},
};

use crate::{
    Repository,
    git::{Git, Invocation, records},
};

/// How git writes the mode of a file that is not there.
const ABSENT: &[u8] = b"000000";

/// A file in a folder of its own, which goes when this is dropped.
pub struct Patch {
    path: PathBuf,
    _dir: TempDir,
}

impl Patch {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Repository {
    /// Writes a change's patch under this name, in a new folder in `scratch`.
    pub async fn patch(&self, change: &NewChange, name: &str, scratch: &Path) -> Result<Patch> {
        let unwritable = || format!("cannot write the patch in {}", scratch.display());
        let dir = TempDir::new_in(scratch).with_context(unwritable)?;
        let (git, path) = (self.bare(), dir.path().join(name));
        let mut diff =
            diff(&git, &change.base, &change.head).args(["--patch", "--binary"]).killed_on_drop();
        let mut child = diff.spawn()?;
        let stdout = child.stdout.take().expect("stdout is piped");

        let write = async {
            let mut file = File::create(&path).await?;
            let size = tokio::io::copy(&mut stdout.take(limits::FILE_BYTES + 1), &mut file).await?;
            file.flush().await.map(|()| size)
        };
        let size = write.await.with_context(unwritable)?;
        ensure!(
            size <= limits::FILE_BYTES,
            "its patch is over the limit of {} MiB",
            limits::FILE_BYTES >> 20
        );
        let output = child.wait_with_output().await?;
        ensure!(output.status.success(), diff.complaint(&output));

        let git = git.with("GIT_INDEX_FILE", dir.path().join("index"));
        verify(&git, change, &path).await.context("its patch does not reproduce it")?;
        Ok(Patch { path, _dir: dir })
    }
}

/// Counts what differs between two commits.
pub(crate) async fn measure(git: &Git, base: &str, head: &str, branch: &str) -> Result<NewChange> {
    let mut change = NewChange {
        base: base.into(),
        head: head.into(),
        branch: branch.into(),
        files_changed: 0,
        insertions: 0,
        deletions: 0,
        patch: None,
    };
    // Without `-z`, odd names are quoted, so each file is one line. A binary one has "-" for its counts.
    for line in diff(git, base, head).arg("--numstat").lines().await? {
        let mut counts = line.split('\t').map(|count| count.parse().unwrap_or(0));
        change.files_changed += 1;
        change.insertions = change.insertions.saturating_add(counts.next().unwrap_or(0));
        change.deletions = change.deletions.saturating_add(counts.next().unwrap_or(0));
    }
    Ok(change)
}

/// Plumbing, which the user's settings for `git diff` do not reach.
fn diff(git: &Git, base: &str, head: &str) -> Invocation {
    git.run(["diff-tree", "-r", "--find-renames", "--ignore-submodules=none", base, head])
}

/// Applies the patch to an index that has only the files that changed, as they were, and expects
/// them as they are. So it costs as much as the change, however large the repository is.
async fn verify(git: &Git, change: &NewChange, patch: &Path) -> Result<()> {
    let raw = diff(git, &change.base, &change.head).args(["--no-renames", "-z"]).bytes().await?;
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for pair in records(&raw).collect::<Vec<_>>().chunks_exact(2) {
        let fields: Vec<_> = pair[0][1..].split_str(" ").collect();
        let entry = |mode: &[u8], id: &[u8]| {
            (mode != ABSENT).then(|| [mode, b" ", id, b" 0\t", pair[1]].concat())
        };
        before.extend(entry(fields[0], fields[2]));
        after.extend(entry(fields[1], fields[3]));
    }
    git.run(["update-index", "-z", "--index-info"]).records(before).succeed().await?;
    git.run(["apply", "--cached", "--whitespace=nowarn"]).arg(patch).succeed().await?;
    let applied = git.run(["ls-files", "--stage", "-z"]).bytes().await?;
    ensure!(records(&applied).eq(after.iter().map(Vec::as_slice)), "it gives other files");
    Ok(())
}
