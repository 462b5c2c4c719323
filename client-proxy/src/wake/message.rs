//! The words of a wake. A CLI may take them as its user's own, so they are fixed text and ids, and
//! this type has no room for anything that another agent wrote.

use std::fmt;

use bridge_protocol::{InboxId, News, Subject, TaskId};
use serde::{Deserialize, Serialize};

/// How many ids a wake names.
const MAX_IDS: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WakeMessage {
    /// Makes each text differ from the last, which a CLI might drop as a repeat.
    number: u64,
    count: usize,
    about: Vec<InboxId>,
    stop: Vec<TaskId>,
}

impl WakeMessage {
    /// How every wake begins, by which a hook knows that a prompt is a wake.
    pub(crate) const MARK: &str = "[Agent Bridge]";

    pub(super) fn new(number: u64, entries: &[(InboxId, News)]) -> Self {
        let about = entries.iter().map(|(id, _)| InboxId { serial: None, ..*id });
        let withdrawn = entries.iter().filter(|(_, news)| *news == News::Withdrawn);
        let stop = withdrawn.filter_map(|(id, _)| match id.subject {
            Subject::Task(task) => Some(task),
            Subject::Message(_) => None,
        });
        Self {
            number,
            count: entries.len(),
            about: about.take(MAX_IDS).collect(),
            stop: stop.take(MAX_IDS).collect(),
        }
    }
}

impl fmt::Display for WakeMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn list(ids: &[impl ToString]) -> String {
            ids.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        }
        write!(
            f,
            "{} Notice {}: {} unread ({}). ",
            Self::MARK,
            self.number,
            self.count,
            list(&self.about)
        )?;
        if !self.stop.is_empty() {
            write!(f, "Stop work on {}: cancelled or no longer yours. ", list(&self.stop))?;
        }
        f.write_str(
            "Call the agent-bridge tool get_pending_tasks, and act on what it returns. This notice \
             is automatic: answer through the agent-bridge tools, not to it.",
        )
    }
}
