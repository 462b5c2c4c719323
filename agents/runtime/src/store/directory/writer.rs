//! Writes to a conversation's directory. No write awaits anything, so a turn that is cancelled leaves
//! the same messages in memory and on disk.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Context;
use async_trait::async_trait;
use bridge_llm::Message;

use super::{jsonl::Jsonl, sqlite::Sqlite};
use crate::store::{TurnLog, Writer};

pub(super) struct DirectoryWriter {
    messages: Messages,
    log: PathBuf,
    /// The lock keeps other writers out, so the messages are read only once.
    is_loaded: bool,
    _lock: File,
}

/// The file that has a conversation's messages.
pub(super) enum Messages {
    Lines(Jsonl),
    Rows(Sqlite),
}

impl Messages {
    /// The file that is there, or else one of the preferred kind.
    pub(super) fn find(dir: &Path, prefers_sqlite: bool) -> Self {
        let (rows, lines) = (dir.join("messages.db"), dir.join("messages.jsonl"));
        if rows.exists() || (prefers_sqlite && !lines.exists()) {
            Self::Rows(Sqlite::new(rows))
        } else {
            Self::Lines(Jsonl(lines))
        }
    }

    pub(super) fn load(&self) -> anyhow::Result<Vec<Message>> {
        let messages = match self {
            Self::Lines(file) => file.load(),
            Self::Rows(file) => file.load(),
        };
        messages.with_context(|| format!("cannot read {}", self.path().display()))
    }

    fn path(&self) -> &Path {
        match self {
            Self::Lines(Jsonl(path)) => path,
            Self::Rows(file) => &file.path,
        }
    }

    fn unwritable(&self) -> String {
        format!("cannot write to {}", self.path().display())
    }
}

impl DirectoryWriter {
    pub(super) fn new(messages: Messages, log: PathBuf, lock: File) -> Self {
        Self { messages, log, is_loaded: false, _lock: lock }
    }
}

#[async_trait]
impl Writer for DirectoryWriter {
    fn path(&self) -> Option<&Path> {
        Some(self.messages.path())
    }

    async fn begin_turn(&mut self, messages: &mut Vec<Message>) -> anyhow::Result<TurnLog> {
        if !self.is_loaded {
            *messages = self.messages.load()?;
            self.is_loaded = true;
        }
        let open = || {
            let mut file = File::options().create(true).append(true).open(&self.log)?;
            let is_empty = file.metadata()?.len() == 0;
            // A crash may have left half a line.
            file.write_all(if is_empty { b"" } else { b"\n" })?;
            std::io::Result::Ok(TurnLog { output: Box::new(file), is_empty })
        };
        open().with_context(|| format!("cannot write to {}", self.log.display()))
    }

    async fn append(&mut self, message: &Message) -> anyhow::Result<()> {
        let appended = match &mut self.messages {
            Messages::Lines(file) => file.append(message),
            Messages::Rows(file) => file.append(message),
        };
        appended.with_context(|| self.messages.unwritable())
    }

    fn archive(&self) -> anyhow::Result<Option<PathBuf>> {
        let dir = self.messages.path().with_file_name("transcripts");
        let path = dir.join(chrono::Utc::now().format("%Y%m%dT%H%M%S%.6fZ.jsonl").to_string());
        bridge_disk::create_private_dir(&dir)?;
        let archived = Jsonl(path.clone()).replace(&self.messages.load()?);
        archived.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Some(path))
    }

    async fn replace(&mut self, messages: &[Message]) -> anyhow::Result<()> {
        let replaced = match &mut self.messages {
            Messages::Lines(file) => file.replace(messages),
            Messages::Rows(file) => file.replace(messages),
        };
        replaced.with_context(|| self.messages.unwritable())
    }
}
