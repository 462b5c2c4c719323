//! Starts a turn when something waits for an idle conversation, and tells the hub how that
//! conversation is doing. No MCP notification reaches a model, so without this a person would have
//! to nudge every receiver.

mod route;
mod schedule;
mod summons;

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use bridge_client::Link;
use bridge_protocol::{
    Accepts, AgentStatus, InboxId, Name, Time,
    params::{Beat, UpdateStatus},
};
use bridge_providers::hooks::Moment;
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use self::schedule::{Errands, Next, Schedule};
pub(crate) use self::{route::Routes, summons::Summons};
use crate::WakeConfig;

/// How often Claude Code's own account of its turn, or the gateway's, is read, with and without a wake held back.
const EAGER_LOOK: Duration = Duration::from_millis(100);
const IDLE_LOOK: Duration = Duration::from_secs(2);

pub(crate) struct Waker {
    pub(crate) routes: Routes,
    link: Arc<Link>,
    schedule: Mutex<Schedule>,
    /// Signalled when something on this machine has changed.
    stirred: Notify,
}

/// A tool call under way. No wake is sent during one, because its result may hold the news.
pub(crate) struct Calling<'a>(&'a Waker);

/// What the hub is told of the conversation.
#[derive(Clone, PartialEq)]
struct Report {
    status: AgentStatus,
    attention: Option<&'static str>,
    route: Option<&'static str>,
    accepts: Option<Accepts>,
}

impl Waker {
    pub(crate) fn new(link: Arc<Link>, routes: Routes, config: WakeConfig) -> Self {
        Self { routes, link, schedule: Mutex::new(Schedule::new(config)), stirred: Notify::new() }
    }

    /// Whether ending its turn is a safe way for the model to wait.
    pub(crate) fn can_be_relied_on(&self) -> bool {
        self.routes.name().is_some() && self.schedule.lock().attention(Instant::now()).is_none()
    }

    pub(crate) fn begin_call(&self) -> Calling<'_> {
        self.change(Schedule::begin_call);
        Calling(self)
    }

    /// A result is on its way to the model with these entries. `is_whole_inbox` is a fetch that a
    /// wake asks for, whatever it had room for.
    pub(crate) fn fetched(&self, read: &[InboxId], is_whole_inbox: bool) {
        self.change(|schedule| schedule.fetched(read, is_whole_inbox));
    }

    /// Takes note of a hook, and returns what the model should be told there. It answers from
    /// memory, so a hook never waits for the hub.
    pub(crate) fn hook(&self, moment: Moment, is_ours: bool) -> Option<Summons> {
        let may_prolong = self.routes.prolongs_turns();
        self.change(|schedule| schedule.hook(moment, is_ours, may_prolong, Instant::now()))
    }

    pub(crate) fn stir(&self) {
        self.stirred.notify_one();
    }

    pub(crate) async fn run(&self) {
        let mut changes = self.link.changes();
        let (mut reported, mut is_stale) = (None, true);
        loop {
            let connection = {
                let latest = changes.borrow_and_update();
                // This marks news as seen, so it must count even if something else ended the wait.
                is_stale |= latest.has_changed();
                *latest
            };
            let own_account = self.routes.is_in_turn();
            let screen = self.routes.screen();
            let Errands { working, pause } =
                self.schedule.lock().take_errands(own_account, screen, Instant::now());
            if is_stale || working {
                let beat = self.link.try_call(Beat { working, detail: true }).await;
                is_stale = beat.is_err();
                self.schedule
                    .lock()
                    .set_unread(beat.ok().and_then(|beat| beat.detail).map(|it| it.unread));
            }
            let (has_route, is_obstructed) =
                (self.routes.name().is_some(), self.routes.is_obstructed());
            let next = self.schedule.lock().next(has_route, is_obstructed, Instant::now());
            if let Next::Wake { summons, is_retry } = &next {
                self.routes.send(summons, *is_retry).await;
            }
            let report = (connection, self.report());
            if reported.as_ref() != Some(&report) || pause.is_some() {
                reported = self.send(&report.1, pause).await.then_some(report);
            }
            let look_again = match next {
                Next::Wake { .. } => Some(Duration::ZERO),
                Next::Held if own_account.is_some() => Some(EAGER_LOOK),
                Next::Held => Some(IDLE_LOOK),
                Next::After(delay) => Some(delay.min(IDLE_LOOK)),
                Next::Nothing
                    if own_account.is_some() || is_stale || self.routes.is_in_window() =>
                {
                    Some(IDLE_LOOK)
                }
                Next::Nothing => self.schedule.lock().needs_watching().then_some(IDLE_LOOK),
            };
            tokio::select! {
                _ = changes.changed() => is_stale = true,
                () = self.stirred.notified() => {}
                () = tokio::time::sleep(look_again.unwrap_or_default()), if look_again.is_some() => {}
            }
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Schedule) -> T) -> T {
        let outcome = change(&mut self.schedule.lock());
        self.stir();
        outcome
    }

    fn report(&self) -> Report {
        let schedule = self.schedule.lock();
        Report {
            status: schedule.status(),
            attention: schedule.attention(Instant::now()),
            route: self.routes.name().filter(|_| !schedule.has_failed()),
            accepts: self.routes.is_late_one_shot().then_some(Accepts::Replies),
        }
    }

    /// Returns whether the hub got it.
    async fn send(&self, report: &Report, pause: Option<Duration>) -> bool {
        let update = UpdateStatus {
            // Where the proxy cannot tell, a status that the model set itself is left alone.
            status: Some(report.status).filter(|_| self.routes.is_known_cli()),
            attention: report.attention.and_then(|text| text.parse().ok()),
            wake: Name::nearest(report.route.unwrap_or("off")),
            paused_until: pause.map(|length| match length {
                Duration::ZERO => Time::UNIX_EPOCH,
                length => Time::from(SystemTime::now()) + length,
            }),
            accepts: report.accepts,
        };
        self.link.try_call(update).await.is_ok()
    }
}

impl Drop for Calling<'_> {
    fn drop(&mut self) {
        self.0.change(|schedule| schedule.end_call(Instant::now()));
    }
}
