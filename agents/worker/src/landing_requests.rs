//! Landing a change in the owner's checkout when a person asks for that, as far as the recipe's `land` allows.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use bridge_protocol::{
    Error, Land, LandingState, News, Review, Subject, TaskId, limits,
    params::{Beat, GetTask, Update, UpdateStatus},
};
use bridge_text::Excerpt;
use bridge_workspace::Repository;
use tokio::time::{sleep, timeout};

use crate::{Checker, Landing, MergeOptions, known_secrets, worker::Worker};

/// How often the worker looks at which branch its checkout is on.
const BRANCH_PERIOD: Duration = Duration::from_secs(5);

impl Worker {
    /// Lands one change at a time, and returns when the worker stops.
    pub(crate) async fn keep_landing(self: Arc<Self>) {
        let mut changes = self.link.changes();
        loop {
            let asked = tokio::select! {
                asked = self.asked_to_land() => asked,
                () = self.stopping.cancelled() => return,
            };
            for id in asked.unwrap_or_default() {
                if let Err(error) = self.answer_request(id).await {
                    tracing::warn!("cannot report on landing {id}: {error}");
                }
            }
            tokio::select! {
                _ = changes.changed() => {}
                () = self.stopping.cancelled() => return,
            }
        }
    }

    /// Never returns. A person is shown the branch before asking for a change to land on it.
    pub(crate) async fn keep_telling_branch(&self) {
        let Some(repository) = self.repository.as_ref().filter(|_| !self.config.land.is_empty())
        else {
            return std::future::pending().await;
        };
        let mut told = None;
        loop {
            let name = repository.branch().await.ok().flatten().unwrap_or("HEAD".into());
            // The hub forgets the branch at each registration.
            let now = Some((*self.link.changes().borrow(), name.clone()));
            let status = UpdateStatus { branch: name.parse().ok(), ..UpdateStatus::default() };
            if now != told && self.link.persist(status).await.is_ok() {
                told = now;
            }
            sleep(BRANCH_PERIOD).await;
        }
    }

    async fn asked_to_land(&self) -> Result<Vec<TaskId>, Error> {
        let beat = self.link.persist(Beat { working: false, detail: true }).await?;
        let unread = beat.detail.into_iter().flat_map(|detail| detail.unread);
        let task_of = |(id, news): (bridge_protocol::InboxId, News)| match id.subject {
            Subject::Task(task) => (news == News::Landing).then_some(task),
            Subject::Message(_) => None,
        };
        let mut tasks: Vec<_> = unread.filter_map(task_of).collect();
        tasks.sort();
        Ok(tasks)
    }

    async fn answer_request(&self, id: TaskId) -> Result<()> {
        let task = self.link.persist(GetTask { task_id: id, offset: None, peek: true }).await?.task;
        let Some(request) = task.landing.filter(|it| it.state == LandingState::Requested) else {
            return Ok(());
        };
        let land = async {
            let review = task.change.and_then(|change| change.review);
            ensure!(review != Some(Review::Dismissed), "it has been dismissed");
            let landed = timeout(self.config.task_timeout, self.land(id, &request)).await;
            landed.context("it did not end within the worker's --task-timeout")?
        };
        let (landed, words) = match land.await {
            Ok(words) => (true, words),
            Err(error) => (false, format!("{error:#}")),
        };
        let secrets =
            known_secrets::gather(&self.config, vec![self.config.dir.clone()], Vec::new());
        let words = secrets.await?.redact(words);
        let update = Update {
            landed: Some(landed),
            url: words.parse().ok().filter(|_| landed && words.starts_with("http")),
            note: Excerpt::of(&words, limits::FINDING_BYTES).parse().ok(),
            ..Update::of(id)
        };
        Ok(self.link.persist(update).await.map(drop)?)
    }

    /// Returns what it did, or the pull request's address.
    async fn land(&self, id: TaskId, request: &bridge_protocol::Landing) -> Result<String> {
        let action = request.action;
        ensure!(
            self.config.land.contains(&action),
            "the recipe does not have \"{action}\" in `land`"
        );
        let repository = Repository::open(&self.config.dir).await?;
        let landing = Landing::fetch(self.rest.clone(), repository.clone(), id).await?;
        let branch = repository.branch().await?.context("the checkout is on no branch")?;
        ensure!(
            branch == request.branch,
            "the checkout is on {branch} now, and not on {}, so nothing was changed",
            request.branch
        );
        // Nobody is at the terminal to say yes.
        let refuse = |work: &str| {
            Err(anyhow!(
                "it was built on work of yours that would go with it; run `agent-bridge {action} {id}` to \
                 decide about that:\n{work}"
            ))
        };
        let environment = self.environment();
        match action {
            Land::PullRequest => landing.open_pull_request(Some(&environment), refuse).await,
            Land::Merge => {
                let (steps, data_dir) = (self.config.steps.clone(), self.config.data_dir.clone());
                let checker =
                    Checker { repository, steps, data_dir, environment, is_watched: false };
                let checker = Some(checker).filter(|it| it.steps.check.is_some());
                landing
                    .merge(MergeOptions { squashes: false, skips_check: false, checker }, refuse)
                    .await
            }
        }
    }
}
