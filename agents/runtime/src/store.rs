//! Where a conversation is kept: in a directory of this machine, or in a database that several
//! machines share.

mod directory;
#[cfg(feature = "mongodb")]
mod mongo;

use std::{
    cmp::Reverse,
    future::pending,
    io::Write,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use bridge_llm::Message;

use self::directory::Directory;
use crate::{
    config::{Config, Storage},
    session::{SessionId, Summary},
    turn::Event,
};

/// One conversation, which need not exist. Any process may read it, but only a [`Writer`] adds to it.
#[async_trait]
pub(crate) trait Store: Send + Sync {
    /// Returns `None` if there is no such conversation.
    async fn summary(&self) -> anyhow::Result<Option<Summary>>;
    /// A conversation that exists is left as it is.
    async fn create(&self) -> anyhow::Result<()>;
    async fn set_title(&self, title: String) -> anyhow::Result<()>;
    /// Removes all that the conversation has, unless it is in use.
    async fn delete(&self) -> anyhow::Result<()>;
    async fn messages(&self) -> anyhow::Result<Vec<Message>>;
    /// The log from `offset` to its last whole line, or `None` if the conversation has no log.
    async fn read_log(&self, offset: u64) -> anyhow::Result<Option<LogLines>>;
    fn open_writer(&self) -> anyhow::Result<Box<dyn Writer>>;
    /// Where the agent works if it has no project.
    fn workdir(&self) -> PathBuf;

    /// The open requests of a turn that another process runs, or `None` if none runs one.
    async fn turn_elsewhere(&self) -> anyhow::Result<Option<Vec<Event>>> {
        Ok(None)
    }

    /// Leaves a message for that process, and returns whether there is one. A message that answers
    /// a `request` closes it, and is not left unless the request is open.
    async fn tell_turn(&self, _message: String, _request: Option<&str>) -> anyhow::Result<bool> {
        Ok(false)
    }

    /// Shows other processes the open requests of this one's turn, and takes their messages.
    async fn hear_others(&self, _requests: Vec<Event>) -> anyhow::Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Waits until it is time to look for what other processes have done.
    async fn next_poll(&self) {
        pending().await
    }
}

/// A write is durable when it returns. One that is cancelled may or may not take effect, and the
/// next `begin_turn` finds out which.
#[async_trait]
pub(crate) trait Writer: Send + Sync {
    /// The file that holds the messages, if there is one.
    fn path(&self) -> Option<&Path>;
    /// Brings `messages` up to date. No other process begins a turn until the log is dropped.
    async fn begin_turn(&mut self, messages: &mut Vec<Message>) -> anyhow::Result<TurnLog>;
    /// Waits until other processes can tell that the last turn, whose log was dropped, is over.
    async fn settle(&mut self) {}
    async fn append(&mut self, message: &Message) -> anyhow::Result<()>;
    /// Keeps the stored messages beyond the next `replace`. Returns the file that has them, if any.
    fn archive(&self) -> anyhow::Result<Option<PathBuf>>;
    async fn replace(&mut self, messages: &[Message]) -> anyhow::Result<()>;
}

/// The end of a conversation's log. Each write to it must be of whole lines.
pub(crate) struct TurnLog {
    pub(crate) output: Box<dyn Write + Send>,
    pub(crate) is_empty: bool,
}

pub(crate) struct LogLines {
    pub(crate) bytes: Vec<u8>,
    /// The offset of what follows.
    pub(crate) end: u64,
}

/// A conversation stays with the store that it began in.
pub(crate) fn of(id: &SessionId, config: &Config) -> Box<dyn Store> {
    let directory = Directory::new(id.clone(), config);
    match &config.storage {
        Storage::File | Storage::Sqlite => Box::new(directory),
        #[cfg(feature = "mongodb")]
        Storage::MongoDb(_) if directory.exists() => Box::new(directory),
        #[cfg(feature = "mongodb")]
        Storage::MongoDb(database) => Box::new(mongo::Shared::new(database, id, config)),
    }
}

/// This project's conversations, newest first, without those of pipelines' steps.
pub async fn sessions(config: &Config) -> anyhow::Result<Vec<Summary>> {
    let mut sessions = match &config.storage {
        Storage::File | Storage::Sqlite => Vec::new(),
        #[cfg(feature = "mongodb")]
        Storage::MongoDb(database) => mongo::list(database, config).await?,
    };
    let local = directory::list(config);
    sessions.retain(|it: &Summary| local.iter().all(|own| own.session_id != it.session_id));
    sessions.extend(local);
    sessions.retain(|it| !it.session_id.is_for_step());
    sessions.sort_by_key(|it| Reverse(it.updated_at));
    Ok(sessions)
}
