//! Drives a setup or a check, which takes no input and has only its exit code to say.

use std::io;

use bridge_process::{Child, Pipes};
use bridge_providers::driver::{Event, Failure, TurnEnd};
use bridge_text::Lines;
use futures_util::TryStreamExt;
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;

use super::{Events, Port, stderr::CHUNK_BYTES};

pub(crate) async fn drive_script(
    (child, Pipes { stdin, stdout, stderr }): (Child, Pipes),
    port: Port,
) -> TurnEnd {
    drop(stdin);
    let events = &port.events;
    let streams = async {
        tokio::try_join!(
            pass_on(stdout, Event::Output, events),
            pass_on(stderr, Event::Stderr, events)
        )
        .map(drop)
    };
    match bridge_process::drain(child, streams, port.interrupted.cancelled()).await {
        Ok(status) if status.success() => TurnEnd::default(),
        Ok(status) => TurnEnd::failed(Failure::other(status.to_string())),
        Err(error) => TurnEnd::failed(Failure::other(error.to_string())),
    }
}

async fn pass_on(
    pipe: impl AsyncRead + Unpin,
    event: fn(String) -> Event,
    events: &Events,
) -> io::Result<()> {
    let (mut chunks, mut lines) =
        (ReaderStream::with_capacity(pipe, CHUNK_BYTES), Lines::default());
    while let Some(chunk) = chunks.try_next().await? {
        events.emit_all(lines.push(&chunk).map(event)).await;
    }
    events.emit_all(lines.finish().map(event)).await;
    Ok(())
}
