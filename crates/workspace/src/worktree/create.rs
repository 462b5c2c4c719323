//! Making a worktree.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use bridge_process::Environment;

use super::{REGISTRY_LOCK, Record, Stage, Worktree, submodules};
use crate::{Repository, git::Git};

impl Repository {
    /// Claims a name, a folder in `home` and the name of a branch for a task. Whatever an earlier run
    /// of the task has left keeps its own, and this one gets `-2`, `-3` and so on.
    pub async fn reserve(&self, task: &str, home: &Path, start: &str) -> Result<Worktree> {
        let state_dir = self.create_state_dir()?;
        // Beside a branch named `agent-bridge`, git allows no `agent-bridge/…`.
        let is_name_taken = self.bare().resolve("refs/heads/agent-bridge").await?.is_some();
        let separator = if is_name_taken { '-' } else { '/' };
        for number in 1_u32.. {
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            let (name, path) =
                (format!("{task}{suffix}"), home.join(format!("{task}.tree{suffix}")));
            // The worker died before it could note this one.
            if let Ok(unused) = self.worktree(&name)
                && matches!(unused.record.stage, Stage::Reserved)
                && unused.path() == path
            {
                return Ok(unused);
            }
            let branch = format!("agent-bridge{separator}{name}");
            if path.exists()
                || self.bare().resolve(&format!("refs/heads/{branch}")).await?.is_some()
            {
                continue;
            }
            match fs::create_dir(state_dir.join(&name)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                claimed => {
                    claimed.with_context(|| format!("cannot write to {}", state_dir.display()))?
                }
            }
            let mut worktree = self.unopened(&name, path, branch, start);
            if let Err(error) = worktree.advance(Stage::Reserved).await {
                fs::remove_dir(worktree.state_dir())?;
                return Err(error);
            }
            return Ok(worktree);
        }
        anyhow::bail!("the task has too many worktrees")
    }

    /// Makes a record for a worktree that has none, as those of a format 1 journal do not.
    pub async fn adopt(&self, name: &str, path: PathBuf, start: &str) -> Result<Worktree> {
        let mut worktree = self.unopened(name, path, format!("agent-bridge/{name}"), start);
        let dir_name = worktree.path().file_name().unwrap_or_default();
        worktree.record.git_dir = self.common_dir.join("worktrees").join(dir_name);
        fs::create_dir_all(self.create_state_dir()?.join(name))?;
        worktree.advance(Stage::Open).await?;
        Ok(worktree)
    }

    fn unopened(&self, name: &str, path: PathBuf, branch: String, start: &str) -> Worktree {
        let (git_dir, submodules, users_branch) = Default::default();
        let record = Record {
            path,
            branch,
            start: start.into(),
            git_dir,
            submodules,
            users_branch,
            stage: Stage::Reserved,
        };
        Worktree { repository: self.clone(), name: name.into(), record }
    }
}

impl Worktree {
    /// Puts its files in place, unless they are. `environment` is added for the commands that may
    /// take long, so that they can be made members of the run's process group.
    pub async fn check_out(&mut self, environment: &Environment) -> Result<()> {
        // Its folder was deleted while its task waited. Half a new checkout must not pass for work.
        if matches!(self.record.stage, Stage::Open) && !self.path().exists() {
            self.advance(Stage::Reserved).await?;
        }
        if matches!(self.record.stage, Stage::Reserved) {
            self.register().await?;
            self.git()
                .run(["reset", "--hard", "--quiet", "--no-recurse-submodules"])
                .supervised(environment)
                .await?;
            self.record.submodules =
                submodules::populate(&self.repository.top, self.path(), environment).await?;
            let branch = self.repository.git().run(["symbolic-ref", "--quiet", "--short", "HEAD"]);
            self.record.users_branch = branch.optional().await?;
            self.advance(Stage::Open).await?;
        }
        fs::create_dir_all(self.working_dir())?;
        self.install_guard().await.context("cannot install the hooks that guard your branches")
    }

    async fn register(&mut self) -> Result<()> {
        let (git, branch) = (self.repository.bare(), self.branch_ref());
        if git.resolve(&branch).await?.is_none() {
            // The empty old value means that it must still not exist.
            git.run(["update-ref", &branch, self.start(), ""]).succeed().await?;
        }
        // An earlier try was cut short. The two `--force` take over what git still knows of it.
        super::prune::delete(self.path()).await?;
        let lock = self.repository.lock(REGISTRY_LOCK).await?;
        let add = self.repository.git().run([
            "worktree",
            "add",
            "--quiet",
            "--no-checkout",
            "--force",
            "--force",
        ]);
        add.arg(self.path()).arg(&self.record.branch).holding(lock).succeed().await?;

        let git = Git::in_tree(&self.path().join(".git"), self.path());
        self.record.git_dir = git.run(["rev-parse", "--absolute-git-dir"]).text().await?.into();
        // git-crypt looks for its keys in each worktree's own git directory.
        #[cfg(unix)]
        if self.repository.common_dir.join("git-crypt").is_dir() {
            std::os::unix::fs::symlink("../../git-crypt", self.record.git_dir.join("git-crypt"))?;
        }
        Ok(())
    }
}
