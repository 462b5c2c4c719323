//! OpenCode, which a worker runs over the Agent Client Protocol.

mod headless;

use semver::Version;

use crate::row::{Footprint, Row};

/// The files and folders of a project from which it takes commands to run.
const SETTINGS_PATHS: [&str; 3] = [".opencode", "opencode.json", "opencode.jsonc"];

struct OpenCode;

pub(crate) static ROW: Row = Row {
    title: "OpenCode",
    program: "opencode",
    package: "opencode-ai",
    // This is the oldest version that was tried.
    oldest_version: Some(Version::new(1, 19, 0)),
    footprint: Footprint {
        settings_paths: &SETTINGS_PATHS,
        secret_files: &["**/.local/share/opencode/auth.json"],
        ..Footprint::EMPTY
    },
    setup: None,
    mcp_client: None,
    read_rules: None,
    headless: Some(&OpenCode),
    terminal: None,
};
