//! How everything that is not the hub reaches it: a [`Link`] that acts as one agent and outlasts
//! outages, and a [`Rest`] client.

mod console;
mod dial;
mod endpoint;
mod files;
mod hub_url;
mod link;
mod machine;
mod output_dir;
mod rest;
mod store;
mod trust;

pub use endpoint::Endpoint;
pub use hub_url::HubUrl;
pub use link::Link;
pub use machine::{default_agent_name, machine_name};
pub use output_dir::OutputDir;
pub use rest::{Rest, Whoami};
pub use store::{check_store, create_store};
pub use trust::Pin;
