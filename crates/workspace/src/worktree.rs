//! A branch and a checkout for one task, and the record of how far it has got.
//!
//! ```text
//! Reserved ─ check_out ─► Open ─ take ─► Taken ─ release ─► Kept ─ prune ─► Removing
//!                                          └───── hold ───► Held ◄──┘ if it was edited since
//! ```
//!
//! A follow-up takes a `Kept` worktree back to `Open`.

mod create;
mod edits;
mod furnish;
mod guard;
mod history;
mod index;
mod prune;
mod relocate;
mod resume;
mod submodules;
mod take;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use bridge_protocol::{Format, Time};
use chrono::Utc;
use serde::{Deserialize, Serialize};

use self::{furnish::ExtraFiles, submodules::Submodule, take::Plan};
pub use self::{
    prune::TaskBranch,
    take::{Leftover, Taken},
};
use crate::{Repository, git::Git};

const FORMAT: Format = Format(1);
const RECORD_FILE: &str = "record.json";
/// Held while git adds or removes a worktree. Git then reads the files of every worktree, and fails
/// on any that is half written.
const REGISTRY_LOCK: &str = "worktrees.lock";

pub struct Worktree {
    repository: Repository,
    name: String,
    record: Record,
}

#[derive(Serialize, Deserialize)]
struct Record {
    path: PathBuf,
    branch: String,
    /// The commit that the worktree was made from.
    start: String,
    /// The worktree's own git directory. The path is empty until git has made it.
    git_dir: PathBuf,
    submodules: Vec<Submodule>,
    /// The branch that the user was on when the worktree was made, if any.
    users_branch: Option<String>,
    /// The follow-up that has taken the worktree over, if any.
    #[serde(default)]
    follow_up: Option<String>,
    #[serde(default)]
    furnishings: ExtraFiles,
    stage: Stage,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    /// No run has been in the worktree, so whatever is there may be thrown away.
    Reserved,
    /// The files are checked out, and runs may work on them.
    Open,
    /// The change has been worked out, and may not have reached the hub yet.
    Taken(Box<Plan>),
    /// All of the worktree's work is in its task's change, so it may be pruned. `until` follows the
    /// `--keep` of the worker that made it.
    Kept {
        head: String,
        since: Time,
        until: Time,
    },
    /// The worktree has work that exists nowhere else, so only a person removes it.
    Held {
        since: Time,
    },
    Removing,
}

impl Repository {
    /// The worktree that [`Repository::reserve`] gave this name.
    pub fn worktree(&self, name: &str) -> Result<Worktree> {
        let path = self.state_dir().join(name).join(RECORD_FILE);
        let read = || anyhow::Ok(FORMAT.decode(&fs::read(&path)?)?);
        let record = read().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Worktree { repository: self.clone(), name: name.into(), record })
    }
}

impl Worktree {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn path(&self) -> &Path {
        &self.record.path
    }

    /// The commit that the worktree was made from.
    pub fn start(&self) -> &str {
        &self.record.start
    }

    /// The files as they stand, as a tree.
    pub async fn tree(&self) -> Result<String> {
        self.edits().await?.write_tree().await
    }

    /// Whether a tree differs from what the worktree was made from.
    pub async fn differs_from_start(&self, tree: &str) -> Result<bool> {
        Ok(self.bare().tree_of(self.start()).await? != tree)
    }

    /// Puts the files back as they were in `tree`, but for those that git ignores.
    pub async fn restore(&self, tree: &str) -> Result<()> {
        let edits = self.edits().await?;
        let now = edits.write_tree().await?;
        if now == tree { Ok(()) } else { edits.index.check_out(&now, tree).await }
    }

    /// The folder in the worktree that matches the worker's folder.
    pub fn working_dir(&self) -> PathBuf {
        self.record.path.iter().chain(&self.repository.prefix).collect()
    }

    /// Whether a run may still work in the worktree.
    pub fn is_usable(&self) -> bool {
        matches!(self.record.stage, Stage::Reserved | Stage::Open)
    }

    /// Lets the worktree be pruned after `keep`, once its change is safe on the hub. A worktree
    /// with leftovers is held instead.
    pub async fn release(&mut self, keep: Duration) -> Result<()> {
        let Stage::Taken(plan) = &self.record.stage else { return Ok(()) };
        if !plan.taken.leftovers.is_empty() {
            return self.hold().await;
        }
        let (head, since) = (plan.head.clone(), Utc::now());
        self.advance(Stage::Kept { head, since, until: since + keep }).await
    }

    /// Keeps the worktree until a person removes it.
    pub async fn hold(&mut self) -> Result<()> {
        self.advance(Stage::Held { since: Utc::now() }).await
    }

    /// The folder of our own files about the worktree, which a run has no reason to touch.
    fn state_dir(&self) -> PathBuf {
        self.repository.state_dir().join(&self.name)
    }

    fn branch_ref(&self) -> String {
        format!("refs/heads/{}", self.record.branch)
    }

    fn git(&self) -> Git {
        Git::in_tree(&self.record.git_dir, &self.record.path)
    }

    /// Git for the worktree's `HEAD` and history, which works even if its files have been deleted.
    fn bare(&self) -> Git {
        Git::bare(&self.record.git_dir)
    }

    async fn advance(&mut self, stage: Stage) -> Result<()> {
        self.record.stage = stage;
        self.save().await
    }

    async fn save(&self) -> Result<()> {
        let (path, json) = (self.state_dir().join(RECORD_FILE), FORMAT.encode(&self.record)?);
        let write = move || {
            bridge_disk::write_private(&path, json)
                .with_context(|| format!("cannot write {}", path.display()))
        };
        tokio::task::spawn_blocking(write).await?
    }
}
