//! Moves files between this machine and the hub, in a stream and checked by SHA-256.

use std::{io, path::Path, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use bridge_protocol::{Error, ErrorKind, File, FileName, limits};
use futures_util::TryStreamExt;
use reqwest::{Body, Method, header::CONTENT_LENGTH};
use sha2::{Digest, Sha256};
use tokio::{
    fs,
    io::{AsyncReadExt, AsyncWriteExt},
    time::timeout,
};
use tokio_util::io::ReaderStream;

use crate::{Rest, rest::REQUEST_TIMEOUT};

const CHUNK_BYTES: usize = 64 << 10;

impl Rest {
    /// Checks what can be checked without sending anything, and returns the file's name and size.
    pub async fn inspect(path: &Path) -> Result<(FileName, u64), Error> {
        let metadata = fs::metadata(path).await.map_err(unreadable(path))?;
        let about = |error: Error| Error::new(error.kind, format!("{}: {error}", path.display()));
        if !metadata.is_file() {
            return Err(about(Error::invalid_params(
                "it is not a file. Send a folder as an archive.",
            )));
        }
        if metadata.len() > limits::FILE_BYTES {
            return Err(about(Error::file_too_large()));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().parse().map_err(about)?;
        Ok((name, metadata.len()))
    }

    /// `outage_wait` is how long to keep trying while the hub is away.
    pub async fn upload(&self, path: &Path, outage_wait: Duration) -> Result<File, Error> {
        let (name, size) = Self::inspect(path).await?;
        let sha256 = hash_of(path, size).await.map_err(unreadable(path))?;
        let send = async || {
            let bytes = fs::File::open(path).await.map_err(unreadable(path))?.take(size);
            let progress = (self.on_transfer)(name.as_str(), size);
            let chunks = ReaderStream::with_capacity(bytes, CHUNK_BYTES)
                .inspect_ok(move |it| progress(it.len()));
            let request = (self.request(Method::POST, "/api/files"))
                .query(&[("name", name.as_str()), ("sha256", &sha256)])
                .header(CONTENT_LENGTH, size)
                .body(Body::wrap_stream(chunks));
            self.json(request).await
        };
        retry_while_away(outage_wait, send).await
    }

    /// The file appears at `path` whole or not at all.
    pub async fn download(
        &self,
        file: &File,
        path: &Path,
        outage_wait: Duration,
    ) -> Result<(), Error> {
        let unwritable = |error| Error::limit(format!("Cannot write {}: {error}.", path.display()));
        let cut_off = || Error::unavailable("The download was cut off.");
        let fetch = async || {
            let request = self.send(self.request(Method::GET, &format!("/api/files/{}", file.id)));
            let mut response = timeout(REQUEST_TIMEOUT, request).await.map_err(|_| cut_off())??;
            let folder = path.parent().unwrap_or(path);
            let (partial, partial_path) =
                tempfile::NamedTempFile::new_in(folder).map_err(unwritable)?.into_parts();
            let (mut partial, mut hash) = (fs::File::from(partial), Sha256::new());
            let progress = (self.on_transfer)(&file.name, file.size);
            loop {
                let Ok(Ok(chunk)) = timeout(REQUEST_TIMEOUT, response.chunk()).await else {
                    return Err(cut_off());
                };
                let Some(chunk) = chunk else { break };
                progress(chunk.len());
                hash.update(&chunk);
                partial.write_all(&chunk).await.map_err(unwritable)?;
            }
            partial.flush().await.map_err(unwritable)?;
            if hex::encode(hash.finalize()) != file.sha256 {
                return Err(Error::conflict(
                    "What the hub sent does not match the file's SHA-256.",
                ));
            }
            partial_path.persist(path).map_err(|failure| unwritable(failure.error))
        };
        retry_while_away(outage_wait, fetch).await
    }
}

async fn retry_while_away<T, F>(
    outage_wait: Duration,
    attempt: impl FnMut() -> F,
) -> Result<T, Error>
where
    F: Future<Output = Result<T, Error>>,
{
    let delays = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(200))
        .with_total_delay(Some(outage_wait))
        .without_max_times();
    attempt.retry(delays).when(|error| error.kind == ErrorKind::Unavailable).await
}

/// The SHA-256 of the first `size` bytes of a file.
pub(crate) async fn hash_of(path: &Path, size: u64) -> io::Result<String> {
    let mut file = io::Read::take(std::fs::File::open(path)?, size);
    let hash = tokio::task::spawn_blocking(move || {
        let mut hash = Sha256::new();
        io::copy(&mut file, &mut hash).map(|_| hex::encode(hash.finalize()))
    });
    hash.await?
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::invalid_params(format!("Cannot read {}: {error}.", path.display()))
}
