//! Hooks for a run's own git commands, which keep them off the user's branches and tags. A worktree
//! shares those with the user's checkout. It is a guard against accidents, and no sandbox.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs::{self, File},
    io::Write,
    path::Path,
};

use anyhow::Result;
use bridge_process::Environment;

use super::Worktree;

const SCRIPT: &str = include_str!("guard.sh");
const HOOKS: [&str; 3] = ["reference-transaction", "post-checkout", "pre-push"];
/// Packing refs looks to a hook like deleting them, and is for the user's own git to do.
const NO_UPKEEP: &str = "[gc]\nauto = 0\npackRefs = false\n[maintenance]\nauto = false\n";

impl Worktree {
    /// The guard takes the place of the repository's hooks, and so it passes each call on to them.
    pub(super) async fn install_guard(&self) -> Result<()> {
        let find = self.git().with_hooks().run([
            "rev-parse",
            "--path-format=absolute",
            "--git-path",
            "hooks",
        ]);
        let theirs = find.text().await?;
        let mut names: BTreeSet<_> = HOOKS.map(OsString::from).into();
        let files = fs::read_dir(&theirs).into_iter().flatten().flatten().map(|file| file.path());
        let hooks = files.filter(|path| path.is_file() && path.extension().is_none());
        names.extend(hooks.filter_map(|path| path.file_name().map(Into::into)));
        // It runs after every write of the index, which is worth it only if there is a stash to lose.
        if !self.record.stashes.is_empty() {
            names.insert("post-index-change".into());
        }

        let (state, ours) = (self.state_dir(), self.state_dir().join("hooks"));
        let script = format!(
            "#!/bin/sh\nstate={} their_hooks={} branch={} common_dir={}\n{SCRIPT}",
            shlex::try_quote(&state.to_string_lossy())?,
            shlex::try_quote(&theirs)?,
            shlex::try_quote(&self.record.branch)?,
            shlex::try_quote(&self.repository.common_dir.to_string_lossy())?,
        );
        fs::create_dir_all(&ours)?;
        names.iter().try_for_each(|name| write_executable(&ours.join(name), &script))?;
        let path = ours.to_string_lossy().replace('\\', r"\\").replace('"', r#"\""#);
        Ok(fs::write(state.join("config"), format!("[core]\nhooksPath = \"{path}\"\n{NO_UPKEEP}"))?)
    }

    /// Has git read the guard's settings in this worktree alone, with no change to the user's own.
    /// This is the variable behind `git -c`. Codex would strip `GIT_CONFIG_KEY_0` for its name.
    pub(super) fn turn_guard_on(&self, environment: &mut Environment) {
        const VARIABLE: &str = "GIT_CONFIG_PARAMETERS";
        let name = self.record.git_dir.file_name().unwrap_or_default().to_string_lossy();
        let file = self.state_dir().join("config").to_string_lossy().replace('\'', r"'\''");
        let mut settings = environment.get(VARIABLE).unwrap_or_default();
        if !settings.is_empty() {
            settings.push(" ");
        }
        settings.push(format!("'includeIf.gitdir:**/worktrees/{name}.path'='{file}'"));
        environment.set(VARIABLE, settings);
    }
}

fn write_executable(path: &Path, content: &str) -> std::io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o755);
    options.create(true).write(true).truncate(true).open(path)?.write_all(content.as_bytes())
}
