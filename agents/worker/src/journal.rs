//! What a worker must remember through a crash: who it is, and how far each of its tasks had got.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    pin::Pin,
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::Context;
use bridge_disk::write_private;
use bridge_protocol::{Format, TaskId};
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use tokio::sync::oneshot;
use uuid::Uuid;

use crate::entry::Entry;

const FORMAT: Format = Format(2);
const WORKERS: &str = "workers";
/// How long an ended task is remembered: for a follow-up, and in case the hub is restored from a backup.
const ENDED_RETENTION: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// The folder of those entries.
const ENDED: &str = "ended";
/// The folder of files that are of no use after a crash.
const SCRATCH: &str = "scratch";

/// The extension of a command's stdout, while that waits to be attached.
pub(crate) const STDOUT: &str = "stdout.txt";

/// The extension of the copy of a task that a job reads while the hub is away.
pub(crate) const LAST_SEEN: &str = "seen";

pub(crate) struct Journal {
    dir: PathBuf,
    /// The key by which the hub knows this worker from one run to the next.
    pub(crate) instance: String,
    /// To the thread that uses the disk, so that a slow disk holds up no run.
    requests: mpsc::Sender<Box<dyn FnOnce() + Send>>,
    _lock: File,
}

impl Journal {
    /// Takes the first journal of this identity that no running worker holds, so that twins do not
    /// share one.
    pub(crate) fn open(data_dir: &Path, identity: &str) -> anyhow::Result<Self> {
        let name = hex::encode(&Sha256::digest(identity)[..8]);
        for number in 1_u32.. {
            let dir = data_dir.join(WORKERS).join(format!("{name}-{number}"));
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
        let (requests, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        thread::Builder::new()
            .name("journal".into())
            .spawn(|| queue.into_iter().for_each(|request| request()))?;
        Ok(Some(Self {
            instance: fs::read_to_string(instance)?,
            dir: dir.into(),
            requests,
            _lock: lock,
        }))
    }

    /// The tasks that it has entries for.
    pub(crate) async fn tasks(&self) -> Vec<TaskId> {
        let dir = self.dir.clone();
        let list = move || {
            let files = fs::read_dir(dir).into_iter().flatten().flatten();
            files
                .filter_map(|file| file.file_name().to_str()?.strip_suffix(".json")?.parse().ok())
                .collect()
        };
        self.on_disk(list).await
    }

    pub(crate) async fn load(&self, task: TaskId) -> Option<Entry> {
        self.read(self.path(task, "json")).await
    }

    /// The entry of a task that has ended.
    pub(crate) async fn recall(&self, task: TaskId) -> Option<Entry> {
        self.read(self.ended_path(task)).await
    }

    pub(crate) fn save(&self, task: TaskId, entry: &Entry) -> impl Future<Output = ()> + use<> {
        self.store(self.path(task, "json"), entry)
    }

    /// Writes a value as JSON. If that fails the work goes on, at the cost of a poorer report after a crash.
    pub(crate) fn store<T: Serialize>(
        &self,
        path: PathBuf,
        value: &T,
    ) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        let json = serde_json::to_vec(value);
        Box::pin(self.on_disk(move || {
            if let Err(error) = json.map_err(Into::into).and_then(|json| write_private(&path, json))
            {
                tracing::warn!("cannot write {}: {error}", path.display());
            }
        }))
    }

    /// Writes a file that a task's run needs, and returns its path.
    pub(crate) async fn write(
        &self,
        task: TaskId,
        extension: &str,
        content: String,
    ) -> anyhow::Result<PathBuf> {
        let path = self.path(task, extension);
        let write = || {
            write_private(&path, content)
                .with_context(|| format!("cannot write {}", path.display()))?;
            Ok(path)
        };
        self.on_disk(write).await
    }

    /// Closes a task's entry, which can then be recalled.
    pub(crate) async fn close(&self, task: TaskId) {
        let (open, ended) = (self.path(task, "json"), self.ended_path(task));
        let files = ["json", "lock", "patch", "request.md", "task", "toml", LAST_SEEN, STDOUT]
            .map(|it| self.path(task, it));
        let close = move || {
            if let Err(error) = fs::rename(open, ended) {
                tracing::debug!("cannot remember the outcome of {task}: {error}");
            }
            // Most tasks have only some of these.
            files.iter().for_each(|file| drop(fs::remove_file(file)));
        };
        self.on_disk(close).await;
    }

    /// Forgets old outcomes.
    pub(crate) async fn prune(&self) {
        let dir = self.dir.join(ENDED);
        let prune = move || {
            for file in fs::read_dir(dir).into_iter().flatten().flatten() {
                let age = file
                    .metadata()
                    .and_then(|it| it.modified())
                    .ok()
                    .and_then(|at| at.elapsed().ok());
                if age > Some(ENDED_RETENTION)
                    && let Err(error) = fs::remove_file(file.path())
                {
                    tracing::warn!("cannot remove {}: {error}", file.path().display());
                }
            }
        };
        self.on_disk(prune).await;
    }

    pub(crate) async fn read<T: DeserializeOwned + Send + 'static>(
        &self,
        path: PathBuf,
    ) -> Option<T> {
        self.on_disk(move || read_json(&path)).await
    }

    /// Queues `work` at once. It is done in its turn, even if nobody waits for it any more.
    fn on_disk<T, F>(&self, work: F) -> impl Future<Output = T> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce() -> T + Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        let request = Box::new(move || drop(sender.send(work())));
        self.requests.send(request).expect("the journal's thread lasts as long as the journal");
        async { receiver.await.expect("the journal's thread answers every request") }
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

/// A task's newest entry in any journal, and whether that is still open.
pub(crate) fn search(data_dir: &Path, task: TaskId) -> Option<(Entry, bool)> {
    let name = format!("{task}.json");
    let journals = fs::read_dir(data_dir.join(WORKERS)).ok()?.flatten().map(|it| it.path());
    let places =
        journals.flat_map(|dir| [(dir.join(&name), true), (dir.join(ENDED).join(&name), false)]);
    let (path, is_open) =
        places.max_by_key(|(path, _)| path.metadata().and_then(|it| it.modified()).ok())?;
    Some((read_json(&path)?, is_open))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
