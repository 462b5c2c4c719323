//! The built-in agent: a loop of a model and tools, the conversations that it keeps, an HTTP API
//! over them, and pipelines.

mod agent;
pub mod api;
mod config;
mod conversation;
mod cut;
mod history;
mod hooks;
mod mcp;
mod permissions;
pub mod pipeline;
mod project;
mod prompts;
mod root;
mod session;
mod spelling;
mod text;
mod tools;
mod turn;
mod wildcard;
mod workplace;

pub use config::{Config, Secrets, Storage};
pub use conversation::{Conversation, Opening};
pub use project::trust::Trust;
pub use session::{SessionId, Summary, sessions};
pub use text::read as read_text;
pub use turn::{Event, Outage, Turn, is_yes};
