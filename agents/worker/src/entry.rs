//! How far a job has got. The journal keeps this, so a restarted worker can join the job anywhere.

mod permission;

use std::{
    collections::{BTreeSet, VecDeque},
    path::PathBuf,
};

use bridge_protocol::{TaskId, TaskStatus, Time};
use bridge_providers::driver::{Spending, Tally};
use bridge_workspace::Taken;
use serde::{Deserialize, Serialize};

pub(crate) use self::permission::{Grants, OpenRequest};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Entry {
    pub(crate) attempt: u32,
    /// How often its command was started afresh after a crash.
    pub(crate) reruns: u32,
    /// A run has begun and has not come to its own end. If no run is live, it was cut short.
    pub(crate) is_running: bool,
    /// The provider whose conversation this is.
    pub(crate) provider: Option<String>,
    pub(crate) conversation: Option<String>,
    pub(crate) spending: Spending,
    /// The CLI's running totals for the conversation. Format 1 kept them in `spending`.
    pub(crate) meter: Option<Spending>,
    pub(crate) seconds_run: f64,
    /// The commit that its worktrees start from.
    pub(crate) start: Option<String>,
    /// The commits that `start` is made of, which its change's bundle leaves out.
    pub(crate) bases: Vec<String>,
    /// What its agent should know of the code that it starts from.
    pub(crate) briefing: Vec<String>,
    /// The command that shows the sender's own work, which needs no approval.
    pub(crate) diff_command: Option<String>,
    pub(crate) worktree: Option<WorktreeRef>,
    /// Where its runs work.
    pub(crate) dir: Option<PathBuf>,
    pub(crate) verification: Verification,
    /// All that format 1 kept of a worktree: the commit that it started from.
    #[serde(rename = "base", skip_serializing_if = "Option::is_none")]
    pub(crate) format_1_base: Option<String>,
    /// What was taken from its worktree when it ended.
    pub(crate) taken: Option<Taken>,
    /// Where the work of its earlier runs is, as sentences for its sender.
    pub(crate) set_aside: Vec<String>,
    /// Its model has not been shown the task yet.
    pub(crate) is_unread: bool,
    /// What its model said last.
    pub(crate) last_text: String,
    /// What its model had said when it was asked for a verdict, which happens once.
    pub(crate) words_before_reminder: Option<String>,
    /// The tasks that it delegated.
    pub(crate) children: BTreeSet<TaskId>,
    /// It has asked something, and has not been shown the answer.
    pub(crate) has_asked: bool,
    /// The approval or the question that the worker has put to the hub for a run.
    pub(crate) request: Option<OpenRequest>,
    pub(crate) grants: Grants,
    /// The serial of the last note that a run was started for, or with.
    pub(crate) last_note: Option<i64>,
    /// The tools that were denied in any of its runs.
    pub(crate) denied: BTreeSet<String>,
    pub(crate) edits: Edits,
    /// The questions and outcomes of children that it has been shown or resumed for.
    pub(crate) seen: BTreeSet<String>,
    /// When to try its model again after an outage, and what that was.
    #[serde(alias = "quota_until")]
    pub(crate) outage_until: Option<Time>,
    pub(crate) outage: Option<String>,
    /// How often it has waited out one whose end was not known.
    pub(crate) blind_waits: u32,
    /// What its last run came to, which is the outcome unless something is still open.
    pub(crate) last_words: Option<Outcome>,
    /// The outcome that its agent has reported, and the error that then ended the run, if any.
    pub(crate) verdict: Option<Outcome>,
    pub(crate) error_after_verdict: Option<String>,
    /// A verdict that a note has reopened. It stands unless the agent gives another.
    pub(crate) earlier_verdict: Option<Outcome>,
    /// The notes that it added while the hub was away.
    pub(crate) unsent_notes: VecDeque<String>,
    /// The model that its engine was told to use.
    pub(crate) model: Option<String>,
    /// The files that came with its outcome.
    pub(crate) files: Vec<String>,
    /// How it ended, while the hub has not been told.
    pub(crate) outcome: Option<Outcome>,
}

/// What the check and the reviewer have said of the work as it stands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Verification {
    /// How often the work has gone back to the agent.
    pub(crate) rounds: u32,
    /// The run has changed nothing, so there is nothing to judge.
    pub(crate) is_empty: bool,
    pub(crate) check: Option<Opinion>,
    pub(crate) review: Option<Opinion>,
    /// What those two said, for the person who reviews the change.
    pub(crate) findings: bridge_protocol::Verification,
    /// The files as they were before a check or a review that is under way, which must not change them.
    pub(crate) tree: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Opinion {
    Good,
    /// With the check's output, or the reviewer's objections.
    Bad(String),
    /// It could not be had, for this reason.
    Missing(String),
}

/// How many edits its runs tried, and how many of those were not made.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Edits {
    pub(crate) tried: u32,
    pub(crate) denied: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WorktreeRef {
    pub(crate) name: String,
    /// So that the sender can be told it even if the repository has gone.
    pub(crate) path: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) status: TaskStatus,
    pub(crate) result: String,
}

impl Outcome {
    pub(crate) fn failed(reason: impl Into<String>) -> Self {
        Self { status: TaskStatus::Failed, result: reason.into() }
    }
}

impl Entry {
    pub(crate) fn tally(&self) -> Tally {
        Tally { spent: self.spending, meter: self.meter.unwrap_or(self.spending) }
    }

    /// Makes the next run start a new conversation. What the task has used so far still counts.
    pub(crate) fn forget_conversation(&mut self) {
        (self.conversation, self.meter, self.is_unread) = (None, Some(Spending::default()), true);
    }
}
