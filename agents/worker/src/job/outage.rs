//! Waiting out what is no fault of the task's: a spent quota, a vendor that is away, or a full disk.

use bridge_protocol::{Error, Task, Time};
use bridge_text::Excerpt;
use tokio::time::sleep;

use super::Job;
use crate::worker::{CLOCK_PERIOD, PauseEnd, Worker};

const REASON_BYTES: usize = 2 << 10;

impl Job {
    /// Stops the worker from taking tasks, and tells this one's sender why it waits.
    pub(super) async fn report_obstacle(&self, reason: &str, outlook: &str) {
        let reason = self.shortened(reason);
        *self.obstacle.lock() = Some(self.worker.obstacles.raise(&reason));
        self.tell_sender(&format!("The worker cannot work: {reason}. {outlook}")).await;
    }

    pub(super) async fn wait_out_outage(&self, until: Time, task: &Task) -> Result<(), Error> {
        let Worker { config, outages, .. } = &*self.worker;
        let reason = self.entry().outage.unwrap_or("its quota is used up".into());
        let engine = self.engine().unwrap_or(&config.engines[0]);
        outages.begin(engine, until);
        let may_change_provider =
            self.entry().is_unread && task.provider.is_none() && task.model.is_none();
        let outlook = |end: Time| format!("It goes on at {}.", end.format("%FT%TZ"));

        let mut has_told = false;
        while outages.end_of(engine).is_some() {
            if let Some(first_end) = outages.first_end_of_all(&config.engines) {
                self.report_obstacle(
                    &reason,
                    &outlook(if may_change_provider { first_end } else { until }),
                )
                .await;
                let _loan = self.slot.lend();
                if self.worker.pause(first_end).await? == PauseEnd::Resumed {
                    outages.end_all();
                }
            } else if may_change_provider {
                self.log_status("Its agent had not begun, so the task goes to another provider.");
                let mut entry = self.entry.lock();
                (entry.provider, entry.conversation, entry.is_running) = (None, None, false);
                break;
            } else {
                if !has_told {
                    let (title, reason) = (engine.title(), self.shortened(&reason));
                    self.tell_sender(&format!("{title} cannot work: {reason}. {}", outlook(until)))
                        .await;
                }
                self.obstacle.lock().take();
                let _loan = self.slot.lend();
                sleep(CLOCK_PERIOD).await;
            }
            has_told = true;
        }
        self.record(|entry| (entry.outage_until, entry.outage) = (None, None)).await;
        Ok(())
    }

    fn shortened(&self, reason: &str) -> String {
        Excerpt::of(
            &self.log.lock().secrets.redact(reason.trim_end_matches('.').into()),
            REASON_BYTES,
        )
    }
}
