//! What the gateway asks of a provider.

use std::{
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result};

use super::Provider;
use crate::terminal::{
    Hook, Launch, LaunchCommand, Message, Screen, ScreenState, TranscriptState, hook_log, screen,
};

impl Provider {
    /// Writes the files that a launch needs into its `dir`, and returns the command to run.
    pub fn prepare_launch(self, launch: &Launch) -> Result<LaunchCommand> {
        let program = self.program();
        let terminal = self.row().terminal;
        let terminal = terminal.with_context(|| format!("the gateway cannot drive {self}"))?;
        launch.check_resume()?;
        let mut command = terminal
            .prepare(launch)
            .with_context(|| format!("cannot prepare to launch {program}"))?;
        command.argv.insert(0, program.into());
        Ok(command)
    }

    pub fn read_screen(self, screen: &Screen) -> ScreenState {
        self.row().terminal.map_or(ScreenState::Unknown, |terminal| screen::read(terminal, screen))
    }

    /// The messages in the next line of a transcript, or `None` if that line is malformed.
    pub fn read_transcript_line(
        self,
        line: &[u8],
        state: &mut TranscriptState,
    ) -> Option<Vec<Message>> {
        state.read(self.row().terminal?, line)
    }

    /// Whether `hook` ends a turn whose end is not marked in the transcript.
    pub fn ends_turn(self, hook: &Hook) -> bool {
        self.row().terminal.is_some_and(|terminal| terminal.ends_turn(&hook.event))
    }
}

/// Appends a hook's payload to a window's hook log. The hook is not told which CLI runs it, so every
/// CLI is asked whether it knows the event.
pub fn record_hook(log: &Path, payload: impl Read) -> io::Result<()> {
    hook_log::record(log, payload, |event| {
        let mut terminals = Provider::ALL.iter().filter_map(|provider| provider.row().terminal);
        terminals.any(|terminal| terminal.follows_history(event))
    })
}
