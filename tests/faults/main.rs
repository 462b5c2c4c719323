//! Fifty agents, a service and two people work through the real binaries while faults strike them, the hubs and the store.
//! Then `tests/checker` compares all that they were told with what the hub has kept.
//!
//! A run is short unless `FAULT_COUNT` and `FAULT_TASKS` ask for more. `FAULT_SEED` picks other
//! faults, and `BRIDGE_BIN_DIR` other binaries:
//!
//! ```sh
//! BRIDGE_BIN_DIR=target/release FAULT_SEED=7 FAULT_COUNT=1000 \
//!     cargo test --workspace --test faults -- --nocapture sqlite
//! ```

#![cfg(target_os = "linux")]

mod agents;
mod audit;
mod client;
mod holder;
mod injector;
mod people;
mod plan;
mod process;
mod programs;
mod report;
mod rest;
mod run;
mod sender;
mod servers;
mod service;
mod shared;
mod sleeper;

use crate::{
    plan::{Plan, Store},
    run::run,
};

#[tokio::test]
async fn the_promises_hold_under_faults_on_sqlite() {
    run(Plan::from_environment(Store::Sqlite)).await.assert_promises_were_tested_and_kept();
}

#[tokio::test]
async fn the_promises_hold_under_faults_on_postgres() {
    run(Plan::from_environment(Store::Postgres)).await.assert_promises_were_tested_and_kept();
}
