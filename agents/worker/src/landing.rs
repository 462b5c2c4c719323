//! Getting a task's change into a checkout. The commands `apply`, `merge` and `pr` do that, and so does a
//! worker that a person has asked to.

mod merge;
mod pull_request;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bridge_client::Rest;
use bridge_protocol::{Change, Check, File, Layer, Task, TaskId};
use bridge_workspace::{MissingCommit, Repository};

pub use self::merge::{Checker, MergeOptions};

pub struct Landing {
    hub: Rest,
    pub repository: Repository,
    pub task: Task,
    /// The task's change, after those that it was built on.
    pub stack: Vec<Layer>,
}

impl Landing {
    /// Brings the commits into the repository, and moves nothing.
    pub async fn fetch(hub: Rest, repository: Repository, id: TaskId) -> Result<Self> {
        let task = hub.task(id).await?.task;
        ensure!(task.status.has_ended(), "{id} is still {}, and has no change yet", task.status);
        let mut landing = Self { hub, repository, stack: task.stack(), task };
        if landing.task.change.is_none() {
            landing.stack = vec![landing.layer_of_patch().await?];
            return Ok(landing);
        }
        ensure!(landing.stack.iter().any(|it| !it.change.is_empty()), "task {id} changed nothing");
        match landing.fetch_stack().await {
            // The worker's branch has commits that never left its machine, but the patch may do without those.
            Err(error)
                if error.is::<MissingCommit>()
                    && landing.stack.len() == 1
                    && landing.task.sent.is_none() =>
            {
                landing.stack = vec![landing.layer_of_patch().await.map_err(|_| error)?];
            }
            fetched => fetched?,
        }
        Ok(landing)
    }

    async fn fetch_stack(&mut self) -> Result<()> {
        for layer in &mut self.stack {
            self.hub.fetch_layer(&self.repository, layer, Duration::ZERO).await?;
            // The task has a copy from when it was sent. The original may be gone, or another person's.
            if let Ok(original) = self.hub.task(layer.task).await {
                layer.change.review = original.task.change.and_then(|it| it.review);
            }
        }
        Ok(())
    }

    async fn layer_of_patch(&self) -> Result<Layer> {
        let Task { id, title, change, .. } = &self.task;
        let file = patch_of(&self.task).with_context(|| format!("task {id} has no change"))?;
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("patch");
        self.hub.download(file, &path, Duration::ZERO).await?;
        let made = self.repository.commit_patch(&path, &format!("{title}\n")).await;
        let made = made.with_context(|| {
            format!("the patch of {id} does not fit this checkout's last commit")
        })?;
        // It was checked, if at all, on another tree.
        let check = change.as_ref().and_then(|it| it.check).filter(|it| *it == Check::Failed);
        Ok(Layer {
            task: *id,
            title: title.clone(),
            change: Change { check, ..made.into() },
            sent: None,
            files: Vec::new(),
        })
    }
}

/// The patch of the task's change. An agent with no worktree may have attached one by hand.
pub fn patch_of(task: &Task) -> Option<&File> {
    let mut files = task.files.iter();
    if let Some(change) = &task.change {
        return files.rfind(|file| Some(file.id) == change.patch);
    }
    let holder = task.to_agent.map(|id| id.to_string());
    let is_patch = |name: &str| {
        (name.ends_with(".patch") || name.ends_with(".diff"))
            && !name.ends_with(Change::REFUSED_PATCH)
    };
    files.rfind(|file| file.from == holder && is_patch(&file.name))
}
