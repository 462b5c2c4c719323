//! Children that need no supervisor, because they are programs that we chose and that leave nothing
//! running (git, tmux, or a CLI that is asked for its version), or that are meant to outlive us.

use std::{
    io,
    process::{self, ExitStatus, Output, Stdio},
    time::Duration,
};

use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

/// Starts a command with its stdout and stderr piped, for a caller that reads them as they come.
pub fn start(command: &mut Command) -> io::Result<Child> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}

/// Runs a command to its end and collects its output. `input` is written to its stdin, if the caller
/// has piped that.
pub async fn capture(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let mut child = start(command)?;
    let stdin = child.stdin.take();
    let feed = async {
        let Some(mut stdin) = stdin else { return Ok(()) };
        stdin.write_all(input).await
    };
    let (fed, output) = tokio::join!(feed, child.wait_with_output());
    let output = output?;
    // If the command failed, that is why it did not read its input.
    if output.status.success() {
        fed?;
    }
    Ok(output)
}

/// Like [`capture`], but kills a command that outlasts `timeout`. That error is `TimedOut`.
pub async fn capture_within(
    timeout: Duration,
    command: &mut Command,
    input: &[u8],
) -> io::Result<Output> {
    command.stdin(Stdio::piped()).kill_on_drop(true);
    tokio::time::timeout(timeout, capture(command, input)).await?
}

/// Hands this process's terminal to a command, and blocks until the command ends.
pub fn run_in_terminal(command: &mut process::Command) -> io::Result<ExitStatus> {
    command.status()
}

/// Becomes a command, so that whoever watches this process watches that. Where the system cannot do so, this
/// waits for the command and exits as it did. It returns only if the command could not be started.
pub fn replace_with(command: &mut process::Command) -> io::Error {
    #[cfg(unix)]
    return std::os::unix::process::CommandExt::exec(command);
    #[cfg(not(unix))]
    match command.status() {
        Ok(status) => process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Starts a command that outlives this process and its terminal. Its stderr goes to `log`.
pub fn start_daemon(
    command: &mut process::Command,
    log: impl Into<Stdio>,
) -> io::Result<process::Child> {
    // In a group of its own, it gets none of the terminal's signals.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn()
}
