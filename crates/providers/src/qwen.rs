//! Qwen Code, which a worker runs over the Agent Client Protocol.

use anyhow::Result;
use semver::Version;
use serde_json::json;
use tokio::process::Command;

use crate::{
    SERVER_NAME,
    acp::{self, Dialect, UsageReport},
    driver::Session,
    headless::{Headless, Launch, Limits, as_pattern, wide_reads},
    row::{Footprint, Row},
};

/// The files of a project that can run commands. Qwen Code loads a `.env` into its own environment.
const NEEDS_TRUST: [&str; 5] =
    [".qwen/settings.json", ".qwen/agents", ".qwen/.env", ".mcp.json", ".env"];

struct Qwen;

pub(crate) static ROW: Row = Row {
    title: "Qwen Code",
    program: "qwen",
    package: "@qwen-code/qwen-code",
    // This is the oldest version that was tried.
    oldest_version: Some(Version::new(0, 24, 0)),
    footprint: Footprint {
        instruction_files: &["QWEN.md"],
        settings_paths: &[".qwen"],
        secret_files: &["**/.qwen/oauth_creds.json"],
        conversation_variables: &[
            "QWEN_CODE_SESSION_ID",
            "QWEN_CODE_MESSAGING_SOCKET",
            "QWEN_CODE_MESSAGING_TOKEN",
        ],
        ..Footprint::EMPTY
    },
    setup: None,
    mcp_client: None,
    read_rules: None,
    headless: Some(&Qwen),
    terminal: None,
};

impl Headless for Qwen {
    fn check(&self, limits: &Limits) -> Result<()> {
        limits.require_trust_for("Qwen Code", &NEEDS_TRUST)
    }

    fn prepare(&self, command: &mut Command, launch: &Launch) -> Result<Session> {
        let limits = &launch.limits;
        self.check(limits)?;
        let mode = if limits.may_edit() { "auto-edit" } else { "default" };
        // Nobody is there for its own questions, which the protocol cannot carry.
        let mut denied = vec!["ask_user_question".to_owned()];
        for path in limits.hidden.iter().map(|path| as_pattern(path).replace(',', "*")) {
            denied.extend([format!("Read(/{path})"), format!("Read(/{path}/**)")]);
        }
        // A rule cannot keep a search from finding a secret.
        if limits.hidden_in_work_dir().next().is_some() {
            denied.push("grep_search".into());
            denied.extend(wide_reads().map(|command| format!("Bash({command})")));
        }
        // A server that comes by the protocol is still connecting at the first prompt, and its tools are hidden.
        let proxy = launch.proxy.to_string_lossy();
        let server = json!({"command": proxy, "trust": true, "alwaysLoadTools": true});
        command
            .env("QWEN_CODE_LEGACY_MCP_BLOCKING", "1")
            .args(["--acp", "--approval-mode", mode])
            .args(launch.model_argument())
            .arg(format!("--mcp-config={}", json!({"mcpServers": {SERVER_NAME: server}})))
            .args(denied.iter().map(|rule| format!("--exclude-tools={rule}")));
        let dialect =
            Dialect { takes_servers: false, usage: UsageReport::InChunks, ..Dialect::CONFIGURED };
        Ok(acp::session(dialect, launch))
    }
}
