//! GitHub Copilot CLI, which a worker runs over the Agent Client Protocol.

use anyhow::Result;
use semver::Version;
use serde_json::json;
use tokio::process::Command;

use crate::{
    SERVER_NAME,
    acp::{self, Dialect, UsageReport},
    driver::Session,
    headless::{Headless, Launch, Limits},
    row::{Footprint, Row},
};

/// The files and folders of a project from which it takes commands to run.
const SETTINGS_PATHS: [&str; 4] =
    [".github/hooks", ".github/copilot", ".github/mcp.json", ".mcp.json"];
/// With one of these it would not ask, or would have a model answer in a person's place.
const BYPASS_VARIABLES: [&str; 2] = ["COPILOT_ALLOW_ALL", "COPILOT_ASSISTED_APPROVAL"];

struct Copilot;

pub(crate) static ROW: Row = Row {
    title: "Copilot CLI",
    program: "copilot",
    package: "@github/copilot",
    // This is the oldest version that was tried.
    oldest_version: Some(Version::new(1, 0, 102)),
    footprint: Footprint {
        settings_paths: &SETTINGS_PATHS,
        secret_files: &["**/.copilot/config.json"],
        ..Footprint::EMPTY
    },
    setup: None,
    mcp_client: None,
    read_rules: None,
    headless: Some(&Copilot),
    terminal: None,
};

impl Headless for Copilot {
    fn check(&self, limits: &Limits) -> Result<()> {
        limits.require_trust_for("Copilot CLI", &SETTINGS_PATHS)
    }

    fn prepare(&self, command: &mut Command, launch: &Launch) -> Result<Session> {
        let limits = &launch.limits;
        self.check(limits)?;
        // It drops a stdio server that comes by the protocol. The server inherits the variables, whose
        // values must stay off the command line.
        let proxy = launch.proxy.to_string_lossy();
        let server = json!({"type": "local", "command": proxy, "args": [], "tools": ["*"]});
        command
            .args(["--acp", "--mode=interactive"])
            .args(launch.model_argument())
            .args([
                "--additional-mcp-config",
                &json!({"mcpServers": {SERVER_NAME: server}}).to_string(),
            ])
            .arg(format!("--allow-tool={SERVER_NAME}"))
            .args(limits.hidden.iter().map(|path| format!("--deny-tool=read({})", path.display())));
        // A rule cannot keep a search from finding a secret.
        if limits.hidden_in_work_dir().next().is_some() {
            command.args(["--excluded-tools=grep", "--excluded-tools=rg"]);
        }
        for name in BYPASS_VARIABLES {
            command.env_remove(name);
        }
        let dialect = Dialect {
            takes_servers: false,
            protected_names: Some(SETTINGS_PATHS.into()),
            usage: UsageReport::ForEachProcess,
            ..Dialect::CONFIGURED
        };
        Ok(acp::session(dialect, launch))
    }
}
