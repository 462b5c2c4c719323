//! The file to which a window's hooks append a line each. It says which conversation the window
//! holds and where its transcript is. No prompt or tool output goes there.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::hooks::Payload;

/// A payload holds a tool's whole output. A larger payload is not recorded.
const PAYLOAD_BYTES: u64 = 64 << 20;
/// A longer line is not recorded.
const LINE_BYTES: usize = 8 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hook {
    /// The CLI's own name for the event.
    pub event: String,
    pub conversation: String,
    /// The transcript need not exist yet.
    pub transcript: Option<PathBuf>,
    /// Where to start reading a transcript that is new to the reader: after a resumed
    /// conversation's history, or at 0.
    pub start: u64,
}

/// Appends a hook's payload to `log` in one write, because hooks may run at the same time.
/// `follows_history` says of an event whether all that the transcript holds by then is history.
pub(crate) fn record(
    log: &Path,
    payload: impl Read,
    follows_history: impl Fn(&str) -> bool,
) -> io::Result<()> {
    let mut bytes = Vec::new();
    payload.take(PAYLOAD_BYTES).read_to_end(&mut bytes)?;
    let payload = Payload::read(&bytes).filter(|payload| !payload.hook_event_name.is_empty());
    let payload = payload.ok_or_else(|| invalid("this is no hook's payload"))?;
    let has_history =
        ["resume", "fork"].contains(&&*payload.source) || follows_history(&payload.hook_event_name);
    let mut line = serde_json::to_vec(&Hook::of(payload, has_history))?;
    line.push(b'\n');
    if line.len() > LINE_BYTES {
        return Err(invalid("the hook's names are too long"));
    }
    File::options().create(true).append(true).open(log)?.write_all(&line)
}

impl Hook {
    pub fn read(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    fn of(payload: Payload, has_history: bool) -> Self {
        // A subagent's transcript is not the window's.
        let is_ours = !payload.transcript_path.is_empty() && payload.agent_id.is_empty();
        let transcript = is_ours.then(|| PathBuf::from(payload.transcript_path));
        let start = match &transcript {
            Some(path) if has_history => path.metadata().map_or(0, |file| file.len()),
            Some(_) | None => 0,
        };
        Self { event: payload.hook_event_name, conversation: payload.session_id, transcript, start }
    }
}

fn invalid(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}
