//! A commit of a checkout as it stands. The user's index, stash and branches stay as they were.

use std::{collections::HashSet, path::Path};

use anyhow::{Result, ensure};
use bridge_protocol::limits;
use bstr::ByteSlice;

use crate::{
    Repository,
    git::{list_paths, records},
    status::{Edit, IndexCopy, status},
};

pub struct Snapshot {
    /// `HEAD` itself, if nothing is uncommitted.
    pub commit: String,
    /// `HEAD`, if something is.
    pub parent: Option<String>,
    /// The untracked files in it, as a list in words.
    pub untracked: Option<String>,
    /// The uncommitted files that are not in it.
    pub left_out: Option<String>,
}

impl Repository {
    /// `may_send` is asked about each uncommitted file, by its full path.
    pub async fn snapshot(&self, may_send: impl Fn(&Path) -> bool) -> Result<Snapshot> {
        let index = self.copy_index().await?;
        let (head, edits) = tokio::try_join!(self.head(), status(&index.git))?;
        let ignored = self.added_by_force(&edits).await?;
        let (taken, left_out): (Vec<_>, Vec<_>) = edits.into_iter().partition(|edit| {
            let path = self.top.join(edit.path.to_path_lossy());
            let is_deleted = edit.in_tree == b'D' || (edit.in_index, edit.in_tree) == (b'D', b' ');
            // The commits of a submodule or of another repository do not travel.
            let is_folder = path.symlink_metadata().is_ok_and(|it| it.is_dir());
            is_deleted || (!is_folder && !ignored.contains(&edit.path) && may_send(&path))
        });
        let mut snapshot = Snapshot {
            commit: head.clone(),
            parent: None,
            untracked: list_paths(taken.iter().filter(|it| it.in_tree == b'?').map(|it| &it.path)),
            left_out: list_paths(left_out.iter().map(|it| &it.path)),
        };
        if taken.is_empty() {
            return Ok(snapshot);
        }
        self.require_sendable(&taken)?;
        let date = self.bare().run(["log", "-1", "--no-show-signature", "--format=%cI", &head]);
        let (tree, git, date) = tokio::try_join!(
            index.write_tree(&taken, &left_out),
            self.git().with_users_identity(),
            date.text()
        )?;
        if tree != git.tree_of(&head).await? {
            // With a fixed date, the same edits give the same commit, which a worker then has already.
            let git = git.with("GIT_AUTHOR_DATE", &date).with("GIT_COMMITTER_DATE", &date);
            snapshot.commit = git.commit(&tree, &[&head], "Uncommitted work\n").text().await?;
            snapshot.parent = Some(head);
        }
        Ok(snapshot)
    }

    pub(crate) async fn copy_index(&self) -> Result<IndexCopy> {
        IndexCopy::of(self.git(), &self.git_dir).await
    }

    /// The new files in the index that git would otherwise ignore.
    async fn added_by_force(&self, edits: &[Edit]) -> Result<HashSet<Vec<u8>>> {
        let added: Vec<_> =
            edits.iter().filter(|it| it.in_index == b'A' || it.in_tree == b'A').collect();
        if added.is_empty() {
            return Ok(HashSet::new());
        }
        let check = self.git().run(["check-ignore", "--no-index", "-z", "--stdin"]);
        let (_, ignored) =
            check.records(added.iter().map(|it| [b"./", &*it.path].concat())).yes_or_no().await?;
        Ok(records(&ignored).map(|path| path[2..].into()).collect())
    }

    /// Refuses too much before any of it is copied into the repository.
    fn require_sendable(&self, edits: &[Edit]) -> Result<()> {
        let size = |edit: &Edit| {
            self.top.join(edit.path.to_path_lossy()).symlink_metadata().map_or(0, |it| it.len())
        };
        let largest =
            edits.iter().max_by_key(|edit| size(edit)).map(|edit| edit.path.to_str_lossy());
        ensure!(
            edits.iter().map(size).sum::<u64>() <= limits::FILE_BYTES,
            "the uncommitted files are over the limit of {} MiB together, and the largest is {}; have git ignore it, \
             or give a `base`",
            limits::FILE_BYTES >> 20,
            largest.unwrap_or_default()
        );
        Ok(())
    }
}
