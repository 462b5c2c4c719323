//! The directory that the agent works in, and that its file tools are confined to.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use bridge_disk::{ConfineError, confine, real_path};
use bridge_process::Environment;
use ignore::{DirEntry, WalkBuilder};
use tokio::process::Command;

use crate::config::Config;

/// The folders that no listing or search enters.
const SKIPPED: [&str; 3] = [".git", "node_modules", ".venv"];

#[derive(Clone)]
pub(crate) struct Root {
    dir: PathBuf,
    /// The agent's own settings and data, which the file tools refuse even inside `dir`.
    private: Vec<PathBuf>,
    /// The environment of the commands that run in `dir`.
    pub(crate) environment: Environment,
}

/// The two names of a file, both of which the rules judge. A name is relative to the root if it is
/// inside the root, and absolute otherwise.
pub(crate) struct Target {
    /// The path as the model wrote it.
    pub(crate) written: PathBuf,
    /// The path with its symlinks resolved.
    pub(crate) real: PathBuf,
}

impl Root {
    pub(crate) fn new(dir: &Path, config: &Config) -> anyhow::Result<Self> {
        let dir = bridge_disk::canonical(dir)
            .with_context(|| format!("cannot work in {}", dir.display()))?;
        let private = config.settings_file.iter().chain([&config.data_dir]);
        let private = private.filter_map(|path| real_path(path).ok());
        // A conversation with no project works inside the data directory.
        let private = private.filter(|path| !dir.starts_with(path)).collect();
        Ok(Self { private, dir, environment: Environment::default() })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.dir
    }

    /// Gives a command this directory and its environment.
    pub(crate) fn configure(&self, command: &mut Command) {
        self.environment.apply(command.current_dir(&self.dir));
    }

    /// Returns where a path really leads, or fails if the file tools may not go there. The path
    /// need not exist.
    pub(crate) fn resolve(&self, given: &str) -> anyhow::Result<PathBuf> {
        let path = Path::new(given);
        ensure!(
            path.components().all(|part| part != Component::ParentDir),
            "{given} is refused: `..` may lead outside the project. Give a path from its root"
        );
        let real = match confine(&self.dir, path) {
            Ok(real) => real,
            Err(ConfineError::Outside(_)) => bail!("{given} is refused: it is outside the project"),
            Err(ConfineError::Io(error)) => {
                return Err(error).context(format!("cannot follow {given}"));
            }
        };
        ensure!(
            !self.is_private(&real),
            "{given} is refused: it holds the agent's own settings or data"
        );
        Ok(real)
    }

    /// The target of a path that a file tool is given. Fails as [`Self::resolve`] does.
    pub(crate) fn target(&self, given: &str) -> anyhow::Result<Target> {
        let real = self.relative(&self.resolve(given)?).to_owned();
        let written: PathBuf = self.dir.join(given).components().collect();
        let written = written.strip_prefix(&self.dir).unwrap_or(&real).to_owned();
        Ok(Target { written, real })
    }

    /// The target of an absolute path in a shell command, which may lead anywhere.
    pub(crate) fn locate(&self, path: &Path) -> Target {
        let follow = |path: PathBuf| real_path(&path).unwrap_or(path);
        let (mut written, mut real) = (PathBuf::new(), PathBuf::new());
        for part in path.components() {
            // Each `..` is taken on its own, because the command may yet make the folder before it.
            if part == Component::ParentDir {
                real = follow(real);
                real.pop();
                written.pop();
            } else {
                real.push(part);
                written.push(part);
            }
        }
        Target {
            written: self.relative(&written).into(),
            real: self.relative(&follow(real)).into(),
        }
    }

    pub(crate) fn is_private(&self, real: &Path) -> bool {
        self.private.iter().any(|path| real.starts_with(path))
    }

    /// A path outside the root is returned as it is.
    pub(crate) fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.dir).unwrap_or(path)
    }

    /// An entry's path from the root, with a slash after the name of a directory.
    pub(crate) fn name_of(&self, entry: &DirEntry) -> String {
        let slash = if entry.file_type().is_some_and(|kind| kind.is_dir()) { "/" } else { "" };
        format!("{}{slash}", self.relative(entry.path()).display())
    }
}

impl Target {
    /// The target of a path that goes through no symlink.
    pub(crate) fn direct(path: &Path) -> Self {
        Self { written: path.into(), real: path.into() }
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        [self.written.as_path(), self.real.as_path()].into_iter()
    }
}

pub(crate) fn is_skipped(entry: &DirEntry) -> bool {
    SKIPPED.iter().any(|name| entry.file_name() == *name)
}

/// Lists what is under `start` and is not ignored, in order of name, or `start` itself if that is a
/// file. Symlinks are not followed.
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

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_commands_path_is_followed_through_a_folder_that_does_not_exist_yet() {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path().canonicalize().unwrap();
        std::fs::create_dir_all(dir.join("secrets/inner")).unwrap();
        std::os::unix::fs::symlink("secrets/inner", dir.join("link")).unwrap();
        let root = Root { dir, private: Vec::new(), environment: Environment::default() };

        let target = root.locate(&root.path().join("link/../new/../key"));
        assert_eq!(target.written, Path::new("key"));
        assert_eq!(target.real, Path::new("secrets/key"));
    }
}
