//! What is in a worktree's files and index that is not in its `HEAD`.

use std::{
    collections::{BTreeSet, HashSet},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::Result;
use bstr::ByteSlice;
use tempfile::TempDir;

use super::{Worktree, history::Reflog};
use crate::git::{Git, records};

/// What one look at a worktree found. The work is done on a copy of its index, which neither a lock
/// that the run left nor a crash of ours can spoil.
pub(super) struct Edits {
    pub(super) conflicts: Vec<String>,
    /// Folders whose content git does not see: other repositories, and submodules with work in them.
    pub(super) repositories: Vec<String>,
    /// Whether anything differs from `HEAD`, be it only in the index.
    pub(super) is_dirty: bool,
    written: Vec<Vec<u8>>,
    deleted: Vec<Vec<u8>>,
    git: Git,
    index: PathBuf,
    _scratch: TempDir,
}

/// One record of [`IndexEntry::LIST`].
pub(super) struct IndexEntry<'a> {
    tag: u8,
    mode: &'a [u8],
    pub(super) id: &'a [u8],
    is_unmerged: bool,
    pub(super) path: &'a [u8],
}

impl<'a> IndexEntry<'a> {
    pub(super) const LIST: [&'static str; 4] = ["ls-files", "-v", "--stage", "-z"];

    /// `TAG MODE ID STAGE`, a tab, and the path.
    pub(super) fn parse(record: &'a [u8]) -> Option<Self> {
        let tab = record.find_byte(b'\t')?;
        Some(Self {
            tag: record[0],
            mode: record.get(2..8)?,
            id: record.get(9..tab.checked_sub(2)?)?,
            is_unmerged: record[tab - 1] != b'0',
            path: &record[tab + 1..],
        })
    }

    pub(super) fn is_gitlink(&self) -> bool {
        self.mode == b"160000"
    }

    /// Whether git has been told not to look at it. A file that a sparse checkout leaves out has
    /// the same mark as one that is there and skipped.
    fn is_hidden(&self, tree: &Path) -> bool {
        match self.tag {
            b'S' | b's' => tree.join(self.path.to_path_lossy()).symlink_metadata().is_ok(),
            tag => tag == b'h',
        }
    }
}

impl Worktree {
    pub(super) async fn edits(&self) -> Result<Edits> {
        let scratch = TempDir::new_in(&self.record.git_dir)?;
        let index = scratch.path().join("index");
        let git = self.git().with("GIT_INDEX_FILE", &index);
        match copy_index(&self.record.git_dir.join("index"), &index) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                git.run(["read-tree", "HEAD"]).succeed().await?
            }
            copied => copied?,
        }

        let (listing, mut status) =
            tokio::try_join!(git.run(IndexEntry::LIST).bytes(), status(&git))?;
        let entries: Vec<_> = records(&listing).filter_map(IndexEntry::parse).collect();
        let hidden: Vec<_> =
            entries.iter().filter(|it| it.is_hidden(self.path())).map(|it| it.path).collect();
        if !hidden.is_empty() {
            for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
                git.run(["update-index", flag, "-z", "--stdin"]).records(&hidden).succeed().await?;
            }
            status = self::status(&git).await?;
        }

        let (mut written, mut deleted, mut is_dirty) = (Vec::new(), Vec::new(), false);
        for record in records(&status) {
            let (in_tree, path) = (record[1], &record[3..]);
            // With all untracked files listed, only a repository is listed as a folder.
            if !path.ends_with(b"/") {
                is_dirty = true;
                match in_tree {
                    b' ' => {}
                    b'D' => deleted.push(path.to_vec()),
                    _ => written.push(path.to_vec()),
                }
            }
        }
        let conflicts: BTreeSet<_> = entries
            .iter()
            .filter(|it| it.is_unmerged)
            .map(|it| it.path.to_str_lossy().into_owned())
            .collect();
        let repositories = self.inner_repositories(&entries, &status).await?;
        let conflicts = conflicts.into_iter().collect();
        Ok(Edits {
            conflicts,
            repositories,
            is_dirty,
            written,
            deleted,
            git,
            index,
            _scratch: scratch,
        })
    }

    /// The files that git ignores, one by one.
    pub(super) async fn ignored_files(&self) -> Result<Vec<PathBuf>> {
        let list =
            self.git().run(["ls-files", "--others", "--ignored", "--exclude-standard", "-z"]);
        Ok(records(&list.bytes().await?).map(|path| path.to_path_lossy().into()).collect())
    }

    /// Whether a folder that git ignores holds a repository in which someone has committed.
    pub(super) async fn has_ignored_commits(&self) -> Result<bool> {
        for path in self.ignored_files().await? {
            let git_dir = self.path().join(path).join(".git");
            // One that has no commit has no reflog to read.
            if git_dir.is_dir()
                && Reflog::read(&Git::bare(&git_dir))
                    .await
                    .is_ok_and(|it| it.made().next().is_some())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Git passes over a `.git` in a folder that it tracks, and over anything in a submodule's
    /// folder, so each such folder is looked at.
    async fn inner_repositories(
        &self,
        entries: &[IndexEntry<'_>],
        status: &[u8],
    ) -> Result<Vec<String>> {
        let paths =
            entries.iter().map(|it| it.path).chain(records(status).map(|record| &record[3..]));
        let mut folders = HashSet::new();
        for mut path in paths {
            while let Some(slash) = path.rfind_byte(b'/')
                && folders.insert(&path[..slash])
            {
                path = &path[..slash];
            }
        }
        let inside = |path: &[u8]| self.path().join(path.to_path_lossy());
        let is_filled =
            |path| fs::read_dir(inside(path)).is_ok_and(|mut files| files.next().is_some());
        let with_git = folders.into_iter().filter(|folder| inside(folder).join(".git").exists());
        let linked = entries
            .iter()
            .filter(|it| it.is_gitlink())
            .map(|it| it.path)
            .filter(|path| is_filled(path));
        let mut found: BTreeSet<PathBuf> =
            with_git.chain(linked).map(|it| it.to_path_lossy().into()).collect();

        for submodule in &self.record.submodules {
            if submodule.has_work(self.path()).await? {
                found.insert(submodule.path.clone());
            } else if self.path().join(&submodule.path).join(".git").exists() {
                found.remove(&submodule.path);
            }
        }
        if self.path().join(".git").is_dir() {
            found.insert(".git".into());
        }
        Ok(found.iter().map(|path| path.display().to_string()).collect())
    }
}

impl Edits {
    /// Stages them all, and returns the tree. Unlike `git add --all`, it does not look at every file again.
    pub(super) async fn write_tree(&self) -> Result<String> {
        for (flag, paths) in [("--force-remove", &self.deleted), ("--add", &self.written)] {
            if !paths.is_empty() {
                let update = self.git.run(["update-index", flag, "--replace", "-z", "--stdin"]);
                update.records(paths).succeed().await?;
            }
        }
        self.git.run(["write-tree"]).text().await
    }

    /// The files that had a conflict and have gained its markers since `start`. `git add` calls a
    /// file resolved whatever is in it.
    pub(super) async fn with_conflict_markers(
        &self,
        start: &str,
        tree: &str,
    ) -> Result<Vec<String>> {
        let marked = self
            .git
            .run(["diff-tree", "-r", "-z", "--name-only", "-G^(<{7}|>{7}) ", start, tree])
            .bytes()
            .await?;
        if marked.is_empty() {
            return Ok(Vec::new());
        }
        let resolved = self.git.run(["ls-files", "--resolve-undo", "-z"]).bytes().await?;
        let resolved: HashSet<_> = records(&resolved)
            .filter_map(|it| it.split_once_str("\t"))
            .map(|(_, path)| path)
            .collect();
        Ok(records(&marked)
            .filter(|path| resolved.contains(path))
            .map(|path| path.to_str_lossy().into())
            .collect())
    }

    /// Makes what was staged the worktree's own index.
    pub(super) fn keep_index(self, git_dir: &Path) -> io::Result<()> {
        fs::rename(&self.index, git_dir.join("index"))
    }
}

async fn status(git: &Git) -> Result<Vec<u8>> {
    let options =
        ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
    git.run(["status"]).args(options).bytes().await
}

/// Git reads a file again only if it is no older than the index, so the copy keeps the index's time.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.set_modified(from.metadata()?.modified()?)
}
