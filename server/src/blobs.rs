//! A blob is the bytes of one file. With SQLite each blob is a file on disk. With PostgreSQL blobs
//! are in the database, where every replica finds them. A blob is synced before its record is
//! written and deleted after its record is gone, so a record never names bytes that are not there.

use std::{io, path::Path, sync::Arc};

use anyhow::Context;
use bridge_core::FileRecord;
use bridge_protocol::Error;
use dashmap::DashSet;
use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use sha2::{Digest, Sha256};
use tokio::{fs, io::AsyncWriteExt};
use tokio_util::{bytes::Bytes, io::ReaderStream};
use uuid::Uuid;

use crate::{
    Storage, data_dir,
    error::ServerError,
    store::{CHUNK_BYTES, Readers, blob_path},
};

const READ_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub(crate) struct Blobs {
    /// Without a directory, blobs are kept in the database.
    dir: Option<Arc<Path>>,
    readers: Readers,
    /// The blobs that are being uploaded, and so have no record yet.
    pending: Arc<DashSet<Uuid>>,
}

/// A blob that is being written. Dropping this deletes the blob, unless [`Self::keep`] says
/// otherwise.
pub(crate) struct PendingBlob {
    pub(crate) name: Uuid,
    pub(crate) size: u64,
    blobs: Blobs,
    sink: Sink,
    hash: Sha256,
    is_kept: bool,
}

enum Sink {
    File(fs::File),
    Chunks { written: usize, buffer: Vec<u8> },
}

impl Blobs {
    pub(crate) fn open(storage: &Storage, readers: Readers) -> anyhow::Result<Self> {
        let dir = storage.files();
        dir.as_deref().map(data_dir::prepare).transpose().context("cannot keep files")?;
        Ok(Self { dir: dir.map(Into::into), readers, pending: Arc::default() })
    }

    pub(crate) fn create(&self) -> io::Result<PendingBlob> {
        let (name, sink) = (Uuid::new_v4(), Sink::Chunks { written: 0, buffer: Vec::new() });
        self.pending.insert(name);
        let mut blob = PendingBlob {
            name,
            size: 0,
            blobs: self.clone(),
            sink,
            hash: Sha256::new(),
            is_kept: false,
        };
        if let Some(dir) = &self.dir {
            blob.sink = Sink::File(bridge_disk::open_private(&blob_path(dir, name))?.into());
        }
        Ok(blob)
    }

    pub(crate) async fn read(
        &self,
        record: &FileRecord,
    ) -> io::Result<BoxStream<'static, io::Result<Bytes>>> {
        let name = record.blob;
        if let Some(dir) = &self.dir {
            let file = fs::File::open(blob_path(dir, name)).await?;
            return Ok(ReaderStream::with_capacity(file, READ_BYTES).boxed());
        }
        let readers = self.readers.clone();
        let numbers = stream::iter(0..(record.file.size as usize).div_ceil(CHUNK_BYTES));
        Ok(numbers.then(move |number| read_chunk(readers.clone(), name, number)).boxed())
    }

    /// Deletes the blobs that no record names, because their files were pruned or a crash cut their
    /// upload short.
    pub(crate) async fn sweep(&self) -> Result<(), Error> {
        let Some(dir) = &self.dir else {
            for name in self.readers.unused_blobs(crate::now()).await? {
                self.readers.delete_chunks(name).await?;
            }
            return Ok(());
        };
        let failure = |error| {
            let cause = format!("{}: {error}", dir.display());
            ServerError::internal("The hub cannot list its stored files", cause).report()
        };
        let mut entries = fs::read_dir(dir).await.map_err(failure)?;
        while let Some(entry) = entries.next_entry().await.map_err(failure)? {
            let Ok(name) = Uuid::parse_str(&entry.file_name().to_string_lossy()) else { continue };
            // The order of the two checks matters: a blob leaves `pending` only after its record is
            // committed.
            if self.pending.contains(&name)
                || self.readers.read(move |db| db.has_blob(name)).await?
            {
                continue;
            }
            if let Err(error) = fs::remove_file(entry.path()).await {
                tracing::debug!("cannot delete the unused blob {name}: {error}");
            }
        }
        Ok(())
    }

    /// Deletes a blob that has no record. If that fails, a later sweep deletes the blob.
    fn discard(&self, name: Uuid) {
        let Some(dir) = &self.dir else {
            let readers = self.readers.clone();
            tokio::spawn(async move { readers.delete_chunks(name).await });
            return;
        };
        if let Err(error) = std::fs::remove_file(blob_path(dir, name)) {
            tracing::debug!("cannot delete the unfinished blob {name}: {error}");
        }
    }
}

impl PendingBlob {
    pub(crate) async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hash.update(bytes);
        self.size += bytes.len() as u64;
        match &mut self.sink {
            Sink::File(file) => return file.write_all(bytes).await,
            Sink::Chunks { buffer, .. } => buffer.extend(bytes),
        }
        self.write_chunks(CHUNK_BYTES).await
    }

    /// Makes the blob durable, and returns its SHA-256.
    pub(crate) async fn sync(&mut self) -> io::Result<String> {
        self.write_chunks(1).await?;
        let (name, Blobs { dir, readers, .. }) = (self.name, self.blobs.clone());
        match &mut self.sink {
            Sink::File(file) => {
                file.flush().await?;
                file.sync_all().await?;
                tokio::task::spawn_blocking(move || dir.as_deref().map(data_dir::sync).transpose())
                    .await??;
            }
            Sink::Chunks { written, .. } => {
                let stored = readers.read(move |db| db.chunk_count(name)).await;
                if stored.map_err(io::Error::other)? != *written {
                    let swept =
                        "The upload was so slow that its start was cleared away. Send it again.";
                    return Err(io::Error::other(Error::unavailable(swept)));
                }
            }
        }
        Ok(hex::encode(self.hash.clone().finalize()))
    }

    /// A kept blob outlasts this value, and the sweep then decides whether the blob is needed.
    pub(crate) fn keep(&mut self, is_kept: bool) {
        self.is_kept = is_kept;
    }

    async fn write_chunks(&mut self, at_least: usize) -> io::Result<()> {
        while let Sink::Chunks { written, buffer } = &mut self.sink
            && buffer.len() >= at_least
        {
            let rest = buffer.split_off(buffer.len().min(CHUNK_BYTES));
            let chunk = std::mem::replace(buffer, rest);
            self.blobs
                .readers
                .add_chunk(self.name, *written, chunk)
                .await
                .map_err(io::Error::other)?;
            *written += 1;
        }
        Ok(())
    }
}

impl Drop for PendingBlob {
    fn drop(&mut self) {
        if !self.is_kept {
            self.blobs.discard(self.name);
        }
        self.blobs.pending.remove(&self.name);
    }
}

async fn read_chunk(readers: Readers, blob: Uuid, number: usize) -> io::Result<Bytes> {
    let chunk = readers.read(move |db| db.chunk(blob, number)).await.map_err(io::Error::other)?;
    Ok(chunk.ok_or(io::ErrorKind::NotFound)?.into())
}
