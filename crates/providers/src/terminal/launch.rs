//! The command that starts a CLI with our server and hooks, for that launch alone. The user's
//! settings and project are not edited.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::{Display, EnumString};

use crate::hooks;

/// What the model may do unasked. No mode skips a permission check.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_mode)]
pub enum Mode {
    /// The model may read.
    #[default]
    Ask,
    /// The model may also edit the files of its directory.
    Edit,
    /// The model reads, and proposes a plan.
    Plan,
}

#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub mode: Mode,
    /// The id of the conversation to resume.
    pub resume: Option<&'a str>,
    pub cwd: &'a Path,
    /// A directory for this launch's own files. Removing it loses no conversation.
    pub dir: &'a Path,
    /// The argv of our MCP server.
    pub server: &'a [String],
    /// The argv that every hook runs. It must pass its stdin to `record_hook`, and print nothing.
    pub recorder: &'a [String],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LaunchCommand {
    /// The program and its arguments, to be run without a shell.
    pub argv: Vec<String>,
    pub env: Vec<(String, String)>,
    /// A text to type once the CLI is idle. It starts no turn.
    pub first_text: Option<&'static str>,
}

impl Launch<'_> {
    /// Refuses a conversation's id that the CLI could take for a flag or a path.
    pub(crate) fn check_resume(&self) -> Result<()> {
        let is_plain = |id: &str| {
            id.starts_with(|c: char| c.is_ascii_alphanumeric())
                && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        ensure!(
            self.resume.is_none_or(is_plain),
            "the id of a conversation to resume has letters, digits, `-` and `_`, and does not start with `-`"
        );
        Ok(())
    }

    /// The MCP server's program and its arguments.
    pub(crate) fn server(&self) -> Result<(&String, &[String])> {
        self.server.split_first().context("the server has no command")
    }

    /// A group with one hook, which runs the recorder. `timeout` is in the CLI's own unit.
    pub(crate) fn hook_group(&self, timeout: u64) -> Result<Value> {
        let command = shlex::try_join(self.recorder.iter().map(String::as_str))?;
        Ok(json!({"hooks": [hooks::entry(&command, timeout)]}))
    }

    /// `arguments`, followed by `resume_word` and the conversation's id if there is one to resume.
    pub(crate) fn arguments(&self, arguments: &[&str], resume_word: &str) -> Vec<String> {
        let resume = self.resume.into_iter().flat_map(|id| [resume_word, id]);
        arguments.iter().copied().chain(resume).map(String::from).collect()
    }
}

pub(crate) fn utf8(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))
}

fn unknown_mode(_: &str) -> String {
    "the modes are ask, edit and plan".into()
}
