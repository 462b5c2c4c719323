//! The hub's directory: private to its user, and used by one hub at a time.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use anyhow::Context;
use bridge_disk::write_private;
use bridge_protocol::LocalAccess;
use uuid::Uuid;

const LOCK: &str = "hub.lock";

/// Creates the directory. A directory that already holds other things keeps its mode, and the hub's
/// files in it are private in any case.
pub(crate) fn prepare(dir: &Path) -> anyhow::Result<()> {
    let prepare = || {
        fs::create_dir_all(dir)?;
        #[cfg(unix)]
        if fs::read_dir(dir)?.next().is_none() {
            use std::os::unix::fs::PermissionsExt;
            // A mounted volume may be ours to write to, yet not ours to change.
            if let Err(error) = fs::set_permissions(dir, fs::Permissions::from_mode(0o700)) {
                tracing::warn!("cannot make {} private: {error}", dir.display());
            }
        }
        io::Result::Ok(())
    };
    prepare().with_context(|| unusable(dir))
}

pub(crate) fn lock(dir: &Path) -> anyhow::Result<File> {
    let lock = bridge_disk::try_lock(&dir.join(LOCK)).with_context(|| unusable(dir))?;
    lock.with_context(|| {
        format!(
            "another hub is already running on the data directory {}; stop it, or give this one \
             its own with --data-dir",
            dir.display()
        )
    })
}

pub(crate) fn is_locked(dir: &Path) -> bool {
    matches!(bridge_disk::try_lock(&dir.join(LOCK)), Ok(None))
}

/// Writes the credentials with which this user's programs reach the hub.
pub(crate) fn publish_access(dir: &Path, access: &LocalAccess) -> anyhow::Result<()> {
    let bytes = LocalAccess::FORMAT.encode(access)?;
    write_private(&LocalAccess::path(dir), bytes).with_context(|| unusable(dir))
}

/// Reads or makes the id of the directory, by which a replica knows the hub that ran there before.
pub(crate) fn id(dir: &Path) -> anyhow::Result<Uuid> {
    let path = dir.join("id");
    if let Some(id) = fs::read_to_string(&path).ok().and_then(|id| id.trim().parse().ok()) {
        return Ok(id);
    }
    let id = Uuid::new_v4();
    write_private(&path, format!("{id}\n")).with_context(|| unusable(dir))?;
    Ok(id)
}

/// Makes the names of a directory's new files durable. Windows has no call for that, and needs
/// none.
pub(crate) fn sync(dir: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(dir)?.sync_all() } else { Ok(()) }
}

pub(crate) fn unusable(dir: &Path) -> String {
    format!("cannot write to the data directory {} (BRIDGE_DATA_DIR)", dir.display())
}
