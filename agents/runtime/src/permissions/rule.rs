//! One rule, in Claude Code's syntax: `Tool` or `Tool(pattern)`.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::Regex;
use serde_json::Value;

use super::{Action, Subject, shell};
use crate::{root::real_path, tools, wildcard};

/// The same text can mean more as a guard, which errs towards matching, than as a grant.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Allow,
    /// A deny or an ask.
    Guard,
    /// A hook's `if`.
    Filter,
}

#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) text: String,
    tool: String,
    pattern: Pattern,
    /// What it means if it is read as `Tool(parameter:value)`, as only a guard can be.
    parameter: Option<(String, String)>,
    purpose: Purpose,
}

#[derive(Clone)]
enum Pattern {
    Any,
    Path(PathPattern),
    Command(shell::Pattern),
    Site(Regex),
    Name(String),
}

#[derive(Clone)]
struct PathPattern {
    matcher: Gitignore,
    /// The project's directory, if the pattern is anchored outside it.
    project: Option<PathBuf>,
}

/// Whether the allow rules together cover all of a call.
pub(super) fn cover(rules: &[Rule], action: &Action) -> bool {
    let mut rules = rules.iter().filter(|rule| rule.is_for(action));
    match &action.subject {
        Subject::Command(command) => {
            let covers_part = |words: &Vec<String>| {
                let mut rules = rules.clone();
                rules.any(|rule| matches!(&rule.pattern, Pattern::Command(it) if it.allows(words)))
            };
            rules.clone().any(|rule| matches!(rule.pattern, Pattern::Any))
                || shell::plain_parts(command).is_some_and(|parts| parts.iter().all(covers_part))
        }
        Subject::Read(paths) | Subject::Edit(paths) => {
            paths.iter().all(|path| rules.clone().any(|rule| rule.matches_path(path)))
        }
        Subject::Site(_) | Subject::Name(_) => rules.any(|rule| rule.touches(action)),
    }
}

impl Rule {
    /// `project` is needed for a pattern that is an absolute path.
    pub(crate) fn parse(text: &str, purpose: Purpose, project: &Path) -> anyhow::Result<Self> {
        let parse = || {
            let (tool, pattern) = match text.trim().split_once('(') {
                Some((tool, rest)) => {
                    (tool.trim(), Some(rest.strip_suffix(')').context("it lacks its `)`")?.trim()))
                }
                None => (text.trim(), None),
            };
            match purpose {
                Purpose::Allow => check_grant(tool, pattern)?,
                Purpose::Guard | Purpose::Filter => tools::check_name(tool, pattern.is_some())?,
            }
            let (tool, pattern) = (tools::our_name(tool), pattern.unwrap_or_default());
            let parameter = pattern
                .split_once(':')
                .filter(|(name, _)| purpose != Purpose::Allow && name.trim() != "command")
                .map(|(name, value)| (name.trim().into(), value.trim().into()));
            let pattern = Pattern::new(tool, pattern, purpose, project)?;
            anyhow::Ok(Self { text: text.into(), tool: tool.into(), pattern, parameter, purpose })
        };
        parse().with_context(|| format!("the rule {text} is not understood"))
    }

    pub(super) fn is_for_paths(&self) -> bool {
        matches!(self.pattern, Pattern::Path(_))
    }

    /// Whether its pattern ends in the file's name, with no wildcard in that.
    pub(super) fn spells_out(&self, file: &Path) -> bool {
        let last = self.text.trim_end().trim_end_matches(')').rsplit(['(', '/']).next();
        self.is_for_paths() && last == file.file_name().and_then(|name| name.to_str())
    }

    /// Whether it speaks of any part of a call.
    pub(crate) fn touches(&self, action: &Action) -> bool {
        if !self.is_for(action) {
            return false;
        }
        let by_parameter =
            self.parameter.as_ref().is_some_and(|(name, value)| match &action.input[name] {
                Value::String(given) => wildcard::matches(value, given),
                given @ (Value::Bool(_) | Value::Number(_)) => {
                    wildcard::matches(value, &given.to_string())
                }
                _ => false,
            });
        by_parameter
            || match (&self.pattern, &action.subject) {
                (Pattern::Any, _) => true,
                (Pattern::Path(_), Subject::Read(paths) | Subject::Edit(paths)) => {
                    paths.iter().any(|path| self.matches_path(path))
                }
                (Pattern::Command(pattern), Subject::Command(command)) => {
                    pattern.occurs_in(command)
                        || (self.purpose == Purpose::Filter && pattern.may_expand_from(command))
                }
                (Pattern::Site(pattern), Subject::Site(host)) => {
                    pattern.is_match(host.trim_end_matches('.'))
                }
                (Pattern::Name(pattern), Subject::Name(name)) => {
                    wildcard::matches(pattern, &name.to_lowercase())
                }
                (
                    Pattern::Path(_) | Pattern::Command(_) | Pattern::Site(_) | Pattern::Name(_),
                    _,
                ) => false,
            }
    }

    fn is_for(&self, Action { tool, subject, .. }: &Action) -> bool {
        let (is_guard, has_path) = (self.purpose == Purpose::Guard, self.is_for_paths());
        let by_kind = match subject {
            Subject::Read(_) if self.tool == "read_file" => has_path || *tool == "grep",
            Subject::Read(_) => is_guard && has_path && tools::only_reads(&self.tool),
            // A file that may not be read may not be edited either.
            Subject::Edit(_) => {
                self.tool == "replace_in_file"
                    || (is_guard && has_path && matches!(&*self.tool, "read_file" | "write_file"))
            }
            Subject::Command(_) | Subject::Site(_) | Subject::Name(_) => false,
        };
        by_kind || tools::covers(&self.tool, tool)
    }

    fn matches_path(&self, path: &Path) -> bool {
        match &self.pattern {
            Pattern::Any => true,
            Pattern::Path(pattern) => pattern.matches(path),
            Pattern::Command(_) | Pattern::Site(_) | Pattern::Name(_) => false,
        }
    }
}

/// Claude Code passes over an allow rule that would grant more than it seems to.
fn check_grant(tool: &str, pattern: Option<&str>) -> anyhow::Result<()> {
    ensure!(pattern != Some(""), "its parentheses are empty");
    let server = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
    ensure!(
        !tool.contains('*') || server.is_some_and(|(server, _)| !server.contains('*')),
        "an allow rule may have a `*` in a tool's name only after mcp__<server>__"
    );
    Ok(())
}

impl Pattern {
    fn new(tool: &str, text: &str, purpose: Purpose, project: &Path) -> anyhow::Result<Self> {
        Ok(match (tool, text) {
            (_, "" | "*") | ("web_fetch", "domain:*") => Self::Any,
            ("execute_command", _) => Self::Command(shell::Pattern::new(text, purpose)?),
            ("read_file" | "list_dir" | "glob" | "grep" | "write_file" | "replace_in_file", _) => {
                Self::Path(PathPattern::new(text, purpose, project)?)
            }
            ("web_fetch", _) => Self::Site(site_pattern(text)?),
            // `Skill(deploy *)` means that skill with any arguments.
            _ => Self::Name(text.trim_end_matches(" *").trim_end_matches(":*").to_lowercase()),
        })
    }
}

/// A leading `*.` stands for any subdomain. Any other `*` stays between two dots.
fn site_pattern(text: &str) -> anyhow::Result<Regex> {
    let host = text.strip_prefix("domain:").unwrap_or(text).trim().trim_end_matches('.');
    ensure!(!host.contains('/'), "it needs a host, as in WebFetch(domain:example.com)");
    let (subdomains, host) = host.strip_prefix("*.").map_or(("", host), |rest| (r".+\.", rest));
    let host = regex::escape(host).replace(r"\*", "[^.]*");
    Ok(Regex::new(&format!("(?i)^{subdomains}{host}$"))?)
}

impl PathPattern {
    /// `//` begins an absolute path, `~/` one from home, and `./` or `/` one from the root.
    fn new(text: &str, purpose: Purpose, project: &Path) -> anyhow::Result<Self> {
        let absolute = match text.split_at_checked(2) {
            Some(("//", rest)) => Some(Path::new("/").join(rest)),
            Some(("~/", rest)) => Some(std::env::home_dir().context("HOME is not set")?.join(rest)),
            _ => None,
        };
        let absolute = absolute.map(|path| real_path(&path).unwrap_or(path));
        let (line, project) = match &absolute {
            None => (relative_line(text, purpose), None),
            Some(path) => match path.strip_prefix(project) {
                Ok(inside) if inside != "" => (format!("/{}", portable(inside)), None),
                _ => (format!("/{}", portable(path)), Some(project.into())),
            },
        };
        let mut builder = GitignoreBuilder::new("");
        Ok(Self {
            matcher: builder.case_insensitive(true)?.add_line(None, &line)?.build()?,
            project,
        })
    }

    fn matches(&self, path: &Path) -> bool {
        let path = match &self.project {
            Some(project) => portable(&project.join(path)),
            None if path.has_root() => return false,
            None => portable(path),
        };
        self.matcher.matched_path_or_any_parents(path, false).is_ignore()
    }
}

fn relative_line(text: &str, purpose: Purpose) -> String {
    let bare = text.strip_prefix("./");
    let folder = bare.unwrap_or(text).strip_suffix("/**").filter(|name| !name.contains('/'));
    match (folder, bare) {
        // A guard on one folder holds for every folder of that name.
        (Some(name), _) if purpose == Purpose::Guard && !name.is_empty() => format!("**/{name}/**"),
        (_, Some(rest)) => format!("/{rest}"),
        _ if text.starts_with('#') => format!("\\{text}"),
        _ => text.into(),
    }
}

/// Without its root, and with forward slashes. `C:\a` is `C/a`.
fn portable(path: &Path) -> String {
    let parts = path.components().filter_map(|part| match part {
        Component::Prefix(drive) => {
            Some(drive.as_os_str().to_string_lossy().replace(['\\', '?', ':'], ""))
        }
        Component::RootDir | Component::CurDir => None,
        part => Some(part.as_os_str().to_string_lossy().into_owned()),
    });
    parts.collect::<Vec<_>>().join("/")
}
