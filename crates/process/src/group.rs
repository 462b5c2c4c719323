//! The children of one job, which can be waited for even by a later run of the program.

use std::{
    fs::{File, TryLockError},
    io,
    path::PathBuf,
    time::Duration,
};

use crate::Environment;

/// The variable that tells a supervisor which group its child is in.
pub(crate) const VARIABLE: &str = "BRIDGE_PROCESS_GROUP";
const POLL_PERIOD: Duration = Duration::from_millis(20);

/// Each member's supervisor holds a shared lock on one file, until all that the member started is
/// gone. The system releases a lock however its holder ends, so none is ever stale.
pub struct Group(PathBuf);

impl Group {
    pub fn at(lock_file: PathBuf) -> Self {
        Self(lock_file)
    }

    /// Makes a member of every child that is spawned with this environment.
    pub fn admit(&self, environment: &mut Environment) -> io::Result<()> {
        File::options().create(true).append(true).open(&self.0)?;
        environment.set(VARIABLE, &self.0);
        Ok(())
    }

    /// Returns when no member and none of their descendants is left. This only waits, so the
    /// caller drops the children first.
    pub async fn wait_until_empty(&self) -> io::Result<()> {
        let file = match File::open(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            file => file?,
        };
        loop {
            match file.try_lock() {
                Ok(()) => return file.unlock(),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(POLL_PERIOD).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }
}

/// Joins a group, for as long as the returned file is open.
#[cfg(unix)]
pub(crate) fn join(lock_file: &std::ffi::OsStr) -> io::Result<File> {
    let file = File::open(lock_file)?;
    file.lock_shared()?;
    Ok(file)
}
