//! A conversation's directory: its name, its project, its lock and the version of its format.

use std::{
    collections::HashSet,
    fmt,
    fs::{self, File},
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::Context;
use bridge_protocol::{Format, Time};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Config;

const FORMAT: Format = Format(1);
const ID_LENGTH: usize = 64;
/// The file in a conversation's directory that has its project's path, or nothing if it has none.
const PROJECT_FILE: &str = "project";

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

/// Those that can be resumed in this project, newest first.
pub fn sessions(config: &Config) -> Vec<Summary> {
    let folders = [folder(config), top_folder(config)];
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let ids: HashSet<SessionId> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    let mut sessions: Vec<_> = ids.iter().filter_map(|id| id.summary(config)).collect();
    sessions.sort_by_key(|it| std::cmp::Reverse(it.updated_at));
    sessions
}

fn top_folder(config: &Config) -> PathBuf {
    config.data_dir.join("sessions")
}

/// Where this project's conversations are. The dot keeps its name apart from every id.
fn folder(config: &Config) -> PathBuf {
    let Some(project) = &config.project_dir else { return top_folder(config) };
    let hash = hex::encode(&Sha256::digest(project.as_os_str().as_encoded_bytes())[..8]);
    let name = project.file_name().unwrap_or_default().to_string_lossy();
    top_folder(config).join(format!("{name:.40}.{hash}"))
}

impl SessionId {
    /// `prefix` is one of ours, and fit for an id.
    pub fn random(prefix: &str) -> Self {
        Self(format!("{prefix}-{:.12}", uuid::Uuid::new_v4().simple().to_string()))
    }

    /// A conversation with no record of its project can be resumed from any, by its id. `default`
    /// is the exception, because nobody chose that id.
    pub(crate) fn dir(&self, config: &Config) -> PathBuf {
        let (own, top) = (folder(config).join(&self.0), top_folder(config).join(&self.0));
        let is_unclaimed = top.exists() && !top.join(PROJECT_FILE).exists();
        if is_unclaimed && !own.exists() && *self != Self::default() { top } else { own }
    }

    pub(crate) fn summary(&self, config: &Config) -> Option<Summary> {
        let files = fs::read_dir(self.dir(config)).ok()?.flatten();
        let last = files.filter_map(|file| file.metadata().ok()?.modified().ok()).max()?;
        Some(Summary { session_id: self.clone(), updated_at: last.into() })
    }

    /// Makes its directory, unless that is there. From now on it belongs to this project.
    pub(crate) fn create(&self, config: &Config) -> anyhow::Result<PathBuf> {
        let (found, dir) = (self.dir(config), folder(config).join(&self.0));
        let unwritable = || format!("cannot write to {} (BRIDGE_DATA_DIR)", dir.display());
        if found != dir {
            check_format(&found)?;
            drop(self.lock(config)?);
            bridge_disk::create_private_dir(&folder(config))
                .and_then(|()| fs::rename(found, &dir))
                .with_context(unwritable)?;
        }
        bridge_client::create_store(&dir, FORMAT)?;
        bridge_disk::create_private_dir(&dir.join("workdir")).with_context(unwritable)?;
        if !dir.join(PROJECT_FILE).exists() {
            let project = config.project_dir.clone().unwrap_or_default();
            bridge_disk::write_private(&dir.join(PROJECT_FILE), project.display().to_string())
                .with_context(unwritable)?;
        }
        Ok(dir)
    }

    /// It is held for as long as the conversation is open.
    pub(crate) fn lock(&self, config: &Config) -> anyhow::Result<File> {
        let lock = bridge_disk::try_lock(&self.dir(config).join("lock"))?;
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
