//! Settings in JSON, and edits to them that keep their comments and their layout.

use std::path::PathBuf;

use anyhow::{Context, Result};
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstObject, CstRootNode},
};
use serde_json::{Value, json};

use super::Edit;
use crate::{
    SERVER_NAME,
    hooks::{self, Event, EventNames},
};

/// Where the proxy's entry is among the MCP servers.
pub(crate) const OUR_SERVER: [&str; 2] = ["mcpServers", SERVER_NAME];
/// The fields that make a server's entry a remote one.
const REMOTE_FIELDS: [&str; 4] = ["url", "httpUrl", "headers", "type"];

pub(crate) struct Document(CstRootNode);

/// Plans a change to the JSON file at `path`.
pub(crate) fn edit(path: PathBuf, change: impl FnOnce(&Document) -> Result<()>) -> Result<Edit> {
    Edit::plan(path, |text| {
        let document = Document(parse(text)?);
        change(&document)?;
        Ok(document.0.to_string())
    })
}

/// Reads settings that are only looked at, and so forgives more than [`parse`] does.
pub(crate) fn parse_leniently(text: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(text, &ParseOptions::default()).ok()
}

/// The names of the MCP servers in a settings file.
pub(crate) fn server_names(text: &str) -> Option<Vec<String>> {
    Some(parse_leniently(text)?["mcpServers"].as_object()?.keys().cloned().collect())
}

pub(super) fn parse(text: &str) -> Result<CstRootNode> {
    // The library forgives more than the CLIs do. Only comments and trailing commas may pass.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options).context("it is not valid JSON")
}

impl Document {
    /// Sets the command and one `extra` field of the proxy's entry, and keeps its other fields. With
    /// `None` it removes the entry.
    pub(crate) fn set_server(&self, proxy: Option<&str>, extra: (&str, Value)) -> Result<()> {
        let Some(proxy) = proxy else {
            self.remove(&OUR_SERVER);
            return Ok(());
        };
        let fields = [("command", proxy.into()), extra];
        let server = self.make_object(&OUR_SERVER)?;
        let stale =
            REMOTE_FIELDS.iter().filter(|name| fields.iter().all(|(field, _)| field != *name));
        stale.filter_map(|name| server.get(name)).for_each(|property| property.remove());
        for (name, value) in fields {
            match server.get(name) {
                Some(old) if old.to_serde_value().as_ref() == Some(&value) => {}
                Some(old) => old.set_value(input(value)),
                None => _ = server.append(name, input(value)),
            }
        }
        Ok(())
    }

    /// Gives each event one group with the hooks that `entries` makes of the command that reports to
    /// `proxy`. With `None` it removes our groups.
    pub(crate) fn set_hooks(
        &self,
        proxy: Option<&str>,
        program: &str,
        events: EventNames,
        entries: impl Fn(&str, Event) -> Vec<Value>,
    ) -> Result<()> {
        let command = proxy.map(|proxy| hooks::proxy_command(proxy, program)).transpose()?;
        for (name, event) in events {
            let group = command.as_ref().map(|command| json!({"hooks": entries(command, *event)}));
            self.set_entry(&["hooks", name], hooks::is_our_group, group)?;
        }
        Ok(())
    }

    /// Gives an object those of `members` that it lacks. A value that the user has set stays.
    pub(crate) fn add_missing<'a>(
        &self,
        path: &[&str],
        members: impl Iterator<Item = (&'a str, Value)>,
    ) -> Result<()> {
        let object = self.make_object(path)?;
        for (name, value) in members.filter(|(name, _)| object.get(name).is_none()) {
            object.append(name, input(value));
        }
        Ok(())
    }

    /// Makes `entry` our one entry in a list, or with `None` leaves none there. A new entry goes last,
    /// because a CLI may remember the hooks that a user has approved by their positions.
    pub(crate) fn set_entry(
        &self,
        path: &[&str],
        is_ours: impl Fn(&Value) -> bool,
        entry: Option<Value>,
    ) -> Result<()> {
        let (name, parents) = path.split_last().context("a list has a name")?;
        let list = match entry {
            Some(_) => Some(
                self.make_object(parents)?
                    .array_value_or_create(name)
                    .with_context(|| mistyped(path, "a list"))?,
            ),
            None => self.object(parents).and_then(|parent| parent.array_value(name)),
        };
        let Some(list) = list else { return Ok(()) };
        let mut ours = list.elements();
        ours.retain(|element| element.to_serde_value().is_some_and(|value| is_ours(&value)));
        if ours.iter().map(|element| element.to_serde_value()).eq(entry.clone().map(Some)) {
            return Ok(());
        }
        ours.into_iter().for_each(|element| element.remove());
        match entry {
            Some(entry) => _ = list.append(input(entry)),
            None if list.elements().is_empty() => self.remove(path),
            None => {}
        }
        Ok(())
    }

    /// Removes the member at `path`, and the objects around it that are then empty.
    fn remove(&self, path: &[&str]) {
        if let Some((name, parents)) = path.split_last()
            && let Some(parent) = self.object(parents)
            && let Some(property) = parent.get(name)
        {
            property.remove();
            if parent.to_string().chars().all(|c| c.is_whitespace() || c == '{' || c == '}') {
                self.remove(parents);
            }
        }
    }

    fn object(&self, path: &[&str]) -> Option<CstObject> {
        path.iter().try_fold(self.0.object_value()?, |object, name| object.object_value(name))
    }

    fn make_object(&self, path: &[&str]) -> Result<CstObject> {
        let root = self.0.object_value_or_create().context("it does not hold a JSON object")?;
        let object = path.iter().try_fold(root, |object, name| object.object_value_or_create(name));
        object.with_context(|| mistyped(path, "an object"))
    }
}

fn mistyped(path: &[&str], expected: &str) -> String {
    format!("its `{}` is not {expected}", path.join("."))
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => value.into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(name, it)| (name, input(it))).collect())
        }
    }
}
