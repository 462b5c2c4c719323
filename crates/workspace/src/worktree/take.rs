//! Taking the change out of a worktree whose run has ended.
//!
//! A take first makes a [`Plan`], which only adds objects to the repository. The plan is recorded,
//! and only then do refs move. So a second take, after a crash, comes to the same change.

use std::{fmt, fs, io, path::PathBuf};

use anyhow::Result;
use bridge_protocol::NewChange;
use bridge_text::list_some;
use serde::{Deserialize, Serialize};

use super::{
    Stage, Worktree,
    history::{History, Reflog},
};
use crate::patch;

/// Each of these files marks an operation that lacks only its `git commit`.
const UNCOMMITTED_OPERATIONS: [&str; 3] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Taken {
    pub change: NewChange,
    pub leftovers: Vec<Leftover>,
}

/// Something that the run left and the change lacks. Each holds names, as a list in words.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Leftover {
    /// Files with conflicts. The change has none of the run's uncommitted edits.
    Conflicts(String),
    /// A rebase or `git am` that stopped on the way. The change has no uncommitted edits either.
    OpenRebase,
    /// The branches on which commits and stashes were saved.
    Commits(String),
    /// Inner repositories and submodules that have work in them.
    Repositories(String),
    /// Ignored files, which are all that the run made.
    IgnoredFiles(String),
}

/// The outcome of a take, and the refs that must move for it.
#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) taken: Taken,
    /// Where `HEAD` is left.
    pub(super) head: String,
    moves: Vec<BranchMove>,
}

#[derive(Serialize, Deserialize)]
struct BranchMove {
    branch: String,
    /// `None` for a new branch.
    from: Option<String>,
    to: String,
}

/// The result of committing a run's uncommitted edits.
#[derive(Default)]
struct Committed {
    /// `None` if there was nothing to commit, or the files are in no state for it.
    commit: Option<String>,
    leftovers: Vec<Leftover>,
}

impl Worktree {
    /// Commits what the run left, moves the task's branch there, and detaches `HEAD`. The run's
    /// processes must be gone. `inputs` are the files that were downloaded for the task.
    ///
    /// `None` means that the worktree was never checked out, and has now been removed.
    pub async fn take(&mut self, message: &str, inputs: &[PathBuf]) -> Result<Option<Taken>> {
        match self.record.stage {
            Stage::Reserved | Stage::Removing => return self.remove().await.map(|()| None),
            Stage::Open => {
                let plan = self.make_plan(message, inputs).await?;
                self.advance(Stage::Taken(plan.into())).await?;
            }
            Stage::Taken(_) | Stage::Kept { .. } | Stage::Held { .. } => {}
        }
        let Stage::Taken(plan) = &self.record.stage else {
            anyhow::bail!("its change was taken before")
        };
        self.carry_out(plan).await?;
        Ok(Some(plan.taken.clone()))
    }

    async fn make_plan(&self, message: &str, inputs: &[PathBuf]) -> Result<Plan> {
        self.repair()?;
        let (git, start, branch) = (self.bare(), self.start(), &*self.record.branch);
        let branch_ref = self.branch_ref();
        let (head, tip) = tokio::try_join!(git.resolve("HEAD"), git.resolve(&branch_ref))?;
        let head = match head {
            Some(head) => head,
            // `HEAD` is on a branch with no commit, after `git checkout --orphan`.
            None => self.detach(tip.as_deref().unwrap_or(start)).await?,
        };
        let (Committed { commit, mut leftovers }, reflog) =
            tokio::try_join!(self.commit_edits(&head, message), Reflog::read(&git))?;
        let mut history = History::new(git.clone(), reflog, start, branch);
        history.add_last_commit(commit.as_deref(), self.record.git_dir.join("MERGE_HEAD").exists());
        history.claim_merged_branches(self.record.users_branch.as_deref()).await?;

        // The run's work is where it stood at the end, unless it had only gone there to look.
        let last_place = commit.as_deref().unwrap_or(&head);
        let on_branch = tip.as_deref().unwrap_or(start);
        let mut end =
            if leftovers.iter().any(Leftover::is_unfinished) { on_branch } else { last_place };
        let mut own = history.own_commits(&[end], &[]).await?;
        if own.is_empty() && end != on_branch {
            end = on_branch;
            own = history.own_commits(&[end], &[]).await?;
        }
        let base = if own.is_empty() { end.into() } else { history.base(&own, end).await? };
        let cleaned = self.without_included(&base, end, message).await?;
        if let Some(commit) = &cleaned {
            (end, own) = (commit, Vec::new());
        }
        let change = patch::measure(&git, &base, end, branch).await?;

        let mut unmerged = history.left_behind(&[on_branch, last_place], end, &own).await?;
        unmerged.extend(self.stashes().await?);
        // An earlier task on this branch may have kept some too.
        let earlier =
            git.run(["for-each-ref", &format!("{branch_ref}-kept-*")]).lines().await?.len();
        let saved = (earlier + 1..).zip(unmerged).map(|(number, to)| BranchMove {
            branch: format!("{branch}-kept-{number}"),
            from: None,
            to,
        });
        let mut moves: Vec<_> = saved.collect();
        leftovers.extend(list_some(moves.iter().map(|it| &it.branch)).map(Leftover::Commits));
        moves.push(BranchMove { branch: branch.into(), from: tip.clone(), to: end.into() });

        if change.files_changed == 0 && self.path().exists() {
            let mut ignored = self.ignored_files().await?;
            ignored.retain(|path| {
                !inputs.contains(&self.path().join(path)) && !self.was_ignored_at_start(path)
            });
            leftovers.extend(
                list_some(ignored.iter().map(|path| path.display())).map(Leftover::IgnoredFiles),
            );
        }
        Ok(Plan { taken: Taken { change, leftovers }, head: last_place.into(), moves })
    }

    async fn commit_edits(&self, head: &str, message: &str) -> Result<Committed> {
        // The run deleted the whole folder, which is not a wish to delete every file of the
        // project.
        if !self.path().exists() {
            return Ok(Committed::default());
        }
        let (git, git_dir, edits) = (self.bare(), &self.record.git_dir, self.edits().await?);
        let mut leftovers =
            Vec::from_iter(list_some(&edits.repositories).map(Leftover::Repositories));
        let is_rebasing =
            ["rebase-merge", "rebase-apply"].iter().any(|dir| git_dir.join(dir).exists());
        let unfinished = list_some(&edits.conflicts).map(Leftover::Conflicts);
        if let Some(unfinished) = unfinished.or(is_rebasing.then_some(Leftover::OpenRebase)) {
            leftovers.push(unfinished);
            return Ok(Committed { commit: None, leftovers });
        }
        let tree = if edits.is_dirty { edits.write_tree().await? } else { head.into() };
        if let Some(files) = list_some(edits.with_conflict_markers(self.start(), &tree).await?) {
            leftovers.push(Leftover::Conflicts(files));
            return Ok(Committed { commit: None, leftovers });
        }
        if !edits.is_dirty {
            return Ok(Committed { commit: None, leftovers });
        }
        let merged = fs::read_to_string(git_dir.join("MERGE_HEAD")).unwrap_or_default();
        let parents: Vec<_> = [head].into_iter().chain(merged.lines()).collect();
        let commit =
            git.with_users_identity().await?.commit(&tree, &parents, message).text().await?;
        edits.index.keep(git_dir)?;
        Ok(Committed { commit: Some(commit), leftovers })
    }

    /// Removes the locks of the run's git commands that were killed, and puts back a deleted
    /// `.git`.
    fn repair(&self) -> io::Result<()> {
        let Self { record, repository, .. } = self;
        let branch_lock = repository.common_dir.join(format!("{}.lock", self.branch_ref()));
        for lock in
            [record.git_dir.join("index.lock"), record.git_dir.join("HEAD.lock"), branch_lock]
        {
            if lock.exists() {
                fs::remove_file(lock)?;
            }
        }
        if record.path.exists() && !record.path.join(".git").exists() {
            fs::write(record.path.join(".git"), format!("gitdir: {}\n", record.git_dir.display()))?;
        }
        Ok(())
    }

    /// Moves the refs. `HEAD` is detached first, so that the user can check the branch out, and no
    /// other branch moves.
    async fn carry_out(&self, plan: &Plan) -> Result<()> {
        self.detach(&plan.head).await?;
        let git = self.bare();
        for BranchMove { branch, from, to } in
            plan.moves.iter().filter(|it| it.from.as_ref() != Some(&it.to))
        {
            let name = format!("refs/heads/{branch}");
            let moved = git
                .run(["update-ref", &name, to, from.as_deref().unwrap_or_default()])
                .succeed()
                .await;
            // The move also fails if an earlier take has made it, after which the user may have
            // moved the branch further. So only a branch that is still at `from` is an error.
            if moved.is_err() && git.resolve(&name).await? == *from {
                return moved;
            }
        }
        if !plan.taken.leftovers.iter().any(Leftover::is_unfinished) {
            // Our commit has concluded the merge, cherry-pick or revert.
            for file in UNCOMMITTED_OPERATIONS.map(|file| self.record.git_dir.join(file)) {
                if file.exists() {
                    fs::remove_file(file)?;
                }
            }
        }
        Ok(())
    }

    async fn detach(&self, commit: &str) -> Result<String> {
        self.bare().run(["update-ref", "--no-deref", "HEAD", commit]).succeed().await?;
        Ok(commit.into())
    }
}

impl Leftover {
    /// Whether the run stopped in the middle of something, so that its work cannot be called done.
    pub fn is_unfinished(&self) -> bool {
        matches!(self, Self::Conflicts(_) | Self::OpenRebase)
    }
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NO_EDITS: &str = "The change has only what it had committed.";
        match self {
            Self::Conflicts(files) => {
                write!(f, "The run left unresolved merge conflicts in {files}. {NO_EDITS}")
            }
            Self::OpenRebase => write!(f, "The run left a rebase unfinished. {NO_EDITS}"),
            Self::Commits(branches) => {
                write!(
                    f,
                    "The run left commits or stashes that are not in the change. They are on {branches}."
                )
            }
            Self::Repositories(folders) => {
                write!(
                    f,
                    "The change lacks what is in these inner repositories or submodules: {folders}."
                )
            }
            Self::IgnoredFiles(files) => {
                write!(
                    f,
                    "Nothing tracked changed. The run wrote only files that git ignores: {files}."
                )
            }
        }
    }
}
