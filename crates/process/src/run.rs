//! Running a child to its end, with its input fed and its output read.

use std::{future::pending, io, pin::pin, process::ExitStatus, time::Duration};

use bridge_text::Excerpt;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::Command,
};

use crate::{Child, Pipes, spawn};

/// A child that writes more than this to one stream is taken to be in a loop.
const FLOOD_BYTES: usize = 256 << 20;
/// How much of stderr is kept for a failure's report.
const STDERR_BYTES: usize = 8 << 10;
/// How long to read a child's output after it has ended. A process that the child did not start can
/// hold the pipe open.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Finished {
    pub status: ExitStatus,
    /// The start and the end of the child's stderr.
    pub stderr: String,
}

/// Runs a command to its end, handing its stdout to `on_output` as it comes. An error from
/// `on_output`, or dropping the future, ends the command and all its descendants.
pub async fn run(
    mut command: Command,
    input: &str,
    on_output: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<Finished> {
    let (child, Pipes { mut stdin, stdout, stderr }) = spawn(&mut command).await?;
    let mut errors = Excerpt::new(STDERR_BYTES);
    let keep = |bytes: &[u8]| {
        errors.add(bytes);
        Ok(())
    };
    let feed = async move {
        // A command need not read its input.
        let _ = stdin.write_all(input.as_bytes()).await;
        Ok(())
    };
    let streams =
        async { tokio::try_join!(feed, pump(stdout, on_output), pump(stderr, keep)).map(drop) };
    let status = drain(child, streams, pending()).await?;
    Ok(Finished { status, stderr: errors.to_string().trim().into() })
}

/// Waits for a child to end, and for `streams` to read its pipes to their end. `stop` ends the child
/// early, and what it writes as it ends is still read. An error from `streams` ends it at once.
pub async fn drain(
    child: Child,
    streams: impl Future<Output = io::Result<()>>,
    stop: impl Future<Output = ()>,
) -> io::Result<ExitStatus> {
    let (mut ended, mut streams) = (pin!(child.wait(stop)), pin!(streams));
    tokio::select! {
        drained = &mut streams => {
            drained?;
            ended.await
        }
        status = &mut ended => {
            if let Ok(drained) = tokio::time::timeout(DRAIN_TIMEOUT, streams).await {
                drained?;
            }
            status
        }
    }
}

/// Runs a command to its end, and returns its stdout too, which may have up to `limit` bytes.
pub async fn output(command: Command, input: &str, limit: usize) -> io::Result<(Finished, String)> {
    let mut stdout = Vec::new();
    let end = run(command, input, |bytes| append(&mut stdout, bytes, limit, "its output")).await?;
    Ok((end, String::from_utf8_lossy(&stdout).into()))
}

/// Collects output up to `limit`, which is a whole number of MiB. The error names it as `what`.
fn append(buffer: &mut Vec<u8>, bytes: &[u8], limit: usize, what: &str) -> io::Result<()> {
    if buffer.len() + bytes.len() > limit {
        return Err(io::Error::other(format!("{what} passed the limit of {} MiB", limit >> 20)));
    }
    buffer.extend_from_slice(bytes);
    Ok(())
}

async fn pump(
    mut stream: impl AsyncRead + Unpin,
    mut on_output: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let (mut buffer, mut total) = (vec![0; 64 << 10], 0);
    while let length @ 1.. = stream.read(&mut buffer).await? {
        total += length;
        if total > FLOOD_BYTES {
            return Err(io::Error::other(format!("it wrote more than {} MiB", FLOOD_BYTES >> 20)));
        }
        on_output(&buffer[..length])?;
    }
    Ok(())
}
