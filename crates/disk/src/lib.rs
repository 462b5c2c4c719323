//! State on this machine's disk: private to its owner, replaced atomically, and locked by one
//! process at a time. On Windows a file takes its permissions from its directory instead.

mod confine;

use std::{
    fs::{self, DirBuilder, File, Permissions, TryLockError},
    io::{self, Write},
    path::Path,
};

pub use confine::{ConfineError, confine, real_path};
/// Use this and never `Path::canonicalize`, whose `\\?\` paths git and the agent CLIs do not understand on Windows.
pub use dunce::canonicalize as canonical;
use sha2::{Digest, Sha256};

/// Turns the error that a file is not there into `None`.
pub fn if_found<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// A file name that stands for a path: its SHA-256, in hexadecimal.
pub fn name_for(path: &Path) -> String {
    hex::encode(Sha256::digest(path.as_os_str().as_encoded_bytes()))
}

/// Creates a directory and any missing parents. A directory that exists keeps its mode.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file for writing, without emptying it. A new file is for its owner alone.
pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).write(true).truncate(false).open(path)
}

/// Replaces a file with one that only its owner can read. A reader sees all of the old content or
/// all of the new.
pub fn write_private(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    replace(path, content.as_ref(), None)
}

/// Like [`write_private`], and first creates the file's directory if need be.
pub fn create_and_write_private(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    create_private_dir(path.parent().unwrap_or(path))?;
    write_private(path, content)
}

/// Like [`write_private`], for a file of the user's. If the file exists, it keeps its mode.
pub fn write_keeping_mode(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    replace(path, content.as_ref(), path.metadata().ok().map(|old| old.permissions()))
}

/// Takes an exclusive lock, or returns `None` if it is held already. The lock lasts while the file
/// is open, so a process that is killed leaves no stale lock.
pub fn try_lock(path: &Path) -> io::Result<Option<File>> {
    let file = open_private(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn replace(path: &Path, content: &[u8], mode: Option<Permissions>) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path).join(".");
    // A temporary file is for its owner alone, and stays so when it is renamed.
    let mut file = tempfile::NamedTempFile::new_in(&dir)?;
    file.write_all(content)?;
    if let Some(mode) = mode {
        file.as_file().set_permissions(mode)?;
    }
    file.as_file().sync_all()?;
    // Unlike `persist`, this can replace a file that a Windows program is reading.
    let (_, draft) = file.keep()?;
    fs::rename(&draft, path).inspect_err(|_| _ = fs::remove_file(&draft))?;
    // Until the directory is synced, a power cut could undo the rename.
    #[cfg(unix)]
    File::open(dir)?.sync_all()?;
    Ok(())
}
