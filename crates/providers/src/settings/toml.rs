//! Settings in TOML.

use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use toml_edit::DocumentMut;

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

/// Writes a value as TOML on one line. TOML has no null, so such members are left out.
pub(crate) fn inline(value: &Value) -> String {
    match value {
        Value::Object(members) => {
            let members = members.iter().filter(|(_, value)| !value.is_null());
            let pairs = members.map(|(name, value)| format!("{}={}", json!(name), inline(value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(","))
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(","))
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => value.to_string(),
    }
}

pub(crate) fn parse(text: &str) -> Result<DocumentMut> {
    // The library's own message would quote the line, which may hold a secret.
    text.parse().map_err(|error: toml_edit::TomlError| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        anyhow!("it is not valid TOML: line {line}: {}", error.message())
    })
}
