//! What a window's listeners are told.

use bridge_providers::{gateway::Status, terminal::Role};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize)]
pub(crate) struct Event {
    /// The window's id.
    pub(crate) window: String,
    #[serde(flatten)]
    pub(crate) kind: EventKind,
}

#[derive(Clone, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum EventKind {
    Message { role: Role, text: String },
    Status { status: Status, dialog: Option<Dialog> },
    Hook { event: String },
    Window { change: Change },
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    Created,
    Ended,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Dialog {
    /// The id is new each time that a dialog opens, so that a late answer cannot land on a later dialog
    /// with the same text.
    pub id: String,
    pub text: String,
    pub options: Vec<String>,
}

/// An id that is short enough to type on a phone.
pub(crate) fn random_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..6].into()
}
