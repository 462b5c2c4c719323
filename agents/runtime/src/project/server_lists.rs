//! The settings that keep one of the project's MCP servers from starting.

use serde::Deserialize;
use serde_json::Value;

use crate::wildcard;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ServerLists {
    disabled_mcpjson_servers: Vec<String>,
    denied_mcp_servers: Vec<Selector>,
    allowed_mcp_servers: Option<Vec<Selector>>,
}

#[derive(Deserialize)]
enum Selector {
    #[serde(rename = "serverName")]
    Name(String),
    #[serde(rename = "serverCommand")]
    Command(Vec<String>),
    #[serde(rename = "serverUrl")]
    Url(String),
}

impl ServerLists {
    pub(super) fn allow(&self, name: &str, entry: &Value) -> bool {
        let selects = |selector: &Selector| selector.selects(name, entry);
        let is_allowed = self.allowed_mcp_servers.as_ref().is_none_or(|list| {
            // Any server can take an allowed name, so a name counts only if the list has nothing
            // more exact.
            let mut exact = list.iter().filter(|it| it.is_exact_for(entry)).peekable();
            if exact.peek().is_some() { exact.any(selects) } else { list.iter().any(selects) }
        });
        is_allowed
            && !self.denied_mcp_servers.iter().any(selects)
            && !self.disabled_mcpjson_servers.iter().any(|it| it == name)
    }
}

impl Selector {
    fn selects(&self, name: &str, entry: &Value) -> bool {
        match self {
            Self::Name(wanted) => wanted == name,
            Self::Command(wanted) => command_line(entry).eq(wanted.iter().map(String::as_str)),
            Self::Url(wanted) => {
                entry["url"].as_str().is_some_and(|it| wildcard::matches(wanted, it))
            }
        }
    }

    fn is_exact_for(&self, entry: &Value) -> bool {
        match self {
            Self::Name(_) => false,
            Self::Command(_) => entry["command"].is_string(),
            Self::Url(_) => !entry["command"].is_string(),
        }
    }
}

/// The program of a server's entry, and its arguments.
pub(super) fn command_line(entry: &Value) -> impl Iterator<Item = &str> {
    let arguments = entry["args"].as_array().into_iter().flatten();
    [&entry["command"]].into_iter().chain(arguments).filter_map(Value::as_str)
}
