//! The directory that the file tools are confined to.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};
use bridge_process::Environment;
use ignore::{DirEntry, WalkBuilder};
use tokio::process::Command;

use crate::{Config, permissions::Target};

const SKIPPED: [&str; 3] = [".git", "node_modules", ".venv"];

#[derive(Clone)]
pub(crate) struct Root {
    dir: PathBuf,
    /// Our own settings and data, where those are inside it.
    private: Vec<PathBuf>,
    /// For the commands that run in it.
    pub(crate) environment: Environment,
}

impl Root {
    pub(crate) fn new(dir: &Path, config: &Config) -> anyhow::Result<Self> {
        let dir =
            dir.canonicalize().with_context(|| format!("cannot work in {}", dir.display()))?;
        let private = config.settings_file.iter().chain([&config.data_dir]);
        let private = private.filter_map(|path| real_path(path).ok());
        let private = private.filter(|path| !dir.starts_with(path)).collect();
        Ok(Self { private, dir, environment: Environment::default() })
    }

    /// Has a command run here.
    pub(crate) fn place(&self, command: &mut Command) {
        self.environment.apply(command.current_dir(&self.dir));
    }

    pub(crate) fn path(&self) -> &Path {
        &self.dir
    }

    /// Where a path really leads, which is inside. It need not exist.
    pub(crate) fn resolve(&self, given: &str) -> anyhow::Result<PathBuf> {
        ensure!(
            Path::new(given).components().all(|part| part != Component::ParentDir),
            "{given} is refused: `..` may lead outside the project. Give a path from its root"
        );
        let real =
            real_path(&self.dir.join(given)).with_context(|| format!("cannot follow {given}"))?;
        ensure!(real.starts_with(&self.dir), "{given} is refused: it is outside the project");
        ensure!(
            !self.is_private(&real),
            "{given} is refused: it holds the agent's own settings or data"
        );
        Ok(real)
    }

    pub(crate) fn target(&self, given: &str) -> anyhow::Result<Target> {
        let real = self.relative(&self.resolve(given)?).to_owned();
        let written: PathBuf = self.dir.join(given).components().collect();
        Ok([written.strip_prefix(&self.dir).unwrap_or(&real).to_owned(), real])
    }

    /// Like [`Self::target`] for an absolute path that may lead anywhere, as a command's may.
    pub(crate) fn locate(&self, path: &Path) -> Target {
        let mut written = PathBuf::new();
        for part in path.components() {
            match part {
                Component::ParentDir => drop(written.pop()),
                part => written.push(part),
            }
        }
        let real = real_path(path).unwrap_or_else(|_| written.clone());
        [written, real].map(|path| self.relative(&path).to_owned())
    }

    pub(crate) fn is_private(&self, real: &Path) -> bool {
        self.private.iter().any(|path| real.starts_with(path))
    }

    pub(crate) fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.dir).unwrap_or(path)
    }

    /// Its path from the root, with a slash after it if it is a directory.
    pub(crate) fn name_of(&self, entry: &DirEntry) -> String {
        let slash = if entry.file_type().is_some_and(|it| it.is_dir()) { "/" } else { "" };
        format!("{}{slash}", self.relative(entry.path()).display())
    }
}

/// With the symlinks resolved in as much of it as exists. A dangling one is an error.
pub(crate) fn real_path(path: &Path) -> anyhow::Result<PathBuf> {
    let there = path.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(path);
    let mut real = there.canonicalize()?;
    real.extend(path.strip_prefix(there)?);
    Ok(real)
}

pub(crate) fn is_skipped(entry: &DirEntry) -> bool {
    SKIPPED.iter().any(|name| entry.file_name() == *name)
}

/// What is at or under `start` and is not ignored, in order of name. Symlinks are not followed.
pub(crate) fn walk(start: &Path, depth: Option<usize>) -> impl Iterator<Item = DirEntry> + use<> {
    WalkBuilder::new(start)
        .hidden(false)
        .require_git(false)
        .max_depth(depth)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| !is_skipped(entry))
        .build()
        .flatten()
        .filter(|entry| entry.depth() > 0 || entry.path().is_file())
}
