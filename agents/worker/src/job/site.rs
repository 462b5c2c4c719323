//! Where a job's runs work, and what they are told of it.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use bridge_client::OutputDir;
use bridge_process::{Environment, Group};
use bridge_workspace::{Repository, Worktree};
use tokio::process::Command;

use super::Job;
use crate::journal::WorktreeRef;

/// These name the terminal of whoever started the worker, where a run must not ask for a password.
const TERMINAL_VARIABLES: [&str; 2] = ["GPG_TTY", "SSH_TTY"];

pub(crate) struct Site {
    pub(crate) dir: PathBuf,
    pub(crate) environment: Environment,
    /// `None` if it works in place.
    pub(super) worktree: Option<Worktree>,
}

impl Site {
    pub(crate) fn command(&self, program: PathBuf, arguments: &[OsString]) -> Command {
        let Some(worktree) = &self.worktree else {
            let mut command = Command::new(program);
            command.args(arguments);
            return command;
        };
        let mut command = Command::new(worktree.own_copy(program));
        command.args(arguments.iter().map(|argument| worktree.argument(argument)));
        command
    }
}

impl Job {
    /// Makes the job's worktree, if it is to have one and has none.
    pub(super) async fn prepare_site(&self) -> Result<Site> {
        let mut environment = Environment::default();
        // The child acts through the worker, for one task. It has no need of the hub's token.
        let unwanted = bridge_protocol::SECRET_SETTINGS
            .into_iter()
            .chain(TERMINAL_VARIABLES)
            .chain(["OLDPWD"]);
        unwanted.for_each(|name| environment.remove(name));
        environment.set("SSH_ASKPASS_REQUIRE", "never");
        self.processes().admit(&mut environment).context("cannot write to the journal")?;

        let mut worktree = self.usable_worktree().await?;
        if let Some(worktree) = &mut worktree {
            worktree.check_out(&environment).await.context("cannot make a worktree")?;
            worktree.enclose(&mut environment);
        }
        let dir = self.dir_in(worktree.as_ref());
        environment.set("PWD", &dir);
        Ok(Site { dir, environment, worktree })
    }

    /// Where the task's files are put.
    pub(super) fn output_dir(&self, worktree: Option<&Worktree>) -> OutputDir {
        let configured: &Path = &self.worker.config.output_dir;
        let dir = worktree.and_then(|it| it.counterpart(configured)).unwrap_or(configured.into());
        OutputDir { base: self.dir_in(worktree), dir }
    }

    /// Returns when nothing that any of its runs started is left, even from before a crash.
    pub(super) async fn wait_for_processes(&self) {
        if let Err(error) = self.processes().wait_until_empty().await {
            tracing::warn!("cannot wait for the processes of {}: {error}", self.id);
        }
    }

    /// A job keeps its worktree even if the worker has since been restarted to work in place.
    pub(super) async fn repository(&self) -> Result<Repository> {
        match &self.worker.repository {
            Some(repository) => Ok(repository.clone()),
            None => Repository::open(&self.worker.config.dir).await,
        }
    }

    pub(super) async fn open_worktree(
        &self,
        WorktreeRef { name, .. }: &WorktreeRef,
    ) -> Result<Worktree> {
        self.repository().await?.worktree(name)
    }

    async fn usable_worktree(&self) -> Result<Option<Worktree>> {
        if let Some(known) = &self.entry().worktree {
            match self.open_worktree(known).await {
                Ok(worktree) if worktree.is_usable() => return Ok(Some(worktree)),
                _ => self.set_worktree_aside().await,
            }
        }
        let Some(repository) = &self.worker.repository else { return Ok(None) };
        if repository.is_overgrown() {
            self.worker.prune_worktrees().await;
        }
        let start = match self.entry().start {
            Some(start) => start,
            None => repository.head().await?,
        };
        let worktree =
            repository.reserve(&self.id.to_string(), self.worker.journal.dir(), &start).await?;
        self.note_worktree(&worktree);
        Ok(Some(worktree))
    }

    /// Format 1 named a worktree after its task and attempt, and began to remove it once it had
    /// committed all and written the patch. One that is gone, or half gone, is made again from its branch.
    pub(super) async fn adopt_format_1_worktree(&self, start: &str) -> Result<()> {
        let (journal, attempt) = (&self.worker.journal, self.entry().attempt);
        let suffix = if attempt > 1 { format!("-{attempt}") } else { String::new() };
        let path = journal.path(self.id, &format!("tree{suffix}"));
        if journal.path(self.id, "patch").exists() && path.exists() {
            tokio::fs::remove_dir_all(&path).await?;
        }
        let name = format!("{}{suffix}", self.id);
        let mut worktree = self.repository().await?.adopt(&name, path, start).await?;
        worktree.check_out(&Environment::default()).await?;
        self.note_worktree(&worktree);
        Ok(())
    }

    fn note_worktree(&self, worktree: &Worktree) {
        self.note(|entry| {
            entry.worktree =
                Some(WorktreeRef { name: worktree.name().into(), path: worktree.path().into() });
            (entry.start, entry.format_1_base) = (Some(worktree.start().into()), None);
        });
    }

    fn dir_in(&self, worktree: Option<&Worktree>) -> PathBuf {
        worktree.map_or_else(|| self.worker.config.dir.clone(), Worktree::working_dir)
    }

    fn processes(&self) -> Group {
        Group::at(self.worker.journal.path(self.id, "lock"))
    }
}
