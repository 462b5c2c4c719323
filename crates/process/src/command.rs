//! Commands that mean the same on every system.

use std::ffi::OsStr;

use tokio::process::Command;

/// A program on the `PATH`. On Windows npm installs a program as a `.cmd` file, which is started only if it is named
/// in full.
pub fn program(name: impl AsRef<OsStr>) -> Command {
    #[cfg(windows)]
    if let Ok(path) = which::which(&name) {
        return Command::new(path);
    }
    Command::new(name)
}

/// A line for `shell`, or on Windows for `cmd`.
pub fn shell_line(shell: &str, line: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { shell });
    // `cmd` does not know the quoting that other programs get. With /S it takes off the outer quotes alone.
    #[cfg(windows)]
    command.raw_arg(format!("/D /S /C \"{line}\""));
    #[cfg(not(windows))]
    command.args(["-c", line]);
    command
}
