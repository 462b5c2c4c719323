//! Pushing a change to the checkout's remote, for a pull request.

use anyhow::{Context, Result};
use bridge_process::Environment;
use bridge_protocol::Layer;

use super::snapshots;
use crate::Repository;

/// A branch that is ready to be pushed.
pub struct Outgoing {
    repository: Repository,
    commit: String,
    pub remote: String,
    pub branch: String,
    /// The remote's branch that the checkout follows, if any.
    pub target: Option<String>,
    /// What the branch has that is none of the runs' work and is not on the remote, in lines.
    pub own_work: Vec<String>,
}

impl Repository {
    /// The branch is named after the stack's first task, so that a follow-up adds to its pull request.
    pub async fn plan_push(&self, stack: &[Layer]) -> Result<Outgoing> {
        let (git, work) = (self.git(), self.work_in(stack, false).await?);
        let remotes = git.run(["remote"]).lines().await?;
        let remote = remotes.iter().find(|it| *it == "origin").or(remotes.first());
        let remote = remote.context("this checkout has no remote")?.clone();
        let upstream =
            git.run(["rev-parse", "--abbrev-ref", "@{upstream}"]).text().await.unwrap_or_default();
        let unpushed = git.run(["log", "--no-show-signature", "--format=%h %s"]).args(&work.bases);
        let mut own_work =
            unpushed.args(["--not", &format!("--remotes={remote}"), "--"]).lines().await?;
        for (parent, snapshot) in snapshots(stack) {
            own_work
                .extend(git.run(["diff-tree", "-r", "--stat", parent, snapshot]).lines().await?);
        }
        let last_branch = stack.last().map(|it| &it.change.branch);
        let first = stack
            .iter()
            .find(|it| Some(&it.change.branch) == last_branch)
            .context("there is no change")?;
        Ok(Outgoing {
            repository: self.clone(),
            commit: work.head,
            branch: format!("agent-bridge/{}", first.task),
            target: upstream.strip_prefix(&format!("{remote}/")).map(String::from),
            remote,
            own_work,
        })
    }
}

impl Outgoing {
    /// The user's hooks run. Git may ask for a password, unless it is given an `unattended` environment.
    pub async fn push(&self, unattended: Option<&Environment>) -> Result<()> {
        let refspec = format!("{}:refs/heads/{}", self.commit, self.branch);
        let git = self.repository.git().with_hooks();
        let push = git.run(["push", "--quiet", "--", &self.remote, &refspec]);
        match unattended {
            Some(environment) => push.supervised(environment).await,
            None => push.in_terminal().await,
        }
    }
}
