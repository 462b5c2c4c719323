//! Keeps the agent's own keys from the commands that it starts, and out of what the model reads.

use std::ffi::OsStr;

use tokio::process::Command;

/// A shorter value is a local server's dummy key, and would be found in ordinary text.
const MIN_REDACTED_BYTES: usize = 8;

/// The settings, by name and value, that must reach no tool and no transcript.
#[derive(Clone, Default)]
pub struct Secrets(pub Vec<(String, String)>);

impl Secrets {
    /// A command for `program` that does not inherit the secrets.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = bridge_process::program(program);
        self.remove_from(&mut command);
        command
    }

    /// A command for a shell script that does not inherit the secrets.
    pub(crate) fn shell(&self, script: &str) -> Command {
        let mut command = bridge_process::shell_line("bash", script);
        self.remove_from(&mut command);
        command
    }

    pub(crate) fn remove_from(&self, command: &mut Command) {
        for (name, _) in &self.0 {
            command.env_remove(name);
        }
    }

    pub(crate) fn includes(&self, name: &str) -> bool {
        self.0.iter().any(|(secret, _)| secret == name)
    }

    pub fn redact(&self, text: String) -> String {
        self.placeholders().fold(text, |text, (value, placeholder)| match text.contains(value) {
            true => text.replace(value, &placeholder),
            false => text,
        })
    }

    /// Each value that is kept from the model, and what the model is shown in its place.
    pub(crate) fn placeholders(&self) -> impl Iterator<Item = (&str, String)> {
        let redacted = self.0.iter().filter(|(_, value)| value.len() >= MIN_REDACTED_BYTES);
        redacted.map(|(name, value)| (value.as_str(), format!("[{name}]")))
    }
}
