//! Running a child to its end, with its input fed and its output read.

use std::{future::pending, io, pin::pin, process::ExitStatus, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::Command,
};

use crate::{Child, Excerpt, Pipes, spawn};

/// A child that writes more than this to one stream is taken to be in a loop.
const FLOOD_BYTES: usize = 256 << 20;
/// How much of stderr is kept for a failure's report.
const STDERR_BYTES: usize = 8 << 10;
/// How long its output may stay open after it has ended, held by a process that it did not start.
const DRAIN: Duration = Duration::from_secs(5);

pub struct Finished {
    pub status: ExitStatus,
    /// Its start and its end.
    pub stderr: String,
}

/// Runs a command to its end, handing its stdout to `take` as it comes. An error from `take`, or
/// dropping the future, ends the command and all its descendants.
pub async fn run(
    mut command: Command,
    input: &str,
    take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<Finished> {
    run_until(spawn(&mut command).await?, input, take, pending()).await
}

/// The same for a child that is already started. `stop` ends it early, and what it writes as it
/// ends is still read.
pub async fn run_until(
    (child, Pipes { mut stdin, stdout, stderr }): (Child, Pipes),
    input: &str,
    take: impl FnMut(&[u8]) -> io::Result<()>,
    stop: impl Future<Output = ()>,
) -> io::Result<Finished> {
    let mut errors = Excerpt::new(STDERR_BYTES);
    let keep = |bytes: &[u8]| {
        errors.add(bytes);
        Ok(())
    };
    let feed = async move {
        // A command need not read its input.
        stdin.write_all(input.as_bytes()).await.ok();
        Ok(())
    };
    let status = {
        let mut ended = pin!(child.wait(stop));
        let mut streams =
            pin!(async { tokio::try_join!(feed, pump(stdout, take), pump(stderr, keep)) });
        tokio::select! {
            drained = &mut streams => {
                drained?;
                ended.await?
            }
            status = &mut ended => {
                tokio::time::timeout(DRAIN, streams).await.ok().transpose()?;
                status?
            }
        }
    };
    Ok(Finished { status, stderr: errors.to_string().trim().into() })
}

/// Runs a command to its end, and returns its stdout too, which may have `limit` bytes.
pub async fn output(command: Command, input: &str, limit: usize) -> io::Result<(Finished, String)> {
    let mut stdout = Vec::new();
    let end = run(command, input, |bytes| append(&mut stdout, bytes, limit, "its output")).await?;
    Ok((end, String::from_utf8_lossy(&stdout).into()))
}

/// Collects output up to a limit, which is a whole number of MiB.
pub fn append(buffer: &mut Vec<u8>, bytes: &[u8], limit: usize, what: &str) -> io::Result<()> {
    if buffer.len() + bytes.len() > limit {
        return Err(io::Error::other(format!("{what} passed the limit of {} MiB", limit >> 20)));
    }
    buffer.extend_from_slice(bytes);
    Ok(())
}

async fn pump(
    mut stream: impl AsyncRead + Unpin,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let (mut buffer, mut total) = (vec![0; 64 << 10], 0);
    while let length @ 1.. = stream.read(&mut buffer).await? {
        total += length;
        if total > FLOOD_BYTES {
            return Err(io::Error::other(format!("it wrote more than {} MiB", FLOOD_BYTES >> 20)));
        }
        take(&buffer[..length])?;
    }
    Ok(())
}
