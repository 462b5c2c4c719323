//! Which commit a job starts from, and what it takes over from the task that it follows.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use bridge_process::Environment;
use bridge_protocol::{
    Base, Error, ErrorKind, Layer, Sent, Start, StartKind, Task, params::Update,
};
use bridge_workspace::Repository;

use super::Job;
use crate::{
    Isolation,
    entry::Entry,
    worker::{HUB_TIMEOUT, RETRY},
};

/// The hub can take a follow-up before the job that it follows has quite closed.
const CLOSING_TRIES: u32 = 300;
const CLOSING_POLL: Duration = Duration::from_millis(100);

struct Choice {
    start: Start,
    bases: Vec<String>,
    briefing: Option<String>,
    diff_command: Option<String>,
}

impl Job {
    /// Does nothing if the job has its start already, or is to work in place. An error is the task's own.
    pub(super) async fn choose_start(
        &self,
        task: &Task,
        environment: &Environment,
    ) -> Result<(), Error> {
        let brings_commits =
            task.sent.is_some() || task.base.is_some() || !task.built_on.is_empty();
        let is_wanted = self.worker.config.isolation == Isolation::Worktree || brings_commits;
        let Some(repository) =
            self.worker.repository.as_ref().filter(|_| is_wanted && self.entry().start.is_none())
        else {
            return Ok(());
        };
        let Choice { start, bases, briefing, diff_command } = loop {
            match self.find_start(repository, task, environment).await {
                Ok(choice) => break choice,
                Err(error)
                    if error
                        .downcast_ref::<Error>()
                        .is_some_and(|it| it.kind == ErrorKind::Unavailable) =>
                {
                    tokio::time::sleep(RETRY).await;
                }
                Err(error) => {
                    return Err(Error::conflict(format!(
                        "It cannot start from its base: {error:#}."
                    )));
                }
            }
        };
        if start.kind != StartKind::Project {
            self.log_status(format!("It starts from {}.", start.describe()));
        }
        let commit = start.commit.clone();
        self.worker.link.persist(Update { start: Some(start), ..self.update() }).await?;
        self.record(|entry| {
            (entry.start, entry.bases, entry.diff_command) = (Some(commit), bases, diff_command);
            entry.briefing.extend(briefing);
        })
        .await;
        Ok(())
    }

    /// The journal's entry for the task that this one follows, if this worker did that.
    pub(super) async fn followed_entry(&self, task: &Task) -> Option<Entry> {
        let (journal, earlier) = (&self.worker.journal, task.follows?);
        for _ in 0..CLOSING_TRIES {
            if journal.load(earlier).await.is_none() {
                break;
            }
            tokio::time::sleep(CLOSING_POLL).await;
        }
        journal.recall(earlier).await
    }

    async fn find_start(
        &self,
        repository: &Repository,
        task: &Task,
        environment: &Environment,
    ) -> Result<Choice> {
        let ours = self.worker.me().await?.repository;
        let layers: Vec<_> =
            task.built_on.iter().filter(|it| it.change.repository == ours).cloned().collect();
        if !layers.is_empty() {
            return self.start_from_changes(repository, &layers).await;
        }
        if let Some(sent) = &task.sent {
            return self.start_from_sent(repository, task, sent).await;
        }
        if let Err(error) = repository.fetch(environment).await {
            self.log_status(format!("The project's remote cannot be fetched: {error:#}"));
        }
        match task.base() {
            None => Ok(Choice::of(StartKind::Project, repository.newest_of_branch().await?)),
            Some(Base::Name(name)) => {
                let commit = repository.find_commit(name).await?;
                let commit = commit.with_context(|| {
                    format!("the worker's repository has no branch, tag or commit {name:?}")
                })?;
                Ok(Choice::of(StartKind::Named, commit))
            }
            Some(Base::Change(id)) => bail!("task {id} has no change in the worker's repository"),
            Some(Base::Working) => bail!("its sender's tree was not sent"),
        }
    }

    async fn start_from_changes(
        &self,
        repository: &Repository,
        layers: &[Layer],
    ) -> Result<Choice> {
        for layer in layers {
            self.worker.rest.fetch_layer(repository, layer, HUB_TIMEOUT).await?;
        }
        let bases: Vec<_> = layers.iter().map(|layer| layer.change.head.clone()).collect();
        let combined = repository.combine(&bases).await?;
        let briefing = combined.conflicts.map(|files| {
            format!("The changes that this task starts from conflict in {files}. Resolve the conflict markers there.")
        });
        if let Some(conflict) = &briefing {
            self.tell_sender(conflict).await;
        }
        let tasks = layers.iter().map(|layer| layer.task).collect();
        let start = Start { kind: StartKind::Changes, commit: combined.commit, tasks };
        Ok(Choice { start, bases, briefing, diff_command: None })
    }

    async fn start_from_sent(
        &self,
        repository: &Repository,
        task: &Task,
        sent: &Sent,
    ) -> Result<Choice> {
        self.worker.rest.fetch_sent(repository, sent, &task.files, HUB_TIMEOUT).await?;
        self.worker.note_received(sent.parent.as_ref().unwrap_or(&sent.commit));
        if matches!(task.base(), Some(Base::Name(_))) {
            return Ok(Choice::of(StartKind::Named, sent.commit.clone()));
        }
        let shared = repository.shared_ancestor(&sent.commit, &[repository.head().await?]).await?;
        let (what, since) = match (&sent.parent, shared.filter(|it| *it != sent.commit)) {
            (Some(parent), _) => ("what they had not committed", format!("{parent:.12}")),
            (None, Some(shared)) => {
                ("their commits that the project's branch lacks", format!("{shared:.12}"))
            }
            (None, None) => ("their last commit", format!("{:.12}~1", sent.commit)),
        };
        let command = format!("git diff {since} {:.12}", sent.commit);
        let briefing = format!(
            "This folder is the sender's own tree as they sent it. If they speak of what they just wrote, they mean \
             {what}: `{command}`."
        );
        Ok(Choice {
            briefing: Some(briefing),
            diff_command: Some(command),
            ..Choice::of(StartKind::Working, sent.commit.clone())
        })
    }
}

impl Choice {
    fn of(kind: StartKind, commit: String) -> Self {
        let start = Start { kind, commit: commit.clone(), tasks: Vec::new() };
        Self { start, bases: vec![commit], briefing: None, diff_command: None }
    }
}
