//! What a job has used, for the day's budget and for the hub.

use std::{convert::Infallible, time::Duration};

use bridge_protocol::{RanWith, Usage, params::Update};
use bridge_providers::driver::Spending;

use super::Job;
use crate::entry::Entry;

/// The least time between two reports, each of which rewrites the task.
const REPORT_PERIOD: Duration = Duration::from_secs(2);

impl Job {
    /// Records the task's new total, of which the growth counts towards the day's budget.
    pub(super) async fn record_spending(&self, spent: Spending, meter: Option<Spending>) {
        let before = self
            .record(|entry| {
                entry.meter = meter.or(entry.meter);
                std::mem::replace(&mut entry.spending, spent)
            })
            .await;
        self.has_spent.notify_one();
        self.worker.spend(spent.cost_usd.unwrap_or(0.0) - before.cost_usd.unwrap_or(0.0)).await;
    }

    /// A report that is lost is made good by the next, or by the outcome.
    pub(super) async fn keep_reporting_usage(&self) -> Infallible {
        loop {
            self.has_spent.notified().await;
            if let Err(error) = self.worker.link.try_call(self.usage_update()).await {
                tracing::debug!("the hub does not have the usage of {}: {error}", self.id);
            }
            tokio::time::sleep(REPORT_PERIOD).await;
        }
    }

    pub(super) fn usage_update(&self) -> Update {
        let Entry { provider, model, spending, .. } = self.entry();
        let Spending { input_tokens, output_tokens, cost_usd } = spending;
        let provider = provider.or(self.is_command().then(|| RanWith::COMMAND.into()));
        Update {
            usage: Some(Usage { input_tokens, output_tokens, cost_usd })
                .filter(|it| *it != Usage::default()),
            ran_with: provider.map(|provider| RanWith { provider, model }),
            ..self.update()
        }
    }
}
