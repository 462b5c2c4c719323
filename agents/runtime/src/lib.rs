//! The built-in agent: a loop of a model and tools, the conversations that it keeps, an HTTP API
//! over them, and pipelines.
//!
//! The modules form layers. A module uses only those that are listed below it or after it.
//!
//! | Layer | Modules | Job |
//! |---|---|---|
//! | Entry points | `api`, `pipeline`, `conversation` | Take a person's message or a pipeline, and start a turn |
//! | What people see | `log` | Keep each turn's events, for the chat page |
//! | The loop | `agent`, `context` | Ask the model, and take each tool call past the hooks, the rules and the person |
//! | Project setup | `prompts`, `project` | Read a project's settings, skills, subagents and prompts |
//! | Actions | `tools`, `hooks`, `mcp` | Carry out a call, run a hook, talk to an MCP server |
//! | Policy | `permissions`, `tool_table` | Name the tools, and say which calls are allowed, asked about or denied |
//! | State | `history`, `store`, `turn`, `session`, `trust`, `root` | What is kept of a conversation, a turn's events and answers, and the working directory |
//! | Basics | `config`, `database`, `secrets`, `disk`, `spelling`, `wildcard` | Settings and small helpers |

// Futures nest deeply here. Each caller of a large one is as large, and together they overflow a stack.
#![warn(clippy::large_futures)]

mod agent;
pub mod api;
mod config;
mod context;
mod conversation;
#[cfg(feature = "mongodb")]
mod database;
mod disk;
mod history;
mod hooks;
mod log;
mod mcp;
mod permissions;
pub mod pipeline;
mod project;
mod prompts;
mod root;
mod secrets;
mod session;
mod spelling;
mod store;
mod tool_table;
mod tools;
mod trust;
mod turn;
mod wildcard;

pub use config::{Config, Storage, StorageKind};
pub use conversation::{Conversation, Opening};
pub use disk::read_text;
pub use permissions::AllowedCommands;
pub use project::features_awaiting_trust;
pub use secrets::Secrets;
pub use session::{SessionId, Summary};
pub use store::sessions;
pub use trust::Trust;
pub use turn::{Event, Outage, Turn};
