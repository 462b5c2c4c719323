//! A conversation's directory: its messages, its log, its title, its project, its lock and the
//! version of its format.

mod jsonl;
mod sqlite;
mod writer;

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use anyhow::Context;
use async_trait::async_trait;
use bridge_llm::Message;
use bridge_protocol::Format;

use self::writer::{DirectoryWriter, Messages};
use super::{LogLines, Store, Writer};
use crate::{
    config::{Config, Storage},
    session::{InUse, SessionId, Summary},
};

const FORMAT: Format = Format(1);
/// Holds the path of the conversation's project, and is empty if the conversation has none.
const PROJECT_FILE: &str = "project";
const TITLE_FILE: &str = "title";
const LOG_FILE: &str = "log.jsonl";

pub(super) struct Directory {
    id: SessionId,
    /// Where the conversation belongs, among those of its project.
    home: PathBuf,
    /// Where it is if it has no project, or no record of one.
    top: PathBuf,
    project: PathBuf,
    prefers_sqlite: bool,
}

pub(super) fn list(config: &Config) -> Vec<Summary> {
    let folders = [project_sessions_dir(config), sessions_dir(config)];
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let ids: HashSet<SessionId> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    ids.into_iter().filter_map(|id| Directory::new(id, config).read_summary()).collect()
}

fn sessions_dir(config: &Config) -> PathBuf {
    config.data_dir.join("sessions")
}

/// Where this project's conversations are. The dot in the folder's name keeps it apart from every
/// id.
fn project_sessions_dir(config: &Config) -> PathBuf {
    let Some(project) = &config.project_dir else { return sessions_dir(config) };
    let hash = bridge_disk::name_for(project);
    let name = project.file_name().unwrap_or_default().to_string_lossy();
    sessions_dir(config).join(format!("{name:.40}.{hash:.16}"))
}

impl Directory {
    pub(super) fn new(id: SessionId, config: &Config) -> Self {
        Self {
            home: project_sessions_dir(config).join(id.to_string()),
            top: sessions_dir(config).join(id.to_string()),
            project: config.project_dir.clone().unwrap_or_default(),
            prefers_sqlite: matches!(config.storage, Storage::Sqlite),
            id,
        }
    }

    pub(super) fn exists(&self) -> bool {
        self.path().exists()
    }

    /// A conversation with no record of its project can be resumed from any project, by its id.
    /// `default` is the exception, because nobody chose that id.
    fn path(&self) -> &Path {
        let Self { id, home, top, .. } = self;
        let is_unclaimed = top.exists() && !top.join(PROJECT_FILE).exists();
        if is_unclaimed && !home.exists() && *id != SessionId::default() { top } else { home }
    }

    fn read_summary(&self) -> Option<Summary> {
        let dir = self.path();
        let files = fs::read_dir(dir).ok()?.flatten().filter(|it| it.file_name() != TITLE_FILE);
        let last = files.filter_map(|file| file.metadata().ok()?.modified().ok()).max()?;
        Some(Summary {
            session_id: self.id.clone(),
            updated_at: last.into(),
            title: fs::read_to_string(dir.join(TITLE_FILE)).ok(),
            waiting: false,
        })
    }

    /// Makes the directory if it is missing, and claims the conversation for this project.
    fn claim(&self) -> anyhow::Result<()> {
        let (found, dir) = (self.path(), &self.home);
        let unwritable = || format!("cannot write to {} (BRIDGE_DATA_DIR)", dir.display());
        if found != dir {
            self.check_format()?;
            // The directory must not move while another process has it open.
            drop(self.lock()?);
            bridge_disk::create_private_dir(dir.parent().unwrap_or(dir))
                .and_then(|()| fs::rename(found, dir))
                .with_context(unwritable)?;
        }
        bridge_client::create_store(dir, FORMAT)?;
        bridge_disk::create_private_dir(&self.workdir()).with_context(unwritable)?;
        if !dir.join(PROJECT_FILE).exists() {
            bridge_disk::write_private(&dir.join(PROJECT_FILE), self.project.display().to_string())
                .with_context(unwritable)?;
        }
        Ok(())
    }

    /// Keeps other processes from opening the conversation, until the returned file is dropped.
    fn lock(&self) -> anyhow::Result<File> {
        let lock = bridge_disk::try_lock(&self.path().join("lock"))?;
        lock.ok_or_else(|| InUse::Open(self.id.clone()).into())
    }

    fn check_format(&self) -> anyhow::Result<()> {
        bridge_client::check_store(self.path(), FORMAT).map(drop)
    }
}

#[async_trait]
impl Store for Directory {
    async fn summary(&self) -> anyhow::Result<Option<Summary>> {
        Ok(self.read_summary())
    }

    async fn create(&self) -> anyhow::Result<()> {
        self.claim()
    }

    async fn set_title(&self, title: String) -> anyhow::Result<()> {
        let path = self.path().join(TITLE_FILE);
        bridge_disk::write_private(&path, title)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    async fn delete(&self) -> anyhow::Result<()> {
        self.check_format()?;
        let (dir, _lock) = (self.path(), self.lock()?);
        fs::remove_dir_all(dir).with_context(|| format!("cannot remove {}", dir.display()))
    }

    async fn messages(&self) -> anyhow::Result<Vec<Message>> {
        if !self.exists() {
            return Ok(Vec::new());
        }
        self.check_format()?;
        Messages::find(self.path(), self.prefers_sqlite).load()
    }

    async fn read_log(&self, offset: u64) -> anyhow::Result<Option<LogLines>> {
        let file = bridge_disk::if_found(File::open(self.path().join(LOG_FILE)))?;
        let Some(mut file) = file else { return Ok(None) };
        if offset == 0 {
            self.check_format()?;
        }
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(offset))?;
        file.read_to_end(&mut bytes)?;
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
        let end = offset + bytes.len() as u64;
        Ok((end > 0).then_some(LogLines { bytes, end }))
    }

    fn open_writer(&self) -> anyhow::Result<Box<dyn Writer>> {
        self.claim()?;
        let lock = self.lock()?;
        let messages = Messages::find(&self.home, self.prefers_sqlite);
        Ok(Box::new(DirectoryWriter::new(messages, self.home.join(LOG_FILE), lock)))
    }

    fn workdir(&self) -> PathBuf {
        self.home.join("workdir")
    }
}
