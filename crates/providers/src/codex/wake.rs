//! Codex as a proxy's client. All the threads of a directory share one proxy, and each is woken by
//! `codex queue`.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use serde_json::{Map, Value};

use super::{Codex, PROGRAM, hooks};
use crate::{
    hooks::EventNames,
    mcp_client::{McpClient, Thread, WakeRoute},
    parent::ParentProcess,
};

const QUEUE_TIMEOUT: Duration = Duration::from_secs(20);

struct Queue {
    thread: String,
}

#[async_trait]
impl McpClient for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn hook_events(&self) -> EventNames {
        hooks::EVENTS
    }

    fn is_one_shot(&self, parent: &ParentProcess) -> bool {
        parent.runs_with(PROGRAM, &["exec", "e", "review"])
    }

    fn has_threads(&self) -> bool {
        true
    }

    fn thread_of_call<'a>(&self, meta: &'a Map<String, Value>) -> Option<Thread<'a>> {
        let id = meta.get("threadId")?.as_str().filter(|id| !id.is_empty())?;
        let turn = meta.get("x-codex-turn-metadata");
        Some(Thread { id, is_one_shot: turn.is_some_and(|turn| turn["turn_trigger"] == "exec") })
    }

    /// A hook cannot answer, because Codex shows its dialog only once the hook has ended.
    #[cfg(unix)]
    async fn find_dialog(
        &self,
        thread: &str,
    ) -> anyhow::Result<Option<Box<dyn crate::mcp_client::Dialog>>> {
        super::daemon::find_dialog(thread).await
    }

    fn wake_route(&self, thread: Option<&str>) -> Option<Arc<dyn WakeRoute>> {
        Some(Arc::new(Queue { thread: thread?.into() }))
    }
}

#[async_trait]
impl WakeRoute for Queue {
    fn name(&self) -> &'static str {
        "codex-queue"
    }

    /// Starts a turn in the thread, after the running one if there is one.
    async fn send(&self, text: &str) -> anyhow::Result<()> {
        let mut command = bridge_process::program(PROGRAM);
        command.args(["queue", "--thread", &self.thread, "--message", text]);
        let output = bridge_process::capture_within(QUEUE_TIMEOUT, &mut command, &[]).await;
        let output = output.context("cannot run `codex queue`")?;
        ensure!(
            output.status.success(),
            "`codex queue` failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(())
    }
}
