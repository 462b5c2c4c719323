//! The requests for permission of Codex's app server, and their answers.

use std::{collections::HashMap, path::Path};

use serde_json::{Value, json};

use crate::{
    driver::{Action, Approval, diff},
    json::{items, text},
    rpc,
};

/// The folders whose shells the model cannot have written.
const SYSTEM_DIRS: [&str; 4] = ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];

/// The requests that wait for an answer. Each is known by the JSON of its id.
#[derive(Default)]
pub(super) struct Approvals {
    open: HashMap<String, Open>,
    /// A request about an edit has neither path nor diff, so the changes of each edit under way are kept.
    edits: HashMap<String, Value>,
}

struct Open {
    id: Value,
    yes: Value,
    no: Value,
}

impl Approvals {
    /// Takes in a notification. Returns the id of a request that no longer waits, if it tells of one.
    pub(super) fn observe(&mut self, method: &str, params: &Value) -> Option<String> {
        let item = &params["item"];
        match method {
            "item/started" => self.keep_if_edit(item),
            "item/completed" => drop(self.edits.remove(text(&item["id"]))),
            "serverRequest/resolved" => {
                return self.open.remove_entry(&params["requestId"].to_string()).map(|(id, _)| id);
            }
            _ => {}
        }
        None
    }

    pub(super) fn keep_if_edit(&mut self, item: &Value) {
        if item["type"] == "fileChange" {
            self.edits.insert(text(&item["id"]).into(), item["changes"].clone());
        }
    }

    /// Takes in a request. Returns `None` if it is no approval, or one whose subject is not known.
    pub(super) fn read(
        &mut self,
        id: &Value,
        method: &str,
        params: &Value,
    ) -> Option<(String, Approval)> {
        let decisions = (json!({"decision": "accept"}), json!({"decision": "decline"}));
        let (tool, action, (yes, no)) = match method {
            "item/commandExecution/requestApproval" => ("exec_command", command(params), decisions),
            "item/fileChange/requestApproval" => {
                ("apply_patch", edit(self.edits.get(text(&params["itemId"]))?), decisions)
            }
            "item/permissions/requestApproval" => {
                let asked = &params["permissions"];
                let answers =
                    (json!({"permissions": asked, "scope": "turn"}), json!({"permissions": {}}));
                ("request_permissions", Action::other(asked), answers)
            }
            "mcpServer/elicitation/request"
                if params["_meta"]["codex_approval_kind"] == "mcp_tool_call" =>
            {
                let call =
                    json!({"call": params["message"], "arguments": params["_meta"]["tool_params"]});
                let answers =
                    (json!({"action": "accept", "content": {}}), json!({"action": "decline"}));
                (text(&params["serverName"]), Action::other(&call), answers)
            }
            _ => return None,
        };
        self.open.insert(id.to_string(), Open { id: id.clone(), yes, no });
        Some((id.to_string(), Approval { tool: tool.into(), action }))
    }

    /// The response to a request, unless that no longer waits.
    pub(super) fn answer(&mut self, id: &str, is_allowed: bool) -> Option<Value> {
        let Open { id, yes, no } = self.open.remove(id)?;
        Some(rpc::result(&id, if is_allowed { yes } else { no }))
    }
}

/// The script in a line such as `/bin/bash -lc 'cargo test'`. The model may choose the shell, so any
/// but the system's own stays a part of the command.
pub(super) fn script(line: &str) -> String {
    let is_system_shell = |shell: &Path| {
        SYSTEM_DIRS
            .iter()
            .any(|dir| ["bash", "sh", "zsh"].iter().any(|name| shell == Path::new(dir).join(name)))
    };
    match shlex::split(line).as_deref() {
        Some([shell, flag, script])
            if is_system_shell(shell.as_ref()) && ["-lc", "-c"].contains(&&**flag) =>
        {
            script.clone()
        }
        _ => line.into(),
    }
}

/// A request for more than to run a command, such as to reach a host, is shown whole.
fn command(params: &Value) -> Action {
    let extras = ["additionalPermissions", "networkApprovalContext"];
    let is_plain = extras.iter().all(|name| params[name].is_null())
        && params["kind"].as_str().is_none_or(|kind| kind == "command");
    match params["command"].as_str().filter(|_| is_plain) {
        Some(line) => {
            Action::Command { command: script(line), dir: params["cwd"].as_str().map(Into::into) }
        }
        None => {
            let names = ["kind", "command", "cwd"].into_iter().chain(extras);
            Action::other(&names.map(|name| (name, params[name].clone())).collect())
        }
    }
}

/// Only an update's `diff` is a diff. That of a new or a deleted file is the file's content.
fn edit(changes: &Value) -> Action {
    let (mut paths, mut all) = (Vec::new(), String::new());
    for change in items(changes) {
        let (path, content) = (text(&change["path"]), text(&change["diff"]));
        let target = change["kind"]["move_path"].as_str().unwrap_or(path);
        all += &match text(&change["kind"]["type"]) {
            "add" => diff(path, "", content),
            "delete" => format!("The file is deleted:\n{}", diff(path, content, "")),
            _ => format!("--- {}\n+++ {}\n{content}\n", path.escape_debug(), target.escape_debug()),
        };
        paths.extend([path.into(), target.into()]);
    }
    paths.dedup();
    Action::Edit { paths, diff: all }
}
