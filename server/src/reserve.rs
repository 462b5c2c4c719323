//! A file that reserves disk space beside a SQLite store. Even starting or deleting rows takes some
//! space, so without the reserve a hub on a full disk could neither restart nor prune.

use std::{fs, io, path::PathBuf};

use fs4::fs_std::FileExt;

use crate::Storage;

/// Twice the sum of SQLite's longest log before a checkpoint and the largest commit.
const RESERVE_BYTES: u64 = 40 << 20;

/// The reserved space is free while this value exists. Dropping it reserves the space again.
pub(crate) struct Released {
    file: PathBuf,
    bytes: u64,
}

fn file(storage: &Storage) -> Option<PathBuf> {
    storage.postgres.is_none().then(|| storage.data_dir.join("reserve"))
}

/// Creates the reserve, or tops it up.
pub(crate) fn set_aside(storage: &Storage) {
    drop(file(storage).map(|file| Released { file, bytes: 0 }));
}

/// Frees the reserve if the disk is nearly full. Returns `None` if nothing was freed.
pub(crate) fn release_if_needed(storage: &Storage) -> Option<Released> {
    let file = file(storage)
        .filter(|file| fs4::available_space(file).is_ok_and(|free| free < RESERVE_BYTES))?;
    let bytes = file.metadata().ok()?.len();
    fs::remove_file(&file).ok().map(|()| Released { file, bytes })
}

impl Released {
    /// Reserves what was released. Beyond that, the reserve takes at most a quarter of a small
    /// disk's free space.
    fn reclaim(&self) -> io::Result<()> {
        let file = bridge_disk::open_private(&self.file)?;
        let (held, free) = (file.metadata()?.len(), fs4::available_space(&self.file)?);
        let wanted = self.bytes.min(free).max((held + free) / 4).min(RESERVE_BYTES);
        if wanted > held { file.allocate(wanted) } else { Ok(()) }
    }
}

impl Drop for Released {
    fn drop(&mut self) {
        if let Err(error) = self.reclaim() {
            tracing::debug!("cannot set room aside in {}: {error}", self.file.display());
        }
    }
}
