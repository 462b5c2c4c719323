//! What a worker asks of a provider.

use anyhow::{Context, Result};
use tokio::process::Command;

use super::{Provider, VERSION_TIMEOUT, footprints, settings_paths};
use crate::{
    acp,
    driver::Session,
    headless::{Headless, Launch, Limits},
};

impl Provider {
    /// Fails if the CLI is missing or too old to be driven, or if the settings of the user or of the
    /// project rule out a run with these limits.
    pub async fn check_headless(self, limits: &Limits) -> Result<()> {
        let headless = self.headless()?;
        let found = self.check_version().await?;
        self.require_version(found.as_ref(), headless.oldest_version().as_ref())?;
        headless.check(limits)
    }

    /// True only if the CLI itself says so.
    pub async fn is_signed_out(self) -> bool {
        let Some(probe) = self.row().headless.and_then(Headless::sign_in_probe) else {
            return false;
        };
        let mut command = bridge_process::program(self.program());
        leave_conversation(command.args(probe.arguments));
        let output = bridge_process::capture_within(VERSION_TIMEOUT, &mut command, &[]).await;
        output.is_ok_and(|output| (probe.says_signed_out)(&output))
    }

    /// Says that the CLI is signed out, and how to mend that.
    pub fn signed_out_advice(self) -> String {
        let arguments = self.row().headless.map_or(&[][..], Headless::sign_in_arguments);
        format!(
            "{self} is signed out; sign in with `{}`",
            [&[self.program()], arguments].concat().join(" ")
        )
    }

    pub fn reports_cost(self) -> bool {
        self.row().headless.is_some_and(Headless::reports_cost)
    }

    /// The command of a run, and the protocol to speak on its stdin and stdout.
    pub fn prepare_run(self, launch: &Launch) -> Result<(Command, Session)> {
        let mut command = bridge_process::program(self.program());
        leave_conversation(&mut command);
        let session = self.headless()?.prepare(&mut command, launch)?;
        Ok((command, session))
    }

    /// The command that opens a run's conversation in the CLI's own terminal.
    pub fn open_conversation(self, id: &str) -> Result<std::process::Command> {
        let mut command = bridge_process::program(self.program());
        leave_conversation(command.args([self.headless()?.resume_flag(), id]));
        Ok(command.into_std())
    }

    fn headless(self) -> Result<&'static dyn Headless> {
        self.row().headless.with_context(|| format!("a worker cannot run {self}"))
    }
}

/// The same for any other agent that speaks the Agent Client Protocol, which `command` starts.
pub fn prepare_acp_run(mut command: Command, launch: &Launch) -> (Command, Session) {
    leave_conversation(&mut command);
    (command, acp::session(acp::Dialect::of_unknown_agent(settings_paths().collect()), launch))
}

/// A run is no part of the conversation in which its worker may have been started.
fn leave_conversation(command: &mut Command) {
    for name in footprints().flat_map(|it| it.conversation_variables) {
        command.env_remove(name);
    }
}
