//! The SQLite engine: one file, in WAL mode with full sync.

use std::{ops::ControlFlow, path::Path, time::Duration};

use anyhow::ensure;
use bridge_protocol::Time;
use rusqlite::{
    Connection, OpenFlags, ToSql,
    config::DbConfig,
    params_from_iter,
    types::{Assign, ValueRef},
};

use super::{
    MIGRATIONS, Result,
    engine::Engine,
    error::failure,
    finish_migration,
    head::Head,
    require_known_format,
    statements::insertion,
    tables::Table,
    value::{Row, Value},
};

/// A database up to this size is checked whole when it is opened. Checking a larger database would
/// take too long, so damage there shows only when it is read.
const CHECKED_BYTES: u64 = 32 << 20;
/// A checkpoint copies the write-ahead log into the database once the log has this many pages of 4 KiB. Commits
/// rewrite the same few pages, so a checkpoint of a long log costs little more than one of a short log.
const LONG_LOG_PAGES: i32 = 4000;
const SHORT_LOG_PAGES: i32 = 1000;
/// On a disk with less room than this the log is kept short, or it could fill the disk before its checkpoint.
const ROOM_FOR_LONG_LOG: u64 = 1 << 30;
/// How long a write waits for `agent-bridge token`, or that command for the hub.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Sqlite(Connection);

/// The file's application id, which tells a hub's database, a backup and another program's database
/// apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// "ABrg"
    Hub = 0x4142_7267,
    /// "ABbk"
    Backup = 0x4142_626b,
}

impl Sqlite {
    /// Creates or migrates the database as needed.
    pub(super) fn prepare(path: &Path, kind: Kind) -> anyhow::Result<Self> {
        // SQLite gives its log files the same mode as the database's file.
        if !path.exists() {
            bridge_disk::open_private(path)?;
        }
        let db = Self::connect(path)?;
        let is_current = db.format(kind)? == MIGRATIONS.len();
        if path.metadata()?.len() <= CHECKED_BYTES {
            db.check()?;
        }
        if kind == Kind::Hub {
            db.0.pragma_update(None, "journal_mode", "WAL")?;
        }
        if !is_current {
            db.migrate(kind, MIGRATIONS.len())?;
        }
        Ok(db)
    }

    /// Makes an empty file into an empty backup of this format.
    pub(super) fn create_backup(path: &Path, format: usize) -> anyhow::Result<Self> {
        let db = Self::connect(path)?;
        db.migrate(Kind::Backup, format)?;
        Ok(db)
    }

    pub(super) fn open_backup(path: &Path) -> anyhow::Result<Self> {
        ensure!(path.is_file(), "there is no such file");
        let db = Self(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?);
        ensure!(db.format(Kind::Backup)? > 0, "it is empty");
        db.check()?;
        Ok(db)
    }

    pub(super) fn connect(path: &Path) -> rusqlite::Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(path, flags)?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        // Without this, a statement with a parameter in its LIMIT is planned anew each time that it
        // runs.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        db.set_prepared_statement_cache_capacity(64);
        db.pragma_update(None, "synchronous", "FULL")?;
        // Without this, a sync on macOS stops at the drive's cache.
        db.pragma_update(None, "fullfsync", true)?;
        Ok(Self(db))
    }

    /// Returns 0 for an empty database. This only reads, so a database that the hub must not change
    /// is left as it was.
    pub(super) fn format(&self, kind: Kind) -> anyhow::Result<usize> {
        let (application, format, tables): (i32, usize, usize) = self.0.query_row(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
             FROM pragma_application_id, pragma_user_version",
            [],
            |row| row.try_into(),
        )?;
        let complaint = match kind {
            Kind::Hub if application == Kind::Backup as i32 => {
                "it is a backup, which `agent-bridge restore` reads"
            }
            Kind::Hub => "it is another program's database",
            Kind::Backup => "it was not made by `agent-bridge backup`",
        };
        ensure!(application == kind as i32 || tables == 0, complaint);
        require_known_format(format)
    }

    /// Each table's name, with the list of its columns.
    pub(super) fn tables(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT tables.name, group_concat(columns.name, ', ')
                   FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
                   WHERE tables.type = 'table' GROUP BY 1";
        <dyn Engine>::all(self, sql, &[], |row| Ok((row.text(0)?.into(), row.text(1)?.into())))
    }

    fn check(&self) -> anyhow::Result<()> {
        let finding: String = self.0.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        ensure!(finding == "ok", "it is damaged: {}", finding.lines().last().unwrap_or_default());
        Ok(())
    }

    fn migrate(&self, kind: Kind, format: usize) -> anyhow::Result<()> {
        self.0.execute_batch("BEGIN IMMEDIATE")?;
        // The format is read again under the lock, because another process may have migrated first.
        for migration in &MIGRATIONS[self.format(kind)?..format] {
            self.0.execute_batch(migration)?;
        }
        Head::create(self)?;
        if format == MIGRATIONS.len() {
            finish_migration(self)?;
        }
        self.0.pragma_update(None, "application_id", kind as i32)?;
        self.0.pragma_update(None, "user_version", format)?;
        Ok(self.commit()?)
    }

    fn fit_log_to_disk(&self) -> rusqlite::Result<()> {
        let room = self.0.path().and_then(|path| fs4::available_space(path).ok());
        let pages = if room >= Some(ROOM_FOR_LONG_LOG) { LONG_LOG_PAGES } else { SHORT_LOG_PAGES };
        self.0.pragma_update(None, "wal_autocheckpoint", pages)
    }

    /// Runs a statement once for each row, and returns the rows for which it changed nothing.
    fn for_each<'a>(
        &self,
        sql: &str,
        rows: impl IntoIterator<Item = &'a Row>,
    ) -> Result<Vec<&'a Row>> {
        let (mut statement, mut unmatched) =
            (self.0.prepare_cached(sql).map_err(failure)?, Vec::new());
        for row in rows {
            if statement.execute(params_from_iter(&row.0)).map_err(failure)? == 0 {
                unmatched.push(row);
            }
        }
        Ok(unmatched)
    }
}

impl Engine for Sqlite {
    fn each(
        &self,
        sql: &str,
        params: &[Value],
        take: &mut dyn FnMut(Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql).map_err(failure)?;
        let width = statement.column_count();
        let read =
            |row: &rusqlite::Row| (0..width).map(|column| value(row.get_ref(column)?)).collect();
        for row in statement.query_map(params_from_iter(params), read).map_err(failure)? {
            if take(Row(row.map_err(failure)?))?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn execute(&self, sql: &str, params: &[Value]) -> Result<u64> {
        let changed =
            self.0.prepare_cached(sql).and_then(|mut it| it.execute(params_from_iter(params)));
        changed.map(|count| count as u64).map_err(failure)
    }

    fn put(&self, table: Table, rows: Vec<Row>) -> Result<()> {
        let statements = table.statements();
        let rest = match &statements.narrow_update {
            Some(update) => self.for_each(update, &rows)?,
            None => rows.iter().collect(),
        };
        self.for_each(&statements.upsert, rest).map(drop)
    }

    fn insert(&self, table: &str, columns: &str, rows: Vec<Row>) -> Result<()> {
        self.for_each(&insertion(table, columns), &rows).map(drop)
    }

    fn delete(&self, table: Table, keys: Vec<Row>) -> Result<()> {
        self.for_each(&table.statements().delete, &keys).map(drop)
    }

    fn begin_read(&self) -> Result<()> {
        self.execute("BEGIN", &[]).map(drop)
    }

    fn begin_write(&self) -> Result<(Row, Time)> {
        self.fit_log_to_disk().map_err(failure)?;
        self.execute("BEGIN IMMEDIATE", &[])?;
        // A newer `agent-bridge token` may have migrated the database since this hub started.
        let mut version = self.0.prepare_cached("PRAGMA user_version").map_err(failure)?;
        let format = version.query_row([], |row| row.get(0)).map_err(failure)?;
        require_known_format(format).map_err(failure)?;
        Ok((Head::row(self)?, crate::now()))
    }

    fn scrub(&self) -> Result<()> {
        self.0.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").map_err(failure)
    }

    fn commit(&self) -> Result<()> {
        self.execute("COMMIT", &[]).map(drop)
    }

    fn roll_back(&self) {
        if !self.0.is_autocommit()
            && let Err(error) = self.execute("ROLLBACK", &[])
        {
            tracing::debug!("cannot roll back: {error}");
        }
    }
}

impl ToSql for Value {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => rusqlite::types::Null.to_sql(column),
            Self::Integer(number) => number.to_sql(column),
            Self::Text(text) => text.to_sql(column),
            Self::Blob(bytes) => bytes.to_sql(column),
        }
    }
}

fn value(column: ValueRef) -> rusqlite::Result<Value> {
    Ok(match column {
        ValueRef::Null => Value::Null,
        ValueRef::Text(_) => column.as_str()?.into(),
        ValueRef::Blob(bytes) => bytes.into(),
        ValueRef::Integer(_) | ValueRef::Real(_) => column.as_i64()?.into(),
    })
}
