//! The built-in agent and pipelines, against a scripted model. Real MCP servers are in `tests/clients`.

mod api;
mod conversations;
mod files;
mod hooks;
mod mcp;
mod models;
mod permissions;
mod pipelines;
mod projects;
mod rig;
mod secrets;
mod shared;
mod shell;
mod turns;
mod vendors;
mod web;
mod worker;
