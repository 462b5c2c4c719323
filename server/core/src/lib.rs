//! The rules of the hub, as one pure function: [`decide`].
//!
//! Nothing here does I/O, awaits, or reads a clock. The same view, command and time always give
//! the same [`Decision`], and it is the caller's job to store it before anyone hears of it.

mod command;
mod decision;
mod draft;
mod records;
mod rules;
mod state;

pub use command::{Caller, Client, Command, Leftovers, Retry};
pub use decision::{Decision, Effect, Event, Signal, Topic, Write};
pub use records::{
    AgentRecord, Attempt, Channel, ConnectionId, FileRecord, Presence, Receipt, ReplicaId, Session,
    StandingWait, TaskRecord, Unread, WaitEnd, fold,
};
pub use rules::decide;
pub use state::{Archive, Counters, Policy, Roster, State, View};
