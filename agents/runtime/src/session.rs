//! A conversation's directory: its name, its lock and the version of its format.

use std::{
    fmt,
    fs::{self, File},
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::Context;
use bridge_protocol::{Format, Time};
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format(1);
const ID_LENGTH: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SessionId(String);

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub session_id: SessionId,
    pub updated_at: Time,
}

#[derive(Debug, thiserror::Error)]
#[error("the conversation {0} is open in another process; use another session id")]
pub(crate) struct InUse(SessionId);

/// Newest first.
pub fn sessions(data_dir: &Path) -> Vec<Summary> {
    let entries = fs::read_dir(data_dir.join("sessions")).into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<SessionId>().ok());
    let mut sessions: Vec<_> = ids.filter_map(|id| id.summary(data_dir)).collect();
    sessions.sort_by_key(|it| std::cmp::Reverse(it.updated_at));
    sessions
}

impl SessionId {
    /// `prefix` is one of ours, and fit for an id.
    pub fn random(prefix: &str) -> Self {
        Self(format!("{prefix}-{:.12}", uuid::Uuid::new_v4().simple().to_string()))
    }

    pub(crate) fn dir(&self, data_dir: &Path) -> PathBuf {
        data_dir.join("sessions").join(&self.0)
    }

    pub(crate) fn summary(&self, data_dir: &Path) -> Option<Summary> {
        let files = fs::read_dir(self.dir(data_dir)).ok()?.flatten();
        let last = files.filter_map(|file| file.metadata().ok()?.modified().ok()).max()?;
        Some(Summary { session_id: self.clone(), updated_at: last.into() })
    }

    /// Makes its directory, unless that is there.
    pub(crate) fn create(&self, data_dir: &Path) -> anyhow::Result<PathBuf> {
        let dir = self.dir(data_dir);
        bridge_client::create_store(&dir, FORMAT)?;
        bridge_disk::create_private_dir(&dir.join("workdir"))
            .with_context(|| format!("cannot write to {} (BRIDGE_DATA_DIR)", dir.display()))?;
        Ok(dir)
    }

    /// It is held for as long as the conversation is open.
    pub(crate) fn lock(&self, data_dir: &Path) -> anyhow::Result<File> {
        let lock = bridge_disk::try_lock(&self.dir(data_dir).join("lock"))?;
        lock.ok_or_else(|| InUse(self.clone()).into())
    }
}

pub(crate) fn check_format(dir: &Path) -> anyhow::Result<()> {
    bridge_client::check_store(dir, FORMAT).map(drop)
}

impl Default for SessionId {
    fn default() -> Self {
        Self("default".into())
    }
}

impl TryFrom<String> for SessionId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        match is_plain && (1..=ID_LENGTH).contains(&id.len()) {
            true => Ok(Self(id)),
            false => Err(format!("a session id is 1 to {ID_LENGTH} letters, digits, `-` and `_`")),
        }
    }
}

impl FromStr for SessionId {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        id.to_owned().try_into()
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
