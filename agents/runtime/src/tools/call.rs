//! A model's tool call, read into a type.

use anyhow::{Context, bail};
use bridge_llm::ToolCall;
use bridge_providers::claude::names::GENERAL_SUBAGENT;
use bridge_text::shorten;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use crate::{permissions::Subject, root::Root, tool_table, turn::Event};

/// How much of malformed arguments an error quotes.
const QUOTED_CHARS: usize = 200;
const PREVIEW_CHARS: usize = 300;

/// Each variant but `Mcp` has a row in [`tool_table::BUILT_IN`].
#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Call {
    ReadFile {
        path: String,
        offset: Option<usize>,
        limit: Option<usize>,
    },
    ListDir {
        #[serde(default)]
        path: String,
    },
    Glob {
        pattern: String,
        #[serde(default)]
        path: String,
    },
    Grep {
        pattern: String,
        #[serde(default)]
        path: String,
        glob: Option<String>,
    },
    WriteFile {
        path: String,
        content: String,
    },
    ReplaceInFile {
        path: String,
        old_text: String,
        new_text: String,
    },
    ExecuteCommand {
        command: String,
        timeout_seconds: Option<u64>,
    },
    WebFetch {
        url: Url,
    },
    LoadSkill {
        name: String,
    },
    Agent {
        prompt: String,
        name: Option<String>,
    },
    AskUser {
        question: String,
    },
    Todo {
        items: Vec<String>,
    },
    #[serde(skip)]
    Mcp {
        tool: String,
        arguments: Map<String, Value>,
    },
}

impl Call {
    pub(crate) fn parse(tool: &str, arguments: &Value) -> anyhow::Result<Self> {
        let Value::Object(given) = arguments else {
            let text = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
            bail!(
                "the arguments of {tool} are not a JSON object: {}",
                shorten(&text, QUOTED_CHARS)
            );
        };
        let Some(built_in) = tool_table::find(tool) else {
            return Ok(Self::Mcp { tool: tool.into(), arguments: given.clone() });
        };
        serde_json::from_value(json!({tool: built_in.normalise(given)?}))
            .with_context(|| format!("bad arguments for {tool}"))
    }

    /// The event that tells a person of a call, even of a malformed one.
    pub(crate) fn announce(ToolCall { id, name, arguments }: &ToolCall) -> Event {
        let tool = tool_table::our_name(name);
        let title =
            Self::parse(tool, arguments).map_or_else(|_| arguments.to_string(), |it| it.title());
        let preview = shorten(&title, PREVIEW_CHARS).into_owned();
        Event::ToolStart {
            id: id.clone(),
            tool: tool.into(),
            preview,
            arguments: arguments.clone(),
        }
    }

    /// What the call is about, in a few words.
    fn title(&self) -> String {
        match self {
            Self::ListDir { path } if path.is_empty() => ".".into(),
            Self::ReadFile { path, .. }
            | Self::ListDir { path }
            | Self::WriteFile { path, .. }
            | Self::ReplaceInFile { path, .. } => path.clone(),
            Self::Glob { pattern, .. } | Self::Grep { pattern, .. } => pattern.clone(),
            Self::ExecuteCommand { command, .. } => command.clone(),
            Self::WebFetch { url } => url.to_string(),
            Self::LoadSkill { name } | Self::Agent { name: Some(name), .. } => name.clone(),
            Self::Agent { prompt: text, .. } | Self::AskUser { question: text } => text.clone(),
            Self::Todo { items } => items.join("; "),
            Self::Mcp { arguments, .. } => json!(arguments).to_string(),
        }
    }

    /// All that a person needs to see in order to permit the call.
    pub(crate) fn preview(&self) -> String {
        let marked = |mark, text: &str| {
            text.lines().map(|line| format!("\n{mark} {line}")).collect::<String>()
        };
        match self {
            Self::WriteFile { path, content } => format!("{path}{}", marked('+', content)),
            Self::ReplaceInFile { path, old_text, new_text } => {
                format!("{path}{}{}", marked('-', old_text), marked('+', new_text))
            }
            Self::Grep { pattern, path, .. } if !path.is_empty() => format!("{pattern} in {path}"),
            Self::ReadFile { .. }
            | Self::ListDir { .. }
            | Self::Glob { .. }
            | Self::Grep { .. }
            | Self::ExecuteCommand { .. }
            | Self::WebFetch { .. }
            | Self::LoadSkill { .. }
            | Self::Agent { .. }
            | Self::AskUser { .. }
            | Self::Todo { .. }
            | Self::Mcp { .. } => self.title(),
        }
    }

    /// What the rules judge. A path outside the project fails here, before anyone is asked.
    pub(crate) fn subject(&self, root: &Root) -> anyhow::Result<Subject<'_>> {
        Ok(match self {
            Self::ReadFile { path, .. }
            | Self::ListDir { path }
            | Self::Glob { path, .. }
            | Self::Grep { path, .. } => Subject::Read(root.target(path)?),
            Self::WriteFile { path, .. } | Self::ReplaceInFile { path, .. } => {
                Subject::Edit(root.target(path)?)
            }
            Self::ExecuteCommand { command, .. } => Subject::Command(command),
            Self::WebFetch { url } => Subject::Site(url.host_str().unwrap_or_default()),
            Self::LoadSkill { name } | Self::Agent { name: Some(name), .. } => Subject::Name(name),
            Self::Agent { name: None, .. } => Subject::Name(GENERAL_SUBAGENT),
            Self::AskUser { .. } | Self::Todo { .. } | Self::Mcp { .. } => Subject::Name(""),
        })
    }
}
