//! Keeps a run's own git commands off what a worktree shares with the user's checkout: branches,
//! tags, the stash and the settings. It is a guard against accidents, and no sandbox.
//!
//! Git asks a hook before it moves a ref. The few commands that ask no hook go through a wrapper.

use std::{
    collections::BTreeSet,
    env,
    ffi::OsString,
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use anyhow::Result;
use bridge_process::Environment;

use super::Worktree;
use crate::git::Git;

const HOOKS: [&str; 3] = ["reference-transaction", "post-checkout", "pre-push"];
/// Packing refs looks to a hook like deleting them, so that is left to the user's own git.
const NO_MAINTENANCE: &str = "[gc]\nauto = 0\npackRefs = false\n[maintenance]\nauto = false\n";

impl Worktree {
    /// The guard takes the place of the repository's hooks, and so it passes each call on to them.
    pub(super) async fn install_guard(&self) -> Result<()> {
        let git = self.git().with_hooks();
        let theirs =
            git.run(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]).text().await?;
        let mut names: BTreeSet<_> = HOOKS.map(OsString::from).into();
        let files = fs::read_dir(&theirs).into_iter().flatten().flatten().map(|file| file.path());
        let hooks = files.filter(|path| path.is_file() && path.extension().is_none());
        names.extend(hooks.filter_map(|path| path.file_name().map(Into::into)));

        let state = self.state_dir();
        let start = format!(
            "#!/bin/sh\nstate={} branch={} common_dir={} their_hooks={} real_git={}\n{}",
            shlex::try_quote(&state.to_string_lossy())?,
            shlex::try_quote(&self.record.branch)?,
            shlex::try_quote(&self.repository.common_dir.to_string_lossy())?,
            shlex::try_quote(&theirs)?,
            shlex::try_quote(&which::which("git")?.to_string_lossy())?,
            include_str!("guard/common.sh"),
        );
        for name in names {
            write_script(&state.join("hooks").join(name), [&start, include_str!("guard/hook.sh")])?;
        }
        write_script(&state.join("bin/git"), [&start, include_str!("guard/wrapper.sh")])?;

        // `settings` holds what the run has set with `git config`.
        let hooks =
            state.join("hooks").to_string_lossy().replace('\\', r"\\").replace('"', r#"\""#);
        let config = format!(
            "[include]\npath = settings\n[core]\nlongpaths = true\nhooksPath = \"{hooks}\"\n{NO_MAINTENANCE}"
        );
        Ok(fs::write(state.join("config"), config)?)
    }

    /// Makes git read the guard's settings in this repository's worktrees, also in any that the run
    /// makes, with no change to the user's own.
    pub(super) fn enable_guard(&self, environment: &mut Environment) {
        // This is the variable behind `git -c`. Codex would strip `GIT_CONFIG_KEY_0` for its name.
        const SETTINGS: &str = "GIT_CONFIG_PARAMETERS";
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let common_dir = self.repository.common_dir.to_string_lossy();
        let pattern = ["*", "?", "["]
            .iter()
            .fold(common_dir.into_owned(), |path, it| path.replace(it, &format!(r"\{it}")));
        let key = quoted(&format!("includeIf.gitdir:{pattern}/worktrees/.path"));
        let mut settings = environment.get(SETTINGS).unwrap_or_default();
        if !settings.is_empty() {
            settings.push(" ");
        }
        settings
            .push(format!("{key}={}", quoted(&self.state_dir().join("config").to_string_lossy())));
        environment.set(SETTINGS, settings);

        let path = environment.get("PATH").unwrap_or_default();
        if let Ok(path) = env::join_paths(
            [self.state_dir().join("bin")].into_iter().chain(env::split_paths(&path)),
        ) {
            environment.set("PATH", path);
        }
    }

    /// The entries that the run has left on its own stash.
    pub(super) async fn stashes(&self) -> Result<Vec<String>> {
        let stash = self.state_dir().join("stash");
        if !stash.join("HEAD").exists() {
            return Ok(Vec::new());
        }
        let git = Git::bare(&stash)
            .with("GIT_OBJECT_DIRECTORY", self.repository.common_dir.join("objects"));
        git.run(["rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--"])
            .lines()
            .await
    }
}

fn write_script(path: &Path, parts: [&str; 2]) -> io::Result<()> {
    if let Some(dir) = path.parent() {
        fs::create_dir_all(dir)?;
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o755);
    options.create(true).write(true).truncate(true).open(path)?.write_all(parts.concat().as_bytes())
}
