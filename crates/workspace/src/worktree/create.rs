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
    /// Claims a name, a folder in `home` and the name of a branch for a task. If an earlier run of
    /// the task has left a worktree or a branch, the new names end in `-2`, `-3` and so on.
    pub async fn reserve(&self, task: &str, home: &Path, start: &str) -> Result<Worktree> {
        let state_dir = self.create_state_dir()?;
        // Beside a branch named `agent-bridge`, git allows no `agent-bridge/…`.
        let is_name_taken = self.bare().resolve("refs/heads/agent-bridge").await?.is_some();
        let separator = if is_name_taken { '-' } else { '/' };
        for number in 1_u32.. {
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            let (name, path) =
                (format!("{task}{suffix}"), home.join(format!("{task}.tree{suffix}")));
            // A worker reserved this worktree, and died before it could put that in its journal.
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
            let mut worktree = self.new_worktree(&name, path, branch, start);
            if let Err(error) = worktree.advance(Stage::Reserved).await {
                fs::remove_dir(worktree.state_dir())?;
                return Err(error);
            }
            return Ok(worktree);
        }
        anyhow::bail!("the task has too many worktrees")
    }

    /// Makes a record for a worktree from a format 1 journal, which has none.
    pub async fn adopt(&self, name: &str, path: PathBuf, start: &str) -> Result<Worktree> {
        let mut worktree = self.new_worktree(name, path, format!("agent-bridge/{name}"), start);
        let dir_name = worktree.path().file_name().unwrap_or_default();
        worktree.record.git_dir = self.common_dir.join("worktrees").join(dir_name);
        fs::create_dir_all(self.create_state_dir()?.join(name))?;
        worktree.advance(Stage::Open).await?;
        Ok(worktree)
    }

    pub(super) fn new_worktree(
        &self,
        name: &str,
        path: PathBuf,
        branch: String,
        start: &str,
    ) -> Worktree {
        let (git_dir, submodules, users_branch, follow_up, furnishings) = Default::default();
        let record = Record {
            path,
            branch,
            start: start.into(),
            git_dir,
            submodules,
            users_branch,
            follow_up,
            furnishings,
            stage: Stage::Reserved,
        };
        Worktree { repository: self.clone(), name: name.into(), record }
    }
}

impl Worktree {
    /// Checks the files out, unless that is done. `environment` is added for the commands that may
    /// take long, so that they can be made members of the run's process group.
    pub async fn check_out(&mut self, environment: &Environment) -> Result<()> {
        // The folder was deleted while the task waited. The record goes back a stage, so that a
        // crash during the new checkout leaves nothing that passes for a run's work.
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
            self.record.users_branch = self.repository.branch().await?;
            self.record.furnishings = Default::default();
            self.furnish().await?;
            self.advance(Stage::Open).await?;
        }
        fs::create_dir_all(self.working_dir())?;
        self.install_guard().await.context("cannot install the hooks that guard your branches")
    }

    async fn register(&mut self) -> Result<()> {
        let (git, branch) = (self.repository.bare(), self.branch_ref());
        if git.resolve(&branch).await?.is_none() {
            // The empty old value means that the branch must still not exist.
            git.run(["update-ref", &branch, self.start(), ""]).succeed().await?;
        }
        // An earlier try may have been cut short. Its folder is deleted, and the two `--force` take
        // over git's entry for it.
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
