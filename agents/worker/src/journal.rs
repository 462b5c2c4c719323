//! What a worker must remember through a crash: who it is, and how far each of its tasks had got.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use bridge_disk::write_private;
use bridge_protocol::{Format, TaskId, TaskStatus, Time};
use bridge_providers::headless::{Edits, Spending};
use bridge_workspace::Taken;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

const FORMAT: Format = Format(2);
/// How long a reported outcome is remembered, in case the hub is restored from a backup that lacks it.
const MEMORY: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// The folder of those entries.
const ENDED: &str = "ended";
/// The folder of files that are of no use after a crash.
const SCRATCH: &str = "scratch";

pub(crate) struct Journal {
    dir: PathBuf,
    /// The key by which the hub knows this worker from one run to the next.
    pub(crate) instance: String,
    _lock: File,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Entry {
    pub(crate) attempt: u32,
    /// How often it was run again after a crash.
    pub(crate) reruns: u32,
    /// A child is at work. Otherwise the task waits, and nothing was cut short.
    pub(crate) is_running: bool,
    pub(crate) conversation: Option<String>,
    pub(crate) spending: Spending,
    pub(crate) seconds_run: f64,
    /// The commit that its worktrees start from.
    pub(crate) start: Option<String>,
    pub(crate) worktree: Option<WorktreeRef>,
    /// All that format 1 kept of a worktree: the commit that it started from.
    #[serde(rename = "base", skip_serializing_if = "Option::is_none")]
    pub(crate) format_1_base: Option<String>,
    /// What was taken from its worktree when it ended.
    pub(crate) taken: Option<Taken>,
    /// Where the work of its earlier runs is, as sentences for its sender.
    pub(crate) set_aside: Vec<String>,
    /// Its model has not been shown the task yet.
    pub(crate) is_unread: bool,
    /// What its model said last.
    pub(crate) last_text: String,
    /// What its model had said when it was asked for a verdict, which happens once.
    pub(crate) words_before_reminder: Option<String>,
    /// The tasks that it delegated.
    pub(crate) children: BTreeSet<TaskId>,
    /// It has asked something, and has not been shown the answer.
    pub(crate) has_asked: bool,
    /// The tools that were denied in any of its runs.
    pub(crate) denied: BTreeSet<String>,
    pub(crate) edits: Edits,
    /// The questions and outcomes of children that it has been shown or resumed for.
    pub(crate) seen: BTreeSet<String>,
    /// When to try its model again after an outage, and what that was.
    #[serde(alias = "quota_until")]
    pub(crate) outage_until: Option<Time>,
    pub(crate) outage: Option<String>,
    /// How often it has waited out one whose end was not known.
    pub(crate) blind_waits: u32,
    /// What its last run came to, which is the outcome unless something is still open.
    pub(crate) last_words: Option<Outcome>,
    /// The files that came with its outcome.
    pub(crate) files: Vec<String>,
    /// How it ended, while the hub has not been told.
    pub(crate) outcome: Option<Outcome>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WorktreeRef {
    pub(crate) name: String,
    /// So that the sender can be told it even if the repository has gone.
    pub(crate) path: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) status: TaskStatus,
    pub(crate) result: String,
}

impl Outcome {
    pub(crate) fn failed(reason: impl Into<String>) -> Self {
        Self { status: TaskStatus::Failed, result: reason.into() }
    }
}

impl Journal {
    /// Takes the first journal of this identity that no running worker holds, so that twins do not
    /// share one.
    pub(crate) fn open(data_dir: &Path, identity: &str) -> anyhow::Result<Self> {
        let name = hex::encode(&Sha256::digest(identity)[..8]);
        for number in 1_u32.. {
            let dir = data_dir.join("workers").join(format!("{name}-{number}"));
            bridge_client::create_store(&dir, FORMAT)?;
            let taken = Self::take(&dir)
                .with_context(|| format!("cannot write to {} (BRIDGE_DATA_DIR)", dir.display()))?;
            if let Some(journal) = taken {
                return Ok(journal);
            }
        }
        anyhow::bail!("too many workers")
    }

    fn take(dir: &Path) -> io::Result<Option<Self>> {
        let Some(lock) = bridge_disk::try_lock(&dir.join("lock"))? else { return Ok(None) };
        if dir.join(SCRATCH).exists() {
            fs::remove_dir_all(dir.join(SCRATCH))?;
        }
        [ENDED, SCRATCH].into_iter().try_for_each(|name| fs::create_dir_all(dir.join(name)))?;
        let instance = dir.join("instance");
        if !instance.exists() {
            write_private(&instance, format!("worker:{}", Uuid::new_v4()))?;
        }
        Ok(Some(Self { instance: fs::read_to_string(instance)?, dir: dir.into(), _lock: lock }))
    }

    /// The tasks that it has entries for.
    pub(crate) fn tasks(&self) -> Vec<TaskId> {
        let files = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        files
            .filter_map(|file| file.file_name().to_str()?.strip_suffix(".json")?.parse().ok())
            .collect()
    }

    pub(crate) fn load(&self, task: TaskId) -> Option<Entry> {
        read(&self.path(task, "json"))
    }

    /// The entry of a task whose outcome the hub has already taken once.
    pub(crate) fn recall(&self, task: TaskId) -> Option<Entry> {
        read(&self.ended_path(task))
    }

    /// A task goes on without its entry, at the cost of a poorer report after a crash.
    pub(crate) fn save(&self, task: TaskId, entry: &Entry) {
        let saved = serde_json::to_vec(entry)
            .map_err(Into::into)
            .and_then(|json| write_private(&self.path(task, "json"), &json));
        if let Err(error) = saved {
            tracing::warn!("cannot note the state of {task}: {error}");
        }
    }

    /// Closes a task's entry. One with an outcome can still be recalled.
    pub(crate) fn close(&self, task: TaskId, has_outcome: bool) {
        if has_outcome
            && let Err(error) = fs::rename(self.path(task, "json"), self.ended_path(task))
        {
            tracing::debug!("cannot remember the outcome of {task}: {error}");
        }
        for extension in ["json", "lock", "patch", "task", "toml"] {
            // Most tasks have only some of these.
            fs::remove_file(self.path(task, extension)).ok();
        }
    }

    /// Forgets old outcomes.
    pub(crate) fn prune(&self) {
        for file in fs::read_dir(self.dir.join(ENDED)).into_iter().flatten().flatten() {
            let age =
                file.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
            if age > Some(MEMORY)
                && let Err(error) = fs::remove_file(file.path())
            {
                tracing::warn!("cannot remove {}: {error}", file.path().display());
            }
        }
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    pub(crate) fn scratch(&self) -> PathBuf {
        self.dir.join(SCRATCH)
    }

    fn ended_path(&self, task: TaskId) -> PathBuf {
        self.dir.join(ENDED).join(format!("{task}.json"))
    }

    /// A place for something of a task's.
    pub(crate) fn path(&self, task: TaskId, extension: &str) -> PathBuf {
        self.dir.join(format!("{task}.{extension}"))
    }
}

fn read(path: &Path) -> Option<Entry> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
