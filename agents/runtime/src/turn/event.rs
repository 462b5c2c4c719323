//! What a turn reports. The HTTP API sends these as they are serialized here.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// A piece of the model's text.
    Token {
        content: String,
    },
    /// A piece of the model's reasoning.
    Thinking {
        content: String,
    },
    ToolStart {
        id: String,
        tool: String,
        preview: String,
        #[serde(default)]
        arguments: Value,
    },
    ToolResult {
        id: String,
        tool: String,
        output: String,
        is_error: bool,
        /// The call was not permitted, and did not run.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        denied: bool,
    },
    PermissionRequest {
        id: String,
        tool: String,
        preview: String,
    },
    AskUser {
        id: String,
        question: String,
    },
    /// A question or a permission request is closed, by an answer or by its timeout.
    Answered {
        id: String,
    },
    /// The model's reply starts over, so its pieces so far no longer count.
    Retry {
        message: String,
    },
    Notice {
        message: String,
    },
    Done {
        content: String,
    },
    Error {
        message: String,
        /// Nothing failed: someone stopped the turn.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        cancelled: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outage: Option<Outage>,
        /// The turn's message was not taken into the conversation.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        unsent: bool,
    },
}

impl Event {
    pub(crate) fn cancellation() -> Self {
        let message = "The turn was cancelled.".into();
        Self::Error { message, cancelled: true, outage: None, unsent: false }
    }

    /// The id of the question or the permission request that this event opens.
    pub(crate) fn request_id(&self) -> Option<&str> {
        let (Self::AskUser { id, .. } | Self::PermissionRequest { id, .. }) = self else {
            return None;
        };
        Some(id)
    }

    pub(crate) fn ends_turn(&self) -> bool {
        matches!(self, Self::Done { .. } | Self::Error { .. })
    }
}

/// A failure of the model that any other conversation would meet too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outage {
    /// The model is out of reach, overloaded, or out of quota or credit.
    Unavailable,
    /// The model's server refuses the key.
    Unauthorized,
}
