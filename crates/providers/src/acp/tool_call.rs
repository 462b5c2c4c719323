//! One call of a tool, put together from its updates. No single message has all of it, and a title is
//! often only the model's own description.

use std::{path::PathBuf, sync::LazyLock};

use regex::Regex;
use serde_json::{Value, json};

use crate::{
    SERVER_NAME,
    driver::{Action, Approval, Effects, Event, diff},
    json::{items, members, text},
};

/// No field names a tool's MCP server, so our own tools are known by the titles that agents give them.
static OWN_TITLE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r"^(mcp(__|\.))?{SERVER_NAME}(__|[-_.])[a-z_]+$|^[a-z_]+ \({SERVER_NAME} MCP Server\)(: |$)"
    );
    Regex::new(&pattern).expect("a valid pattern")
});
/// How an agent with no raw input says where a command runs.
static STATED_DIR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^\[(?:in|current working directory) (.*?)\](?: |$)").expect("a valid pattern")
});
/// The names that agents give to the folder in a command's input.
const DIR_FIELDS: [&str; 4] = ["workdir", "cwd", "directory", "dir_path"];

#[derive(Clone, Default)]
pub(super) struct ToolCall {
    /// The latest value of each field. Those of the raw input are merged one by one.
    fields: Value,
    /// The call's first title. A later one may be made of the model's words.
    first_title: String,
    is_announced: bool,
    pub(super) is_refused: bool,
    /// What a person has allowed it to do. An agent may ask about one call for several reasons.
    pub(super) allowed: Option<Approval>,
}

impl ToolCall {
    pub(super) fn update(&mut self, update: &Value, effects: &mut Effects) {
        if self.fields.is_null() {
            self.first_title = text(&update["title"]).into();
            self.fields = json!({"rawInput": {}});
        }
        for (name, value) in members(update) {
            if name == "rawInput" {
                members(value)
                    .for_each(|(name, value)| self.fields["rawInput"][name] = value.clone());
            } else if !value.is_null()
                && *value != json!([])
                && (name != "kind" || value != "other")
            {
                self.fields[name] = value.clone();
            }
        }
        // Several agents announce a call before they know its input.
        let is_bare = update["sessionUpdate"] == "tool_call" && update["status"] == "pending";
        if !self.is_announced && (!is_bare || self.command().is_some()) {
            self.is_announced = true;
            effects.emit(Event::Tool { summary: self.summary(), is_edit: self.is_edit() });
        }
        if self.has_ended() && !self.is_own() {
            let has_failed = update["status"] == "failed";
            items(&update["content"])
                .for_each(|part| effects.result(text(&part["content"]["text"]), has_failed));
            effects.result(text(&update["rawOutput"]["message"]), has_failed);
        }
        if update["status"] == "failed" && self.is_edit() && !self.is_refused {
            effects.emit(Event::EditFailed);
        }
    }

    pub(super) fn id(&self) -> &str {
        text(&self.fields["toolCallId"])
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(text(&self.fields["status"]), "completed" | "failed")
    }

    /// Whether this calls a tool of our own MCP server. A command or an edit never does, whatever the
    /// model has titled it.
    pub(super) fn is_own(&self) -> bool {
        let (input, title) = (&self.fields["rawInput"], &self.first_title);
        let names_our_server = input["server"] == SERVER_NAME && title.starts_with("mcp.");
        OWN_TITLE.is_match(title)
            && self.command().is_none()
            && !self.is_edit()
            && (self.kind() != "execute" || names_our_server)
    }

    pub(super) fn approval(&self, titles_are_commands: bool) -> Approval {
        let (input, title) = (&self.fields["rawInput"], text(&self.fields["title"]));
        let texts =
            || items(&self.fields["content"]).filter_map(|it| it["content"]["text"].as_str());
        let action = if let Some(command) = self.command() {
            let dir = DIR_FIELDS.iter().find_map(|name| input[name].as_str());
            Action::Command { command: command.into(), dir: dir.map(Into::into) }
        } else if self.kind() == "execute" && titles_are_commands {
            let dir = texts().find_map(|it| Some(STATED_DIR.captures(it)?[1].into()));
            Action::Command { command: title.into(), dir }
        } else if let Some(edit) = self.edit() {
            edit
        } else {
            let locations: Vec<_> =
                items(&self.fields["locations"]).map(|it| &it["path"]).collect();
            let details: Vec<_> = texts().collect();
            Action::other(
                &json!({"title": title, "input": input, "paths": locations, "details": details}),
            )
        };
        let is_named = matches!(action, Action::Other { .. }) && !self.first_title.is_empty();
        Approval { tool: if is_named { &self.first_title } else { self.kind() }.into(), action }
    }

    fn kind(&self) -> &str {
        self.fields["kind"].as_str().unwrap_or("other")
    }

    fn is_edit(&self) -> bool {
        matches!(self.kind(), "edit" | "delete" | "move")
    }

    fn command(&self) -> Option<&str> {
        self.fields["rawInput"]["command"].as_str().filter(|_| self.kind() == "execute")
    }

    /// An agent's own diff is preferred, because the old and the new text may be those of one file of several.
    fn edit(&self) -> Option<Action> {
        let changes = || items(&self.fields["content"]).filter(|part| part["type"] == "diff");
        let made =
            changes().map(|it| diff(text(&it["path"]), text(&it["oldText"]), text(&it["newText"])));
        let diff =
            self.fields["rawInput"]["diff"].as_str().map_or_else(|| made.collect(), String::from);
        let named = changes().chain(items(&self.fields["locations"]));
        let mut paths: Vec<PathBuf> = named.map(|it| text(&it["path"]).into()).collect();
        paths.sort();
        paths.dedup();
        (self.is_edit() && !diff.is_empty()).then_some(Action::Edit { paths, diff })
    }

    fn summary(&self) -> String {
        let (input, title) = (&self.fields["rawInput"], text(&self.fields["title"]));
        if let Some(command) = self.command() {
            return format!("execute {command}");
        }
        match items(&self.fields["locations"]).find_map(|it| it["path"].as_str()) {
            Some(path) => format!("{} {path}", self.kind()),
            None if self.kind() == "execute" => format!("execute {title}"),
            None if *input == json!({}) => title.into(),
            None => format!("{} {input}", self.first_title),
        }
    }
}
