//! The service's files in the data directory.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use bridge_protocol::Format;
use file_rotate::{ContentLimit, FileRotate, compression::Compression, suffix::AppendCount};
use serde::{Serialize, de::DeserializeOwned};

const FORMAT: Format = Format(1);
/// The log is one file of up to this size, and the one before it.
const LOG_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct Home {
    pub data_dir: PathBuf,
}

impl Home {
    pub fn log_path(&self) -> PathBuf {
        self.dir().join("log")
    }

    pub fn open_log(&self) -> Result<impl Write + Send + use<>> {
        self.create_dir()?;
        let limit = ContentLimit::BytesSurpassed(LOG_BYTES);
        Ok(FileRotate::new(self.log_path(), AppendCount::new(1), limit, Compression::None, None))
    }

    /// Deletes all that the service keeps of itself.
    pub fn remove(&self) -> Result<()> {
        [self.launch_path(), self.access_path()].iter().try_for_each(|path| remove(path))?;
        if self.dir().exists() {
            fs::remove_dir_all(self.dir())
                .with_context(|| format!("cannot remove {}", self.dir().display()))?;
        }
        Ok(())
    }

    /// `None` while a service runs.
    pub(crate) fn try_lock(&self) -> Result<Option<File>> {
        self.create_dir()?;
        Ok(bridge_disk::try_lock(&self.dir().join("lock"))?)
    }

    pub(crate) fn dir(&self) -> PathBuf {
        self.data_dir.join("service")
    }

    /// The files with secrets are at the top, and have names that a run is kept from reading.
    pub(crate) fn launch_path(&self) -> PathBuf {
        self.data_dir.join("service-environment.json")
    }

    pub(crate) fn access_path(&self) -> PathBuf {
        self.data_dir.join("service-access.json")
    }

    fn create_dir(&self) -> Result<()> {
        bridge_disk::create_private_dir(&self.dir()).with_context(|| {
            format!("cannot write to {} (BRIDGE_DATA_DIR)", self.data_dir.display())
        })
    }
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let read = || {
        let Some(bytes) = bridge_disk::if_found(fs::read(path))? else { return Ok(None) };
        anyhow::Ok(Some(FORMAT.decode(&bytes)?))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = FORMAT.encode(value)?;
    bridge_disk::create_and_write_private(path, json)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// A file that is not there counts as removed.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = bridge_disk::if_found(fs::remove_file(path));
    removed.map(drop).with_context(|| format!("cannot remove {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_keeps_its_newest_lines_and_stays_bounded_across_restarts() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home { data_dir: dir.path().into() };
        let line = format!("{}\n", "x".repeat(64 << 10));
        for _restart in 0..10 {
            let mut log = home.open_log().unwrap();
            (0..40).for_each(|_| log.write_all(line.as_bytes()).unwrap());
            log.write_all(b"last\n").unwrap();
        }
        let sizes =
            fs::read_dir(home.dir()).unwrap().map(|it| it.unwrap().metadata().unwrap().len());
        assert!(sizes.sum::<u64>() <= 2 * (LOG_BYTES + line.len()) as u64);
        assert!(fs::read_to_string(home.log_path()).unwrap().ends_with("last\n"));
    }
}
