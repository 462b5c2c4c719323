//! Commits through the hub: a sender's to a worker, and a change's to whoever builds on it or lands it.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use bridge_protocol::{Agent, Base, File, FileId, Layer, Sent, params::Delegate};
use bridge_workspace::{MissingCommit, Repository, checkout};
use serde::Serialize;

use crate::Rest;

/// What a sender is told of the snapshot that went with its task.
#[derive(Default, Serialize)]
pub struct SnapshotSummary {
    /// The untracked files in it, as a list in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untracked: Option<String>,
    /// The uncommitted files that are not in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<String>,
}

impl Rest {
    /// Gives a delegation its `sent`, if the checkout at `dir` has what the task should start from.
    /// `workers` are those that take commits, and `may_send` is asked about each uncommitted file.
    pub async fn send_base(
        &self,
        params: &mut Delegate,
        dir: &Path,
        workers: &[Agent],
        may_send: impl Fn(&Path) -> bool,
        outage_wait: Duration,
    ) -> Result<Option<SnapshotSummary>> {
        let base = params.base.as_deref().map(Base::of);
        if workers.is_empty()
            || matches!(base, Some(Base::Change(_)))
            || (base.is_none() && params.follows.is_some())
        {
            return Ok(None);
        }
        let Some(repository) = open(dir).await else { return Ok(None) };
        let mut workers = candidates(params, workers, &repository).await;
        // Another person's worker is passed over for the sender's own, so what it lacks must not count.
        if workers.iter().any(|it| it.owned_by != workers[0].owned_by) {
            let me = self.whoami().await?;
            workers.retain(|it| it.is_open_to(&me.owner, &me.name));
        }
        if workers.is_empty() {
            return Ok(None);
        }
        let named = match base {
            Some(Base::Name(name)) => repository.resolve_commit(name).await?,
            Some(Base::Working | Base::Change(_)) | None => Some(repository.head().await?),
        };
        // The worker may know a name that this checkout does not.
        let Some(commit) = named else { return Ok(None) };
        let known = match known_to_all(&repository, &commit, &workers, base.is_some()).await? {
            Some(known) => known,
            None if base == Some(Base::Working) => {
                bail!(
                    "this checkout shares no commit with the worker's: it is another repository, or one of the two is shallow"
                )
            }
            None => return Ok(None),
        };

        let (mut sent, mut summary) =
            (Sent { commit, parent: None, bundle: None }, SnapshotSummary::default());
        if !matches!(base, Some(Base::Name(_))) {
            let snapshot = repository.snapshot(may_send).await?;
            (sent.commit, sent.parent) = (snapshot.commit, snapshot.parent);
            summary =
                SnapshotSummary { untracked: snapshot.untracked, left_out: snapshot.left_out };
        }
        if let Some(bundle) =
            repository.bundle(&sent.commit, &[known], "base.bundle", &std::env::temp_dir()).await?
        {
            sent.bundle = Some(self.upload(bundle.path(), outage_wait).await?.id.to_string());
        }
        params.sent = Some(sent);
        Ok(Some(summary))
    }

    /// Gets a change's commits into the repository, after those that it started from.
    pub async fn fetch_layer(
        &self,
        repository: &Repository,
        layer: &Layer,
        outage_wait: Duration,
    ) -> Result<()> {
        let Layer { task, change, sent, files, .. } = layer;
        let fetch = async {
            if let Some(sent) = sent {
                self.fetch_sent(repository, sent, files, outage_wait).await?;
            }
            self.fetch(repository, &change.head, find(files, change.bundle), outage_wait).await?;
            ensure!(repository.has(&change.base).await?, MissingCommit(change.base.clone()));
            Ok(())
        };
        fetch.await.with_context(|| format!("cannot get the change of {task}"))
    }

    pub async fn fetch_sent(
        &self,
        repository: &Repository,
        sent: &Sent,
        files: &[File],
        outage_wait: Duration,
    ) -> Result<()> {
        self.fetch(repository, &sent.commit, find(files, sent.bundle()), outage_wait).await?;
        ensure!(
            sent.parent.as_deref().is_none_or(bridge_protocol::is_commit_id),
            "its snapshot has no valid parent"
        );
        Ok(())
    }

    /// What the bundle builds on may only be waiting on the checkout's own remote.
    async fn fetch(
        &self,
        repository: &Repository,
        commit: &str,
        bundle: Option<&File>,
        outage_wait: Duration,
    ) -> Result<()> {
        if repository.has(commit).await? {
            return Ok(());
        }
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("bundle");
        if let Some(bundle) = bundle {
            self.download(bundle, &path, outage_wait).await?;
        }
        let take = async || match bundle {
            Some(_) => repository.unbundle(&path, commit).await,
            None if repository.has(commit).await? => Ok(()),
            None => Err(MissingCommit(commit.into()).into()),
        };
        match take().await {
            Err(error)
                if error.is::<MissingCommit>()
                    && repository.fetch(&Default::default()).await.is_ok() =>
            {
                take().await
            }
            outcome => outcome,
        }
    }
}

async fn open(dir: &Path) -> Option<Repository> {
    let repository = Repository::open(&bridge_disk::canonical(dir).ok()?).await.ok()?;
    repository.head().await.is_ok().then_some(repository)
}

fn find(files: &[File], id: Option<FileId>) -> Option<&File> {
    files.iter().find(|file| Some(file.id) == id)
}

/// The workers that the task can go to. A follow-up may go to any that shares the repository.
async fn candidates<'a>(
    params: &Delegate,
    workers: &'a [Agent],
    repository: &Repository,
) -> Vec<&'a Agent> {
    let is = |wanted: &str, name: Option<&String>| {
        name.is_some_and(|it| it.to_lowercase() == wanted.trim().to_lowercase())
    };
    let in_project = |it: &Agent, project: &str| {
        is(project, it.project.as_ref()) || is(project, it.repository.as_ref())
    };
    // The hub also knows a project by the names of its clones' folders, such as this one's.
    let means_clones = match &params.to_project {
        Some(project) if workers.iter().any(|it| in_project(it, project)) => false,
        Some(project) => checkout::project_name(repository.top())
            .await
            .is_some_and(|own| is(project, Some(&own.to_string()))),
        None => params.follows.is_some(),
    };
    let ours =
        if means_clones { repository.landmarks().await.unwrap_or_default() } else { Vec::new() };
    let is_clone = |it: &Agent| it.commits.iter().any(|commit| ours.contains(commit));
    let fits = |it: &&Agent| match (&params.to_agent, &params.to_project, &params.skill) {
        (Some(address), ..) => [it.id.to_string(), it.name.clone(), it.address()]
            .iter()
            .any(|name| is(address, Some(name))),
        (None, None, None) => is_clone(it),
        (None, project, skill) => {
            project.as_ref().is_none_or(|project| in_project(it, project) || is_clone(it))
                && skill.as_ref().is_none_or(|skill| {
                    it.capabilities.skills.iter().any(|own| is(skill, Some(own)))
                })
        }
    };
    workers.iter().filter(fits).collect()
}

/// The newest ancestor of `commit` that every worker has. `None` if one is in another repository, as a
/// fork is unless the sender `insists`.
async fn known_to_all(
    repository: &Repository,
    commit: &str,
    workers: &[&Agent],
    insists: bool,
) -> Result<Option<String>> {
    let remote = checkout::remote(repository.top()).await;
    let mut known = commit.to_owned();
    for worker in workers {
        let theirs = worker.repository.as_ref().filter(|name| name.contains('/'));
        if !insists && theirs.zip(remote.as_ref()).is_some_and(|(theirs, ours)| theirs != ours) {
            return Ok(None);
        }
        let mut shared = repository.shared_ancestor(&known, &worker.commits).await?;
        // Two shallow clones may share nothing yet, but the worker can fetch what their remote has.
        if shared.is_none() && theirs.is_some() && theirs == remote.as_ref() {
            shared = repository.shared_ancestor(&known, &repository.remote_tips().await?).await?;
        }
        let Some(shared) = shared else { return Ok(None) };
        known = shared;
    }
    Ok(Some(known))
}
