//! Getting a job's log to the hub, in batches.

use std::{convert::Infallible, time::Duration};

use bridge_protocol::{
    ErrorKind, LogKind, TaskDetail,
    params::{AppendLog, GetTask},
};
use tokio::time::sleep;

use super::Job;

/// The least time between two batches, so that a flood costs the hub little.
const BATCH_PERIOD: Duration = Duration::from_millis(100);

impl Job {
    pub(super) fn log(&self, kind: LogKind, text: String) {
        self.log.lock().add(kind, text, chrono::Utc::now());
        self.has_logged.notify_one();
    }

    pub(super) fn log_status(&self, text: impl Into<String>) {
        self.log(LogKind::Status, text.into());
    }

    pub(super) async fn keep_sending_log(&self) -> Infallible {
        loop {
            if self.send_batch().await == Sent::Nothing {
                self.has_logged.notified().await;
            } else {
                sleep(BATCH_PERIOD).await;
            }
        }
    }

    /// Sends all that is left, unless the hub is away.
    pub(super) async fn send_log(&self) {
        while self.send_batch().await == Sent::Batch {}
    }

    pub(super) fn continue_log(&self, task: &TaskDetail) {
        self.log.lock().continue_after(task.log.last().map_or(0, |line| line.seq));
    }

    async fn send_batch(&self) -> Sent {
        // A job that began while the hub was away does not know where the hub's log ends.
        if !self.log.lock().is_continued() {
            let get = GetTask { task_id: self.id, offset: None, peek: true };
            let Ok(task) = self.worker.link.try_call(get).await else { return Sent::HubAway };
            self.continue_log(&task);
        }
        let lines = self.log.lock().batch();
        let Some(last_seq) = lines.last().map(|line| line.seq) else { return Sent::Nothing };
        match self.worker.link.try_call(AppendLog { task_id: self.id, lines }).await {
            Err(error) if error.kind == ErrorKind::Unavailable => return Sent::HubAway,
            Err(error) => tracing::debug!("the hub refuses the log of {}: {error}", self.id),
            Ok(_) => {}
        }
        self.log.lock().confirm(last_seq);
        Sent::Batch
    }
}

#[derive(PartialEq)]
enum Sent {
    Batch,
    Nothing,
    HubAway,
}
