//! A child on Windows. It needs no supervisor: it and all that it starts are in a job object, which the system ends
//! when its last handle is closed, however this process goes.

use std::{
    io,
    process::{ExitStatus, Stdio},
};

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

/// A running child, which ends with all its descendants when this is dropped.
pub struct Child(Box<dyn ChildWrapper>);

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

/// Uses `command` up.
pub async fn spawn(command: &mut Command) -> io::Result<(Child, Pipes)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut command = CommandWrap::from(std::mem::replace(command, Command::new("")));
    let mut child = command.wrap(KillOnDrop).wrap(JobObject).spawn()?;
    let pipes = Pipes {
        stdin: child.stdin().take().expect("stdin is piped"),
        stdout: child.stdout().take().expect("stdout is piped"),
        stderr: child.stderr().take().expect("stderr is piped"),
    };
    Ok((Child(child), pipes))
}

impl Child {
    /// Returns how the child ended, once its descendants have been ended too. `stop` ends it early.
    pub async fn wait(mut self, stop: impl Future<Output = ()>) -> io::Result<ExitStatus> {
        tokio::select! {
            status = self.0.inner_mut().wait() => {
                status?;
            }
            () = stop => {}
        }
        self.0.start_kill()?;
        self.0.wait().await
    }
}
