//! One rule, in Claude Code's syntax: `Tool` or `Tool(pattern)`.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};
use bridge_disk::real_path;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::Regex;
use serde_json::Value;

use super::{Action, Purpose, Subject, shell};
use crate::{tool_table, wildcard};

#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) text: String,
    tool: String,
    pattern: Pattern,
    /// The name and the value if the rule can be read as `Tool(parameter:value)`. An allow rule
    /// never is.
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
    let rules: Vec<_> = rules.iter().filter(|rule| rule.is_for(action)).collect();
    match &action.subject {
        Subject::Command(command) => {
            let is_allowed =
                |words: &Vec<String>| rules.iter().any(|rule| rule.allows_command(words));
            rules.iter().any(|rule| matches!(rule.pattern, Pattern::Any))
                || shell::plain_parts(command).is_some_and(|parts| parts.iter().all(is_allowed))
        }
        Subject::Read(target) | Subject::Edit(target) => {
            target.paths().all(|path| rules.iter().any(|rule| rule.matches_path(path)))
        }
        Subject::Site(_) | Subject::Name(_) => rules.iter().any(|rule| rule.touches(action)),
    }
}

impl Rule {
    /// The `project`'s directory is needed for a pattern that is an absolute path.
    pub(crate) fn parse(text: &str, purpose: Purpose, project: &Path) -> anyhow::Result<Self> {
        let parse = || {
            let (tool, pattern) = split(text)?;
            match purpose {
                Purpose::Allow => check_allow_rule(tool, pattern)?,
                Purpose::Guard | Purpose::Filter => {
                    tool_table::check_name(tool, pattern.is_some())?
                }
            }
            let tool = tool_table::our_name(tool);
            let pattern = pattern.unwrap_or_default();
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

    /// Whether the pattern ends in the file's name, with no wildcard in that name.
    pub(super) fn spells_out(&self, file: &Path) -> bool {
        let last = self.text.trim_end().trim_end_matches(')').rsplit(['(', '/']).next();
        self.is_for_paths() && last == file.file_name().and_then(|name| name.to_str())
    }

    /// Whether the rule matches any part of a call.
    pub(crate) fn touches(&self, action: &Action) -> bool {
        self.is_for(action)
            && (self.matches_parameter(&action.input) || self.matches_subject(&action.subject))
    }

    fn matches_parameter(&self, input: &Value) -> bool {
        let Some((name, pattern)) = &self.parameter else { return false };
        match &input[name] {
            Value::String(given) => wildcard::matches(pattern, given),
            given @ (Value::Bool(_) | Value::Number(_)) => {
                wildcard::matches(pattern, &given.to_string())
            }
            Value::Null | Value::Array(_) | Value::Object(_) => false,
        }
    }

    fn matches_subject(&self, subject: &Subject) -> bool {
        match &self.pattern {
            Pattern::Any => true,
            Pattern::Path(pattern) => {
                let (Subject::Read(target) | Subject::Edit(target)) = subject else { return false };
                target.paths().any(|path| pattern.matches(path))
            }
            Pattern::Command(pattern) => {
                let Subject::Command(command) = subject else { return false };
                pattern.occurs_in(command)
                    || (self.purpose == Purpose::Filter && pattern.may_expand_from(command))
            }
            Pattern::Site(pattern) => {
                matches!(subject, Subject::Site(host) if pattern.is_match(host.trim_end_matches('.')))
            }
            Pattern::Name(pattern) => {
                matches!(subject, Subject::Name(name) if wildcard::matches(pattern, &name.to_lowercase()))
            }
        }
    }

    fn allows_command(&self, words: &[String]) -> bool {
        matches!(&self.pattern, Pattern::Command(pattern) if pattern.allows(words))
    }

    /// Whether the rule applies to the call's tool. A rule on reading or editing also applies to
    /// the other tools that read or edit.
    fn is_for(&self, Action { tool, subject, .. }: &Action) -> bool {
        let has_path = self.is_for_paths();
        let guards_path = has_path && self.purpose == Purpose::Guard;
        let by_kind = match subject {
            Subject::Read(_) if self.tool == "read_file" => has_path || *tool == "grep",
            Subject::Read(_) => guards_path && tool_table::only_reads(&self.tool),
            // A file that may not be read may not be edited either.
            Subject::Edit(_) => {
                self.tool == "replace_in_file"
                    || (guards_path && matches!(&*self.tool, "read_file" | "write_file"))
            }
            Subject::Command(_) | Subject::Site(_) | Subject::Name(_) => false,
        };
        by_kind || tool_table::covers(&self.tool, tool)
    }

    fn matches_path(&self, path: &Path) -> bool {
        match &self.pattern {
            Pattern::Any => true,
            Pattern::Path(pattern) => pattern.matches(path),
            Pattern::Command(_) | Pattern::Site(_) | Pattern::Name(_) => false,
        }
    }
}

/// Splits a rule into its tool and the pattern in its parentheses.
fn split(rule: &str) -> anyhow::Result<(&str, Option<&str>)> {
    let Some((tool, rest)) = rule.trim().split_once('(') else { return Ok((rule.trim(), None)) };
    let pattern = rest.strip_suffix(')').context("it lacks its `)`")?;
    Ok((tool.trim(), Some(pattern.trim())))
}

/// Fails for an allow rule that would grant more than it seems to. Claude Code ignores such a rule
/// too.
fn check_allow_rule(tool: &str, pattern: Option<&str>) -> anyhow::Result<()> {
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
        if matches!(text, "" | "*") {
            return Ok(Self::Any);
        }
        Ok(match tool {
            "execute_command" => Self::Command(shell::Pattern::new(text, purpose)?),
            "read_file" | "list_dir" | "glob" | "grep" | "write_file" | "replace_in_file" => {
                Self::Path(PathPattern::new(text, purpose, project)?)
            }
            "web_fetch" if text == "domain:*" => Self::Any,
            "web_fetch" => Self::Site(site_pattern(text)?),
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
    /// `//` begins an absolute path, `~/` a path from home, and `./` or `/` a path from the
    /// project's root.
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

/// The gitignore line for a pattern that is relative to the project.
fn relative_line(text: &str, purpose: Purpose) -> String {
    let from_root = text.strip_prefix("./");
    // A guard on one folder holds for every folder of that name.
    if purpose == Purpose::Guard
        && let Some(folder) = from_root.unwrap_or(text).strip_suffix("/**")
        && !folder.is_empty()
        && !folder.contains('/')
    {
        return format!("**/{folder}/**");
    }
    match from_root {
        Some(rest) => format!("/{rest}"),
        None if text.starts_with('#') => format!("\\{text}"),
        None => text.into(),
    }
}

/// Writes a path without its root, and with forward slashes: `C:\a` becomes `C/a`.
fn portable(path: &Path) -> String {
    let parts = path.components().filter_map(|part| {
        let text = part.as_os_str().to_string_lossy();
        match part {
            Component::Prefix(_) => Some(text.replace(['\\', '?', ':'], "")),
            Component::RootDir | Component::CurDir => None,
            Component::ParentDir | Component::Normal(_) => Some(text.into_owned()),
        }
    });
    parts.collect::<Vec<_>>().join("/")
}
