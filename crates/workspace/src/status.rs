//! What `git status` says of a checkout, and a copy of its index in which to stage that.

use std::{
    collections::{BTreeSet, HashMap},
    fs::{self, File},
    io,
    path::Path,
    time::SystemTime,
};

use anyhow::Result;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::{
    Repository,
    git::{Git, Invocation, records},
};

/// A file that differs from `HEAD`, with git's letters for the index and for the working tree.
pub(crate) struct Edit {
    pub(crate) in_index: u8,
    pub(crate) in_tree: u8,
    /// With all untracked files listed, only another repository ends in a slash.
    pub(crate) path: Vec<u8>,
}

/// In a copy of an index, a lock that another git has left is not in the way, and a crash of ours
/// spoils nothing.
pub(crate) struct IndexCopy {
    pub(crate) git: Git,
    dir: TempDir,
}

/// Tells whether a file has been written since.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp(u64, SystemTime);

/// A checkout at one moment, cheaply.
pub struct CheckoutState {
    head: String,
    edits: HashMap<Vec<u8>, Option<Stamp>>,
}

pub(crate) async fn status(git: &Git) -> Result<Vec<Edit>> {
    let options =
        ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
    let output = git.run(["status"]).args(options).bytes().await?;
    Ok(records(&output)
        .map(|it| Edit { in_index: it[0], in_tree: it[1], path: it[3..].into() })
        .collect())
}

impl Edit {
    pub(crate) fn is_staged(&self) -> bool {
        !matches!(self.in_index, b' ' | b'?')
    }
}

impl IndexCopy {
    pub(crate) async fn of(git: Git, git_dir: &Path) -> Result<Self> {
        let dir = TempDir::new_in(git_dir)?;
        let (from, to) = (git_dir.join("index"), dir.path().join("index"));
        let git = git.with("GIT_INDEX_FILE", &to).with("GIT_LITERAL_PATHSPECS", "1");
        match fs::copy(&from, &to) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                git.run(["read-tree", "HEAD"]).succeed().await?
            }
            Err(error) => return Err(error.into()),
            // Git reads a file again only if it is no older than the index, so the copy keeps that time.
            Ok(_) => {
                File::options().write(true).open(to)?.set_modified(from.metadata()?.modified()?)?
            }
        }
        Ok(Self { git, dir })
    }

    /// Stages the `taken` edits and unstages the others, and returns the tree. `git add --all` would look
    /// at every file again.
    pub(crate) async fn write_tree(&self, taken: &[Edit], others: &[Edit]) -> Result<String> {
        let staged: Vec<_> = others.iter().filter(|it| it.is_staged()).map(|it| &it.path).collect();
        if !staged.is_empty() {
            let reset = ["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"];
            self.git.run(reset).records(staged).succeed().await?;
        }
        let unstaged = taken.iter().filter(|it| it.in_tree != b' ');
        let (deleted, written): (Vec<_>, Vec<_>) = unstaged.partition(|it| it.in_tree == b'D');
        for (flag, edits) in [("--force-remove", deleted), ("--add", written)] {
            if !edits.is_empty() {
                let update = self.git.run(["update-index", flag, "--replace", "-z", "--stdin"]);
                update.records(edits.iter().map(|it| &it.path)).succeed().await?;
            }
        }
        self.git.run(["write-tree"]).text().await
    }

    /// Turns the files from the tree `old`, which is what is staged here, into `new`.
    pub(crate) async fn check_out(&self, old: &str, new: &str) -> Result<()> {
        self.update_files().await?.args([old, new]).succeed().await
    }

    /// Fails if [`Self::check_out`] would refuse.
    pub(crate) async fn try_check_out(&self, old: &str, new: &str) -> Result<()> {
        self.update_files().await?.args(["--dry-run", old, new]).succeed().await
    }

    async fn update_files(&self) -> Result<Invocation> {
        self.git.run(["update-index", "-q", "--refresh"]).yes_or_no().await?;
        Ok(self.git.run(["read-tree", "-m", "-u", "--no-recurse-submodules"]))
    }

    /// Makes this the checkout's own index.
    pub(crate) fn keep(self, git_dir: &Path) -> io::Result<()> {
        fs::rename(self.dir.path().join("index"), git_dir.join("index"))
    }
}

impl Stamp {
    /// `None` if the file is not there.
    pub(crate) fn of(top: &Path, path: &[u8]) -> Option<Self> {
        let metadata = top.join(path.to_path_lossy()).symlink_metadata().ok()?;
        Some(Self(metadata.len(), metadata.modified().ok()?))
    }
}

impl Repository {
    pub async fn state(&self) -> Result<CheckoutState> {
        let git = self.git();
        let (head, edits) = tokio::try_join!(self.head(), status(&git))?;
        let edits = edits.into_iter().map(|it| (it.path.clone(), Stamp::of(&self.top, &it.path)));
        Ok(CheckoutState { head, edits: edits.collect() })
    }

    /// The files that have been written since `earlier`, whether or not they are committed.
    pub async fn files_changed_since(&self, earlier: &CheckoutState) -> Result<Vec<String>> {
        let now = self.state().await?;
        let committed = self.bare().differences(&earlier.head, &now.head).await?;
        let mut paths: BTreeSet<_> = committed.iter().map(|it| &it.path).collect();
        paths.extend(now.edits.keys().chain(earlier.edits.keys()));
        paths.retain(|path| earlier.edits.get(*path) != Some(&Stamp::of(&self.top, path)));
        Ok(paths.iter().map(|path| path.to_str_lossy().into()).collect())
    }
}
