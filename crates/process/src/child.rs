//! Starting a child under a [supervisor](crate::supervisor), and this side of the socket to it.

use std::{
    io::{self, IoSlice},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::{net, process::ExitStatusExt},
    },
    path::PathBuf,
    process::{ExitStatus, Stdio},
};

use rustix::{
    net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg},
    process::{Pid, Signal, kill_process_group},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
    process::{ChildStderr, ChildStdin, ChildStdout, Command},
};

use crate::supervisor;

/// A running child. It and all its descendants end when this is dropped, or when this process dies.
pub struct Child {
    pid: Pid,
    supervisor: tokio::process::Child,
    socket: UnixStream,
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

/// Starts a command's program with its arguments, variables and directory, and with no terminal.
pub async fn spawn(command: &mut Command) -> io::Result<(Child, Pipes)> {
    let (ours, theirs) = net::UnixStream::pair()?;
    let (stdin_reader, stdin) = io::pipe()?;
    let mut supervisor =
        supervisor_command(command.as_std())?.stdin(OwnedFd::from(theirs)).spawn()?;
    let stdout = supervisor.stdout.take().expect("stdout is piped");
    let stderr = supervisor.stderr.take().expect("stderr is piped");
    send_pipes(&ours, [stdin_reader.as_fd(), stdout.as_fd(), stderr.as_fd()])?;

    ours.set_nonblocking(true)?;
    let mut socket = UnixStream::from_std(ours)?;
    let answer = socket.read_i32().await?;
    let pid = Pid::from_raw(answer.max(0)).ok_or_else(|| io::Error::from_raw_os_error(-answer))?;
    let stdin = ChildStdin::from_std(OwnedFd::from(stdin).into())?;
    Ok((Child { pid, supervisor, socket }, Pipes { stdin, stdout, stderr }))
}

impl Child {
    /// Returns how the child ended, once its descendants are gone too. `stop` ends it early.
    pub async fn wait(mut self, stop: impl Future<Output = ()>) -> io::Result<ExitStatus> {
        tokio::select! {
            _ = self.supervisor.wait() => {}
            // If the write fails, the supervisor has just ended by itself.
            () = stop => drop(self.socket.write_u8(0).await),
        }
        self.supervisor.wait().await?;
        self.socket.read_i32().await.map(ExitStatus::from_raw).map_err(|_| {
            // The kill fails if the child's group is gone already.
            let _ = kill_process_group(self.pid, Signal::KILL);
            io::Error::other("its supervisor was killed")
        })
    }
}

fn supervisor_command(command: &std::process::Command) -> io::Result<Command> {
    let mut supervisor = Command::new(own_program()?);
    supervisor.arg0(supervisor::NAME).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => supervisor.env(name, value),
            None => supervisor.env_remove(name),
        };
    }
    if let Some(dir) = command.get_current_dir() {
        supervisor.current_dir(dir);
    }
    supervisor.stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(supervisor)
}

/// The path by which to run this program again. Linux's `/proc/self/exe` still works after an
/// upgrade has replaced the file, and gives the supervisor a name that `pkill agent-bridge` misses.
fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

fn send_pipes(socket: &net::UnixStream, pipes: [BorrowedFd; 3]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut ancillary = SendAncillaryBuffer::new(&mut space);
    ancillary.push(SendAncillaryMessage::ScmRights(&pipes));
    sendmsg(socket, &[IoSlice::new(&[0])], &mut ancillary, SendFlags::empty())?;
    Ok(())
}
