//! What a CLI's own settings keep its model from reading. Our tools are allowed unasked and our
//! worktrees lie elsewhere, so the CLI cannot hold either to those settings by itself.

pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod gemini;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::Provider;

/// Where a CLI works.
#[derive(Clone)]
pub struct Place {
    pub dir: PathBuf,
    /// The top of the checkout that holds `dir`, or else `dir`.
    pub root: PathBuf,
}

pub struct ReadRules {
    lists: Vec<PathRules>,
    policies: gemini::Policies,
}

/// The rules of one source, of which the last that matches decides.
struct PathRules {
    source: String,
    rules: Vec<PathRule>,
}

struct PathRule {
    base: PathBuf,
    /// `None` is `base` itself, with all that it holds.
    pattern: Option<Gitignore>,
    forbids: bool,
}

impl Place {
    /// The folders that may hold a project's settings, from `root` down to `dir`.
    pub(crate) fn folders(&self) -> Vec<&Path> {
        let mut folders: Vec<_> =
            self.dir.ancestors().take_while(|dir| dir.starts_with(&self.root)).collect();
        folders.reverse();
        folders
    }

    /// The same folder in another checkout of the repository.
    pub fn in_checkout(&self, root: &Path) -> Self {
        Self { dir: self.counterpart(&self.dir, root), root: root.into() }
    }

    /// Where a path of this checkout lies in the one at `root`.
    pub fn counterpart(&self, path: &Path, root: &Path) -> PathBuf {
        path.strip_prefix(&self.root)
            .map_or_else(|_| path.into(), |inner| root.iter().chain(inner).collect())
    }
}

impl ReadRules {
    /// Any other client is held to the rules in Claude Code's format, which the built-in agent
    /// reads too. Settings that cannot be read are an error, since they may forbid anything.
    pub fn load(provider: Option<Provider>, place: &Place) -> Result<Self> {
        let mut policies = gemini::Policies::default();
        let lists = match provider {
            Some(Provider::Claude) => claude::read_rules(place, &[".claude"])?,
            None => claude::read_rules(place, &[".claude", ".agent-bridge"])?,
            Some(Provider::Codex) => codex::read_rules(place)?,
            Some(Provider::Gemini) => {
                policies = gemini::Policies::load(place)?;
                gemini::read_rules(place)?
            }
        };
        Ok(Self { lists, policies })
    }

    /// Names the settings that forbid reading a file, if any do. `path` is absolute.
    pub fn forbidding(&self, path: &Path) -> Option<&str> {
        let forbids = |list: &&PathRules| {
            list.rules.iter().rfind(|rule| rule.matches(path)).is_some_and(|rule| rule.forbids)
        };
        let list = self.lists.iter().find(forbids);
        list.map(|list| &*list.source).or_else(|| self.policies.forbidding(path))
    }
}

impl PathRule {
    /// `pattern` is in gitignore's syntax, and an empty one is all of `base`.
    fn new(base: &Path, pattern: &str, forbids: bool) -> Result<Self> {
        let compile = || {
            let mut builder = GitignoreBuilder::new("");
            builder.case_insensitive(forbids)?.add_line(None, pattern)?.build()
        };
        let compiled = (!pattern.is_empty()).then(compile).transpose();
        Ok(Self {
            base: base.canonicalize().unwrap_or_else(|_| base.into()),
            pattern: compiled.with_context(|| format!("{pattern:?} is not a valid pattern"))?,
            forbids,
        })
    }

    /// The part of `pattern` before its first wildcard is resolved, as it may lead through a link.
    fn anchored(base: &Path, pattern: &str, forbids: bool) -> Result<Self> {
        let steps: Vec<_> = pattern.split('/').filter(|step| !["", "."].contains(step)).collect();
        let plain = steps.iter().take_while(|step| !step.contains(['*', '?', '[', '\\'])).count();
        let rest: String = steps[plain..].iter().flat_map(|step| ["/", step]).collect();
        Self::new(
            &base.iter().chain(steps[..plain].iter().map(AsRef::as_ref)).collect::<PathBuf>(),
            &rest,
            forbids,
        )
    }

    fn matches(&self, path: &Path) -> bool {
        let Ok(inner) = path.strip_prefix(&self.base) else { return false };
        let is_match = |it: &Gitignore| it.matched_path_or_any_parents(inner, false).is_ignore();
        self.pattern.as_ref().is_none_or(is_match)
    }
}
