//! The process between a program and its child. It gives the child a session with no terminal, and
//! ends every descendant when the child exits or the program goes away, even by `kill -9`.
//!
//! Its stdin is a socket to the program:
//!
//! 1. The program sends three pipes: the child's stdin, and the reading ends of its two outputs.
//! 2. The supervisor answers with the child's process id, or with an error number made negative.
//! 3. The program may ask it to end the child, by sending a byte or by closing the socket.
//! 4. When every descendant is gone, the supervisor sends the child's wait status and exits.

mod descendants;

use std::{
    env,
    io::{self, IoSliceMut},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net, process::CommandExt},
    },
    process::{Command, ExitCode},
};

use rustix::{
    io::{Errno, FdFlags, fcntl_setfd},
    net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recv, recvmsg},
    process::{Pid, setsid},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        UnixStream,
        unix::{OwnedReadHalf, pipe},
    },
    signal::unix::{SignalKind, signal},
    sync::mpsc,
};

use self::descendants::Descendants;
use crate::group;

/// A supervisor's zeroth argument. The child's command follows it.
pub(crate) const NAME: &str = "bridge-supervisor";

pub(crate) fn is_asked() -> bool {
    env::args_os().next().is_some_and(|name| name == NAME)
}

pub(crate) fn main() -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.and_then(|runtime| runtime.block_on(supervise())) {
        Ok(()) => ExitCode::SUCCESS,
        // A printed error would pass for the child's output. The program sees that no status came.
        Err(_) => ExitCode::FAILURE,
    }
}

async fn supervise() -> io::Result<()> {
    setsid()?;
    let socket = net::UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let [stdin, stdout, stderr] = receive_pipes(&socket)?;
    let membership = env::var_os(group::VARIABLE).map(|lock| group::join(&lock)).transpose();
    socket.set_nonblocking(true)?;
    // A program that gave up before the group was joined may have found it empty, and moved on.
    if recv(&socket, &mut [0], RecvFlags::PEEK) != Err(Errno::AGAIN) {
        return Ok(());
    }
    let (requests, mut answers) = UnixStream::from_std(socket)?.into_split();
    let mut terminate = signal(SignalKind::terminate())?;
    let mut descendants = Descendants::adopt()?;
    let (child, _membership) = match membership.and_then(|held| Ok((start(stdin)?, held))) {
        Ok(started) => started,
        Err(error) => {
            let number = Errno::from_io_error(&error).unwrap_or(Errno::INVAL).raw_os_error();
            return answers.write_i32(-number).await;
        }
    };
    // This write fails only if the program has gone, and `listen` notices that too.
    let _ = answers.write_i32(child.as_raw_pid()).await;

    let (stop, mut stopped) = mpsc::unbounded_channel();
    tokio::spawn(listen(requests, stop, [stdout, stderr]));
    tokio::select! {
        () = descendants.wait_for(child) => {}
        _ = stopped.recv() => {}
        _ = terminate.recv() => {}
    }
    answers.write_i32(descendants.end(child).await).await
}

/// The child leads a process group, so that its `kill 0` spares the supervisor.
fn start(stdin: OwnedFd) -> io::Result<Pid> {
    let mut arguments = env::args_os().skip(1);
    let mut command = Command::new(arguments.next().unwrap_or_default());
    command.args(arguments).env_remove(group::VARIABLE).stdin(stdin).process_group(0);
    command.spawn().map(|child| Pid::from_child(&child))
}

/// Passes on the request to stop. Once the program has gone, this task reads the child's output in
/// its place: a SIGTERM handler that prints before it saves would otherwise die of a broken pipe.
async fn listen(
    mut requests: OwnedReadHalf,
    stop: mpsc::UnboundedSender<()>,
    [stdout, stderr]: [OwnedFd; 2],
) -> io::Result<()> {
    while requests.read_u8().await.is_ok() && stop.send(()).is_ok() {}
    drop(stop);
    let discard = async |output| {
        tokio::io::copy(&mut pipe::Receiver::from_owned_fd(output)?, &mut tokio::io::sink()).await
    };
    tokio::try_join!(discard(stdout), discard(stderr)).map(drop)
}

fn receive_pipes(socket: &net::UnixStream) -> io::Result<[OwnedFd; 3]> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut ancillary = RecvAncillaryBuffer::new(&mut space);
    recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut ancillary, RecvFlags::empty())?;
    let pipes: Vec<_> = match ancillary.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(pipes)) => pipes.collect(),
        _ => Vec::new(),
    };
    pipes.iter().try_for_each(|pipe| fcntl_setfd(pipe, FdFlags::CLOEXEC))?;
    pipes.try_into().map_err(|_| io::ErrorKind::UnexpectedEof.into())
}
