//! The real binaries, spoken to over real sockets and pipes.
//!
//! `scripts/test postgres` runs these tests again with their hubs on PostgreSQL. `on-postgres.txt`
//! skips those that do not exercise the store, or that choose their store themselves.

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
mod layout;
mod leases;
mod llm;
mod mcp;
mod messages;
mod presence;
mod proxy;
mod quotas;
mod replicas;
mod replies;
mod rest;
mod retention;
mod roles;
mod routing;
mod scopes;
mod search;
#[cfg(target_os = "linux")]
mod service;
mod settings;
mod setup;
#[cfg(target_os = "linux")]
mod sync;
mod task_log;
mod tasks;
mod team;
mod terminal;
mod usage;
mod wake;
mod webhook;
mod worker;

use bridge_test_support as harness;
