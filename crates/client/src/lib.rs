//! How the other programs reach the hub. A [`Link`] acts as one agent and outlasts outages.
//! [`Rest`] calls the hub's routes, and its [`Follower`] follows a task to its end.

mod commits;
mod connect;
mod console;
mod endpoint;
mod files;
mod follow;
mod hub_url;
mod link;
mod machine;
mod output_dir;
mod rest;
mod rpc;
mod store;
mod trust;

pub use commits::SnapshotSummary;
pub use console::Watched;
pub use endpoint::Endpoint;
pub use follow::{Follower, TaskEvent};
pub use hub_url::HubUrl;
pub use link::Link;
pub use machine::{default_agent_name, machine_name};
pub use output_dir::OutputDir;
pub use rest::{Progress, Rest, Whoami};
pub use store::{check_store, create_store};
pub use trust::Pin;
