//! Reads lines from stdin in such a way that the rest of the program goes on meanwhile.

use std::io::{self, BufRead, IsTerminal, Read};

use bridge_protocol::limits;
use rustyline::{Config, DefaultEditor, error::ReadlineError};
use tokio::task::{JoinHandle, spawn_blocking};

#[derive(Default)]
pub(crate) struct Keyboard {
    editor: Option<DefaultEditor>,
    /// A blocking read cannot be cancelled, so a read that nobody waits for any more serves the
    /// next caller.
    reading: Option<JoinHandle<io::Result<Option<String>>>>,
}

impl Keyboard {
    /// The next message, with editing and history on a terminal. `None` is the end of input.
    pub(crate) async fn prompt(&mut self) -> anyhow::Result<Option<String>> {
        if !io::stdin().is_terminal() {
            return Ok(self.read_line().await);
        }
        if self.reading.is_some() {
            eprint!("> ");
            return Ok(self.read_line().await);
        }
        let new = || DefaultEditor::with_config(Config::builder().auto_add_history(true).build());
        let mut editor = self.editor.take().map_or_else(new, Ok)?;
        #[cfg(unix)]
        let _mode = tty::SavedMode::save();
        let (line, editor) = spawn_blocking(move || (editor.readline("> "), editor)).await?;
        self.editor = Some(editor);
        match line {
            Err(ReadlineError::Eof) => Ok(None),
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            line => Ok(Some(line?)),
        }
    }

    /// What was typed on a terminal before a request was shown is no answer to that request.
    pub(crate) fn discard_typed_ahead(&self) {
        #[cfg(unix)]
        if io::stdin().is_terminal() {
            tty::discard_input();
        }
    }

    /// The next line, without editing. `None` is the end of input. No line is lost if this is
    /// cancelled.
    pub(crate) async fn read_line(&mut self) -> Option<String> {
        #[cfg(unix)]
        if self.reading.is_none() && io::stdin().is_terminal() {
            tty::wait_for_line().await;
        }
        let line = self.reading.get_or_insert_with(|| spawn_blocking(read_stdin_line)).await;
        self.reading = None;
        line.map_err(io::Error::from).flatten().unwrap_or_else(|error| {
            tracing::debug!("cannot read stdin: {error}");
            None
        })
    }
}

/// Keeps only enough of a very long line for the line to be refused as too long.
fn read_stdin_line() -> io::Result<Option<String>> {
    let mut stdin = io::stdin().lock();
    let mut line = Vec::new();
    if stdin.by_ref().take(limits::REQUEST_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() == limits::REQUEST_BYTES && !line.ends_with(b"\n") {
        stdin.skip_until(b'\n')?;
    }
    Ok(Some(bridge_text::decode(&line).trim_end_matches(['\r', '\n']).into()))
}

#[cfg(unix)]
mod tty {
    use std::{io::stdin, time::Duration};

    use rustix::{
        event::{PollFd, PollFlags, Timespec, poll},
        termios::{OptionalActions, QueueSelector, Termios, tcflush, tcgetattr, tcsetattr},
    };

    const POLL_INTERVAL: Duration = Duration::from_millis(30);

    /// Puts the terminal's mode back, which the editor cannot do if a signal ends the program while
    /// the editor reads.
    pub(super) struct SavedMode(Termios);

    impl SavedMode {
        pub(super) fn save() -> Option<Self> {
            tcgetattr(stdin()).ok().map(Self)
        }
    }

    impl Drop for SavedMode {
        fn drop(&mut self) {
            if let Err(error) = tcsetattr(stdin(), OptionalActions::Now, &self.0) {
                tracing::debug!("cannot restore the terminal's mode: {error}");
            }
        }
    }

    pub(super) fn discard_input() {
        if let Err(error) = tcflush(stdin(), QueueSelector::IFlush) {
            tracing::debug!("cannot discard the terminal's input: {error}");
        }
    }

    /// Unlike a read, this wait can be cancelled, and then leaves the next line to the editor.
    pub(super) async fn wait_for_line() {
        let (input, at_once) = (stdin(), Timespec::default());
        while poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&at_once)) == Ok(0) {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}
