//! Owners: the people whose tokens, agents and tasks share a hub.

use crate::vocabulary::vocabulary;

/// The owner of the hub's own machine, and of every token that is made for nobody else.
pub const HUB_OWNER: &str = "hub-owner";

vocabulary! {
    /// What an agent's owner says to another person's task.
    pub enum Acceptance {
        Once = "once" | "yes" | "true",
        /// This task, and from now on that person's work in the agent's project.
        Always = "always",
        Decline = "decline" | "no" | "false",
    }
}

/// The owner of whatever format 1 stored.
pub(crate) fn hub_owner() -> String {
    HUB_OWNER.into()
}
