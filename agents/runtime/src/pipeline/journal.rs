//! How far a run has got, kept from one step to the next so that it can be resumed.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::Context;
use bridge_protocol::{Format, TaskId};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::templates::Values;
use crate::session::SessionId;

const FORMAT: Format = Format(1);

pub(super) struct Journal {
    path: PathBuf,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) values: Values,
    /// The node that finished last.
    pub(super) last: Option<String>,
    /// How many steps have finished.
    pub(super) steps: usize,
    /// Identifies the attempt at the current step. It is the id of an agent step's conversation, or
    /// the idempotency key of a task step.
    pub(super) attempt: SessionId,
    /// The task that the current step has delegated.
    pub(super) task: Option<TaskId>,
}

impl Journal {
    /// Two runs with the same `identity` share a journal, which only one of them can have open.
    pub(super) fn open(data_dir: &Path, identity: &str) -> anyhow::Result<Self> {
        let dir = data_dir.join("pipelines");
        let path = dir.join(hex::encode(&Sha256::digest(identity)[..12])).with_extension("json");
        let lock = bridge_disk::create_private_dir(&dir)
            .and_then(|()| bridge_disk::try_lock(&path.with_extension("lock")))
            .with_context(|| format!("cannot write to {} (BRIDGE_DATA_DIR)", dir.display()))?;
        let _lock = lock.context("this pipeline is already running, with the same input")?;
        Ok(Self { path, _lock })
    }

    pub(super) fn load(&self) -> anyhow::Result<Option<Progress>> {
        let load = || {
            let Some(bytes) = bridge_disk::if_found(fs::read(&self.path))? else { return Ok(None) };
            anyhow::Ok(Some(FORMAT.decode(&bytes)?))
        };
        load().with_context(|| {
            format!("cannot resume from {} (--fresh starts over)", self.path.display())
        })
    }

    pub(super) fn save(&self, progress: &Progress) -> anyhow::Result<()> {
        let saved = bridge_disk::write_private(&self.path, FORMAT.encode(progress)?);
        saved.with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub(super) fn delete(&self) {
        for path in [&self.path, &self.path.with_extension("lock")] {
            if let Err(error) = fs::remove_file(path) {
                tracing::debug!("cannot remove {}: {error}", path.display());
            }
        }
    }
}

impl Progress {
    pub(super) fn new(values: Values) -> Self {
        Self { values, last: None, steps: 0, attempt: SessionId::for_step(), task: None }
    }

    /// Makes the next step start afresh, with a new conversation or a new task.
    pub(super) fn start_new_attempt(&mut self) {
        self.attempt = SessionId::for_step();
        self.task = None;
    }
}
