//! The rules that say what a tool may do unasked, and what it may not do at all.

mod allowed_commands;
mod named_files;
mod protected;
mod rule;
mod shell;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::bail;
use bridge_workspace::secrets::is_usually_secret;
use serde::Deserialize;
use serde_json::Value;

pub use self::allowed_commands::AllowedCommands;
use self::named_files::{Access, NamedFile};
pub(crate) use self::rule::Rule;
use crate::root::{Root, Target};

/// What happens to a call that is not denied. The stricter variant compares as the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Behavior {
    Allow,
    Ask,
}

/// Claude Code's permission modes, as far as they restrict. The stricter mode compares as the
/// greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Mode {
    #[default]
    #[serde(alias = "auto", alias = "bypassPermissions")]
    AcceptEdits,
    /// An edit asks first.
    #[serde(alias = "default")]
    Manual,
    /// A call that would ask is refused.
    DontAsk,
    /// Nothing is edited, and every command asks.
    Plan,
}

/// What a rule is written for. The same text can match more as a guard, which errs towards
/// matching, than as an allow rule.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Allow,
    /// A deny rule or an ask rule.
    Guard,
    /// A hook's `if`.
    Filter,
}

/// A tool call, as the rules see it.
pub(crate) struct Action<'a> {
    /// Our name for a built-in tool, or the full name of an MCP tool.
    pub(crate) tool: &'a str,
    pub(crate) subject: Subject<'a>,
    /// The arguments, with Claude Code's names for the parameters.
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

/// The rules of all the settings files. A deny rule wins, then an ask rule, whichever file has it.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    pub(crate) allow: Vec<Rule>,
    pub(crate) ask: Vec<Rule>,
    pub(crate) deny: Vec<Rule>,
}

/// A project's rules, together with the built-in guards on secret and protected files.
pub(crate) struct Policy<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) root: &'a Root,
    /// The command lines of the project's hooks and MCP servers. A file that they name is
    /// protected.
    pub(crate) configured_commands: Vec<&'a str>,
}

impl Action<'_> {
    fn reading(target: Target) -> Self {
        Self { tool: "read_file", subject: Subject::Read(target), input: Value::Null }
    }

    fn writing(target: Target) -> Self {
        Self { tool: "write_file", subject: Subject::Edit(target), input: Value::Null }
    }
}

impl Policy<'_> {
    /// A denial is an error. `None` means that no rule and no guard applies to the call.
    pub(crate) fn decide(&self, action: &Action) -> anyhow::Result<Option<Behavior>> {
        let by_rule = self.rules.decide(action)?;
        let must_ask = match &action.subject {
            Subject::Read(target) => self.is_secret(target),
            // An edit can read a secret too: whether a replacement finds its text tells what the
            // file holds.
            Subject::Edit(target) => self.is_secret(target) || self.is_protected(target),
            Subject::Command(command) => self.must_ask_about_command(command)?,
            Subject::Site(_) | Subject::Name(_) => false,
        };
        Ok(if must_ask { Some(Behavior::Ask) } else { by_rule })
    }

    /// Looks at every file that the command names, because a later file may be denied outright.
    fn must_ask_about_command(&self, command: &str) -> anyhow::Result<bool> {
        let mut must_ask = false;
        for NamedFile { target, access } in named_files::of(command, self.root) {
            must_ask |= self.is_secret(&target);
            must_ask |= match access {
                Access::Unknown => target.paths().any(|path| self.rules.hides(path)),
                Access::Read => self.rules.must_ask(&Action::reading(target))?,
                Access::Write | Access::Remove => {
                    let is_protected = self.is_protected(&target)
                        || (access == Access::Remove && protected::is_vital(&target, self.root));
                    self.rules.must_ask(&Action::writing(target))? || is_protected
                }
            };
        }
        Ok(must_ask)
    }

    fn is_secret(&self, target: &Target) -> bool {
        let real = self.root.path().join(&target.real);
        let looks_secret = target.paths().any(is_usually_secret) || self.root.is_private(&real);
        looks_secret && real.is_file() && !self.rules.allows_by_name(&target.real)
    }

    fn is_protected(&self, target: &Target) -> bool {
        protected::can_run_commands(target, &self.configured_commands, self.root)
    }
}

impl Rules {
    fn decide(&self, action: &Action) -> anyhow::Result<Option<Behavior>> {
        if self.must_ask(action)? {
            return Ok(Some(Behavior::Ask));
        }
        Ok(rule::cover(&self.allow, action).then_some(Behavior::Allow))
    }

    /// Whether an ask rule matches a call. A deny rule that matches is an error.
    fn must_ask(&self, action: &Action) -> anyhow::Result<bool> {
        if let Some(rule) = self.deny.iter().find(|rule| rule.touches(action)) {
            bail!("denied by the rule {} in the settings", rule.text);
        }
        Ok(self.ask.iter().any(|rule| rule.touches(action)))
    }

    /// Whether an allow rule names this very file. A wildcard is not enough to let a secret be
    /// read.
    fn allows_by_name(&self, path: &Path) -> bool {
        let action = Action::reading(Target::direct(path));
        self.allow.iter().any(|rule| rule.spells_out(path) && rule.touches(&action))
    }

    /// Whether a listing must leave a file out, because reading the file is denied or asked about.
    pub(crate) fn hides(&self, path: &Path) -> bool {
        let action = Action::reading(Target::direct(path));
        self.deny.iter().chain(&self.ask).any(|rule| rule.is_for_paths() && rule.touches(&action))
    }

    /// Whether a file's text must not reach the model unless a person permits it.
    pub(crate) fn withholds(&self, path: &Path) -> bool {
        self.hides(path) || (is_usually_secret(path) && !self.allows_by_name(path))
    }
}
