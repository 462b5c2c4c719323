//! Claude Code. The module is public because the built-in agent obeys Claude Code's settings.

mod approval;
mod headless;
mod hooks;
mod launch;
pub mod names;
mod restrictions;
mod screen;
mod settings;
mod stream;
mod transcript;
mod wake;

use semver::Version;

pub(crate) use self::restrictions::built_in_agents_read_rules;
pub use self::settings::user_settings;
use crate::{
    row::{Footprint, Row, ServerList},
    settings::json,
};

const PROGRAM: &str = "claude";

struct Claude;

pub(crate) static ROW: Row = Row {
    title: "Claude Code",
    program: PROGRAM,
    package: "@anthropic-ai/claude-code",
    // The inbox socket came with this version.
    oldest_version: Some(Version::new(2, 1, 224)),
    footprint: Footprint {
        instruction_files: &[names::GUIDE_FILE, "CLAUDE.local.md"],
        settings_paths: &[names::PROJECT_FOLDER, ".claude.json", names::MCP_FILE],
        secret_files: &[".claude.json"],
        skill_dirs: &[".claude/skills"],
        server_lists: &[ServerList { file: names::MCP_FILE, parse: json::server_names }],
        project_variables: &[names::PROJECT_DIR_VARIABLE],
        conversation_variables: &[
            "CLAUDECODE",
            "CLAUDE_CODE_ENTRYPOINT",
            "CLAUDE_CODE_SESSION_ID",
            "CLAUDE_CODE_MESSAGING_SOCKET",
            "CLAUDE_CODE_MESSAGING_TOKEN",
        ],
    },
    setup: Some(&Claude),
    mcp_client: Some(&Claude),
    read_rules: Some(restrictions::read_rules),
    headless: Some(&Claude),
    terminal: Some(&Claude),
};
