//! Launches Claude Code in a terminal. It takes all its settings for one launch as flags.

use anyhow::Result;
use serde_json::{Map, json};

use super::{Claude, hooks::EVENTS, settings::our_tools};
use crate::{
    SERVER_NAME, hooks,
    terminal::{Launch, LaunchCommand, Mode, Terminal},
};

impl Terminal for Claude {
    fn prepare(&self, launch: &Launch) -> Result<LaunchCommand> {
        let group = launch.hook_group(hooks::TIMEOUT_SECONDS)?;
        let hooks: Map<_, _> =
            EVENTS.iter().map(|(event, _)| (event.to_string(), json!([group]))).collect();
        let (command, args) = launch.server()?;
        let servers = json!({"mcpServers": {SERVER_NAME: {"command": command, "args": args}}});
        let mode = match launch.mode {
            Mode::Ask => "manual",
            Mode::Edit => "acceptEdits",
            Mode::Plan => "plan",
        };
        let arguments = [
            ["--settings", &json!({"hooks": hooks}).to_string()],
            ["--mcp-config", &servers.to_string()],
            ["--allowedTools", &our_tools()],
            ["--permission-mode", mode],
        ];
        Ok(LaunchCommand {
            argv: launch.arguments(arguments.as_flattened(), "--resume"),
            // On a screen without colours, a suggested prompt looks like a draft.
            env: vec![("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION".into(), "false".into())],
            first_text: None,
        })
    }
}
