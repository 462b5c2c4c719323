//! Merging a change into the checkout's branch, after a check of the merged tree.

use std::{io::Write, path::PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bridge_process::Environment;
use bridge_protocol::{Check, limits};
use bridge_runtime::Secrets;
use bridge_text::{Excerpt, prose};
use bridge_workspace::{Merge, Repository, Worktree, secrets};

use super::Landing;
use crate::{Steps, steps::shell};

pub struct MergeOptions {
    pub squashes: bool,
    /// Runs no check, and lands even a change whose check failed.
    pub skips_check: bool,
    pub checker: Option<Checker>,
}

/// How this machine checks a merged tree.
pub struct Checker {
    /// As seen from the recipe's folder.
    pub repository: Repository,
    pub steps: Steps,
    /// Where its worktree is made.
    pub data_dir: PathBuf,
    pub environment: Environment,
    /// A person sees its output on stderr. Otherwise that goes into its error.
    pub is_watched: bool,
}

impl Landing {
    /// Returns what it did, as a sentence. `consent` is shown the user's uncommitted edits, if the merge
    /// would commit those.
    pub async fn merge(
        &self,
        options: MergeOptions,
        consent: impl FnOnce(&str) -> Result<()>,
    ) -> Result<String> {
        let id = self.task.id;
        let prepare = async {
            let merge = self.repository.plan_merge(&self.stack, options.squashes).await?;
            if !options.skips_check && !merge.is_empty() {
                self.check(&merge, options.checker).await?;
            }
            merge.own_edits().await?.as_deref().map(consent).transpose()?;
            anyhow::Ok(merge)
        };
        let merge =
            prepare.await.with_context(|| format!("cannot merge {id}, and nothing was changed"))?;
        let branch = merge.branch.as_deref().unwrap_or("HEAD");
        if merge.is_empty() {
            return Ok(format!("{branch} has all of {id} already."));
        }
        merge.carry_out().await.with_context(|| format!("cannot merge {id}"))?;
        Ok(format!("Merged {id} into {branch}, which is now at {:.12}.", merge.commit))
    }

    async fn check(&self, merge: &Merge, checker: Option<Checker>) -> Result<()> {
        let last = self.stack.iter().rfind(|it| !it.change.is_empty());
        let of_worker = last.and_then(|it| it.change.check);
        ensure!(
            of_worker != Some(Check::Failed),
            "its check failed; `followup` has it mended, and `merge --no-check` lands it anyway"
        );
        let Some(checker) = checker.filter(|_| !merge.is_as_checked || of_worker.is_none()) else {
            return Ok(());
        };
        let checked = checker.check(&merge.commit).await;
        checked.map_err(|error| anyhow!("{error:#}\n`merge --no-check` lands it anyway"))
    }
}

impl Checker {
    /// Runs the setup and the check on a commit, in a worktree that is then removed.
    async fn check(mut self, commit: &str) -> Result<()> {
        let is_watched = self.is_watched;
        if is_watched {
            eprintln!("The merged tree has not been checked yet, so the check runs first.");
        }
        bridge_disk::create_private_dir(&self.data_dir)?;
        let scratch = tempfile::tempdir_in(&self.data_dir)?;
        let mut worktree = self.repository.reserve("check", scratch.path(), commit).await?;
        let outcome = tokio::select! {
            outcome = self.run_steps(&mut worktree) => outcome,
            _ = tokio::signal::ctrl_c(), if is_watched => Err(anyhow!("it was interrupted")),
        };
        Worktree::remove(&mut worktree).await?;
        outcome
    }

    async fn run_steps(&mut self, worktree: &mut Worktree) -> Result<()> {
        let Self { repository, steps, environment, is_watched, .. } = self;
        worktree.check_out(environment).await?;
        worktree.enclose(environment);
        for (name, line) in [("setup", &steps.setup), ("check", &steps.check)] {
            let Some(line) = line else { continue };
            let mut command = steps.wrapped(shell(line), repository.common_dir(), worktree.path());
            environment.apply(command.current_dir(worktree.working_dir()));
            let mut unseen = Excerpt::new(limits::FINDING_BYTES);
            let take = |output: &[u8]| {
                if *is_watched {
                    return std::io::stderr().write_all(output);
                }
                unseen.add(output);
                Ok(())
            };
            let end = bridge_process::run(command, "", take).await;
            let end = end.with_context(|| format!("cannot run the {name}"))?;
            if !end.status.success() {
                let included = Secrets(secrets::all_values(&worktree.included_files()));
                let output = included.redact(format!("{unseen}{}", end.stderr));
                bail!("the {name} `{line}` failed ({}). {}", end.status, prose(&output));
            }
        }
        Ok(())
    }
}
