//! Starts a turn when something waits for an idle conversation, and tells the hub how that
//! conversation is doing. No MCP notification reaches a model, so without this a person would have
//! to nudge every receiver.

mod message;
mod route;
mod schedule;

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use bridge_client::Link;
use bridge_protocol::{
    Accepts, AgentStatus, InboxId, Name, Time,
    params::{Beat, UpdateStatus},
};
use bridge_providers::hooks::Event;
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};
use tokio_util::sync::CancellationToken;

use self::schedule::{Next, Schedule, Unreported};
pub(crate) use self::{message::WakeMessage, route::Routes};
use crate::WakeConfig;

/// How often the CLI's own state, or its screen, is read while a wake waits for the turn to end.
const FAST_POLL: Duration = Duration::from_millis(100);
/// How often anything else is checked that can change without a signal.
const SLOW_POLL: Duration = Duration::from_secs(2);

pub(crate) struct Waker {
    pub(crate) routes: Routes,
    link: Arc<Link>,
    schedule: Mutex<Schedule>,
    /// Signalled when something on this machine has changed.
    changed: Notify,
    /// Cancelled when the latest dialog no longer shows.
    dialog_gone: Mutex<CancellationToken>,
}

/// A tool call under way. No wake is sent during a call, because its result may hold the news.
pub(crate) struct CallGuard<'a>(&'a Waker);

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
        let (changed, dialog_gone) = Default::default();
        Self { routes, link, schedule: Mutex::new(Schedule::new(config)), changed, dialog_gone }
    }

    /// Whether ending its turn is a safe way for the model to wait.
    pub(crate) fn can_be_relied_on(&self) -> bool {
        self.routes.name().is_some() && self.schedule.lock().attention(Instant::now()).is_none()
    }

    pub(crate) fn begin_call(&self) -> CallGuard<'_> {
        self.change(Schedule::begin_call);
        CallGuard(self)
    }

    /// Notes that a result with these inbox entries is on its way to the model. `is_whole_inbox` marks
    /// the fetch that a wake asks for, which answers that wake even if not every entry fitted.
    pub(crate) fn on_fetch(&self, read: &[InboxId], is_whole_inbox: bool) {
        self.change(|schedule| schedule.on_fetch(read, is_whole_inbox));
    }

    /// Takes in a hook's event, and returns what the hook should tell the model. It answers from
    /// memory, so a hook never waits for the hub. `is_ours` marks a prompt that is a wake, or a tool that
    /// is ours, either of which has told the model already.
    pub(crate) fn on_hook(&self, event: Event, is_ours: bool) -> Option<WakeMessage> {
        if event == Event::Dialog {
            std::mem::take(&mut *self.dialog_gone.lock()).cancel();
        }
        let may_prolong = self.routes.prolongs_turns();
        self.change(|schedule| schedule.on_hook(event, is_ours, may_prolong, Instant::now()))
    }

    /// Is cancelled when the dialog that shows now has closed, or has given way to another.
    pub(crate) fn dialog_gone(&self) -> CancellationToken {
        self.dialog_gone.lock().clone()
    }

    pub(crate) fn close_dialog(&self) {
        self.change(Schedule::close_dialog);
    }

    /// Holds a waiting hook until a wake is sent through it. Returns `None` if that will never happen,
    /// as when a newer hook has taken its place.
    pub(crate) async fn wait_for_wake(&self) -> Option<WakeMessage> {
        let wake = self.routes.add_waiting_hook()?;
        self.changed.notify_one();
        wake.await.ok()
    }

    /// Wakes the conversation and reports on it, for as long as this future is polled.
    pub(crate) async fn run(&self) {
        let mut changes = self.link.changes();
        let mut is_inbox_stale = true;
        let mut reported = None;
        loop {
            let connection = {
                let latest = changes.borrow_and_update();
                // This marks news as seen, so it must count even if something else ended the wait.
                is_inbox_stale |= latest.has_changed();
                *latest
            };
            let is_in_turn = self.routes.is_in_turn();
            let Unreported { working, pause } = self.observe(is_in_turn);
            if is_inbox_stale || working {
                is_inbox_stale = !self.refresh_inbox(working).await;
            }
            let next = self.wake_if_due().await;

            // A new connection has to be told again, even if nothing else has changed.
            let report = (connection, self.report());
            if reported.as_ref() != Some(&report) || pause.is_some() {
                reported = self.send_report(&report.1, pause).await.then_some(report);
            }

            let delay = self.poll_delay(&next, is_in_turn.is_some(), is_inbox_stale);
            tokio::select! {
                _ = changes.changed() => is_inbox_stale = true,
                () = self.changed.notified() => {}
                () = tokio::time::sleep(delay.unwrap_or_default()), if delay.is_some() => {}
            }
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Schedule) -> T) -> T {
        let outcome = self.change_quietly(change);
        self.changed.notify_one();
        outcome
    }

    fn change_quietly<T>(&self, change: impl FnOnce(&mut Schedule) -> T) -> T {
        let mut schedule = self.schedule.lock();
        let had_dialog = schedule.has_dialog();
        let outcome = change(&mut schedule);
        if had_dialog && !schedule.has_dialog() {
            self.dialog_gone.lock().cancel();
        }
        outcome
    }

    fn observe(&self, is_in_turn: Option<bool>) -> Unreported {
        let (screen, shows_dialog) = (self.routes.screen(), self.routes.shows_dialog());
        self.change_quietly(|schedule| {
            if shows_dialog == Some(false) {
                schedule.observe_no_dialog(Instant::now());
            }
            schedule.observe(is_in_turn, screen, Instant::now());
            schedule.take_unreported()
        })
    }

    /// Sends a heartbeat, whose reply lists the unread news. Returns whether the hub answered.
    async fn refresh_inbox(&self, working: bool) -> bool {
        let reply = self.link.try_call(Beat { working, detail: true }).await;
        let has_answered = reply.is_ok();
        let detail = reply.ok().and_then(|reply| reply.detail);
        self.schedule.lock().set_unread(detail.map(|detail| detail.unread));
        has_answered
    }

    async fn wake_if_due(&self) -> Next {
        let has_route = self.routes.name().is_some();
        let is_obstructed = self.routes.is_obstructed();
        let next = self.schedule.lock().next(has_route, is_obstructed, Instant::now());
        if let Next::Wake { message, is_retry } = &next {
            self.routes.send(message, *is_retry).await;
        }
        next
    }

    /// How long to wait for a signal before checking again, or `None` if only a signal can change
    /// anything. `is_turn_polled` says that the CLI or its screen tells whether a turn runs.
    fn poll_delay(
        &self,
        next: &Next,
        is_turn_polled: bool,
        is_inbox_stale: bool,
    ) -> Option<Duration> {
        match next {
            Next::Wake { .. } => Some(Duration::ZERO),
            Next::Held if is_turn_polled => Some(FAST_POLL),
            Next::Held => Some(SLOW_POLL),
            Next::After(delay) => Some(SLOW_POLL.min(*delay)),
            Next::Nothing => {
                let must_poll = is_turn_polled
                    || is_inbox_stale
                    || self.routes.is_in_window()
                    || self.schedule.lock().can_change_with_time();
                must_poll.then_some(SLOW_POLL)
            }
        }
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

    /// Returns whether the hub got the report.
    async fn send_report(&self, report: &Report, pause: Option<Duration>) -> bool {
        let update = UpdateStatus {
            // Where the proxy cannot tell, a status that the model set itself is left alone.
            status: Some(report.status).filter(|_| self.routes.can_see_turns()),
            attention: report.attention.and_then(|text| text.parse().ok()),
            wake: Name::nearest(report.route.unwrap_or("off")),
            paused_until: pause.map(|length| match length {
                Duration::ZERO => Time::UNIX_EPOCH,
                length => Time::from(SystemTime::now()) + length,
            }),
            accepts: report.accepts,
            commits: None,
            branch: None,
        };
        self.link.try_call(update).await.is_ok()
    }
}

impl Drop for CallGuard<'_> {
    fn drop(&mut self) {
        self.0.change(|schedule| schedule.end_call(Instant::now()));
    }
}
