//! The one table of built-in tools: what a model is told of each, and what Claude Code calls it.

use anyhow::ensure;
use serde_json::{Map, Value, json};

use crate::{mcp::plain_name, root::Root, spelling, wildcard};

/// Claude Code's tools that take a pattern and have no counterpart here.
const OTHER_TOOLS: [&str; 10] = [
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

pub(crate) struct BuiltIn {
    pub(crate) name: &'static str,
    /// The first is the one that hooks see.
    claude_names: &'static [&'static str],
    only_reads: bool,
    pub(crate) description: &'static str,
    parameters: &'static [Parameter],
}

#[derive(Clone, Copy)]
struct Parameter {
    name: &'static str,
    claude_name: &'static str,
    kind: &'static str,
    is_required: bool,
    description: &'static str,
}

const FILE: Parameter = required("path", "From the project's root").in_claude("file_path");
const DIR: Parameter = optional("path", "string", "A directory; the project's root by default");

pub(crate) const BUILT_IN: &[BuiltIn] = &[
    BuiltIn {
        name: "read_file",
        claude_names: &["Read"],
        only_reads: true,
        description: "Reads a text file. A long one comes in parts.",
        parameters: &[
            FILE,
            optional("offset", "integer", "The first line to read, from 1"),
            optional("limit", "integer", "How many lines"),
        ],
    },
    BuiltIn {
        name: "list_dir",
        claude_names: &["LS"],
        only_reads: true,
        description: "Lists a directory.",
        parameters: &[DIR],
    },
    BuiltIn {
        name: "glob",
        claude_names: &["Glob"],
        only_reads: true,
        description: "Finds files by name.",
        parameters: &[required("pattern", "Such as src/**/*.rs, or *.md at any depth"), DIR],
    },
    BuiltIn {
        name: "grep",
        claude_names: &["Grep"],
        only_reads: true,
        description: "Finds the lines that match a regular expression. It passes over secret files.",
        parameters: &[
            required("pattern", "Begin with (?i) to ignore case"),
            optional("path", "string", "A file or directory; the whole project by default"),
            optional("glob", "string", "Only in such files"),
        ],
    },
    BuiltIn {
        name: "write_file",
        claude_names: &["Write"],
        only_reads: false,
        description: "Creates a file, or replaces all of it.",
        parameters: &[FILE, required("content", "The whole text")],
    },
    BuiltIn {
        name: "replace_in_file",
        claude_names: &["Edit", "MultiEdit"],
        only_reads: false,
        description: "Replaces one passage of a file.",
        parameters: &[
            FILE,
            required("old_text", "Exactly as in the file, and found there only once")
                .in_claude("old_string"),
            required("new_text", "What takes its place").in_claude("new_string"),
        ],
    },
    BuiltIn {
        name: "execute_command",
        claude_names: &["Bash"],
        only_reads: false,
        description: "Runs a shell command in the project's root, with no input, if the user permits it. \
                      It is not confined to the project. Whatever it leaves running is ended.",
        parameters: &[
            required("command", "For bash"),
            optional("timeout_seconds", "integer", "120 by default, 1800 at most"),
        ],
    },
    BuiltIn {
        name: "web_fetch",
        claude_names: &["WebFetch"],
        only_reads: true,
        description: "Fetches a public web page, as Markdown.",
        parameters: &[required("url", "With http or https")],
    },
    BuiltIn {
        name: "load_skill",
        claude_names: &["Skill"],
        only_reads: true,
        description: "Reads the instructions of one of the project's skills.",
        parameters: &[required("name", "As in the catalogue").in_claude("skill")],
    },
    BuiltIn {
        name: "agent",
        claude_names: &["Agent", "Task"],
        only_reads: false,
        description: "Hands a job to a subagent, which sees nothing of this conversation, and returns its answer.",
        parameters: &[
            required("prompt", "The whole job"),
            optional("name", "string", "One of the subagents listed, if any fits")
                .in_claude("subagent_type"),
        ],
    },
    BuiltIn {
        name: "ask_user",
        claude_names: &["AskUserQuestion"],
        only_reads: false,
        description: "Asks the user a question, and waits for the answer.",
        parameters: &[required("question", "With all that is needed to answer it")],
    },
    BuiltIn {
        name: "todo",
        claude_names: &["TodoWrite"],
        only_reads: false,
        description: "Rewrites your own checklist, for a job of many steps.",
        parameters: &[Parameter {
            kind: "array",
            ..required("items", "Every step; begin a finished one with [x]")
        }],
    },
];

/// By our name or Claude Code's, in any case.
pub(super) fn find(name: &str) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|tool| tool.names().any(|it| it.eq_ignore_ascii_case(name)))
}

pub(crate) fn our_name(name: &str) -> &str {
    find(name).map_or(name, |tool| tool.name)
}

/// All the names that a tool goes by.
pub(crate) fn names_of(name: &str) -> Vec<&str> {
    match find(name) {
        Some(tool) => tool.names().map(|name| -> &str { name }).collect(),
        None => vec![name],
    }
}

pub(crate) fn only_reads(name: &str) -> bool {
    find(name).is_some_and(|tool| tool.only_reads)
}

/// Whether a name in someone's settings means this tool. It may name a whole MCP server.
pub(crate) fn covers(name: &str, tool: &str) -> bool {
    let name = plain_name(our_name(name));
    let is_its_server = name.starts_with("mcp__") && wildcard::matches(&format!("{name}__*"), tool);
    is_its_server || names_of(tool).iter().any(|it| wildcard::matches(&name, it))
}

/// Fails if a guard on a tool of this name would silently guard nothing. A plain name that is like
/// none of ours may be that of a tool which only Claude Code has.
pub(crate) fn check_name(name: &str, has_pattern: bool) -> anyhow::Result<()> {
    if find(name).is_some() || name.starts_with("mcp__") || OTHER_TOOLS.contains(&name) {
        return Ok(());
    }
    if name.contains('*') {
        ensure!(!has_pattern, "a tool's name with a `*` takes no pattern");
        return Ok(());
    }
    spelling::check(name, BUILT_IN.iter().flat_map(BuiltIn::names).collect::<Vec<_>>())?;
    let is_a_name = name.chars().all(|c| c.is_alphanumeric() || c == '_');
    ensure!(
        is_a_name && !has_pattern && !name.to_lowercase().starts_with("mcp"),
        "there is no tool {name}"
    );
    Ok(())
}

/// A call's name and input as Claude Code would give them.
pub(crate) fn for_hooks<'a>(name: &'a str, arguments: &Value, root: &Root) -> (&'a str, Value) {
    let (Some(tool), Some(given)) = (find(name), arguments.as_object()) else {
        return (name, arguments.clone());
    };
    let mut given = tool.tidy(given).unwrap_or_default();
    // Where it really leads, so that a symlink does not get a path past a hook.
    if let Some(Value::String(path)) = given.get_mut("path") {
        *path =
            root.resolve(path).unwrap_or_else(|_| root.path().join(&path)).display().to_string();
    }
    let renamed =
        tool.parameters.iter().filter_map(|it| Some((it.claude_name, given.remove(it.name)?)));
    (tool.claude_names[0], renamed.collect())
}

impl BuiltIn {
    pub(crate) fn schema(&self) -> Value {
        let property = |Parameter { name, kind, description, .. }: &Parameter| match *kind {
            "array" => (
                *name,
                json!({"type": kind, "items": {"type": "string"}, "description": description}),
            ),
            _ => (*name, json!({"type": kind, "description": description})),
        };
        let properties: Value = self.parameters.iter().map(property).collect();
        let required: Value =
            self.parameters.iter().filter(|it| it.is_required).map(|it| it.name).collect();
        json!({"type": "object", "properties": properties, "required": required})
    }

    /// Forgives what models often do: Claude Code's names, numbers and lists as strings, and null or
    /// "" for "not given".
    pub(super) fn tidy(&self, given: &Map<String, Value>) -> anyhow::Result<Map<String, Value>> {
        let mut tidy = Map::new();
        for Parameter { name, claude_name, kind, is_required, .. } in self.parameters {
            let value = given.get(*name).or(given.get(*claude_name));
            let value = value.filter(|it| !it.is_null() && (*is_required || **it != ""));
            ensure!(value.is_some() || !is_required, "{} needs the argument `{name}`", self.name);
            let value = value.map(|value| match value.as_str().filter(|_| *kind != "string") {
                Some(text) => serde_json::from_str(text).unwrap_or_else(|_| value.clone()),
                None => value.clone(),
            });
            tidy.extend(value.map(|value| (name.to_string(), value)));
        }
        Ok(tidy)
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.claude_names.iter().copied().chain([self.name])
    }
}

const fn required(name: &'static str, description: &'static str) -> Parameter {
    Parameter { is_required: true, ..optional(name, "string", description) }
}

const fn optional(name: &'static str, kind: &'static str, description: &'static str) -> Parameter {
    Parameter { name, claude_name: name, kind, is_required: false, description }
}

impl Parameter {
    const fn in_claude(self, claude_name: &'static str) -> Self {
        Self { claude_name, ..self }
    }
}
