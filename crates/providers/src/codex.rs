//! Codex.

mod app_server;
mod approval;
#[cfg(unix)]
mod daemon;
mod headless;
mod hooks;
mod launch;
mod restrictions;
mod screen;
mod settings;
mod transcript;
mod wake;

use semver::Version;

use crate::row::{Footprint, Row, ServerList};

const PROGRAM: &str = "codex";

struct Codex;

pub(crate) static ROW: Row = Row {
    title: "Codex",
    program: PROGRAM,
    package: "@openai/codex",
    // This is the oldest version that was tried.
    oldest_version: Some(Version::new(0, 177, 0)),
    footprint: Footprint {
        instruction_files: &["AGENTS.md"],
        settings_paths: &[".codex"],
        secret_files: &["**/.codex/auth.json"],
        skill_dirs: &[".codex/skills"],
        server_lists: &[ServerList { file: ".codex/config.toml", parse: settings::server_names }],
        conversation_variables: &["CODEX_THREAD_ID"],
        ..Footprint::EMPTY
    },
    setup: Some(&Codex),
    mcp_client: Some(&Codex),
    read_rules: Some(restrictions::read_rules),
    headless: Some(&Codex),
    terminal: Some(&Codex),
};
