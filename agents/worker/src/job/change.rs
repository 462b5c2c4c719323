//! Getting the change out of a job's worktree, and to the hub.

use std::time::Duration;

use anyhow::{Context, Result};
use bridge_protocol::{Check, NewChange};
use bridge_workspace::Taken;

use super::Job;
use crate::{
    entry::{Opinion, WorktreeRef},
    touches,
};

/// For making a worktree, and for taking its change. Both run the repository's filters, which can hang.
pub(super) const GIT_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// What came of a job's worktree.
pub(super) struct CollectedChange {
    pub(super) worktree: WorktreeRef,
    /// `None` if the change could not be taken.
    pub(super) taken: Option<Taken>,
    /// The change with its patch on the hub, or a sentence that says why that is not there.
    pub(super) sent: Result<NewChange, String>,
}

impl CollectedChange {
    /// Sentences on whatever the change lacks. There are none if it is all on the hub.
    pub(super) fn remarks(&self) -> Vec<String> {
        let leftovers =
            self.taken.iter().flat_map(|taken| &taken.leftovers).map(ToString::to_string);
        let mut remarks: Vec<_> = self.sent.clone().err().into_iter().chain(leftovers).collect();
        if !remarks.is_empty() {
            remarks.push(format!(
                "Its worktree is kept until you remove it: {}",
                self.worktree.path.display()
            ));
        }
        remarks
    }

    /// Says where the change is.
    pub(super) fn note(&self) -> Option<String> {
        let (NewChange { branch, files_changed, .. }, path) =
            (self.sent.as_ref().ok()?, self.worktree.path.display());
        Some(match files_changed {
            0 => "The change is empty.".into(),
            _ => format!(
                "The change is in the attached patch, on the worker's branch {branch}, and in {path}"
            ),
        })
    }
}

impl Job {
    /// `None` if no run had a worktree.
    pub(super) async fn collect_change(&self) -> Option<CollectedChange> {
        let worktree = self.entry().worktree?;
        let taken = match self.take(&worktree).await {
            Ok(taken) => taken?,
            Err(error) => {
                let sent = Err(format!("Its change could not be taken: {error:#}."));
                return Some(CollectedChange { worktree, taken: None, sent });
            }
        };
        let sent = self.send(&taken.change).await.map_err(|error| {
            format!(
                "Its change is on the branch {}, but could not be sent: {error:#}.",
                taken.change.branch
            )
        });
        Some(CollectedChange { worktree, taken: Some(taken), sent })
    }

    /// Keeps what a run that was cut short has left, so that the next can start from the base.
    pub(super) async fn set_worktree_aside(&self) {
        let Some(worktree) = self.entry().worktree else { return };
        self.wait_for_processes().await;
        let is_empty =
            |taken: &Taken| taken.change.files_changed == 0 && taken.leftovers.is_empty();
        let has_work =
            !self.take(&worktree).await.is_ok_and(|taken| taken.as_ref().is_none_or(is_empty));
        self.close_worktree(&worktree, !has_work).await;
        let remark = format!(
            "An earlier run was cut short. Its work is kept in {}",
            worktree.path.display()
        );
        self.record(|entry| {
            entry.set_aside.extend(has_work.then_some(remark));
            (entry.worktree, entry.taken) = (None, None);
        })
        .await;
    }

    /// `is_on_hub` lets it be removed in time. Whatever goes wrong here, it only stays longer.
    pub(super) async fn close_worktree(&self, worktree: &WorktreeRef, is_on_hub: bool) {
        // One that was never used has no record any more.
        let Ok(mut worktree) = self.open_worktree(worktree).await else { return };
        let closed = if is_on_hub {
            worktree.release(self.worker.config.keep).await
        } else {
            worktree.hold().await
        };
        if let Err(error) = closed {
            tracing::warn!("cannot close the worktree of {}: {error:#}", self.id);
        }
    }

    async fn take(&self, worktree: &WorktreeRef) -> Result<Option<Taken>> {
        if let Some(taken) = self.entry().taken {
            return Ok(Some(taken));
        }
        let mut worktree = self.open_worktree(worktree).await?;
        let (inputs, title) = match self.read(self.id).await {
            Ok(detail) => {
                (self.output_dir(Some(&worktree)).received(&detail.task).await, detail.task.title)
            }
            Err(_) => (Vec::new(), format!("Task {}", self.id).into()),
        };
        let message = format!(
            "{}\n\nAgent-Bridge-Task: {}\n",
            title.replace(char::is_control, " ").trim(),
            self.id
        );
        let taken = tokio::time::timeout(GIT_TIMEOUT, worktree.take(&message, &inputs));
        let taken = taken.await.context("git did not finish")??;
        self.record(|entry| match &taken {
            Some(_) => entry.taken.clone_from(&taken),
            None => entry.worktree = None,
        })
        .await;
        Ok(taken)
    }

    /// Uploads the patch and the bundle, through any outage of the hub.
    async fn send(&self, change: &NewChange) -> Result<NewChange> {
        let (repository, scratch, entry) =
            (self.repository().await?, self.worker.journal.scratch(), self.entry());
        let mut change = change.clone();
        if change.files_changed > 0 {
            let patch = repository.patch(&change, &format!("{}.patch", self.id), &scratch).await?;
            change.patch = Some(self.worker.upload(patch.path()).await?.id.to_string());
            let (files, check) = (
                repository.changed_files(&change.base, &change.head).await?,
                &self.worker.config.steps.check,
            );
            change.touches_tests = files.iter().any(|file| touches::is_test(file));
            change.touches_check = check.as_ref().is_some_and(|check| {
                files.iter().any(|it| touches::is_script_of(check, repository.prefix(), it))
            });
            change.check = match entry.verification.check {
                Some(Opinion::Good) => Some(Check::Passed),
                Some(Opinion::Bad(_)) => Some(Check::Failed),
                Some(Opinion::Missing(_)) | None => None,
            };
        }
        // It is only another view of the work, so the change does without it if need be.
        change.whole_patch = self.send_whole_patch(&change).await.unwrap_or_else(|error| {
            tracing::debug!("{} has no patch of its whole branch: {error:#}", self.id);
            None
        });
        // A journal of format 1 has only the start.
        let known = if entry.bases.is_empty() { Vec::from_iter(entry.start) } else { entry.bases };
        if let Some(bundle) = repository
            .bundle(&change.head, &known, &format!("{}.bundle", self.id), &scratch)
            .await?
        {
            change.bundle = Some(self.worker.upload(bundle.path()).await?.id.to_string());
        }
        Ok(change)
    }

    /// Uploads all that a follow-up and the tasks before it have changed together.
    async fn send_whole_patch(&self, change: &NewChange) -> Result<Option<String>> {
        let mut task = self.read(self.id).await?.task;
        let (stack, mut base) = (task.stack(), None);
        while let Some(earlier) = task.follows {
            let layer = stack.iter().find(|layer| layer.task == earlier);
            base = layer.map(|it| it.change.base.clone()).or(base);
            task = self.read(earlier).await?.task;
        }
        let Some(base) = base else { return Ok(None) };
        let whole = NewChange { base, ..change.clone() };
        let (name, scratch) = (format!("{}.whole.patch", self.id), self.worker.journal.scratch());
        let patch = self.repository().await?.patch(&whole, &name, &scratch).await?;
        Ok(Some(self.worker.upload(patch.path()).await?.id.to_string()))
    }
}
