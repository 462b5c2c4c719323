//! The store. It loads and saves records and knows no transition. Its schema and its queries are
//! written once, for SQLite and PostgreSQL alike.

mod batch;
mod chunks;
mod copy;
mod engine;
mod facts;
mod feed;
mod head;
mod inbox;
mod leftovers;
mod page;
mod postgres;
mod queries;
mod readers;
mod sign_ins;
mod sqlite;
mod tables;
mod task_lists;
mod tokens;
mod value;

use std::{
    fmt::{self, Display},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use bridge_protocol::Error;

pub(crate) use batch::Batch;
pub(crate) use chunks::CHUNK_BYTES;
pub(crate) use feed::{Commit, Signs};
pub(crate) use head::Replica;
pub(crate) use leftovers::Cutoffs;
pub(crate) use page::Page;
pub use postgres::PostgresUrl;
pub(crate) use queries::Snapshot;
pub(crate) use readers::Readers;
pub(crate) use task_lists::TaskFilter;
pub use tokens::TokenInfo;
use uuid::Uuid;

use self::{
    engine::Engine,
    postgres::Postgres,
    sqlite::{Kind, Sqlite},
};
use crate::data_dir;

/// Entry N takes a database from format N to N + 1. A released entry never changes.
const MIGRATIONS: &[&str] =
    &[include_str!("store/format-1.sql"), include_str!("store/format-2.sql")];

/// The store's own failures are all of the kind `unavailable`.
pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Where a hub keeps its data.
#[derive(Clone)]
pub struct Storage {
    pub data_dir: PathBuf,
    /// `None` is SQLite, in the data directory.
    pub postgres: Option<PostgresUrl>,
}

/// The connection that writes. Its calls block, and must not be made on an async runtime's thread.
pub(crate) struct Store {
    db: Box<dyn Engine>,
}

impl Storage {
    /// The directory with the bytes of files, unless they are in the database.
    pub(crate) fn files(&self) -> Option<PathBuf> {
        self.postgres.is_none().then(|| self.data_dir.join("files"))
    }

    fn sqlite_path(&self) -> PathBuf {
        self.data_dir.join("hub.db")
    }

    fn connect(&self) -> Result<Box<dyn Engine>> {
        Ok(match &self.postgres {
            Some(url) => Box::new(Postgres::new(url)),
            None => Box::new(Sqlite::connect(&self.sqlite_path()).map_err(unavailable)?),
        })
    }
}

impl Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.postgres {
            Some(url) => url.fmt(f),
            None => write!(f, "the database {}", self.sqlite_path().display()),
        }
    }
}

impl Store {
    /// Creates or migrates the database as needed.
    pub(crate) fn open(storage: &Storage) -> anyhow::Result<Self> {
        let db: anyhow::Result<Box<dyn Engine>> = match &storage.postgres {
            Some(url) => Postgres::new(url).prepare().map(|db| Box::new(db) as _),
            None => {
                data_dir::prepare(&storage.data_dir)?;
                Sqlite::prepare(&storage.sqlite_path(), Kind::Hub).map(|db| Box::new(db) as _)
            }
        };
        Ok(Self { db: db.with_context(|| format!("cannot open {storage}"))? })
    }

    /// Another connection to a database that has been opened.
    pub(crate) fn connect(storage: &Storage) -> Result<Self> {
        Ok(Self { db: storage.connect()? })
    }

    /// Takes the write lock.
    pub(crate) fn begin(&mut self) -> Result<Batch<'_>> {
        Batch::begin(&*self.db)
    }

    /// Runs queries that all see the same moment.
    pub(crate) fn read<T>(&mut self, queries: impl FnOnce(Snapshot) -> Result<T>) -> Result<T> {
        Snapshot::take(&*self.db, queries)
    }

    /// For a single query, which needs no transaction.
    pub(crate) fn latest(&self) -> Snapshot<'_> {
        Snapshot(&*self.db)
    }
}

/// Where a file's bytes are, within [`Storage::files`].
pub(crate) fn blob_path(dir: &Path, name: Uuid) -> PathBuf {
    dir.join(name.simple().to_string())
}

/// What a caller is told when the store fails. The log has the same cause.
fn unavailable(cause: impl Display) -> Error {
    Error::unavailable(format!("The hub cannot use its database: {cause}. Try again later."))
}

fn require_known_format(format: usize) -> anyhow::Result<usize> {
    ensure!(
        format <= MIGRATIONS.len(),
        "it has format {format}, which is newer than this agent-bridge reads (up to {}); upgrade \
         agent-bridge",
        MIGRATIONS.len(),
    );
    Ok(format)
}
