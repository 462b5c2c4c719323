//! Running git, so that neither the user's hooks nor an inherited variable has a say in what it does.

use std::{
    ffi::OsStr,
    fs::File,
    path::{Path, PathBuf},
    process::{Output, Stdio},
};

use anyhow::{Context, Result, ensure};
use bridge_process::{Environment, Excerpt};
use bstr::ByteSlice;
use tokio::{io::AsyncWriteExt, process::Command};

/// These would point git at another repository than the one that it stands in. A program inherits
/// them when a hook or an alias starts it.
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
/// No file watcher is started, no file is refused for its line endings, and what is
/// written outlasts a power cut. A worktree's reflog is how its run's commits are found.
const SETTINGS: [&str; 4] = [
    "core.fsmonitor=false",
    "core.safecrlf=false",
    "core.fsync=committed",
    "core.logAllRefUpdates=true",
];

const IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "Agent Bridge worker"),
    ("GIT_AUTHOR_EMAIL", "worker@agent-bridge.invalid"),
    ("GIT_COMMITTER_NAME", "Agent Bridge worker"),
    ("GIT_COMMITTER_EMAIL", "worker@agent-bridge.invalid"),
];

const COMPLAINT_BYTES: usize = 2 << 10;

/// Where git runs.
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
    /// In whichever repository holds the directory.
    pub(crate) fn discover(dir: &Path) -> Self {
        let mut environment = Environment::default();
        LOCATION_VARIABLES.into_iter().for_each(|name| environment.remove(name));
        IDENTITY.into_iter().for_each(|(name, value)| environment.set(name, value));
        environment.set("GIT_TERMINAL_PROMPT", "0");
        // Or `status` would take the index's lock from under the user's own git.
        environment.set("GIT_OPTIONAL_LOCKS", "0");
        Self { dir: dir.into(), environment, has_hooks: false }
    }

    /// In this repository and no other, for commands that need no files.
    pub(crate) fn bare(git_dir: &Path) -> Self {
        Self::discover(git_dir).with("GIT_DIR", git_dir)
    }

    /// In this repository and no other. If a `.git` has gone, a search would end in one further up.
    pub(crate) fn in_tree(git_dir: &Path, tree: &Path) -> Self {
        Self::discover(tree).with("GIT_DIR", git_dir).with("GIT_WORK_TREE", tree)
    }

    pub(crate) fn with(mut self, variable: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment.set(variable, &value);
        self
    }

    /// Leaves the user's hooks in force, for asking where they are.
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
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        self.environment.apply(&mut command);
        // Ctrl-C asks the program to stop in good order, which includes finishing this.
        #[cfg(unix)]
        command.process_group(0);
        Invocation { command, name: format!("git {}", arguments[0]), input: Vec::new() }
    }

    /// The id of an object, if there is one by that name.
    pub(crate) async fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.run(["rev-parse", "--verify", "--quiet", name]).optional().await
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

    /// Feeds it records for `-z --stdin`.
    pub(crate) fn records(mut self, records: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        for record in records {
            self.input.extend(record.as_ref().iter().chain(&[0]));
        }
        self.command.stdin(Stdio::piped());
        self
    }

    /// Makes git itself hold a lock, so that it stays held if this process dies first.
    pub(crate) fn holding(mut self, lock: File) -> Self {
        self.command.stdin(lock);
        self
    }

    /// For a command that only reads. One that writes is left to finish, and so to remove its locks.
    pub(crate) fn killed_on_drop(mut self) -> Self {
        self.command.kill_on_drop(true);
        self
    }

    pub(crate) async fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output().await?;
        ensure!(output.status.success(), self.complaint(&output));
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

    /// For a command whose exit code 1 means "no" or "none".
    pub(crate) async fn optional(mut self) -> Result<Option<String>> {
        let output = self.output().await?;
        ensure!(matches!(output.status.code(), Some(0 | 1)), self.complaint(&output));
        Ok(output.status.success().then(|| output.stdout.to_str_lossy().trim_end().into()))
    }

    /// For a command that may run a filter or reach a remote, and so may hang or ask for a password.
    /// It has no terminal, and ends with all its descendants when the future is dropped.
    pub(crate) async fn supervised(mut self, environment: &Environment) -> Result<()> {
        environment.apply(&mut self.command);
        let end =
            bridge_process::run(self.command, "", |_| Ok(())).await.context(self.name.clone())?;
        ensure!(end.status.success(), "{} failed ({}): {}", self.name, end.status, end.stderr);
        Ok(())
    }

    /// For a caller that reads the output as it comes.
    pub(crate) fn spawn(&mut self) -> Result<tokio::process::Child> {
        self.command.spawn().with_context(|| format!("cannot run {}", self.name))
    }

    pub(crate) fn complaint(&self, output: &Output) -> String {
        let stderr = Excerpt::of(output.stderr.to_str_lossy().trim(), COMPLAINT_BYTES);
        format!("{} failed ({}): {stderr}", self.name, output.status)
    }

    async fn output(&mut self) -> Result<Output> {
        let mut child = self.spawn()?;
        let stdin = child.stdin.take();
        let feed = async {
            match stdin {
                Some(mut stdin) => stdin.write_all(&self.input).await,
                None => Ok(()),
            }
        };
        let (fed, output) = tokio::join!(feed, child.wait_with_output());
        let output = output?;
        // If git failed, that is why its input was not read.
        if output.status.success() {
            fed?;
        }
        Ok(output)
    }
}

/// The records in the output of a command that was given `-z`.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}
