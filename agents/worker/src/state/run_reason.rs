//! What a worker says to its agent: fixed words and an id. An agent takes a message for its user's own
//! orders, so whatever a sender wrote reaches it only as a tool's result.

use bridge_protocol::TaskId;

/// Why a run is started.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RunReason {
    Start,
    /// The last run was cut short, by a restart or an outage.
    Interrupted,
    Answered,
    /// A person has answered the approval at which the last run was ended.
    Approved,
    Refused,
    Note,
    ChildrenHaveNews,
    VerdictIsMissing,
    CheckFailed,
    Objections,
}

impl RunReason {
    /// The first message of a run. `is_resumed` says whether the run goes on with a conversation.
    pub(crate) fn prompt(self, id: TaskId, is_resumed: bool) -> String {
        let news = if is_resumed && self == Self::Start {
            format!("{} It follows up on your last task, and is on the same branch.", self.news(id))
        } else if is_resumed || self == Self::Start {
            self.news(id)
        } else {
            format!(
                "{} An earlier conversation may have begun it, and is lost: look at what is done already, \
                 and at the task's notes.",
                Self::Start.news(id)
            )
        };
        format!(
            "{news} When it is done, call task_update with DONE and the whole answer as `result`, or with \
             FAILED and the reason. If you must ask something, call task_update with INPUT_REQUIRED and a \
             note, and end your turn: you are resumed with the answer."
        )
    }

    pub(crate) fn news(self, id: TaskId) -> String {
        let read = "with the agent-bridge tool task_get";
        match self {
            Self::Start => format!(
                "You are an unattended Agent Bridge worker, and task {id} is yours. Read it {read}, and do \
                 it in the current directory. Nobody is at this terminal."
            ),
            Self::Interrupted => format!(
                "Agent Bridge: your work on task {id} was interrupted by a restart, a usage limit or an \
                 outage. Your last call may not have finished. Read the task {read}, and go on."
            ),
            Self::Answered => {
                format!(
                    "Agent Bridge: your question on task {id} has an answer. Read it {read}, and go on."
                )
            }
            Self::Approved => format!(
                "Agent Bridge: your last call on task {id} was not made, because it waited for a person. It \
                 is now approved. Read the task {read}, make exactly that call again, and go on."
            ),
            Self::Refused => format!(
                "Agent Bridge: a person has refused your last call on task {id}. Read the task's notes \
                 {read}, and go on without that call."
            ),
            Self::Note => format!(
                "Agent Bridge: task {id} has a new note from its sender. Read it now {read}, and take it \
                 into account."
            ),
            Self::ChildrenHaveNews => format!(
                "Agent Bridge: there is news of what you delegated for task {id}. Read it with the \
                 agent-bridge tool get_pending_tasks, and go on. task_get shows your own task."
            ),
            Self::CheckFailed => format!(
                "Agent Bridge: the project's check fails on your work for task {id}. Read its output in the task's \
                 last note {read}, and mend the cause."
            ),
            Self::Objections => format!(
                "Agent Bridge: a reviewer objects to your work for task {id}. Read the objections in the task's last \
                 note {read}. Mend what is right in them, and say why you leave the rest."
            ),
            Self::VerdictIsMissing => format!(
                "Agent Bridge: your turn ended, and task {id} is still open. Nobody reads this terminal, \
                 and the task fails unless you give a verdict now with the agent-bridge tool task_update."
            ),
        }
    }

    /// For the log.
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Start => "on the task",
            Self::Interrupted => "after an interruption",
            Self::Answered | Self::Approved | Self::Refused => "with the answer",
            Self::Note => "for a new note",
            Self::ChildrenHaveNews => "with news of what it delegated",
            Self::VerdictIsMissing => "to give its verdict",
            Self::CheckFailed => "to mend what the check found",
            Self::Objections => "with the reviewer's objections",
        }
    }
}
