//! The one place that runs git. It gives a task a [`Worktree`], takes the change out of it, and
//! removes it long afterwards. It also packs commits for another machine, and lands a change. Three
//! rules hold throughout:
//!
//! - Nothing is deleted that exists nowhere else.
//! - The user's checkout, index and branches are only read, unless the user asks to land a change.
//! - The process may be killed at any point. Each step can be repeated, and a record on disk says
//!   which is next.

mod bundle;
pub mod checkout;
mod commits;
mod git;
mod landing;
mod lfs;
mod merging;
mod patch;
mod repository;
mod scratch_file;
pub mod secrets;
mod snapshot;
mod status;
mod worktree;

pub use bundle::MissingCommit;
pub use landing::{Merge, Outgoing};
pub use merging::Combined;
pub use repository::Repository;
pub use scratch_file::ScratchFile;
pub use snapshot::Snapshot;
pub use status::CheckoutState;
pub use worktree::{Leftover, Taken, TaskBranch, Worktree};
