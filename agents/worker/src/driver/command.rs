//! Drives a plain command. The first message is its stdin, and its stdout is what it has to say.

use std::{io, path::PathBuf};

use bridge_process::{Child, Pipes};
use bridge_protocol::limits;
use bridge_providers::driver::{Event, Failure, TurnEnd};
use bridge_text::{Excerpt, Lines};
use futures_util::TryStreamExt;
use tokio::{fs, io::AsyncWriteExt, process::ChildStdout};
use tokio_util::io::ReaderStream;

use super::{
    Events, Port,
    stderr::{CHUNK_BYTES, Stderr},
};

/// How much of a stdout that is attached the result shows.
const SHOWN_BYTES: usize = 16 << 10;
/// A result must leave this much of a request to the rest of its update.
const RESERVED_BYTES: usize = 256 << 10;

/// A command's stdout, on its way to being the result or a file.
struct Stdout {
    path: PathBuf,
    ends: Excerpt,
    length: u64,
}

/// If the stdout is too long to be the result, it is left at `path`, for the job to attach.
pub(crate) async fn drive_command(
    title: String,
    (child, Pipes { mut stdin, stdout: out, stderr: errors }): (Child, Pipes),
    path: PathBuf,
    mut port: Port,
) -> TurnEnd {
    let input = port.first_message().await;
    let feed = async move {
        // A command need not read its input.
        let _ = stdin.write_all(input.as_bytes()).await;
        Ok(())
    };
    let mut stdout = Stdout { path, ends: Excerpt::new(SHOWN_BYTES), length: 0 };
    let mut stderr = Stderr::new();
    let streams = async {
        tokio::try_join!(feed, stdout.read(out, &port.events), stderr.read(errors, &port.events))
            .map(drop)
    };
    let exit = bridge_process::drain(child, streams, port.interrupted.cancelled()).await;
    let (text, exit) = match stdout.to_result().await {
        Ok(text) => (text, exit),
        Err(error) => (stdout.ends.to_string(), exit.and(Err(unkept(error)))),
    };
    let has_failed = !exit.as_ref().is_ok_and(|status| status.success());
    TurnEnd { text, failure: has_failed.then(|| Failure::other(stderr.explain(&title, exit))) }
}

impl Stdout {
    async fn read(&mut self, pipe: ChildStdout, events: &Events) -> io::Result<()> {
        let mut file = fs::File::create(&self.path).await.map_err(unkept)?;
        let (mut chunks, mut lines) =
            (ReaderStream::with_capacity(pipe, CHUNK_BYTES), Lines::default());
        while let Some(chunk) = chunks.try_next().await? {
            let room = limits::FILE_BYTES.saturating_sub(self.length).min(chunk.len() as u64);
            self.length += chunk.len() as u64;
            self.ends.add(&chunk);
            file.write_all(&chunk[..room as usize]).await.map_err(unkept)?;
            events.emit_all(lines.push(&chunk).map(Event::Output)).await;
        }
        events.emit_all(lines.finish().map(Event::Output)).await;
        file.flush().await.map_err(unkept)
    }

    async fn to_result(&self) -> io::Result<String> {
        if self.length <= limits::TEXT_BYTES as u64 {
            let text = String::from_utf8_lossy(&fs::read(&self.path).await?).into_owned();
            // JSON takes six bytes for a control character.
            let as_json = serde_json::to_string(&text)?.len();
            if text.len() <= limits::TEXT_BYTES && as_json + RESERVED_BYTES <= limits::REQUEST_BYTES
            {
                fs::remove_file(&self.path).await?;
                return Ok(text);
            }
        }
        let part = match self.length > limits::FILE_BYTES {
            true => format!("Its first {} MiB are", limits::FILE_BYTES >> 20),
            false => "It is".into(),
        };
        Ok(format!(
            "Its stdout of {} bytes is too long to be the result. {part} attached as {}. Its start and its end:\n\n{}",
            self.length,
            self.path.file_name().unwrap_or_default().display(),
            self.ends
        ))
    }
}

fn unkept(error: io::Error) -> io::Error {
    io::Error::other(format!("its stdout could not be kept in the data directory: {error}"))
}
