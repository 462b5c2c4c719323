//! Where a job's runs work, and what they are told of it.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use bridge_client::OutputDir;
use bridge_process::{Environment, Group};
use bridge_protocol::Task;
use bridge_workspace::{Repository, Worktree};
use tokio::process::Command;

use super::Job;
use crate::entry::WorktreeRef;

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
    /// The variables of all that the job starts.
    pub(super) fn environment(&self) -> Result<Environment> {
        let mut environment = self.worker.environment();
        self.processes().admit(&mut environment).context("cannot write to the journal")?;
        environment.set("BRIDGE_TASK_ID", self.id.to_string());
        Ok(environment)
    }

    /// Makes the job's worktree, if it is to have one and has none. With its `task`, a follow-up takes over
    /// the worktree of the task before it.
    pub(super) async fn prepare_site(&self, task: Option<&Task>) -> Result<Site> {
        let (mut environment, mut worktree) =
            (self.environment()?, self.usable_worktree(task).await?);
        if let Some(worktree) = &mut worktree {
            worktree.check_out(&environment).await.context("cannot make a worktree")?;
            worktree.enclose(&mut environment);
            if let Some(files) = bridge_text::list_some(worktree.owners_settings()) {
                let words = format!(
                    "These settings are the worker's owner's, and not the commit's: {files}."
                );
                let mut entry = self.entry.lock();
                if !entry.briefing.contains(&words) {
                    entry.briefing.push(words);
                }
            }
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

    async fn usable_worktree(&self, task: Option<&Task>) -> Result<Option<Worktree>> {
        if let Some(known) = &self.entry().worktree {
            match self.open_worktree(known).await {
                Ok(worktree) if worktree.is_usable() => return Ok(Some(worktree)),
                _ => self.set_worktree_aside().await,
            }
        }
        let (Some(repository), Some(start)) = (&self.worker.repository, self.entry().start) else {
            return Ok(None);
        };
        if repository.is_overgrown() {
            self.worker.prune_worktrees().await;
        }
        let name = self.id.to_string();
        let earlier = match task {
            Some(task) => self.followed_entry(task).await,
            None => None,
        };
        let resumed = match earlier.and_then(|it| it.worktree.zip(it.taken)) {
            Some((known, taken)) => {
                repository
                    .resume(&name, &known.name, &known.path, &taken.change.branch, &start)
                    .await?
            }
            None => None,
        };
        let worktree = match resumed {
            Some(worktree) => worktree,
            None => repository.reserve(&name, self.worker.journal.dir(), &start).await?,
        };
        self.record_worktree(&worktree).await;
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
        self.record_worktree(&worktree).await;
        Ok(())
    }

    async fn record_worktree(&self, worktree: &Worktree) {
        self.record(|entry| {
            entry.worktree =
                Some(WorktreeRef { name: worktree.name().into(), path: worktree.path().into() });
            (entry.start, entry.format_1_base) = (Some(worktree.start().into()), None);
        })
        .await;
    }

    fn dir_in(&self, worktree: Option<&Worktree>) -> PathBuf {
        worktree.map_or_else(|| self.worker.config.dir.clone(), Worktree::working_dir)
    }

    fn processes(&self) -> Group {
        Group::at(self.worker.journal.path(self.id, "lock"))
    }
}
