//! Starts the programs in scratch homes, and talks to them as their clients do. The tests of the
//! binaries, the fault tests and the benchmark all use this crate.

mod assertions;
pub mod client;
mod cluster;
mod databases;
mod gateway;
mod hub;
mod machine;
mod mock;
mod model;
mod postgres;
mod process;
mod proxy;
mod relay;
mod socket;
mod sse;
pub mod strace;

mod wait;

pub use self::{
    assertions::{assert_mentions, assert_refused, column, entries, text, tool_result},
    databases::DatabaseServer,
    gateway::{Background, Gateway, Window, next_reply, reply_line},
    hub::Hub,
    machine::{Machine, StopsService},
    mock::{Mock, Received},
    model::{Format, Model, Prompt},
    postgres::{Postgres, PostgresServer},
    process::{free_port, greeting, signal},
    proxy::Proxy,
    relay::{Balancing, NetworkFault, Relay},
    socket::Socket,
    sse::Sse,
    wait::{eventually, soon},
};
