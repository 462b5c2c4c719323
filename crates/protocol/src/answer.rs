//! The answer to a task's question or approval.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Time, vocabulary::vocabulary};

/// The answer to one question or approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Answer {
    /// The question that was answered.
    pub question_id: String,
    /// Null unless the question was an approval.
    pub decision: Option<Decision>,
    /// The reply to a question, or what the person added to a decision.
    pub comment: Option<String>,
    /// Who answered, written like a note's `from`.
    pub from: String,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
}

vocabulary! {
    /// Whether what an approval asks for may happen.
    pub enum Decision {
        Approve = "approve" | "approved" | "yes" | "y" | "true",
        /// This request, and any like it until the task ends.
        ApproveForTask = "approve_for_task" | "always" | "yes for this task",
        Deny = "deny" | "denied" | "no" | "n" | "false",
    }
}

impl Decision {
    /// The decision that `text` is, if the whole text is a plain yes or no.
    pub fn from_word(text: &str) -> Option<Self> {
        let word = text.trim().trim_end_matches(['.', '!']);
        word.parse().ok().filter(|_| word.chars().all(|c| c.is_alphabetic() || " ,_".contains(c)))
    }

    /// Reads what a person typed at a prompt for yes or no. Only a plain yes approves.
    pub fn from_typed(text: &str) -> Self {
        Self::from_word(text).unwrap_or(Self::Deny)
    }

    pub fn is_yes(self) -> bool {
        self != Self::Deny
    }

    /// How the decision is reported to a person.
    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Approve => "Approved",
            Self::ApproveForTask => "Approved for this task",
            Self::Deny => "Denied",
        }
    }
}
