//! The two files by which the gateway and the proxy of a CLI in one of its windows talk. The gateway
//! writes what the screen shows into one, and the proxy leaves a wake to be typed in the other.

use std::{
    fs::{self, File},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::json;

const STATUS: &str = "status";
const WAKE: &str = "wake";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Starting,
    Idle,
    Busy,
    /// A person has typed something into the prompt.
    Draft,
    Dialog,
    Unknown,
}

/// The gateway's side of the files. It keeps the status file locked, which tells a proxy that a gateway
/// is watching the window.
pub struct WindowFiles {
    status: File,
    wake: PathBuf,
}

impl WindowFiles {
    pub fn create(dir: &Path) -> io::Result<Self> {
        let files = Self { status: File::create(dir.join(STATUS))?, wake: dir.join(WAKE) };
        files.set_status(Status::Starting);
        files.status.lock()?;
        Ok(files)
    }

    /// Every status is padded to one length, so a single write replaces the last and needs no disk space.
    pub fn set_status(&self, status: Status) {
        let line = format!("{:<15}\n", json!(status).to_string());
        let mut file = &self.status;
        if let Err(error) = file.rewind().and_then(|()| file.write_all(line.as_bytes())) {
            tracing::warn!("cannot tell a window's proxy its status: {error}");
        }
    }

    pub fn has_wake(&self) -> bool {
        self.wake.exists()
    }

    pub fn take_wake(&self) -> String {
        let text = fs::read_to_string(&self.wake).unwrap_or_default();
        if let Err(error) = fs::remove_file(&self.wake) {
            tracing::warn!("cannot remove {}: {error}", self.wake.display());
        }
        text
    }
}

/// What the screen of the window at `dir` shows, or `None` while no gateway is watching it.
pub fn status(dir: &Path) -> Option<Status> {
    let file = File::open(dir.join(STATUS)).ok()?;
    if file.try_lock_shared().is_ok() {
        return None;
    }
    Some(serde_json::from_reader(io::BufReader::new(file)).unwrap_or(Status::Unknown))
}

/// Has the gateway type `text` once the prompt is empty. The text arrives with the user's own authority,
/// so it must hold nothing that another agent wrote.
pub fn wake(dir: &Path, text: &str) -> anyhow::Result<()> {
    Ok(bridge_disk::write_private(&dir.join(WAKE), text)?)
}
