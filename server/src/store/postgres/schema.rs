//! Creating and migrating the tables on PostgreSQL. They go into the first schema of the search path.

use anyhow::ensure;

use super::Postgres;
use crate::store::{
    MIGRATIONS, engine::Engine, finish_migration, head::Head, require_known_format,
};

/// Replicas that start together migrate one at a time under this lock. Its number spells "ABrg".
const MIGRATION_LOCK: &str = "SELECT pg_advisory_xact_lock(1094873703)";
/// Every write begins by reading this table. So the migration waits for the older replicas' writes
/// that are under way, and their next ones find the new format and are refused.
const FENCE: &str = "LOCK TABLE agent_bridge";
/// Compressing these two columns would cost more time than it saves.
const TUNING: &str = "ALTER TABLE feed ALTER record SET STORAGE EXTERNAL;
                      ALTER TABLE chunks ALTER bytes SET STORAGE EXTERNAL";

impl Postgres {
    /// Creates or migrates the tables as needed.
    pub(in crate::store) fn prepare(self) -> anyhow::Result<Self> {
        if self.format()? == MIGRATIONS.len() {
            return Ok(self);
        }
        self.begin("BEGIN")?;
        self.with(|session| session.script(MIGRATION_LOCK))?;
        // The format is read again under the lock, because another replica may have migrated first
        // and be serving already.
        let format = self.format()?;
        if format == MIGRATIONS.len() {
            self.roll_back();
            return Ok(self);
        }
        if format > 0 {
            self.with(|session| session.script(FENCE))?;
        }
        for migration in &MIGRATIONS[format..] {
            self.with(|session| session.script(&translate(migration)))?;
        }
        // The table has no key, and a publication forbids deleting rows that it cannot identify.
        let version = format!(
            "CREATE TABLE IF NOT EXISTS agent_bridge (format BIGINT NOT NULL);
             ALTER TABLE agent_bridge REPLICA IDENTITY FULL;
             DELETE FROM agent_bridge; INSERT INTO agent_bridge (format) VALUES ({}); {TUNING}",
            MIGRATIONS.len()
        );
        self.with(|session| session.script(&version))?;
        Head::create(&self)?;
        finish_migration(&self)?;
        self.commit()?;
        Ok(self)
    }

    /// Returns 0 for an empty database. This only reads, so a database that the hub must not change
    /// is left as it was.
    pub(in crate::store) fn format(&self) -> anyhow::Result<usize> {
        let db: &dyn Engine = self;
        let texts = |sql| db.all(sql, &[], |row| row.text(0).map(String::from));
        let encoding = texts("SELECT current_setting('server_encoding')")?.concat();
        ensure!(
            matches!(&*encoding, "UTF8" | "SQL_ASCII"),
            "its encoding is {encoding}; the hub needs UTF8"
        );
        let tables =
            texts("SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema")?;
        if tables.is_empty() {
            return Ok(0);
        }
        ensure!(
            tables.iter().any(|table| table == "agent_bridge"),
            "it holds another program's tables; give the hub a database or a schema of its own"
        );
        require_known_format(texts("SELECT format::text FROM agent_bridge")?.concat().parse()?)
    }
}

/// Migrations are written for SQLite, in the part of its dialect that these replacements turn into
/// PostgreSQL's.
fn translate(migration: &str) -> String {
    let words =
        [(", WITHOUT ROWID", ""), (" STRICT", ""), ("INTEGER", "BIGINT"), ("BLOB", "BYTEA")];
    words.iter().fold(migration.into(), |sql, (theirs, ours)| sql.replace(theirs, ours))
}
