//! Room that is kept free beside a SQLite store. Even deleting rows, or starting, takes some, so
//! without it a full disk could be neither pruned nor restarted on.

use std::{fs, io, path::PathBuf};

use fs4::fs_std::FileExt;

use crate::Storage;

/// SQLite's log before a checkpoint, and the largest commit, twice over.
const BYTES: u64 = 16 << 20;

/// The room is given up while this exists, and is taken again when it is dropped.
pub(crate) struct Loan {
    file: PathBuf,
    bytes: u64,
}

fn file(storage: &Storage) -> Option<PathBuf> {
    storage.postgres.is_none().then(|| storage.data_dir.join("reserve"))
}

/// Sets room aside, unless that is done.
pub(crate) fn keep(storage: &Storage) {
    drop(file(storage).map(|file| Loan { file, bytes: 0 }));
}

/// `None` if the disk has room without it, or there is none to give up.
pub(crate) fn borrow(storage: &Storage) -> Option<Loan> {
    let file =
        file(storage).filter(|file| fs4::available_space(file).is_ok_and(|free| free < BYTES))?;
    let bytes = file.metadata().ok()?.len();
    fs::remove_file(&file).ok().map(|()| Loan { file, bytes })
}

impl Loan {
    /// It takes back what it lent, and beyond that never more than a quarter of a small disk's room.
    fn take_back(&self) -> io::Result<()> {
        let file = bridge_disk::open_private(&self.file)?;
        let (held, free) = (file.metadata()?.len(), fs4::available_space(&self.file)?);
        let wanted = self.bytes.min(free).max((held + free) / 4).min(BYTES);
        if wanted > held { file.allocate(wanted) } else { Ok(()) }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Err(error) = self.take_back() {
            tracing::debug!("cannot set room aside in {}: {error}", self.file.display());
        }
    }
}
