//! What every driver tells a worker, and what it takes from one. A driver turns one protocol into these
//! few types, so nothing above it knows a vendor.

mod approval;
mod failure;
mod session;
mod usage;

pub(crate) use self::{approval::diff, session::Protocol};
pub use self::{
    approval::{Action, Approval},
    failure::{Cause, Failure},
    session::{Effects, Session},
    usage::{Spending, Tally},
};

/// Tells an agent of a refusal, where its protocol has no place for the reason.
pub(crate) const REFUSED: &str = "Agent Bridge: your last call was refused. If a person gave a reason, it \
                                  is in your task's notes. Read those with the agent-bridge tool \
                                  task_get, and go on without that call.";

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The conversation is open, and can be resumed by this id.
    Started(String),
    /// Whole lines of what the agent says.
    Text(String),
    /// The agent calls a tool.
    Tool {
        summary: String,
        is_edit: bool,
    },
    /// Whole lines of a tool's result, or of a command's stdout.
    Output(String),
    Stderr(String),
    /// The agent waits for a [`Reply`] with this id.
    Request {
        id: String,
        request: Request,
    },
    /// The agent no longer waits for that request.
    Withdrawn(String),
    /// The agent's own rules denied a tool, and nobody was asked.
    Denied {
        tool: String,
        is_edit: bool,
    },
    /// An edit failed, for a reason that the agent does not give.
    EditFailed,
    /// All that the task has used so far.
    Usage(Tally),
    /// The agent has dealt with every message that it was sent, or cannot go on. That ends the run.
    End(TurnEnd),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Approval(Approval),
    Question(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TurnEnd {
    /// The agent's last words.
    pub text: String,
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// Starts a turn, or joins the running one as soon as the protocol allows. The agent takes it for
    /// its user's own words, so it must hold nothing that a peer wrote.
    Message(String),
    Answer {
        id: String,
        reply: Reply,
    },
    /// Stops the turn, and drops the messages that have not been read. The driver then ends.
    Interrupt,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Reply {
    /// This one call may go ahead. No driver ever grants more, because the CLI would then not ask about
    /// calls that nobody has seen.
    Allow,
    /// With a person's reason, if there is one.
    Refuse(Option<String>),
    /// The answer to a question.
    Words(String),
}

impl TurnEnd {
    pub fn failed(failure: Failure) -> Self {
        Self { text: String::new(), failure: Some(failure) }
    }
}
