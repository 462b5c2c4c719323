//! Finding commits: by a sender's name for them, on the upstream, and those that two machines share.

use std::time::Duration;

use anyhow::Result;
use bridge_process::Environment;
use bridge_protocol::is_commit_id;

use crate::Repository;

/// A remote that is slower than this must not hold up a task.
const FETCH_TIMEOUT: Duration = Duration::from_secs(30);

impl Repository {
    /// `HEAD`, its upstream, and ancestors at ever greater distances down to the first. Whoever has only
    /// an older part of the history still finds one of these that is near its end.
    pub async fn landmarks(&self) -> Result<Vec<String>> {
        let history = self.git().run(["rev-list", "--first-parent", "HEAD", "--"]).lines().await?;
        let is_landmark =
            |distance: usize| (distance + 1).is_power_of_two() || distance + 1 == history.len();
        let spaced = history.iter().enumerate().filter(|(distance, _)| is_landmark(*distance));
        Ok(self.upstream().await.into_iter().chain(spaced.map(|(_, id)| id.clone())).collect())
    }

    /// Those of `commits` that this repository has.
    pub async fn among(&self, commits: &[String]) -> Result<Vec<String>> {
        let ids: Vec<_> = commits.iter().filter(|it| is_commit_id(it)).collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        self.bare()
            .run(["rev-list", "--no-walk", "--ignore-missing"])
            .args(ids)
            .arg("--")
            .lines()
            .await
    }

    /// The newest ancestor of `commit` that is also in the history of any of `others`.
    pub async fn shared_ancestor(&self, commit: &str, others: &[String]) -> Result<Option<String>> {
        let others = self.among(others).await?;
        if others.is_empty() {
            return Ok(None);
        }
        self.bare().run(["merge-base", commit]).args(others).optional().await
    }

    /// The tips of the remotes' branches, as they were last fetched.
    pub async fn remote_tips(&self) -> Result<Vec<String>> {
        let newest =
            ["for-each-ref", "--count=100", "--sort=-committerdate", "--format=%(objectname)"];
        self.bare().run(newest).arg("refs/remotes").lines().await
    }

    /// The commit of a branch, a tag or an id. Any other revision, such as `stash` or `main@{1}`, is
    /// none of a sender's business.
    pub async fn find_commit(&self, name: &str) -> Result<Option<String>> {
        let git = self.bare();
        if git.run(["check-ref-format", &format!("refs/heads/{name}")]).optional().await?.is_none()
        {
            return Ok(None);
        }
        let places = ["refs/heads/", "refs/tags/", "refs/remotes/", "refs/remotes/origin/"];
        let is_id = name.len() >= 7 && name.bytes().all(|digit| digit.is_ascii_hexdigit());
        for place in places.into_iter().chain(is_id.then_some("")) {
            if let Some(commit) = git.resolve(&format!("{place}{name}^{{commit}}")).await? {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// The commit that any revision of the user's own names, such as `HEAD~2`.
    pub async fn resolve_commit(&self, revision: &str) -> Result<Option<String>> {
        let verify = [
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ];
        // Git dies, instead of saying no, on some revisions that it cannot resolve.
        Ok(self.git().run(verify).optional().await.unwrap_or(None))
    }

    /// Fetches from the remote of the checkout's branch, if it has one. No branch of the user's moves.
    pub async fn fetch(&self, environment: &Environment) -> Result<()> {
        if self.upstream().await.is_none() {
            return Ok(());
        }
        let quietly =
            ["--quiet", "--no-write-fetch-head", "--no-tags", "--no-prune", "--no-auto-gc"];
        let fetch = self.git().run(["fetch", "--no-recurse-submodules"]).args(quietly);
        tokio::time::timeout(FETCH_TIMEOUT, fetch.supervised(environment)).await?
    }

    /// `HEAD`, or its upstream where that is simply ahead.
    pub async fn newest_of_branch(&self) -> Result<String> {
        let head = self.head().await?;
        match self.upstream().await {
            Some(upstream) if self.bare().is_ancestor(&head, &upstream).await? => Ok(upstream),
            Some(_) | None => Ok(head),
        }
    }

    async fn upstream(&self) -> Option<String> {
        self.resolve_commit("@{upstream}").await.ok()?
    }
}
