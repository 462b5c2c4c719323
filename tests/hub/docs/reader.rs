//! A reader of the manual, who types its commands into a terminal one after another.

use std::{collections::VecDeque, process::Stdio};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Child,
};

use super::*;

/// The lines of a page's blocks that have not been run yet.
pub(super) struct Commands(VecDeque<String>);

/// A command in a pseudo-terminal. Dropping the terminal hangs up on the command.
pub(super) struct Terminal {
    process: Child,
    pub(super) shown: String,
}

impl Commands {
    pub(super) fn of(page: &str) -> Self {
        Self(Page::read(page).blocks().into_iter().flat_map(str::lines).map(String::from).collect())
    }

    #[track_caller]
    pub(super) fn assert_all_were_run(&self) {
        assert!(self.0.is_empty(), "the page has commands with no test: {:?}", self.0);
    }

    #[track_caller]
    pub(super) fn next(&mut self, about: &str) -> String {
        let line = self.0.pop_front().unwrap_or_default();
        let is_expected = line.split('#').next().unwrap().contains(about);
        assert!(is_expected, "the page has `{line}` where its test expects `{about}`");
        line
    }
}

impl Terminal {
    pub(super) fn run(machine: &Machine, line: &str) -> Self {
        let script =
            "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
        let mut command = machine.with_env("TERM", "xterm").command("python3");
        command
            .args(["-c", script, "bash", "-ec", line])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        Self { process: command.spawn().unwrap(), shown: String::new() }
    }

    pub(super) async fn shows(&mut self, text: &str) {
        while !self.shown.contains(text) {
            assert!(self.read().await, "it ended without {text:?}: {}", self.shown);
        }
    }

    pub(super) async fn types(&mut self, keys: &str) {
        self.process.stdin.as_mut().unwrap().write_all(keys.as_bytes()).await.unwrap();
    }

    pub(super) async fn agrees(mut self) -> String {
        self.shows("[y/N]").await;
        self.types("y\n").await;
        self.succeeds().await
    }

    pub(super) async fn interrupt(mut self) {
        self.types("\x03").await;
        self.succeeds().await;
    }

    /// Waits for the command to succeed, and returns all that it showed.
    pub(super) async fn succeeds(mut self) -> String {
        while self.read().await {}
        assert!(soon("its exit", self.process.wait()).await.unwrap().success(), "{}", self.shown);
        self.shown
    }

    /// Reads more of the command's output, and returns false at its end.
    async fn read(&mut self) -> bool {
        let (screen, mut bytes) = (self.process.stdout.as_mut().unwrap(), Vec::new());
        soon(&format!("more after {:?}", self.shown), screen.read_buf(&mut bytes)).await.unwrap();
        self.shown += &String::from_utf8_lossy(&bytes);
        !bytes.is_empty()
    }
}
