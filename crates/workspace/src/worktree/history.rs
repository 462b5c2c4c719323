//! Which commits are a run's own, which commit they build on, and which of them it walked away from.
//! A run may switch, rebase and merge as it likes, so these are read from the worktree's reflog.

use std::collections::HashSet;

use anyhow::Result;

use crate::{git::Git, patch};

/// Where `HEAD` has been, oldest first.
pub(super) struct Reflog(Vec<Step>);

struct Step {
    commit: String,
    /// Such as `commit (amend): Fix it`, or `pull --rebase (pick): Fix it`.
    message: String,
}

/// A run's history.
pub(super) struct History<'a> {
    git: Git,
    reflog: Reflog,
    /// The commit that the worktree was made from.
    start: &'a str,
    branch: &'a str,
    /// The commits that are known to be its own.
    claimed: HashSet<String>,
}

pub(super) struct Commit {
    id: String,
    tree: String,
    parents: Vec<String>,
}

impl Step {
    fn action(&self) -> &str {
        self.message.split(": ").next().unwrap_or_default()
    }

    fn verb(&self) -> &str {
        self.action().split(' ').next().unwrap_or_default()
    }

    fn made_its_commit(&self) -> bool {
        const REBASE_STEPS: [&str; 6] =
            ["(pick)", "(continue)", "(edit)", "(reword)", "(squash)", "(fixup)"];
        let is_own_verb = ["commit", "cherry-pick", "revert", "am"].contains(&self.verb());
        (is_own_verb && !self.message.ends_with(": fast-forward"))
            || REBASE_STEPS.iter().any(|step| self.action().ends_with(step))
            || self.message.contains(": Merge made by")
    }

    /// Whether the work of the commit before it lives on in what follows.
    fn carries_on(&self) -> bool {
        ["commit", "cherry-pick", "revert", "am", "merge", "pull", "rebase"].contains(&self.verb())
    }

    fn merges(&self) -> bool {
        let is_rebase = self.action().ends_with(')');
        self.action() == "commit (merge)"
            || (["merge", "pull"].contains(&self.verb()) && !is_rebase)
    }

    fn rewrites(&self) -> bool {
        self.action() == "commit (amend)" || self.action().ends_with("(start)")
    }
}

impl Reflog {
    pub(super) async fn read(git: &Git) -> Result<Self> {
        let lines = git.run([
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%H %gs",
            "HEAD",
            "--",
        ]);
        let step = |line: &String| {
            line.split_once(' ')
                .map(|(commit, message)| Step { commit: commit.into(), message: message.into() })
        };
        Ok(Self(lines.lines().await?.iter().rev().filter_map(step).collect()))
    }

    pub(super) fn made(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|step| step.made_its_commit()).map(|step| &*step.commit)
    }

    /// The commits that `HEAD` left by a checkout, a reset or the like.
    fn left(&self) -> impl Iterator<Item = &str> {
        self.moves().filter(|(_, step)| !step.carries_on()).map(|(from, _)| from)
    }

    /// The commits that an amend or a rebase replaced with others.
    fn rewritten(&self) -> HashSet<&str> {
        let mut rewritten = HashSet::new();
        for (from, step) in self.moves() {
            if step.rewrites() {
                rewritten.insert(from);
            } else if step.action().ends_with("(abort)") {
                rewritten.remove(&*step.commit);
            }
        }
        rewritten
    }

    fn moves(&self) -> impl Iterator<Item = (&str, &Step)> {
        let pairs = self.0.iter().zip(self.0.iter().skip(1));
        pairs.filter(|(from, to)| from.commit != to.commit).map(|(from, to)| (&*from.commit, to))
    }
}

impl<'a> History<'a> {
    pub(super) fn new(git: Git, reflog: Reflog, start: &'a str, branch: &'a str) -> Self {
        let claimed = reflog.made().map(String::from).collect();
        Self { git, reflog, start, branch, claimed }
    }

    /// The commit of what the run left uncommitted, which is in no reflog.
    pub(super) fn add_last_commit(&mut self, commit: Option<&str>, concludes_a_merge: bool) {
        let message = if concludes_a_merge { "commit (merge)" } else { "commit" };
        self.reflog.0.extend(commit.map(|it| Step { commit: it.into(), message: message.into() }));
        self.claimed.extend(commit.map(String::from));
    }

    /// To merge a branch is work, and what it brings is part of the change. To catch up with the
    /// user's own branch, here or on a remote, is not.
    pub(super) async fn claim_merged_branches(&mut self, users_branch: Option<&str>) -> Result<()> {
        let users = users_branch
            .iter()
            .flat_map(|it| [format!("refs/heads/{it}"), format!("--glob=refs/remotes/*/{it}")]);
        for (from, step) in self.reflog.moves().filter(|(_, step)| step.merges()) {
            let brought =
                self.git.run(["rev-list", "--ignore-missing", &step.commit, "--not", from]);
            self.claimed.extend(brought.args(users.clone()).lines().await?);
        }
        Ok(())
    }

    /// The run's own commits that `tips` have and `others` lack, oldest first. A commit is its own
    /// if it was made or merged here, builds on one that was, or is on no other branch or tag.
    pub(super) async fn own_commits(&self, tips: &[&str], others: &[&str]) -> Result<Vec<Commit>> {
        let list = |options: &[&str]| {
            let list = self.git.run(["rev-list"]).args(options).args(tips);
            list.args(["--not", self.start]).args(others)
        };
        let format = ["--topo-order", "--reverse", "--no-commit-header", "--format=%H %T %P"];
        let mut commits: Vec<_> =
            list(&format).lines().await?.iter().filter_map(|it| Commit::parse(it)).collect();

        let mut own = self.claimed.clone();
        // Reading every ref costs more with each task's branch, and is seldom needed.
        if !commits.iter().all(|commit| commit.is_or_follows(&mut own)) {
            let other_refs =
                [&format!("--exclude={}", self.branch), "--branches", "--tags", "--remotes"];
            own.extend(list(&[]).args(other_refs).lines().await?);
        }
        commits.retain(|commit| commit.is_or_follows(&mut own));
        Ok(commits)
    }

    /// The commit to compare `head` with, so that the difference is the work of its `own` commits.
    pub(super) async fn base(&self, own: &[Commit], head: &str) -> Result<String> {
        let ids: HashSet<_> = own.iter().map(|commit| &commit.id).collect();
        let foreign: Vec<_> =
            own.iter().flat_map(|it| &it.parents).filter(|it| !ids.contains(it)).collect();
        if foreign.iter().all(|parent| *parent == self.start) {
            return Ok(self.start.into());
        }
        // After a rebase or a merge, the newest of the branch that it started on.
        let newest = self.git.run(["merge-base", "--independent"]).args(&foreign).lines().await?;
        for commit in &newest {
            if self.is_ancestor(self.start, commit).await? {
                return Ok(commit.clone());
            }
        }
        let base =
            foreign.into_iter().find(|parent| newest.contains(parent)).map_or(self.start, |it| it);
        // The run went back in time. It may have worked on an older commit, or amended the user's.
        let is_amended = self.is_ancestor(base, self.start).await?
            && self.distance(self.start, head).await? < self.distance(base, head).await?;
        Ok(if is_amended { self.start } else { base }.into())
    }

    /// The tips of the run's own work that the change lacks. `tips` are places to look besides the reflog.
    pub(super) async fn left_behind(
        &self,
        tips: &[&str],
        head: &str,
        own: &[Commit],
    ) -> Result<Vec<String>> {
        let left: Vec<_> = self.reflog.left().collect();
        let superseded: Vec<_> = self.reflog.rewritten().into_iter().chain([head]).collect();
        // Commits that were squashed live on under another id.
        let trees: HashSet<_> = own.iter().map(|commit| &commit.tree).collect();
        let mut lacking = Vec::new();
        for (tips, others) in [(tips, &[head][..]), (&left, &superseded)] {
            if tips.iter().any(|tip| *tip != head && *tip != self.start) {
                let commits = self.own_commits(tips, others).await?.into_iter();
                let tips =
                    commits.filter(|it| tips.contains(&&*it.id) && !trees.contains(&it.tree));
                lacking.extend(tips.map(|commit| commit.id));
            }
        }
        if lacking.is_empty() {
            return Ok(lacking);
        }
        self.git.run(["merge-base", "--independent"]).args(lacking).lines().await
    }

    async fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.git.run(["merge-base", "--is-ancestor", older, newer]).optional().await?.is_some())
    }

    async fn distance(&self, from: &str, to: &str) -> Result<(u32, u32)> {
        let change = patch::measure(&self.git, from, to, self.branch).await?;
        Ok((change.files_changed, change.insertions.saturating_add(change.deletions)))
    }
}

impl Commit {
    fn parse(line: &str) -> Option<Self> {
        let mut ids = line.split_whitespace().map(String::from);
        Some(Self { id: ids.next()?, tree: ids.next()?, parents: ids.collect() })
    }

    /// Whether it is in the set or has a parent there, in which case it is added.
    fn is_or_follows(&self, set: &mut HashSet<String>) -> bool {
        if self.parents.iter().any(|parent| set.contains(parent)) {
            set.insert(self.id.clone());
        }
        set.contains(&self.id)
    }
}
