//! A backup is a SQLite file with the hub's tables and the bytes of its files. Backing up and
//! restoring are therefore the same copy, in opposite directions.

use std::{
    fs::File,
    io::{Read, Write},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use bridge_core::FileRecord;
use bridge_protocol::Stats;
use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempPath};

use super::{
    Batch, CHUNK_BYTES, MIGRATIONS, Snapshot, Storage, Store, blob_path,
    engine::Engine,
    postgres::Postgres,
    sqlite::{Kind, Sqlite},
    tables::Table,
    value::Row,
};
use crate::data_dir;

/// Rows are inserted in groups of about this size.
const BULK_BYTES: usize = 4 << 20;

/// All other tables are copied row by row. Of the head, only the counters and the sums are copied. The feed is
/// for running replicas, and chunks are copied with their files. Sign-ins stay out so that a
/// restore cannot bring back a used link or an ended session.
const NOT_COPIED: [&str; 4] = ["head", "feed", "chunks", "sign_ins"];
/// A hub writes to these tables just by starting, and the backup's rows replace those.
const WRITTEN_AT_START: [&str; 4] = ["facts", "sessions", "waits", "token_changes"];

/// The source or the target of a copy.
struct Side<'a> {
    db: &'a dyn Engine,
    /// The directory with the bytes of files, unless they are in the database.
    files: Option<PathBuf>,
}

impl Storage {
    /// Writes all that the store holds at one moment to a new file, while hubs go on serving. The
    /// backup has the store's format, so it can be taken before an upgrade migrates that.
    pub fn back_up(&self, file: &Path) -> anyhow::Result<Stats> {
        ensure!(!file.exists(), "{} already exists; a backup replaces nothing", file.display());
        let (format, source) = self.existing().with_context(|| format!("cannot read {self}"))?;
        let write = || {
            let dir = std::path::absolute(file)?.parent().context("it is no file")?.to_owned();
            ensure!(dir.is_dir(), "there is no directory {}", dir.display());
            let draft = NamedTempFile::new_in(&dir)?.into_temp_path();
            let backup = Sqlite::create_backup(&draft, format)?;
            let stats = copy(self.side(&*source), Side { db: &backup, files: None }, format)?;
            drop(backup);
            draft.persist_noclobber(file)?;
            data_dir::sync(&dir)?;
            anyhow::Ok(stats)
        };
        write().with_context(|| format!("cannot back up to {}", file.display()))
    }

    /// Fills an empty store from a backup, wholly or not at all.
    pub fn restore(&self, file: &Path) -> anyhow::Result<Stats> {
        let unreadable = || format!("cannot read the backup {}", file.display());
        let mut source = Sqlite::open_backup(file).with_context(unreadable)?;
        let mut _migrated = None;
        if source.format(Kind::Backup)? < MIGRATIONS.len() {
            let path = _migrated.insert(self.scratch_copy(file)?);
            source = Sqlite::prepare(path, Kind::Backup).with_context(unreadable)?;
        }
        let _lock = match self.files() {
            Some(files) => {
                data_dir::prepare(&self.data_dir)?;
                data_dir::prepare(&files)?;
                Some(data_dir::lock(&self.data_dir)?)
            }
            None => None,
        };
        let target = Store::open(self)?;
        copy(Side { db: &source, files: None }, self.side(&*target.db), MIGRATIONS.len())
            .with_context(|| format!("cannot restore into {self}"))
    }

    /// An older backup is migrated in a copy, so that the release that made it can still read it.
    fn scratch_copy(&self, file: &Path) -> anyhow::Result<TempPath> {
        data_dir::prepare(&self.data_dir)?;
        let mut copy = NamedTempFile::new_in(&self.data_dir)?;
        std::io::copy(&mut File::open(file)?, &mut copy).with_context(|| {
            format!("cannot copy the backup to {} to migrate it", self.data_dir.display())
        })?;
        Ok(copy.into_temp_path())
    }

    /// Opens the database without creating or migrating it, and returns its format too.
    fn existing(&self) -> anyhow::Result<(usize, Box<dyn Engine>)> {
        let (format, db): (_, Box<dyn Engine>) = match &self.postgres {
            Some(url) => {
                let db = Postgres::new(url);
                (db.format()?, Box::new(db))
            }
            None => {
                ensure!(self.sqlite_path().exists(), "no hub has kept data there");
                let db = Sqlite::connect(&self.sqlite_path())?;
                (db.format(Kind::Hub)?, Box::new(db))
            }
        };
        ensure!(format > 0, "no hub has kept data there");
        Ok((format, db))
    }

    fn side<'a>(&self, db: &'a dyn Engine) -> Side<'a> {
        Side { db, files: self.files() }
    }
}

fn copy(from: Side, to: Side, format: usize) -> anyhow::Result<Stats> {
    let mut batch = Batch::begin(to.db)?;
    for table in [Table::Agents, Table::Tasks, Table::Files, Table::Tokens] {
        let name = table.shape().name;
        ensure!(
            !to.db.exists(&format!("SELECT '' FROM {name} LIMIT 1"), &[])?,
            "it is not empty: it has {name}"
        );
    }
    from.db.begin_read()?;
    let head = Snapshot(from.db).head()?;
    (batch.head.counters, batch.head.stored) = (head.counters, head.stored);
    // The names come from our own schema and never from a backup's, since they go into statements.
    for (table, columns) in Sqlite::create_backup(":memory:".as_ref(), format)?.tables()? {
        if WRITTEN_AT_START.contains(&&*table) {
            to.db.execute(&format!("DELETE FROM {table}"), &[])?;
        }
        if !NOT_COPIED.contains(&&*table) {
            copy_rows(from.db, to.db, &table, &columns)?;
        }
    }
    for record in from.db.all("SELECT record FROM files", &[], Row::record::<FileRecord>)? {
        copy_bytes(&from, &to, &record)
            .with_context(|| format!("cannot copy the file {}", record.file.id))?;
    }
    to.files.as_deref().map(data_dir::sync).transpose()?;
    let stats = batch.head.counters.stats;
    batch.commit()?;
    Ok(stats)
}

fn copy_rows(from: &dyn Engine, to: &dyn Engine, table: &str, columns: &str) -> super::Result<()> {
    let (mut rows, mut size) = (Vec::new(), 0);
    from.each(&format!("SELECT {columns} FROM {table}"), &[], &mut |row| {
        size += rows.push_mut(row).size();
        if size >= BULK_BYTES {
            size = 0;
            to.insert(table, columns, std::mem::take(&mut rows))?;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    to.insert(table, columns, rows)
}

fn copy_bytes(
    from: &Side,
    to: &Side,
    FileRecord { file, blob, .. }: &FileRecord,
) -> anyhow::Result<()> {
    let path = |side: &Side| side.files.as_deref().map(|dir| blob_path(dir, *blob));
    let source =
        path(from).map(File::open).transpose().context("if it was pruned just now, try again")?;
    let mut target = path(to).as_deref().map(bridge_disk::open_private).transpose()?;
    let mut hash = Sha256::new();
    for number in 0..(file.size as usize).div_ceil(CHUNK_BYTES) {
        let mut bytes = Vec::new();
        match &source {
            Some(source) => _ = source.take(CHUNK_BYTES as u64).read_to_end(&mut bytes)?,
            None => bytes = Snapshot(from.db).chunk(*blob, number)?.unwrap_or_default(),
        }
        hash.update(&bytes);
        match &mut target {
            Some(target) => target.write_all(&bytes)?,
            None => Snapshot(to.db).add_chunk(*blob, number, &bytes)?,
        }
    }
    ensure!(hex::encode(hash.finalize()) == file.sha256, "it is damaged: its SHA-256 has changed");
    Ok(target.iter().try_for_each(File::sync_all)?)
}
