//! The store loads and saves records, and knows no rule about how they change. Its schema and its
//! queries are written once, for SQLite and PostgreSQL alike.

mod batch;
mod charges;
mod chunks;
mod copy;
mod counts;
mod dependents;
mod engine;
mod error;
mod facts;
mod feed;
mod head;
mod inbox;
mod ledger;
mod leftovers;
mod log;
mod owners;
mod page;
mod postgres;
mod queries;
mod readers;
mod search;
mod sign_ins;
mod sqlite;
mod statements;
mod tables;
mod task_lists;
mod tokens;
mod value;
mod visibility;

use std::{
    fmt::{self, Display},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use uuid::Uuid;

pub(crate) use batch::Batch;
pub(crate) use chunks::CHUNK_BYTES;
pub(crate) use error::failure;
pub(crate) use feed::{Commit, LastSeen};
pub(crate) use head::Replica;
pub(crate) use leftovers::Cutoffs;
pub(crate) use page::Page;
pub use postgres::PostgresUrl;
pub(crate) use queries::Snapshot;
pub(crate) use readers::Readers;
pub(crate) use search::Segment;
pub(crate) use task_lists::TaskFilter;
pub(crate) use tokens::{LOCAL, TokenAction};
pub use tokens::{TokenChange, TokenInfo};

use self::{
    engine::Engine,
    error::PublicCause,
    postgres::Postgres,
    sqlite::{Kind, Sqlite},
};
use crate::{data_dir, error::ServerError};

/// Entry N takes a database from format N to N + 1. A released entry never changes.
const MIGRATIONS: &[&str] =
    &[include_str!("store/format-1.sql"), include_str!("store/format-2.sql")];

/// The store's own failures are all of the kind `unavailable`.
pub(crate) type Result<T> = std::result::Result<T, ServerError>;

/// Where a hub keeps its data.
#[derive(Clone)]
pub struct Storage {
    pub data_dir: PathBuf,
    /// Without PostgreSQL, the hub uses SQLite in the data directory.
    pub postgres: Option<PostgresUrl>,
}

/// A connection that writes. Its calls block, so they must not be made on an async runtime's
/// thread.
pub(crate) struct Store {
    db: Box<dyn Engine>,
}

impl Storage {
    /// The directory with the bytes of files, unless they are in the database.
    pub(crate) fn files(&self) -> Option<PathBuf> {
        self.postgres.is_none().then(|| self.data_dir.join("files"))
    }

    /// Whether a hub is running on the data directory.
    pub fn is_in_use(&self) -> bool {
        data_dir::is_locked(&self.data_dir)
    }

    fn sqlite_path(&self) -> PathBuf {
        self.data_dir.join("hub.db")
    }

    fn connect(&self) -> Result<Box<dyn Engine>> {
        Ok(match &self.postgres {
            Some(url) => Box::new(Postgres::new(url)),
            None => Box::new(Sqlite::connect(&self.sqlite_path()).map_err(failure)?),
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

    /// Makes another connection to a database that [`Self::open`] has prepared.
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

    /// Reads without a transaction, which is enough for a single query.
    pub(crate) fn latest(&self) -> Snapshot<'_> {
        Snapshot(&*self.db)
    }
}

/// Where a file's bytes are, within [`Storage::files`].
pub(crate) fn blob_path(dir: &Path, name: Uuid) -> PathBuf {
    dir.join(name.simple().to_string())
}

/// The end of a migration to the newest format, before its commit. A hub cannot start without its agents
/// and open tasks, so this reads them, and a damaged store is left as it was.
fn finish_migration(db: &dyn Engine) -> Result<()> {
    let (agents, _open_tasks) = Snapshot(db).live_records()?;
    dependents::fill(db)?;
    owners::fill(db, &agents)?;
    charges::fill(db)?;
    ledger::fill_if_empty(db, &agents)
}

fn require_known_format(format: usize) -> anyhow::Result<usize> {
    let newest = MIGRATIONS.len();
    ensure!(
        format <= newest,
        PublicCause(format!(
            "it has format {format}, which is newer than this agent-bridge reads (up to {newest}); \
             upgrade agent-bridge"
        ))
    );
    Ok(format)
}
