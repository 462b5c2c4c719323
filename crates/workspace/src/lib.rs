//! The one place that runs git. It gives a task a [`Worktree`], takes the change out of it, and
//! removes it long afterwards. Three rules hold throughout:
//!
//! - Nothing is deleted that exists nowhere else.
//! - The user's checkout, index and branches are only read.
//! - The process may be killed at any point. Each step can be repeated, and a record on disk says
//!   which is next.

pub mod checkout;
mod git;
mod patch;
mod repository;
pub mod secrets;
mod worktree;

pub use patch::Patch;
pub use repository::Repository;
pub use worktree::{Leftover, Taken, Worktree};
