//! pi, which runs only in the gateway's windows.

mod launch;
mod screen;
mod transcript;

use crate::row::{Footprint, Row};

struct Pi;

pub(crate) static ROW: Row = Row {
    title: "pi",
    program: "pi",
    package: "@earendil-works/pi-coding-agent",
    oldest_version: None,
    footprint: Footprint { settings_paths: &[".pi"], ..Footprint::EMPTY },
    setup: None,
    mcp_client: None,
    read_rules: None,
    headless: None,
    terminal: Some(&Pi),
};
