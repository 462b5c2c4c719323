//! Finding a task's conversation among the journals of this machine's workers.

use std::path::{Path, PathBuf};

use bridge_protocol::TaskId;

use crate::journal;

pub struct PastRun {
    /// The value of `--provider`. A command has none.
    pub provider: Option<String>,
    pub conversation: Option<String>,
    /// Where it worked.
    pub dir: Option<PathBuf>,
    /// The task is still its worker's.
    pub is_open: bool,
}

impl PastRun {
    pub fn find(data_dir: &Path, task: TaskId) -> Option<Self> {
        let (entry, is_open) = journal::search(data_dir, task)?;
        Some(Self {
            provider: entry.provider,
            conversation: entry.conversation,
            dir: entry.dir,
            is_open,
        })
    }
}
