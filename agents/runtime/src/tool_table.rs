//! The one table of built-in tools: what a model is told of each, and what Claude Code calls it.

use anyhow::ensure;
use bridge_providers::claude::names::{parameter, tool};
use serde_json::{Map, Value, json};

use crate::{root::Root, spelling, wildcard};

pub(crate) struct BuiltIn {
    pub(crate) name: &'static str,
    /// What Claude Code calls the tool. Hooks see the first of these names.
    claude_names: &'static [&'static str],
    /// Calls that only read may run at the same time.
    only_reads: bool,
    pub(crate) description: &'static str,
    parameters: &'static [Parameter],
}

#[derive(Clone, Copy)]
struct Parameter {
    name: &'static str,
    claude_name: &'static str,
    kind: Kind,
    is_required: bool,
    description: &'static str,
}

/// A parameter's type in JSON Schema.
#[derive(Clone, Copy, PartialEq, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    String,
    Integer,
    /// The items are strings.
    Array,
}

const FILE: Parameter = required("path", "From the project's root").in_claude(parameter::FILE_PATH);
const DIR: Parameter = optional("path", Kind::String, "A directory; the project's root by default");

pub(crate) const BUILT_IN: &[BuiltIn] = &[
    BuiltIn {
        name: "read_file",
        claude_names: tool::READ,
        only_reads: true,
        description: "Reads a text file or an image. A long text comes in parts.",
        parameters: &[
            FILE,
            optional("offset", Kind::Integer, "The first line to read, from 1"),
            optional("limit", Kind::Integer, "How many lines"),
        ],
    },
    BuiltIn {
        name: "list_dir",
        claude_names: tool::LS,
        only_reads: true,
        description: "Lists a directory.",
        parameters: &[DIR],
    },
    BuiltIn {
        name: "glob",
        claude_names: tool::GLOB,
        only_reads: true,
        description: "Finds files by name.",
        parameters: &[required("pattern", "Such as src/**/*.rs, or *.md at any depth"), DIR],
    },
    BuiltIn {
        name: "grep",
        claude_names: tool::GREP,
        only_reads: true,
        description: "Finds the lines that match a regular expression. It passes over secret files.",
        parameters: &[
            required("pattern", "Begin with (?i) to ignore case"),
            optional("path", Kind::String, "A file or directory; the whole project by default"),
            optional("glob", Kind::String, "Only in such files"),
        ],
    },
    BuiltIn {
        name: "write_file",
        claude_names: tool::WRITE,
        only_reads: false,
        description: "Creates a file, or replaces all of it.",
        parameters: &[FILE, required("content", "The whole text")],
    },
    BuiltIn {
        name: "replace_in_file",
        claude_names: tool::EDIT,
        only_reads: false,
        description: "Replaces one passage of a file.",
        parameters: &[
            FILE,
            required("old_text", "Exactly as in the file, and found there only once")
                .in_claude(parameter::OLD_STRING),
            required("new_text", "What takes its place").in_claude(parameter::NEW_STRING),
        ],
    },
    BuiltIn {
        name: "execute_command",
        claude_names: tool::BASH,
        only_reads: false,
        description: "Runs a shell command in the project's root, with no input, if the user permits it. \
                      It is not confined to the project. Whatever it leaves running is ended.",
        parameters: &[
            required("command", "For bash"),
            optional("timeout_seconds", Kind::Integer, "120 by default, 1800 at most"),
        ],
    },
    BuiltIn {
        name: "web_fetch",
        claude_names: tool::WEB_FETCH,
        only_reads: true,
        description: "Fetches a public web page, as Markdown.",
        parameters: &[required("url", "With http or https")],
    },
    BuiltIn {
        name: "load_skill",
        claude_names: tool::SKILL,
        only_reads: true,
        description: "Reads the instructions of one of the project's skills.",
        parameters: &[required("name", "As in the catalogue").in_claude(parameter::SKILL)],
    },
    BuiltIn {
        name: "agent",
        claude_names: tool::AGENT,
        only_reads: false,
        description: "Hands a job to a subagent, which sees nothing of this conversation, and returns its answer.",
        parameters: &[
            required("prompt", "The whole job"),
            optional("name", Kind::String, "One of the subagents listed, if any fits")
                .in_claude(parameter::SUBAGENT_TYPE),
        ],
    },
    BuiltIn {
        name: "ask_user",
        claude_names: tool::ASK_USER_QUESTION,
        only_reads: false,
        description: "Asks the user a question, and waits for the answer.",
        parameters: &[required("question", "With all that is needed to answer it")],
    },
    BuiltIn {
        name: "todo",
        claude_names: tool::TODO_WRITE,
        only_reads: false,
        description: "Rewrites your own checklist, for a job of many steps.",
        parameters: &[Parameter {
            kind: Kind::Array,
            ..required("items", "Every step; begin a finished one with [x]")
        }],
    },
];

/// Finds a tool by our name or by Claude Code's, in any case.
pub(crate) fn find(name: &str) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|tool| tool.names().any(|known| known.eq_ignore_ascii_case(name)))
}

/// Our name for a built-in tool. Any other name is returned as it is.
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

/// Replaces each character that a model's API refuses in a tool's name by `_`, as Claude Code does.
/// A rule's `*` stays.
pub(crate) fn sanitise_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-*".contains(c), "_")
}

/// Whether a `name` in the settings means `tool`. The name may have wildcards, or be that of a
/// whole MCP server.
pub(crate) fn covers(name: &str, tool: &str) -> bool {
    let name = sanitise_name(our_name(name));
    let is_its_server = name.starts_with("mcp__") && wildcard::matches(&format!("{name}__*"), tool);
    is_its_server || names_of(tool).iter().any(|known| wildcard::matches(&name, known))
}

/// Fails if a restriction on a tool of this name would restrict nothing. A plain name that
/// resembles none of ours passes, because it may be that of a tool which only Claude Code has.
pub(crate) fn check_name(name: &str, has_pattern: bool) -> anyhow::Result<()> {
    if find(name).is_some() || name.starts_with("mcp__") || tool::UNSUPPORTED.contains(&name) {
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

/// A call's name and input as Claude Code would give them, which is how hooks and rules expect
/// them.
pub(crate) fn as_claude_call<'a>(
    name: &'a str,
    arguments: &Value,
    root: &Root,
) -> (&'a str, Value) {
    let (Some(tool), Some(given)) = (find(name), arguments.as_object()) else {
        return (name, arguments.clone());
    };
    let mut given = tool.normalise(given).unwrap_or_default();
    // A hook is told where the path really leads, so that a symlink does not get a path past it.
    if let Some(Value::String(path)) = given.get_mut("path") {
        let real = root.resolve(path).unwrap_or_else(|_| root.path().join(&path));
        *path = real.display().to_string();
    }
    let renamed =
        tool.parameters.iter().filter_map(|it| Some((it.claude_name, given.remove(it.name)?)));
    (tool.claude_names[0], renamed.collect())
}

impl BuiltIn {
    pub(crate) fn schema(&self) -> Value {
        let properties: Value = self.parameters.iter().map(|it| (it.name, it.schema())).collect();
        let required: Value =
            self.parameters.iter().filter(|it| it.is_required).map(|it| it.name).collect();
        json!({"type": "object", "properties": properties, "required": required})
    }

    /// Corrects the slips that models often make in arguments: Claude Code's names for parameters,
    /// numbers and lists as strings, and null or "" for "not given".
    pub(crate) fn normalise(
        &self,
        given: &Map<String, Value>,
    ) -> anyhow::Result<Map<String, Value>> {
        let mut arguments = Map::new();
        for parameter in self.parameters {
            let name = parameter.name;
            let Some(value) = parameter.read(given) else {
                ensure!(!parameter.is_required, "{} needs the argument `{name}`", self.name);
                continue;
            };
            arguments.insert(name.into(), value);
        }
        Ok(arguments)
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.claude_names.iter().copied().chain([self.name])
    }
}

const fn required(name: &'static str, description: &'static str) -> Parameter {
    Parameter { is_required: true, ..optional(name, Kind::String, description) }
}

const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
    Parameter { name, claude_name: name, kind, is_required: false, description }
}

impl Parameter {
    const fn in_claude(self, claude_name: &'static str) -> Self {
        Self { claude_name, ..self }
    }

    fn schema(&self) -> Value {
        let mut schema = json!({"type": self.kind.as_ref()});
        if self.kind == Kind::Array {
            schema["items"] = json!({"type": "string"});
        }
        schema["description"] = self.description.into();
        schema
    }

    fn read(&self, given: &Map<String, Value>) -> Option<Value> {
        let value = given.get(self.name).or(given.get(self.claude_name))?;
        if value.is_null() || (!self.is_required && *value == "") {
            return None;
        }
        if self.kind != Kind::String
            && let Some(text) = value.as_str()
            && let Ok(parsed) = serde_json::from_str(text)
        {
            return Some(parsed);
        }
        Some(value.clone())
    }
}
