//! Running git, so that neither the user's hooks nor an inherited variable has a say in what it
//! does.

use std::{
    ffi::OsStr,
    fs::File,
    path::{Path, PathBuf},
    process::{Output, Stdio},
};

use anyhow::{Context, Result, ensure};
use bridge_process::Environment;
use bridge_text::Excerpt;
use bstr::ByteSlice;
use tokio::process::{Child, Command};

/// The variables that point git at a repository other than that of its working directory. Our
/// programs inherit them when a git hook or alias starts them.
pub(crate) const LOCATION_VARIABLES: [&str; 13] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];
/// With these, git starts no file watcher, refuses no file for its line endings, and syncs what it
/// writes. It also keeps the reflog in which a run's commits are found, and on Windows takes paths
/// of over 260 characters, as a worktree's often are.
const SETTINGS: [&str; 5] = [
    "core.fsmonitor=false",
    "core.safecrlf=false",
    "core.fsync=committed",
    "core.logAllRefUpdates=true",
    "core.longpaths=true",
];

const IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "Agent Bridge worker"),
    ("GIT_AUTHOR_EMAIL", "worker@agent-bridge.invalid"),
    ("GIT_COMMITTER_NAME", "Agent Bridge worker"),
    ("GIT_COMMITTER_EMAIL", "worker@agent-bridge.invalid"),
];

const STDERR_BYTES: usize = 2 << 10;
/// How git writes the mode of a file that is not there.
const ABSENT: &[u8] = b"000000";

/// A file's mode and id, as `MODE ID`, or `None` if it is not there.
pub(crate) type Version = Option<Vec<u8>>;

pub(crate) struct Difference {
    pub(crate) path: Vec<u8>,
    pub(crate) old: Version,
    pub(crate) new: Version,
}

/// The directory and the environment in which git runs.
#[derive(Clone)]
pub(crate) struct Git {
    dir: PathBuf,
    environment: Environment,
    has_hooks: bool,
}

/// One command, not yet run.
pub(crate) struct Invocation {
    command: Command,
    name: String,
    input: Vec<u8>,
}

impl Git {
    /// Git will look for the repository that holds `dir`.
    pub(crate) fn discover(dir: &Path) -> Self {
        let mut environment = Environment::default();
        LOCATION_VARIABLES.into_iter().for_each(|name| environment.remove(name));
        IDENTITY.into_iter().for_each(|(name, value)| environment.set(name, value));
        environment.set("GIT_TERMINAL_PROMPT", "0");
        // Otherwise `status` would lock the index, and the user's own git could fail on that lock.
        environment.set("GIT_OPTIONAL_LOCKS", "0");
        Self { dir: dir.into(), environment, has_hooks: false }
    }

    /// Git will use exactly this repository, for commands that need no working tree.
    pub(crate) fn bare(git_dir: &Path) -> Self {
        Self::discover(git_dir).with("GIT_DIR", git_dir)
    }

    /// Git will use exactly this repository and tree. If the tree's `.git` has been deleted, a
    /// search would find a repository further up.
    pub(crate) fn in_tree(git_dir: &Path, tree: &Path) -> Self {
        Self::discover(tree).with("GIT_DIR", git_dir).with("GIT_WORK_TREE", tree)
    }

    pub(crate) fn with(mut self, variable: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment.set(variable, &value);
        self
    }

    /// Commits under the repository's own identity, if it has one.
    pub(crate) async fn with_users_identity(mut self) -> Result<Self> {
        let setting = |name| self.run(["config", "--get", name]).optional();
        let (name, email) = tokio::try_join!(setting("user.name"), setting("user.email"))?;
        for (variable, _) in IDENTITY {
            let configured = if variable.ends_with("NAME") { &name } else { &email };
            if let Some(value) =
                std::env::var(variable).ok().or(configured.clone()).filter(|it| !it.is_empty())
            {
                self.environment.set(variable, value);
            }
        }
        Ok(self)
    }

    /// Leaves the user's hooks in force.
    pub(crate) fn with_hooks(self) -> Self {
        Self { has_hooks: true, ..self }
    }

    pub(crate) fn run<const N: usize>(&self, arguments: [&str; N]) -> Invocation {
        let mut command = Command::new("git");
        if !self.has_hooks {
            command.args(NO_HOOKS);
        }
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        command.current_dir(&self.dir).stdin(Stdio::null());
        self.environment.apply(&mut command);
        // In a process group of its own, git gets no Ctrl-C, and finishes while the program stops.
        #[cfg(unix)]
        command.process_group(0);
        Invocation { command, name: format!("git {}", arguments[0]), input: Vec::new() }
    }

    /// The id of an object, if there is one by that name.
    pub(crate) async fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.run(["rev-parse", "--verify", "--quiet", name]).optional().await
    }

    pub(crate) async fn tree_of(&self, commit: &str) -> Result<String> {
        self.run(["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).text().await
    }

    pub(crate) async fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.run(["merge-base", "--is-ancestor", older, newer]).optional().await?.is_some())
    }

    /// Makes a commit that no ref points to.
    pub(crate) fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Invocation {
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        self.run(["commit-tree", "--no-gpg-sign", &format!("{tree}^{{tree}}")])
            .args(parents)
            .input(message)
    }

    /// The files that differ between two trees.
    pub(crate) async fn differences(&self, old: &str, new: &str) -> Result<Vec<Difference>> {
        let diff = self.run([
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--ignore-submodules=none",
            old,
            new,
        ]);
        let raw = diff.bytes().await?;
        let read = |pair: &[&[u8]]| {
            let fields: Vec<_> = pair[0][1..].split_str(" ").collect();
            let version =
                |mode: &[u8], id: &[u8]| (mode != ABSENT).then(|| [mode, b" ", id].concat());
            Difference {
                path: pair[1].into(),
                old: version(fields[0], fields[2]),
                new: version(fields[1], fields[3]),
            }
        };
        Ok(records(&raw).collect::<Vec<_>>().chunks_exact(2).map(read).collect())
    }

    /// Puts these versions of files into the index. `None` removes a file.
    pub(crate) async fn stage<'a>(
        &self,
        files: impl IntoIterator<Item = (&'a [u8], &'a Version)>,
    ) -> Result<()> {
        let (mut removed, mut written) = (Vec::new(), Vec::new());
        for (path, version) in files {
            match version {
                Some(version) => written.push([version, &b"\t"[..], path].concat()),
                None => removed.push(path),
            }
        }
        if !removed.is_empty() {
            self.run(["update-index", "--force-remove", "-z", "--stdin"])
                .records(removed)
                .succeed()
                .await?;
        }
        self.run(["update-index", "--replace", "-z", "--index-info"])
            .records(written)
            .succeed()
            .await
    }
}

impl Invocation {
    pub(crate) fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub(crate) fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// Gives the command records for `-z --stdin`.
    pub(crate) fn records(mut self, records: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        for record in records {
            self.input.extend(record.as_ref().iter().chain(&[0]));
        }
        self.command.stdin(Stdio::piped());
        self
    }

    pub(crate) fn input(mut self, text: &str) -> Self {
        self.input.extend(text.as_bytes());
        self.command.stdin(Stdio::piped());
        self
    }

    /// Has the command read a file, from where that stands.
    pub(crate) fn reading(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    /// Makes git itself hold a lock, so that it stays held if this process dies first.
    pub(crate) fn holding(self, lock: File) -> Self {
        self.reading(lock)
    }

    /// Kills the command when its future is dropped. Use this only for a command that reads: one
    /// that writes must finish, so that it removes its locks.
    pub(crate) fn killed_on_drop(mut self) -> Self {
        self.command.kill_on_drop(true);
        self
    }

    pub(crate) async fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output().await?;
        ensure!(output.status.success(), self.failure(&output));
        Ok(output.stdout)
    }

    pub(crate) async fn text(self) -> Result<String> {
        Ok(self.bytes().await?.to_str_lossy().trim_end_matches('\n').into())
    }

    pub(crate) async fn lines(self) -> Result<Vec<String>> {
        Ok(self.text().await?.lines().map(String::from).collect())
    }

    pub(crate) async fn succeed(self) -> Result<()> {
        self.bytes().await.map(drop)
    }

    /// Runs a command whose exit code 1 means "no" or "none".
    pub(crate) async fn optional(self) -> Result<Option<String>> {
        let (is_yes, stdout) = self.yes_or_no().await?;
        Ok(is_yes.then(|| stdout.to_str_lossy().trim_end().into()))
    }

    /// The same, for a command that has output either way.
    pub(crate) async fn yes_or_no(mut self) -> Result<(bool, Vec<u8>)> {
        let output = self.output().await?;
        ensure!(matches!(output.status.code(), Some(0 | 1)), self.failure(&output));
        Ok((output.status.success(), output.stdout))
    }

    /// Runs a command that may ask the user for a password.
    pub(crate) async fn in_terminal(mut self) -> Result<()> {
        let mut command = std::process::Command::new("git");
        let ours = self.command.as_std_mut();
        command.args(ours.get_args()).current_dir(ours.get_current_dir().unwrap_or(".".as_ref()));
        LOCATION_VARIABLES.into_iter().for_each(|name| _ = command.env_remove(name));
        let status =
            tokio::task::spawn_blocking(move || bridge_process::run_in_terminal(&mut command))
                .await??;
        ensure!(status.success(), "{} failed ({status})", self.name);
        Ok(())
    }

    /// Runs a command that may start a filter or reach a remote, and so may hang or ask for a
    /// password. The command has no terminal, and ends with all its descendants when the future is
    /// dropped.
    pub(crate) async fn supervised(mut self, environment: &Environment) -> Result<()> {
        environment.apply(&mut self.command);
        let end =
            bridge_process::run(self.command, "", |_| Ok(())).await.context(self.name.clone())?;
        ensure!(end.status.success(), "{} failed ({}): {}", self.name, end.status, end.stderr);
        Ok(())
    }

    /// Starts the command, for a caller that reads the output as it comes.
    pub(crate) fn start(&mut self) -> Result<Child> {
        bridge_process::start(&mut self.command)
            .with_context(|| format!("cannot run {}", self.name))
    }

    /// Describes how the command failed.
    pub(crate) fn failure(&self, output: &Output) -> String {
        let stderr = Excerpt::of(output.stderr.to_str_lossy().trim(), STDERR_BYTES);
        format!("{} failed ({}): {stderr}", self.name, output.status)
    }

    async fn output(&mut self) -> Result<Output> {
        let output = bridge_process::capture(&mut self.command, &self.input).await;
        output.with_context(|| format!("cannot run {}", self.name))
    }
}

/// The records in the output of a command that was given `-z`.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// Names the first few of these files.
pub(crate) fn list_paths(paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Option<String> {
    bridge_text::list_some(paths.into_iter().map(|path| path.as_ref().to_str_lossy().into_owned()))
}
