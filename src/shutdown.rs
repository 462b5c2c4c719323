//! The signals that ask a program to stop.

use std::io;

/// Waits for Ctrl-C or SIGTERM. Listening begins with this call, and not with the first poll, so
/// that a signal during the start is not lost.
#[cfg(unix)]
pub(crate) fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, termination) = (signal(SignalKind::interrupt())?, termination()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            () = termination => {}
        }
    })
}

/// Waits for SIGTERM alone, for a chat, in which Ctrl-C only interrupts the turn.
#[cfg(unix)]
pub(crate) fn termination() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        terminate.recv().await;
    })
}

#[cfg(not(unix))]
pub(crate) fn termination() -> io::Result<impl Future<Output = ()>> {
    Ok(std::future::pending())
}

#[cfg(not(unix))]
pub(crate) fn signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
