//! What is in a worktree's files and index that is not in its `HEAD`.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::PathBuf,
};

use anyhow::Result;
use bstr::ByteSlice;

use super::{Worktree, history::Reflog, index::IndexEntry};
use crate::{
    git::{Git, records},
    status::{Edit, IndexCopy, status},
};

/// A worktree's uncommitted edits.
pub(super) struct Edits {
    pub(super) conflicts: Vec<String>,
    /// Folders whose content git does not see: other repositories, and submodules with work in
    /// them.
    pub(super) repositories: Vec<String>,
    /// Whether anything differs from `HEAD`, be it only in the index.
    pub(super) is_dirty: bool,
    pub(super) index: IndexCopy,
    own: Vec<Edit>,
    /// The files that the worker put there, and that are no part of the run's work.
    furnished: Vec<Edit>,
}

impl Worktree {
    pub(super) async fn edits(&self) -> Result<Edits> {
        let index = IndexCopy::of(self.git(), &self.record.git_dir).await?;
        let git = &index.git;
        let (listing, mut all) = tokio::try_join!(git.run(IndexEntry::LIST).bytes(), status(git))?;
        let entries: Vec<_> = records(&listing).filter_map(IndexEntry::parse).collect();
        let hidden =
            entries.iter().filter(|it| it.is_hidden(self.path()) && !self.is_furnished(it.path));
        let hidden: Vec<_> = hidden.map(|it| it.path).collect();
        if !hidden.is_empty() {
            for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
                git.run(["update-index", flag, "-z", "--stdin"]).records(&hidden).succeed().await?;
            }
            all = status(git).await?;
        }

        let (furnished, mut own): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| self.is_furnished(&it.path));
        let repositories = self.inner_repositories(&entries, &own).await?;
        own.retain(|edit| !edit.path.ends_with(b"/"));
        let unmerged = entries.iter().filter(|it| it.is_unmerged);
        let conflicts: BTreeSet<_> =
            unmerged.map(|it| it.path.to_str_lossy().into_owned()).collect();
        let conflicts = conflicts.into_iter().collect();
        Ok(Edits { conflicts, repositories, is_dirty: !own.is_empty(), index, own, furnished })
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
            // Reading the reflog fails in a repository that has no commit.
            if git_dir.is_dir()
                && Reflog::read(&Git::bare(&git_dir))
                    .await
                    .is_ok_and(|it| it.commits_made().next().is_some())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Finds the folders for [`Edits::repositories`]. Git reports neither a `.git` in a folder that
    /// it tracks nor anything in a submodule's folder, so this looks in each such folder itself.
    async fn inner_repositories(
        &self,
        entries: &[IndexEntry<'_>],
        edits: &[Edit],
    ) -> Result<Vec<String>> {
        let paths = entries.iter().map(|it| it.path).chain(edits.iter().map(|it| &*it.path));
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
    pub(super) async fn write_tree(&self) -> Result<String> {
        self.index.write_tree(&self.own, &self.furnished).await
    }

    /// The files that differ from `HEAD`.
    pub(super) fn paths(&self) -> impl Iterator<Item = &[u8]> {
        self.own.iter().map(|edit| &*edit.path)
    }

    /// The files that had a conflict and have gained its markers since `start`. `git add` calls a
    /// file resolved whatever is in it.
    pub(super) async fn with_conflict_markers(
        &self,
        start: &str,
        tree: &str,
    ) -> Result<Vec<String>> {
        let marked = self
            .index
            .git
            .run(["diff-tree", "-r", "-z", "--name-only", "-G^(<{7}|>{7}) ", start, tree])
            .bytes()
            .await?;
        if marked.is_empty() {
            return Ok(Vec::new());
        }
        let resolved = self.index.git.run(["ls-files", "--resolve-undo", "-z"]).bytes().await?;
        let resolved: HashSet<_> = records(&resolved)
            .filter_map(|it| it.split_once_str("\t"))
            .map(|(_, path)| path)
            .collect();
        Ok(records(&marked)
            .filter(|path| resolved.contains(path))
            .map(|path| path.to_str_lossy().into())
            .collect())
    }
}
