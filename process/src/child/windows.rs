//! A child on Windows, where it has no supervisor and only the child itself is ended.

use std::{
    io,
    process::{ExitStatus, Stdio},
};

use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

/// Dropping it ends the child.
pub struct Child(tokio::process::Child);

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

pub async fn spawn(command: &mut Command) -> io::Result<(Child, Pipes)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.kill_on_drop(true).spawn()?;
    let pipes = Pipes {
        stdin: child.stdin.take().expect("stdin is piped"),
        stdout: child.stdout.take().expect("stdout is piped"),
        stderr: child.stderr.take().expect("stderr is piped"),
    };
    Ok((Child(child), pipes))
}

impl Child {
    /// Returns how the child ended. `stop` ends it early.
    pub async fn wait(mut self, stop: impl Future<Output = ()>) -> io::Result<ExitStatus> {
        tokio::select! {
            status = self.0.wait() => return status,
            () = stop => self.0.start_kill()?,
        }
        self.0.wait().await
    }
}
