//! The paths, names and variables of Claude Code that the built-in agent honours, so that a project
//! which is set up for Claude Code works with the built-in agent too. This module holds only data.

/// The folder of settings in a project.
pub const PROJECT_FOLDER: &str = ".claude";
/// The settings files in that folder. A later file overrides an earlier one.
pub const SETTINGS_FILES: [&str; 2] = ["settings.json", "settings.local.json"];
/// Claude Code keeps this file at the top of the repository, wherever it is started.
pub const REPOSITORY_SETTINGS: &str = ".claude/settings.local.json";
/// Each skill has a folder in this one, with a [`SKILL_FILE`].
pub const SKILLS_FOLDER: &str = "skills";
pub const SKILL_FILE: &str = "SKILL.md";
pub const SUBAGENTS_FOLDER: &str = "agents";
pub const COMMANDS_FOLDER: &str = "commands";
/// A project's instructions for the model, in its root.
pub const GUIDE_FILE: &str = "CLAUDE.md";
/// A project's MCP servers, in its root.
pub const MCP_FILE: &str = ".mcp.json";

/// The variable that tells a hook the project's directory.
pub const PROJECT_DIR_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
/// The variable that limits how long an MCP server may take to start, in milliseconds.
pub const MCP_START_TIMEOUT_VARIABLE: &str = "MCP_TIMEOUT";
/// The variable that limits how long an MCP tool may take, in milliseconds.
pub const MCP_TOOL_TIMEOUT_VARIABLE: &str = "MCP_TOOL_TIMEOUT";

/// The key in an MCP tool's `_meta` by which its server asks that a person approve each call.
pub const REQUIRES_USER_INTERACTION: &str = "anthropic/requiresUserInteraction";
/// The placeholder in a command's body for what the person typed after the command's name.
pub const ARGUMENTS_PLACEHOLDER: &str = "$ARGUMENTS";
/// The subagent that has no definition: it has its parent's tools and the usual instructions.
pub const GENERAL_SUBAGENT: &str = "general-purpose";
/// The short names of models in a subagent's definition, which mean nothing to an API endpoint.
pub const MODEL_ALIASES: [&str; 5] = ["inherit", "fable", "sonnet", "opus", "haiku"];

/// The events at which a hook can keep a message or a tool call from going ahead.
pub const GUARD_EVENTS: [&str; 3] = ["PreToolUse", "PermissionRequest", "UserPromptSubmit"];
/// More events at which a hook can stop the work, but which only Claude Code has.
pub const UNSUPPORTED_GUARD_EVENTS: [&str; 2] = ["PostToolBatch", "UserPromptExpansion"];

/// The names of Claude Code's tools. Where a tool has several, the first is the one that hooks see.
pub mod tool {
    pub const AGENT: &[&str] = &["Agent", "Task"];
    pub const ASK_USER_QUESTION: &[&str] = &["AskUserQuestion"];
    pub const BASH: &[&str] = &["Bash"];
    pub const EDIT: &[&str] = &["Edit", "MultiEdit"];
    pub const GLOB: &[&str] = &["Glob"];
    pub const GREP: &[&str] = &["Grep"];
    pub const LS: &[&str] = &["LS"];
    pub const READ: &[&str] = &["Read"];
    pub const SKILL: &[&str] = &["Skill"];
    pub const TODO_WRITE: &[&str] = &["TodoWrite"];
    pub const WEB_FETCH: &[&str] = &["WebFetch"];
    pub const WRITE: &[&str] = &["Write"];

    /// The tools that a rule may name with a pattern, and that only Claude Code has.
    pub const UNSUPPORTED: &[&str] = &[
        "Artifact",
        "Cd",
        "LSP",
        "Monitor",
        "NotebookEdit",
        "NotebookRead",
        "PowerShell",
        "SlashCommand",
        "WebSearch",
        "Workflow",
    ];
}

/// The parameters of those tools that the built-in agent calls by other names.
pub mod parameter {
    pub const FILE_PATH: &str = "file_path";
    pub const NEW_STRING: &str = "new_string";
    pub const OLD_STRING: &str = "old_string";
    pub const SKILL: &str = "skill";
    pub const SUBAGENT_TYPE: &str = "subagent_type";
}
