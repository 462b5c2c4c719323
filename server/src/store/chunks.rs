//! On PostgreSQL and in a backup, the bytes of files are kept in the database as chunks.

use std::time::Duration;

use bridge_protocol::{Error, Time};
use uuid::Uuid;

use super::{Readers, Snapshot, value::values};

pub(crate) const CHUNK_BYTES: usize = 512 << 10;
/// Until they are this old, chunks that no file names may belong to another replica's upload.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

impl Snapshot<'_> {
    pub(crate) fn chunk(self, blob: Uuid, number: usize) -> super::Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM chunks WHERE blob = ?1 AND number = ?2";
        self.0.one(sql, &values![blob, number], |row| row.bytes(0).map(Vec::from))
    }

    pub(crate) fn chunk_count(self, blob: Uuid) -> super::Result<usize> {
        let count =
            self.0.one("SELECT count(*) FROM chunks WHERE blob = ?1", &values![blob], |row| {
                row.integer(0)
            })?;
        Ok(count.unwrap_or(0) as usize)
    }

    pub(super) fn add_chunk(self, blob: Uuid, number: usize, bytes: &[u8]) -> super::Result<()> {
        self.0
            .execute(
                "INSERT INTO chunks (blob, number, at, bytes) VALUES (?1, ?2, ?3, ?4)",
                &values![blob, number, crate::now(), bytes],
            )
            .map(drop)
    }
}

/// These methods do not take the write lock, so a large file holds up no task.
impl Readers {
    pub(crate) async fn add_chunk(
        &self,
        blob: Uuid,
        number: usize,
        bytes: Vec<u8>,
    ) -> Result<(), Error> {
        self.run(move |db| {
            // Beginning a transaction replaces a stale connection, so an empty transaction comes
            // first.
            Snapshot::take(db, |_| Ok(()))?;
            Snapshot(db).add_chunk(blob, number, &bytes)
        })
        .await
    }

    pub(crate) async fn delete_chunks(&self, blob: Uuid) -> Result<(), Error> {
        self.run(move |db| {
            db.execute("DELETE FROM chunks WHERE blob = ?1", &values![blob]).map(drop)
        })
        .await
    }

    /// Finds the blobs of files that were pruned, and of uploads that a crash cut short.
    pub(crate) async fn unused_blobs(&self, now: Time) -> Result<Vec<Uuid>, Error> {
        let sql = "SELECT blob FROM chunks WHERE NOT EXISTS (SELECT 1 FROM files WHERE blob = chunks.blob)
                   GROUP BY blob HAVING max(at) < ?1";
        self.read(move |db| db.0.all(sql, &values![now - ABANDONED_AFTER], |row| row.uuid(0))).await
    }
}
