//! The real binaries, spoken to over real sockets and pipes.

mod access;
mod agent;
mod backlogs;
mod backup;
mod bad_input;
mod batches;
mod connections;
mod destinations;
mod docs;
mod durability;
mod files;
#[cfg(target_os = "linux")]
mod floods;
mod formats;
mod gateway;
mod harness;
mod layout;
mod leases;
mod llm;
mod mcp;
mod messages;
mod presence;
mod proxy;
mod replicas;
mod rest;
mod retention;
mod roles;
mod routing;
mod settings;
mod setup;
#[cfg(target_os = "linux")]
mod sync;
mod tasks;
mod terminal;
mod wake;
mod webhook;
mod worker;
