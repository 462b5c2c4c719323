//! What an agent asks permission for, exactly as it would be done.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use similar::TextDiff;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    /// The agent's own name for the tool.
    pub tool: String,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// A line for the shell. `dir` is `None` if the agent does not say where it runs.
    Command {
        command: String,
        dir: Option<PathBuf>,
    },
    Edit {
        paths: Vec<PathBuf>,
        diff: String,
    },
    /// Any other call, with all its input.
    Other {
        input: String,
    },
}

impl Action {
    pub(crate) fn other(input: &Value) -> Self {
        Self::Other { input: format!("{input:#}") }
    }
}

impl Approval {
    /// What a yes for the whole task covers: the same call again, or any edit of the same files. A later
    /// call is covered if all of its scope is.
    pub fn scope(&self) -> Vec<String> {
        match &self.action {
            Action::Edit { paths, .. } if !paths.is_empty() => {
                paths.iter().map(|path| json!(path.to_string_lossy()).to_string()).collect()
            }
            Action::Edit { .. } | Action::Command { .. } | Action::Other { .. } => {
                vec![json!(self).to_string()]
            }
        }
    }

    /// The request as Markdown for a person.
    pub fn describe(&self) -> String {
        let (question, subject) = match &self.action {
            Action::Command { command, dir: None } => ("May it run this command?".into(), command),
            Action::Command { command, dir: Some(dir) } => {
                (format!("May it run this command in {}?", quoted(&dir.to_string_lossy())), command)
            }
            Action::Edit { diff, .. } => ("May it make this edit?".into(), diff),
            Action::Other { input } => {
                (format!("May it call {} like this?", quoted(&self.tool)), input)
            }
        };
        let fence = backticks_beyond(subject, 3);
        format!("{question}\n\n{fence}\n{}\n{fence}", bridge_text::escape_controls(subject))
    }
}

/// A unified diff of one file.
pub(crate) fn diff(path: &str, old: &str, new: &str) -> String {
    let path = path.escape_debug();
    let diff =
        TextDiff::configure().timeout(std::time::Duration::from_millis(200)).diff_lines(old, new);
    format!("--- {path}\n+++ {path}\n{}", diff.unified_diff().missing_newline_hint(false))
}

/// Makes a name one span of code, so that nothing in it can pose as a part of the question.
fn quoted(name: &str) -> String {
    let ticks = backticks_beyond(name, 1);
    let gap = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{gap}{}{gap}{ticks}", name.escape_debug())
}

/// At least `least` backticks, and more than any run of them in `text`.
fn backticks_beyond(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_command_or_folder_can_leave_its_quotes_or_hide_a_part() {
        let command = "echo ```\ntouch a\r\u{202e}b".into();
        let action = Action::Command { command, dir: Some("x`?\n\nMay I".into()) };
        assert_eq!(
            Approval { tool: "Bash".into(), action }.describe(),
            "May it run this command in `` x`?\\n\\nMay I ``?\n\n````\necho ```\ntouch a\\r\\u{202e}b\n````"
        );
    }
}
