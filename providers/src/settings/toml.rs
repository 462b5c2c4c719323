//! Settings in TOML, and the server's entry in Codex's `config.toml`.

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use crate::SERVER_NAME;

/// Codex gives an MCP server almost none of its environment unless it is asked to. The proxy needs
/// its settings, and `codex queue` needs to find its way back.
pub(crate) const PASSED_ON: &[&str] = &[
    "BRIDGE_URL",
    "BRIDGE_TOKEN",
    "BRIDGE_TLS_CA",
    "BRIDGE_TLS_PIN",
    "BRIDGE_DATA_DIR",
    "BRIDGE_AGENT_NAME",
    "BRIDGE_PROJECT",
    "BRIDGE_SKILLS",
    "BRIDGE_ALLOW_FROM",
    "BRIDGE_WAKE",
    "BRIDGE_WAKES_PER_HOUR",
    "BRIDGE_WAKE_RETRY",
    "BRIDGE_OUTAGE_WAIT",
    "DEFAULT_OUTPUT_DIR",
    "LLM_ENABLED",
    "LLM_PROVIDER",
    "LLM_MODEL",
    "LLM_BASE_URL",
    "LLM_API_KEY",
    "DASHSCOPE_API_KEY",
    "DASHSCOPE_MODEL_NAME",
    "MOONSHOT_API_KEY",
    "CODEX_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
];
const REMOTE_FIELDS: [&str; 4] =
    ["url", "bearer_token_env_var", "http_headers", "env_http_headers"];

pub(super) fn set_server(text: &str, proxy: Option<&str>) -> Result<String> {
    let mut document = parse(text)?;
    let Some(proxy) = proxy else {
        let servers = document.get_mut("mcp_servers").and_then(Item::as_table_like_mut);
        let was_there = servers.and_then(|servers| servers.remove(SERVER_NAME)).is_some();
        return Ok(if was_there { document.to_string() } else { text.into() });
    };

    let mut heading_only = Table::new();
    heading_only.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(heading_only.into());
    let empty = if servers.is_inline_table() {
        value(toml_edit::InlineTable::new())
    } else {
        Table::new().into()
    };
    let server = (servers.as_table_like_mut())
        .and_then(|servers| servers.entry(SERVER_NAME).or_insert(empty).as_table_like_mut())
        .context("its `mcp_servers` does not hold tables")?;

    let mut is_changed = REMOTE_FIELDS.iter().filter_map(|field| server.remove(field)).count() > 0;
    for (field, wanted) in [("command", proxy), ("default_tools_approval_mode", "approve")] {
        if server.get(field).and_then(Item::as_str) != Some(wanted) {
            server.insert(field, value(wanted));
            is_changed = true;
        }
    }
    let passed = server.entry("env_vars").or_insert(value(Array::new()));
    let passed = passed.as_array_mut().context("its `env_vars` is not a list")?;
    for &name in PASSED_ON {
        if !passed.iter().any(|known| known.as_str() == Some(name)) {
            passed.push(name);
            is_changed = true;
        }
    }
    Ok(if is_changed { document.to_string() } else { text.into() })
}

pub(super) fn to_json(text: &str) -> Result<Value> {
    fn convert(value: &toml_edit::Value) -> Value {
        use toml_edit::Value::*;
        match value {
            String(text) => json!(text.value()),
            Integer(number) => json!(number.value()),
            Float(number) => json!(number.value()),
            Boolean(truth) => json!(truth.value()),
            Datetime(time) => json!(time.value().to_string()),
            Array(items) => items.iter().map(convert).collect(),
            InlineTable(table) => table.iter().map(|(name, it)| (name, convert(it))).collect(),
        }
    }
    Ok(convert(&parse(text)?.into_table().into_inline_table().into()))
}

/// A value as TOML on one line. TOML has no null, so such members are left out.
pub(crate) fn inline_toml(value: &Value) -> String {
    match value {
        Value::Object(members) => {
            let members = members.iter().filter(|(_, value)| !value.is_null());
            let pairs =
                members.map(|(name, value)| format!("{}={}", json!(name), inline_toml(value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(","))
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline_toml).collect::<Vec<_>>().join(","))
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => value.to_string(),
    }
}

fn parse(text: &str) -> Result<DocumentMut> {
    // The library's own message would quote the line, which may hold a secret.
    text.parse().map_err(|error: toml_edit::TomlError| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        anyhow!("it is not valid TOML: line {line}: {}", error.message())
    })
}
