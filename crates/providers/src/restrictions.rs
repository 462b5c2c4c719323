//! What a CLI's own settings keep its model from reading. Our tools are allowed unasked and our
//! worktrees lie elsewhere, so the CLI cannot hold either to those settings by itself.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Where a CLI works.
#[derive(Clone)]
pub struct WorkDir {
    pub dir: PathBuf,
    /// The top of the checkout that holds `dir`, or else `dir` itself.
    pub root: PathBuf,
}

/// All that restricts one CLI's reading. A file is forbidden if any of the restrictions forbids it.
#[derive(Default)]
pub struct ReadRules(Vec<Box<dyn Restriction>>);

pub(crate) trait Restriction: Send + Sync {
    /// Names the settings that forbid reading `path`, if any do.
    fn forbidding(&self, path: &Path) -> Option<&str>;
}

/// The rules from one source, of which the last that matches decides.
pub(crate) struct PathRules {
    pub(crate) source: String,
    pub(crate) rules: Vec<PathRule>,
}

pub(crate) struct PathRule {
    pub(crate) base: PathBuf,
    /// `None` matches `base` itself and all that it holds.
    pub(crate) pattern: Option<Gitignore>,
    pub(crate) forbids: bool,
}

impl WorkDir {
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

    /// Where a path of this checkout lies in the checkout at `root`.
    pub fn counterpart(&self, path: &Path, root: &Path) -> PathBuf {
        path.strip_prefix(&self.root)
            .map_or_else(|_| path.into(), |inner| root.iter().chain(inner).collect())
    }
}

impl ReadRules {
    /// Names the settings that forbid reading a file, if any do. `path` is absolute.
    pub fn forbidding(&self, path: &Path) -> Option<&str> {
        self.0.iter().find_map(|restriction| restriction.forbidding(path))
    }

    pub(crate) fn add(&mut self, restriction: impl Restriction + 'static) {
        self.0.push(Box::new(restriction));
    }
}

impl Restriction for PathRules {
    fn forbidding(&self, path: &Path) -> Option<&str> {
        let deciding = self.rules.iter().rfind(|rule| rule.matches(path))?;
        deciding.forbids.then_some(&self.source)
    }
}

impl PathRule {
    /// `pattern` is in gitignore's syntax, and an empty pattern matches all of `base`.
    pub(crate) fn new(base: &Path, pattern: &str, forbids: bool) -> Result<Self> {
        let compile = || {
            let mut builder = GitignoreBuilder::new("");
            builder.case_insensitive(forbids)?.add_line(None, pattern)?.build()
        };
        let compiled = (!pattern.is_empty()).then(compile).transpose();
        Ok(Self {
            base: bridge_disk::canonical(base).unwrap_or_else(|_| base.into()),
            pattern: compiled.with_context(|| format!("{pattern:?} is not a valid pattern"))?,
            forbids,
        })
    }

    /// A rule whose `pattern` starts at `base`. The part before the first wildcard is resolved,
    /// because it may lead through a link.
    pub(crate) fn anchored(base: &Path, pattern: &str, forbids: bool) -> Result<Self> {
        let steps: Vec<_> = pattern.split('/').filter(|step| !["", "."].contains(step)).collect();
        let plain = steps.iter().take_while(|step| !step.contains(['*', '?', '[', '\\'])).count();
        let rest: String = steps[plain..].iter().flat_map(|step| ["/", step]).collect();
        let mut base = base.to_path_buf();
        base.extend(&steps[..plain]);
        Self::new(&base, &rest, forbids)
    }

    fn matches(&self, path: &Path) -> bool {
        let Ok(inner) = path.strip_prefix(&self.base) else { return false };
        let is_match = |it: &Gitignore| it.matched_path_or_any_parents(inner, false).is_ignore();
        self.pattern.as_ref().is_none_or(is_match)
    }
}
