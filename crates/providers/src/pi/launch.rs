//! Launches pi in a terminal, with an extension that gives it hooks, an MCP server and permission
//! dialogs.

use std::fs;

use anyhow::Result;
use serde_json::json;

use super::Pi;
use crate::{
    SERVER_NAME,
    terminal::{Launch, LaunchCommand, Terminal, launch::utf8},
};

const EXTENSION: &str = include_str!("../../assets/pi-extension.ts");

impl Terminal for Pi {
    fn prepare(&self, launch: &Launch) -> Result<LaunchCommand> {
        let extension = launch.dir.join("agent-bridge.ts");
        let (command, args) = launch.server()?;
        let settings = json!({
            "mode": launch.mode,
            "server": {"name": SERVER_NAME, "command": command, "args": args},
            "recorder": launch.recorder,
        });
        fs::write(&extension, EXTENSION)?;
        Ok(LaunchCommand {
            argv: launch.arguments(&["--extension", utf8(&extension)?], "--session"),
            env: vec![("BRIDGE_PI_LAUNCH".into(), settings.to_string())],
            first_text: None,
        })
    }
}
