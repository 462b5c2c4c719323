//! A child's stderr, which goes to the log and explains an early end.

use std::{io, process::ExitStatus};

use bridge_providers::driver::Event;
use bridge_text::{Excerpt, Lines};
use futures_util::TryStreamExt;
use tokio::process::ChildStderr;
use tokio_util::io::ReaderStream;

use super::Events;

/// How much is kept for a failure's report.
const KEPT_BYTES: usize = 8 << 10;
pub(super) const CHUNK_BYTES: usize = 64 << 10;

pub(super) struct Stderr(Excerpt);

impl Stderr {
    pub(super) fn new() -> Self {
        Self(Excerpt::new(KEPT_BYTES))
    }

    pub(super) async fn read(&mut self, pipe: ChildStderr, events: &Events) -> io::Result<()> {
        let (mut chunks, mut lines) =
            (ReaderStream::with_capacity(pipe, CHUNK_BYTES), Lines::default());
        while let Some(chunk) = chunks.try_next().await? {
            self.0.add(&chunk);
            events.emit_all(lines.push(&chunk).map(Event::Stderr)).await;
        }
        events.emit_all(lines.finish().map(Event::Stderr)).await;
        Ok(())
    }

    /// Says how the child called `title` ended, when that was not as it should.
    pub(super) fn explain(&self, title: &str, end: io::Result<ExitStatus>) -> String {
        let (how, said) = match end {
            Ok(status) => (format!("ended early ({status})"), self.0.to_string()),
            Err(error) => (format!("was stopped: {error}"), String::new()),
        };
        format!("{title} {how}. {}", said.trim()).trim_end().into()
    }
}
