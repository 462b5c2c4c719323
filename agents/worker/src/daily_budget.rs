//! Pausing a worker whose daily budget is spent. The tasks that it has started go on to their end.

use std::convert::Infallible;

use bridge_protocol::Error;

use crate::worker::{PauseEnd, Worker};

impl Worker {
    pub(crate) async fn keep_daily_budget(&self) -> Result<Infallible, Error> {
        let Self { config, daily_spending: spending, journal, obstacles, .. } = self;
        let budget = config.daily_budget_usd.unwrap_or(f64::INFINITY);
        // Its owner may have raised the budget since the worker last ran.
        if spending.is_paused() && !spending.has_reached(budget) {
            self.set_pause(chrono::DateTime::UNIX_EPOCH).await?;
            spending.set_paused(journal, false).await;
        }
        loop {
            let midnight = spending.reached(budget).await;
            let _obstacle = obstacles.raise(&format!(
                "its daily budget of ${budget} is spent. It goes on at midnight UTC, or when it is resumed."
            ));
            spending.set_paused(journal, true).await;
            match self.pause(midnight).await? {
                PauseEnd::Resumed => spending.reset(journal).await,
                PauseEnd::RanOut => spending.set_paused(journal, false).await,
            }
        }
    }
}
