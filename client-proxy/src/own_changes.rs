//! What a conversation has changed in its checkout while it held a task, which its result then tells.

use std::{collections::HashMap, path::Path};

use bridge_protocol::{AgentId, Task, TaskId, TaskStatus, params::Update};
use bridge_workspace::{CheckoutState, Repository};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;

/// A task that ends elsewhere is never removed, so the oldest go.
const MAX_TASKS: usize = 32;

#[derive(Default)]
pub(crate) struct OwnChanges(Mutex<HashMap<TaskId, (Repository, CheckoutState)>>);

impl OwnChanges {
    /// Notes the checkout for each task in a reply that is given to `me`, and is shown for the first time.
    pub(crate) async fn observe(&self, reply: &Value, me: Option<AgentId>, dir: &Path) {
        let shown = reply["tasks"].as_array().into_iter().flatten().chain([reply]);
        let own = shown.filter(|it| me.is_some_and(|me| it["to_agent"] == me.to_string()));
        let open =
            own.filter_map(|it| Task::deserialize(it).ok()).filter(|it| !it.status.has_ended());
        for id in open.map(|task| task.id).take(MAX_TASKS).collect::<Vec<_>>() {
            if !self.0.lock().await.contains_key(&id) {
                self.begin(id, dir).await;
            }
        }
    }

    /// Adds the branch and the files to an outcome's result, if anything has changed.
    pub(crate) async fn complete(&self, update: &mut Update) {
        if !matches!(update.status, Some(TaskStatus::Done | TaskStatus::Failed)) {
            return;
        }
        let tasks = self.0.lock().await;
        let Some((repository, before)) = tasks.get(&update.task_id) else { return };
        let files = repository.files_changed_since(before).await.unwrap_or_default();
        let Some(files) = bridge_text::list_some(files) else { return };
        let branch = repository.branch().await.ok().flatten();
        let place = branch.map_or("a detached HEAD".into(), |name| format!("the branch {name}"));
        let result = update.result.as_deref().unwrap_or_default();
        let told = format!("{result}\n\n[Changed in its own checkout, on {place}: {files}]");
        update.result = told.trim_start().parse().ok().or(update.result.take());
    }

    async fn begin(&self, id: TaskId, dir: &Path) {
        let look = async {
            let repository = Repository::open(&bridge_disk::canonical(dir)?).await?;
            anyhow::Ok((repository.clone(), repository.state().await?))
        };
        let Ok(Ok(state)) = tokio::time::timeout(crate::QUICK_CALL_TIMEOUT, look).await else {
            return;
        };
        let mut tasks = self.0.lock().await;
        if let Some(oldest) = tasks.keys().min().copied().filter(|_| tasks.len() >= MAX_TASKS) {
            tasks.remove(&oldest);
        }
        tasks.insert(id, state);
    }
}
