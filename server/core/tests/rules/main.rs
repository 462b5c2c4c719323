//! The rules, driven as the writer drives them, with a store in memory and a fake clock.

mod changes;
mod dependencies;
mod identity;
mod leases;
mod limits;
mod owners;
mod promises;
mod questions;
mod routing;
mod runs;
mod tasks;
mod world;
