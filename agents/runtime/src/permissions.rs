//! The rules that say what a tool may do unasked, and what it may not do at all.

mod named_files;
mod protected;
mod rule;
mod shell;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::bail;
use bridge_workspace::secrets::is_usually_secret;
use serde::Deserialize;
use serde_json::Value;

use self::named_files::{Access, NamedFile};
pub(crate) use self::rule::{Purpose, Rule};
use crate::{project::Project, root::Root};

/// The stricter is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Decision {
    Allow,
    Ask,
}

/// Claude Code's permission modes, as far as they restrict. The stricter is the greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Mode {
    #[default]
    #[serde(alias = "auto", alias = "bypassPermissions")]
    AcceptEdits,
    /// An edit asks first.
    #[serde(alias = "default")]
    Manual,
    /// What would ask is refused.
    DontAsk,
    /// Nothing is edited, and every command asks.
    Plan,
}

/// A tool call, as the rules see it.
pub(crate) struct Action<'a> {
    /// Our name for the tool. That of an MCP tool is never shortened here.
    pub(crate) tool: &'a str,
    pub(crate) subject: Subject<'a>,
    /// With Claude Code's names for its parameters.
    pub(crate) input: Value,
}

/// What a call touches.
pub(crate) enum Subject<'a> {
    Read(Target),
    Edit(Target),
    Command(&'a str),
    Site(&'a str),
    Name(&'a str),
}

/// A path as it was given, and with its symlinks resolved. One inside the project is from its root.
pub(crate) type Target = [PathBuf; 2];

/// Those of all the settings files. A deny wins, then an ask, whichever file has it.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    pub(crate) allow: Vec<Rule>,
    pub(crate) ask: Vec<Rule>,
    pub(crate) deny: Vec<Rule>,
}

impl Action<'_> {
    fn reading(target: Target) -> Self {
        Self { tool: "read_file", subject: Subject::Read(target), input: Value::Null }
    }

    fn writing(target: Target) -> Self {
        Self { tool: "write_file", subject: Subject::Edit(target), input: Value::Null }
    }
}

/// What the rules and the built-in guards say together. A denial is an error, and `None` means that
/// neither speaks of the call.
pub(crate) fn decide(
    action: &Action,
    project: &Project,
    root: &Root,
) -> anyhow::Result<Option<Decision>> {
    let by_rule = project.rules.decide(action)?;
    let is_secret = |target: &Target| {
        let is_secret = target.iter().any(|path| is_usually_secret(path));
        let real = root.path().join(&target[1]);
        (is_secret || root.is_private(&real)) && real.is_file() && !project.rules.opens(target)
    };
    let mut must_ask = false;
    match &action.subject {
        Subject::Read(target) => must_ask = is_secret(target),
        // Whether a replacement finds its text tells what the file holds.
        Subject::Edit(target) => {
            must_ask = is_secret(target) || protected::can_run_commands(target, project, root)
        }
        Subject::Command(command) => {
            for NamedFile { target, access } in named_files::of(command, root) {
                must_ask |= is_secret(&target);
                must_ask |= match access {
                    Access::Unknown => target.iter().any(|path| project.rules.hides(path)),
                    Access::Read => project.rules.guards(&Action::reading(target))?,
                    Access::Write | Access::Remove => {
                        let is_protected = protected::can_run_commands(&target, project, root)
                            || (access == Access::Remove && protected::is_vital(&target, root));
                        project.rules.guards(&Action::writing(target))? || is_protected
                    }
                };
            }
        }
        Subject::Site(_) | Subject::Name(_) => {}
    }
    Ok(if must_ask { Some(Decision::Ask) } else { by_rule })
}

impl Rules {
    fn decide(&self, action: &Action) -> anyhow::Result<Option<Decision>> {
        if self.guards(action)? {
            return Ok(Some(Decision::Ask));
        }
        Ok(rule::cover(&self.allow, action).then_some(Decision::Allow))
    }

    /// Whether an ask rule speaks of a call. A denial is an error.
    fn guards(&self, action: &Action) -> anyhow::Result<bool> {
        if let Some(rule) = self.deny.iter().find(|rule| rule.touches(action)) {
            bail!("denied by the rule {} in the settings", rule.text);
        }
        Ok(self.ask.iter().any(|rule| rule.touches(action)))
    }

    /// Whether an allow rule names this very file. A wildcard does not open a secret.
    fn opens(&self, [_, real]: &Target) -> bool {
        let action = Action::reading([real.clone(), real.clone()]);
        self.allow.iter().any(|rule| rule.spells_out(real) && rule.touches(&action))
    }

    /// Whether a listing must pass over a file, because reading it is denied or asked about.
    pub(crate) fn hides(&self, path: &Path) -> bool {
        let action = Action::reading([path.into(), path.into()]);
        self.deny.iter().chain(&self.ask).any(|rule| rule.is_for_paths() && rule.touches(&action))
    }

    /// Whether a file's text must not reach the model unless someone says yes.
    pub(crate) fn withholds(&self, path: &Path) -> bool {
        self.hides(path) || (is_usually_secret(path) && !self.opens(&[path.into(), path.into()]))
    }
}
