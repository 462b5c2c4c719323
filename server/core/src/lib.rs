//! The rules of the hub, as one pure function: [`decide`].
//!
//! Nothing here does I/O, awaits, or reads a clock. The same view, command and time always give
//! the same [`Decision`], and it is the caller's job to store it before anyone hears of it.

mod audience;
mod command;
mod decision;
mod draft;
mod ledger;
mod principal;
mod quotas;
mod records;
mod rules;
mod state;
mod visibility;

pub use audience::Audience;
pub use command::{Caller, Client, Command, Leftovers, Person, Retry};
pub use decision::{Decision, Effect, Event, Signal, Topic, Write};
pub use ledger::LedgerKey;
pub use principal::{Principal, Scope, fold};
pub use quotas::Quotas;
pub use records::{
    Admission, AgentRecord, Attempt, Channel, ConnectionId, Counters, FileRecord, Presence,
    Receipt, ReplicaId, Session, StoredWait, TaskRecord, Unread, WaitEnd,
};
pub use rules::decide;
pub use state::{Archive, Policy, Roster, State, View};
pub use visibility::{Owners, Reach, Reader};
