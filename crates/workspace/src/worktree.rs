//! A branch and a checkout for one task, and the record of how far it has got.
//!
//! ```text
//! Reserved ─ check_out ─► Open ─ take ─► Taken ─ release ─► Kept ─ prune ─► Removing
//!                                          └───── hold ───► Held ◄──┘ if it was edited since
//! ```

mod create;
mod edits;
mod guard;
mod history;
mod prune;
mod relocate;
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

pub use self::take::{Leftover, Taken};
use self::{submodules::Submodule, take::Ending};
use crate::{Repository, git::Git};

const FORMAT: Format = Format(1);
const RECORD_FILE: &str = "record.json";
/// Git reads every worktree's files while it adds or removes one, and fails on any half written.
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
    /// The commit that it was made from.
    start: String,
    /// Its own git directory, once git has made that.
    git_dir: PathBuf,
    submodules: Vec<Submodule>,
    /// The branch that the user was on then, if any.
    users_branch: Option<String>,
    stage: Stage,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    /// No run has been in it, so whatever is there may be thrown away.
    Reserved,
    Open,
    Taken(Box<Ending>),
    /// All that it holds is in its task's change. `until` is by the `--keep` of its own worker.
    Kept {
        head: String,
        since: Time,
        until: Time,
    },
    /// It holds work that exists nowhere else, and only a person removes it.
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

    /// The commit that it was made from.
    pub fn start(&self) -> &str {
        &self.record.start
    }

    /// The place in it that matches the worker's folder.
    pub fn working_dir(&self) -> PathBuf {
        self.record.path.iter().chain(&self.repository.prefix).collect()
    }

    /// Whether a run may still work in it.
    pub fn is_usable(&self) -> bool {
        matches!(self.record.stage, Stage::Reserved | Stage::Open)
    }

    /// Its change is safe on the hub, so it may go after `keep`, unless it holds more than that.
    pub async fn release(&mut self, keep: Duration) -> Result<()> {
        let Stage::Taken(ending) = &self.record.stage else { return Ok(()) };
        if !ending.taken.leftovers.is_empty() {
            return self.hold().await;
        }
        let (head, since) = (ending.head.clone(), Utc::now());
        self.advance(Stage::Kept { head, since, until: since + keep }).await
    }

    /// Keeps it until a person removes it.
    pub async fn hold(&mut self) -> Result<()> {
        self.advance(Stage::Held { since: Utc::now() }).await
    }

    /// Our own files about it, which a run has no reason to touch.
    fn state_dir(&self) -> PathBuf {
        self.repository.state_dir().join(&self.name)
    }

    fn branch_ref(&self) -> String {
        format!("refs/heads/{}", self.record.branch)
    }

    fn git(&self) -> Git {
        Git::in_tree(&self.record.git_dir, &self.record.path)
    }

    /// For its `HEAD` and its history, whatever has become of its files.
    fn bare(&self) -> Git {
        Git::bare(&self.record.git_dir)
    }

    async fn advance(&mut self, stage: Stage) -> Result<()> {
        self.record.stage = stage;
        let (path, json) = (self.state_dir().join(RECORD_FILE), FORMAT.encode(&self.record)?);
        let write = move || {
            bridge_disk::write_private(&path, json)
                .with_context(|| format!("cannot write {}", path.display()))
        };
        tokio::task::spawn_blocking(write).await?
    }
}
