//! The service: one background process that keeps the hub, and a worker for each added project.

mod control;
mod desktop;
mod home;
mod hub;
mod inspection;
mod launch;
mod manager;
mod news;
mod projects;
mod report;
mod service;
mod workers;

pub use control::Remote;
pub use home::Home;
pub use hub::HubConfig;
pub use inspection::{HTTP_PROXY_VARIABLES, Inspection};
pub use launch::{Flags, Launch};
pub use manager::{Invocation, Manager};
pub use projects::Project;
pub use report::{HubState, ProjectState, Report};
pub use service::{Config, run};
pub use workers::Configure;
