//! Which commits are a run's own, which commit they build on, and which of them it walked away
//! from. A run may switch, rebase and merge as it likes, so these are read from the worktree's
//! reflog.

use std::collections::HashSet;

use anyhow::Result;

use crate::{git::Git, patch};

/// Where `HEAD` has been, oldest first.
pub(super) struct Reflog(Vec<Entry>);

struct Entry {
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
    /// The commits that are known to be the run's own.
    claimed: HashSet<String>,
}

pub(super) struct Commit {
    id: String,
    tree: String,
    parents: Vec<String>,
}

impl Entry {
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

    /// Whether the work of the previous entry's commit is part of what follows.
    fn keeps_previous_work(&self) -> bool {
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
        let entry = |line: &String| {
            line.split_once(' ')
                .map(|(commit, message)| Entry { commit: commit.into(), message: message.into() })
        };
        Ok(Self(lines.lines().await?.iter().rev().filter_map(entry).collect()))
    }

    pub(super) fn commits_made(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|entry| entry.made_its_commit()).map(|entry| &*entry.commit)
    }

    /// The commits that `HEAD` left by a checkout, a reset or the like.
    fn abandoned(&self) -> impl Iterator<Item = &str> {
        self.moves().filter(|(_, entry)| !entry.keeps_previous_work()).map(|(from, _)| from)
    }

    /// The commits that an amend or a rebase replaced with others.
    fn rewritten(&self) -> HashSet<&str> {
        let mut rewritten = HashSet::new();
        for (from, entry) in self.moves() {
            if entry.rewrites() {
                rewritten.insert(from);
            } else if entry.action().ends_with("(abort)") {
                rewritten.remove(&*entry.commit);
            }
        }
        rewritten
    }

    fn moves(&self) -> impl Iterator<Item = (&str, &Entry)> {
        let pairs = self.0.iter().zip(self.0.iter().skip(1));
        pairs.filter(|(from, to)| from.commit != to.commit).map(|(from, to)| (&*from.commit, to))
    }
}

impl<'a> History<'a> {
    pub(super) fn new(git: Git, reflog: Reflog, start: &'a str, branch: &'a str) -> Self {
        let claimed = reflog.commits_made().map(String::from).collect();
        Self { git, reflog, start, branch, claimed }
    }

    /// Adds the commit that we made of what the run left uncommitted. It is in no reflog.
    pub(super) fn add_last_commit(&mut self, commit: Option<&str>, concludes_a_merge: bool) {
        let message = if concludes_a_merge { "commit (merge)" } else { "commit" };
        self.reflog.0.extend(commit.map(|it| Entry { commit: it.into(), message: message.into() }));
        self.claimed.extend(commit.map(String::from));
    }

    /// Counts the commits that the run merged as its own, so that they are part of the change.
    /// Those of the user's own branch, here or on a remote, are left out: merging them is only
    /// catching up.
    pub(super) async fn claim_merged_branches(&mut self, users_branch: Option<&str>) -> Result<()> {
        let users = users_branch
            .iter()
            .flat_map(|it| [format!("refs/heads/{it}"), format!("--glob=refs/remotes/*/{it}")]);
        for (from, entry) in self.reflog.moves().filter(|(_, entry)| entry.merges()) {
            let brought =
                self.git.run(["rev-list", "--ignore-missing", &entry.commit, "--not", from]);
            self.claimed.extend(brought.args(users.clone()).lines().await?);
        }
        Ok(())
    }

    /// The run's own commits that `tips` have and `others` lack, oldest first. A commit is the
    /// run's own if it was made or merged here, builds on one that was, or is on no other branch or
    /// tag.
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
        if !commits.iter().all(|commit| commit.add_if_descendant(&mut own)) {
            let other_refs =
                [&format!("--exclude={}", self.branch), "--branches", "--tags", "--remotes"];
            own.extend(list(&[]).args(other_refs).lines().await?);
        }
        commits.retain(|commit| commit.add_if_descendant(&mut own));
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
        // After a rebase or a merge, the base is the newest commit of the branch that the run
        // started on.
        let newest = self.git.run(["merge-base", "--independent"]).args(&foreign).lines().await?;
        for commit in &newest {
            if self.git.is_ancestor(self.start, commit).await? {
                return Ok(commit.clone());
            }
        }
        let base =
            foreign.into_iter().find(|parent| newest.contains(parent)).map_or(self.start, |it| it);
        // The run went back in time. It may have worked on an older commit, or amended the user's.
        let is_amended = self.git.is_ancestor(base, self.start).await?
            && self.distance(self.start, head).await? < self.distance(base, head).await?;
        Ok(if is_amended { self.start } else { base }.into())
    }

    /// The tips of the run's own work that the change lacks. `tips` are places to look besides the
    /// reflog.
    pub(super) async fn left_behind(
        &self,
        tips: &[&str],
        head: &str,
        own: &[Commit],
    ) -> Result<Vec<String>> {
        let left: Vec<_> = self.reflog.abandoned().collect();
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

    /// Adds the commit to `set` if one of its parents is there. Returns whether it is in the set
    /// now.
    fn add_if_descendant(&self, set: &mut HashSet<String>) -> bool {
        if self.parents.iter().any(|parent| set.contains(parent)) {
            set.insert(self.id.clone());
        }
        set.contains(&self.id)
    }
}
