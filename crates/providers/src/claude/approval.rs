//! What Claude Code's tools ask permission for. Its stream and its hooks describe a call alike.

use serde_json::Value;

use crate::{
    driver::{Action, Approval, diff},
    json::text,
};

pub(super) const QUESTION_TOOL: &str = "AskUserQuestion";

pub(super) fn of_call(tool: &str, input: &Value) -> Approval {
    let path = text(&input["file_path"]);
    let edit = |remark: &str, old: &str, new: &str| Action::Edit {
        paths: vec![path.into()],
        diff: format!("{remark}{}", diff(path, old, new)),
    };
    let action = match tool {
        // Leaving the sandbox is more than the command says, so that call is shown whole.
        "Bash" if input["dangerouslyDisableSandbox"] != true => {
            Action::Command { command: text(&input["command"]).into(), dir: None }
        }
        "Write" => edit("The whole file becomes this:\n", "", text(&input["content"])),
        "Edit" => {
            let remark =
                if input["replace_all"] == true { "At every place in the file:\n" } else { "" };
            edit(remark, text(&input["old_string"]), text(&input["new_string"]))
        }
        _ => Action::other(input),
    };
    Approval { tool: tool.into(), action }
}
