//! Gemini CLI.

mod headless;
mod hooks;
mod launch;
mod restrictions;
mod screen;
mod settings;
mod transcript;
mod wake;

use semver::Version;

use crate::{
    row::{Footprint, Row, ServerList},
    settings::json,
};

const PROGRAM: &str = "gemini";

struct Gemini;

pub(crate) static ROW: Row = Row {
    title: "Gemini CLI",
    program: PROGRAM,
    package: "@google/gemini-cli",
    // This is the oldest version that was tried.
    oldest_version: Some(Version::new(0, 72, 0)),
    footprint: Footprint {
        instruction_files: &["GEMINI.md"],
        settings_paths: &[".gemini"],
        secret_files: &["**/.gemini/oauth_creds.json"],
        skill_dirs: &[".gemini/skills"],
        server_lists: &[ServerList { file: ".gemini/settings.json", parse: json::server_names }],
        conversation_variables: &["GEMINI_CLI"],
        project_variables: &["GEMINI_CWD", "GEMINI_PROJECT_DIR"],
    },
    setup: Some(&Gemini),
    mcp_client: Some(&Gemini),
    read_rules: Some(restrictions::read_rules),
    headless: Some(&Gemini),
    terminal: Some(&Gemini),
};
