//! What a worker's runs have cost today, in UTC. The journal has it, so it outlasts a restart.

use std::path::PathBuf;

use bridge_protocol::Time;
use chrono::{Days, NaiveTime, Utc};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::journal::Journal;

pub(crate) struct DailySpending(watch::Sender<Day>);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Day {
    ends_at: Time,
    usd: f64,
    /// The hub has the worker as paused for its budget.
    is_paused: bool,
}

impl DailySpending {
    pub(crate) async fn load(journal: &Journal) -> Self {
        Self(watch::Sender::new(journal.read(path(journal)).await.unwrap_or_default()))
    }

    pub(crate) async fn add(&self, journal: &Journal, usd: f64) {
        if usd > 0.0 {
            self.change(journal, |day| day.add(usd, Utc::now())).await;
        }
    }

    pub(crate) fn has_reached(&self, budget: f64) -> bool {
        self.0.borrow().has_reached(budget, Utc::now())
    }

    /// Waits until the budget is spent, and returns when that day ends.
    pub(crate) async fn reached(&self, budget: f64) -> Time {
        let mut days = self.0.subscribe();
        let day = days.wait_for(|day| day.has_reached(budget, Utc::now())).await;
        day.expect("the sender is borrowed here").ends_at
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.0.borrow().is_paused
    }

    pub(crate) async fn set_paused(&self, journal: &Journal, is_paused: bool) {
        self.change(journal, |day| day.is_paused = is_paused).await;
    }

    /// Gives the rest of the day a whole budget again.
    pub(crate) async fn reset(&self, journal: &Journal) {
        self.change(journal, |day| *day = Day::default()).await;
    }

    async fn change(&self, journal: &Journal, change: impl FnOnce(&mut Day)) {
        self.0.send_modify(change);
        let saved = journal.store(path(journal), &*self.0.borrow());
        saved.await;
    }
}

impl Day {
    fn add(&mut self, usd: f64, now: Time) {
        if self.ends_at <= now {
            let midnight = (now.date_naive() + Days::new(1)).and_time(NaiveTime::MIN).and_utc();
            (self.ends_at, self.usd) = (midnight, 0.0);
        }
        self.usd += usd;
    }

    fn has_reached(&self, budget: f64, now: Time) -> bool {
        self.usd >= budget && now < self.ends_at
    }
}

fn path(journal: &Journal) -> PathBuf {
    journal.dir().join("spent-today")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_days_spending_ends_at_midnight() {
        let [evening, midnight] =
            ["2027-01-31T23:59:59Z", "2027-02-01T00:00:00Z"].map(|it| it.parse().unwrap());
        let mut day = Day::default();
        day.add(3.0, evening);
        day.add(2.0, evening);
        assert!(day.has_reached(5.0, evening) && !day.has_reached(5.0, midnight));
        day.add(4.0, midnight);
        assert!(day.has_reached(4.0, midnight) && !day.has_reached(5.0, midnight));
    }
}
