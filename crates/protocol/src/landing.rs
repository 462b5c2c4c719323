//! A person's request that a worker land a change in its owner's checkout.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::vocabulary::vocabulary;

vocabulary! {
    /// A way to land a change, named after its command.
    pub enum Land {
        Merge = "merge",
        PullRequest = "pr",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Landing {
    pub action: Land,
    /// The branch that the person was shown. The worker does nothing if its checkout is on another.
    pub branch: String,
    pub state: LandingState,
    /// What the worker did, or why it did nothing.
    pub message: Option<String>,
}

vocabulary! {
    pub enum LandingState {
        Requested = "requested",
        Done = "done",
        Failed = "failed",
    }
}
