//! Drives an agent CLI: carries lines between its process and the [`Session`] that speaks its protocol.

use std::{io, time::Duration};

use bridge_process::{Child, Pipes};
use bridge_providers::driver::{Effects, Event, Failure, Input, Session, TurnEnd};
use futures_util::StreamExt;
use serde_json::Value;
use tokio::{
    io::AsyncWriteExt,
    process::{ChildStdin, ChildStdout},
    sync::mpsc,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::{
    codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead},
    sync::CancellationToken,
};

use super::{Events, Port, stderr::Stderr};

/// The longest line of a CLI's stream, which can hold a whole file.
const LINE_BYTES: usize = 32 << 20;
/// How long a CLI may take to open its conversation.
const START_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a CLI that is interrupted may take to end its turn, and to say what that used.
const INTERRUPT_TIMEOUT: Duration = Duration::from_secs(2);

struct Exchange<'a> {
    session: Session,
    /// The messages for the CLI's stdin. They queue here, so a CLI that does not read blocks nothing.
    outgoing: mpsc::UnboundedSender<Value>,
    events: &'a Events,
    has_started: bool,
    end: Option<TurnEnd>,
    /// Ends the process. Closing its stdin would not do: a CLI may then go on by itself.
    stop: &'a CancellationToken,
}

pub(crate) async fn drive_cli(
    title: String,
    (child, pipes): (Child, Pipes),
    session: Session,
    is_resumed: bool,
    Port { inputs, interrupted, events }: Port,
) -> TurnEnd {
    let ((outgoing, queue), stop) = (mpsc::unbounded_channel(), CancellationToken::new());
    let mut exchange =
        Exchange { session, outgoing, events: &events, has_started: false, end: None, stop: &stop };
    let mut stderr = Stderr::new();
    let streams = async {
        let reading = async {
            tokio::try_join!(exchange.run(pipes.stdout, inputs), stderr.read(pipes.stderr, &events))
        };
        tokio::select! {
            read = reading => read.map(drop),
            () = feed(pipes.stdin, queue) => Ok(()),
        }
    };
    let give_up = async {
        interrupted.cancelled().await;
        sleep(INTERRUPT_TIMEOUT).await;
    };
    let stopped = async { _ = stop.run_until_cancelled(give_up).await };
    let exit = bridge_process::drain(child, streams, stopped).await;

    exchange.end.unwrap_or_else(|| {
        let words = stderr.explain(&title, exit);
        let is_lost = is_resumed && !exchange.has_started;
        TurnEnd::failed(if is_lost {
            Failure::of_resuming(words)
        } else {
            Failure::from_words(words)
        })
    })
}

/// Keeps `stdin` open for as long as the queue is.
async fn feed(mut stdin: ChildStdin, mut queue: mpsc::UnboundedReceiver<Value>) {
    while let Some(message) = queue.recv().await {
        if let Err(error) = stdin.write_all(format!("{message}\n").as_bytes()).await {
            tracing::debug!("the CLI no longer reads its stdin: {error}");
        }
    }
}

impl Exchange<'_> {
    /// Returns when the CLI has closed its stdout.
    async fn run(
        &mut self,
        stdout: ChildStdout,
        mut inputs: mpsc::UnboundedReceiver<Input>,
    ) -> io::Result<()> {
        let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), LINE_BYTES);
        let (mut lines, deadline) =
            (FramedRead::new(stdout, codec), Instant::now() + START_TIMEOUT);
        let mut effects = self.session.open();
        loop {
            self.carry_out(effects).await;
            let is_live = self.end.is_none();
            effects = tokio::select! {
                Some(input) = inputs.recv(), if is_live => self.session.write(input),
                line = lines.next() => match line {
                    Some(line) => self.session.read(&line.map_err(unreadable)?),
                    None => return Ok(()),
                },
                () = sleep_until(deadline), if is_live && !self.has_started => {
                    let limit = humantime::format_duration(START_TIMEOUT);
                    return Err(io::Error::other(format!("it opened no conversation in {limit}")));
                }
            };
        }
    }

    async fn carry_out(&mut self, Effects { messages, events }: Effects) {
        for message in messages {
            // The queue is read until the process has ended.
            let _ = self.outgoing.send(message);
        }
        for event in events {
            self.has_started |= matches!(event, Event::Started(_));
            if let Event::End(end) = event {
                self.end.get_or_insert(end);
                self.stop.cancel();
            } else if self.end.is_none() || matches!(event, Event::Usage(_)) {
                self.events.emit(event).await;
            }
        }
    }
}

fn unreadable(error: AnyDelimiterCodecError) -> io::Error {
    match error {
        AnyDelimiterCodecError::Io(error) => error,
        AnyDelimiterCodecError::MaxChunkLengthExceeded => io::Error::other(format!(
            "a line of its output passed the limit of {} MiB",
            LINE_BYTES >> 20
        )),
    }
}
