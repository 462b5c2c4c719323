//! Decides when to wake a conversation. It does no I/O and reads no clock: the time is passed in.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    time::Duration,
};

use bridge_protocol::{AgentStatus, InboxId, News};
use bridge_providers::{QUOTA_PAUSE, gateway::Status, hooks::Event};
use tokio::time::Instant;

use super::message::WakeMessage;
use crate::WakeConfig;

const HOUR: Duration = Duration::from_secs(60 * 60);
/// How often one piece of news is announced before waking counts as failed.
const MAX_TRIES: u32 = 3;
/// For this long after a tool call the model is probably still at work, whatever else is known.
const QUIET_AFTER_CALL: Duration = Duration::from_millis(300);
/// For this long after a hook, the CLI's own state and its screen may still show the turn before.
const OBSERVATION_LAG: Duration = Duration::from_millis(900);
/// A turn that fails can end without a hook, so a turn that is silent for this long is taken to be over.
const SILENT_TURN_TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// How often a busy screen is reported to the hub as a sign of work.
const BUSY_SCREEN_INTERVAL: Duration = Duration::from_secs(30);

const DIALOG: &str = "A permission dialog is waiting for an answer.";
const HOURLY_LIMIT: &str =
    "Work is waiting, but this hour's wakes are used up (BRIDGE_WAKES_PER_HOUR).";
const FAILED: &str = "Waking failed: work is waiting, and the model did not fetch it.";

type Entry = (InboxId, News);

/// What to do now about the news that waits.
#[derive(Debug, PartialEq)]
pub(super) enum Next {
    Wake {
        message: WakeMessage,
        is_retry: bool,
    },
    /// A wake waits for the turn or the tool call to end, or for the prompt to be free.
    Held,
    After(Duration),
    Nothing,
}

/// What the hub has yet to hear.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Unreported {
    /// There was a sign of work.
    pub(super) working: bool,
    /// How long the agent should get no new tasks. Zero ends a pause.
    pub(super) pause: Option<Duration>,
}

pub(super) struct Schedule {
    config: WakeConfig,

    /// The unread news that is worth a wake. It is `None` while the hub is away, when a fetch would fail.
    unread: Option<Vec<Entry>>,
    /// How many wakes have named each entry.
    tries: HashMap<InboxId, u32>,
    /// The entries that the model has seen, though perhaps not whole.
    fetched: HashSet<InboxId>,
    /// The entries that a hook has mentioned in the present turn.
    mentioned: HashSet<InboxId>,
    /// The wakes of the last hour, oldest first.
    wakes: VecDeque<Instant>,
    messages_made: u64,
    has_failed: bool,

    /// `None` until a hook, the CLI or its screen has told.
    is_in_turn: Option<bool>,
    /// The last hook or the end of the last turn, from which silence and retries are counted.
    active_at: Option<Instant>,
    has_dialog: bool,
    running_calls: usize,
    call_ended_at: Option<Instant>,
    paused_until: Option<Instant>,

    unreported: Unreported,
}

impl Schedule {
    pub(super) fn new(config: WakeConfig) -> Self {
        Self {
            config,
            unread: None,
            tries: HashMap::new(),
            fetched: HashSet::new(),
            mentioned: HashSet::new(),
            wakes: VecDeque::new(),
            messages_made: 0,
            has_failed: false,
            is_in_turn: None,
            active_at: None,
            has_dialog: false,
            running_calls: 0,
            call_ended_at: None,
            paused_until: None,
            unreported: Unreported::default(),
        }
    }

    /// Takes in the hub's list of unread news, or `None` if the hub did not answer.
    pub(super) fn set_unread(&mut self, mut unread: Option<Vec<Entry>>) {
        if let Some(unread) = &mut unread {
            unread.retain(|(_, news)| news.wakes());
            unread.reverse();
            let ids: HashSet<_> = unread.iter().map(|(id, _)| *id).collect();
            self.tries.retain(|id, _| ids.contains(id));
            self.fetched.retain(|id| ids.contains(id));
            self.has_failed &= !self.tries.is_empty();
        }
        self.unread = unread;
    }

    pub(super) fn begin_call(&mut self) {
        self.running_calls += 1;
        self.has_dialog = false;
    }

    pub(super) fn end_call(&mut self, now: Instant) {
        self.running_calls -= 1;
        self.call_ended_at = Some(now);
    }

    pub(super) fn on_fetch(&mut self, read: &[InboxId], is_whole_inbox: bool) {
        self.fetched.extend(read);
        if is_whole_inbox {
            self.fetched.extend(self.tries.drain().map(|(id, _)| id));
            self.has_failed = false;
        }
    }

    /// Returns what the hook should tell the model. With `is_ours` the model has been told already, and
    /// with `may_prolong` a message at the end of a turn makes that turn go on.
    pub(super) fn on_hook(
        &mut self,
        event: Event,
        is_ours: bool,
        may_prolong: bool,
        now: Instant,
    ) -> Option<WakeMessage> {
        self.active_at = Some(now);
        self.has_dialog = event == Event::Dialog;
        match event {
            Event::ConversationStarted => {
                // This event also comes in mid-turn, after the conversation is compacted.
                self.is_in_turn.get_or_insert(false);
                None
            }
            Event::Prompted => {
                self.note_work();
                self.mentioned.clear();
                self.mention(&self.waiting(), is_ours)
            }
            Event::ToolFinished => {
                self.note_work();
                self.end_pause();
                // New work waits until the turn has ended.
                let mut entries = self.waiting();
                entries
                    .retain(|(id, news)| *news != News::Assigned && !self.mentioned.contains(id));
                self.mention(&entries, is_ours)
            }
            Event::Dialog => {
                self.is_in_turn = Some(true);
                None
            }
            Event::TurnEnded => {
                self.is_in_turn = Some(false);
                self.end_pause();
                let is_due =
                    may_prolong && self.has_unannounced() && self.limit_ends_at(now).is_none();
                is_due.then(|| self.wake(&self.waiting(), now))
            }
            Event::OutOfQuota => {
                self.is_in_turn = Some(false);
                self.paused_until = Some(now + QUOTA_PAUSE);
                self.unreported.pause = Some(QUOTA_PAUSE);
                self.tries.clear();
                None
            }
            Event::TurnBroke | Event::ConversationEnded => {
                self.is_in_turn = Some(false);
                None
            }
        }
    }

    /// Takes in whether a turn runs, as the CLI or its screen tells, and what a gateway sees on
    /// that screen.
    pub(super) fn observe(
        &mut self,
        seen_in_turn: Option<bool>,
        screen: Option<Status>,
        now: Instant,
    ) {
        let silence = self.active_at.map_or(Duration::MAX, |at| now - at);
        let was_in_turn = self.is_in_turn == Some(true);
        let is_lagging = was_in_turn && seen_in_turn == Some(false) && silence <= OBSERVATION_LAG;
        if seen_in_turn.is_some() && !is_lagging {
            self.is_in_turn = seen_in_turn;
        } else if was_in_turn && !self.has_dialog && silence >= SILENT_TURN_TIMEOUT {
            self.is_in_turn = Some(false);
        }
        if was_in_turn && self.is_in_turn == Some(false) {
            self.has_dialog = false;
            self.active_at = Some(now);
        }

        let Some(screen) = screen else { return };
        self.has_dialog = screen == Status::Dialog;
        // In a window our hooks may be missing, so a busy screen is the sign of work.
        if screen == Status::Busy && silence > BUSY_SCREEN_INTERVAL {
            self.unreported.working = true;
            self.active_at = Some(now);
        }
    }

    /// Takes in that the CLI itself tells of no dialog.
    pub(super) fn observe_no_dialog(&mut self, now: Instant) {
        self.has_dialog &= self.active_at.is_some_and(|at| now - at <= OBSERVATION_LAG);
    }

    pub(super) fn close_dialog(&mut self) {
        self.has_dialog = false;
    }

    pub(super) fn has_dialog(&self) -> bool {
        self.has_dialog
    }

    pub(super) fn take_unreported(&mut self) -> Unreported {
        std::mem::take(&mut self.unreported)
    }

    /// A [`Next::Wake`] counts as sent.
    pub(super) fn next(&mut self, has_route: bool, is_obstructed: bool, now: Instant) -> Next {
        let entries = self.waiting();
        if entries.is_empty() || !has_route {
            return Next::Nothing;
        }
        if self.is_in_turn == Some(true) || self.running_calls > 0 || is_obstructed {
            return Next::Held;
        }
        let tries_of = |(id, _): &Entry| self.tries.get(id).copied().unwrap_or(0);
        let tries = entries.iter().map(tries_of).min().unwrap_or(0);
        if let Some(ready_at) = self.ready_at(tries, now).filter(|at| *at > now) {
            return Next::After(ready_at - now);
        }
        if tries >= MAX_TRIES {
            self.has_failed = true;
            return Next::Nothing;
        }
        Next::Wake { message: self.wake(&entries, now), is_retry: tries > 0 }
    }

    pub(super) fn status(&self) -> AgentStatus {
        match self.is_in_turn {
            Some(true) => AgentStatus::Busy,
            Some(false) => AgentStatus::Idle,
            None => AgentStatus::Online,
        }
    }

    /// Why the conversation needs a person, if it does.
    pub(super) fn attention(&self, now: Instant) -> Option<&'static str> {
        if self.has_dialog {
            Some(DIALOG)
        } else if self.has_failed {
            Some(FAILED)
        } else if self.limit_ends_at(now).is_some() && self.has_unannounced() {
            Some(HOURLY_LIMIT)
        } else {
            None
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// Whether time alone can change the status, as it does when a turn stays silent.
    pub(super) fn can_change_with_time(&self) -> bool {
        self.is_in_turn == Some(true)
    }

    fn note_work(&mut self) {
        self.is_in_turn = Some(true);
        self.unreported.working = true;
    }

    /// A model that works again has its quota back.
    fn end_pause(&mut self) {
        if self.paused_until.take().is_some() {
            self.unreported.pause = Some(Duration::ZERO);
        }
    }

    /// The unread news that the model has not fetched.
    fn waiting(&self) -> Vec<Entry> {
        self.unread.iter().flatten().filter(|(id, _)| !self.fetched.contains(id)).copied().collect()
    }

    /// Whether any news waits that no wake has named yet.
    fn has_unannounced(&self) -> bool {
        self.waiting().iter().any(|(id, _)| !self.tries.contains_key(id))
    }

    /// The earliest time for the next step with news that `tries` wakes have named.
    fn ready_at(&self, tries: u32, now: Instant) -> Option<Instant> {
        let quiet_since = self.wakes.back().copied().max(self.active_at);
        let delays = [
            self.call_ended_at.map(|at| at + QUIET_AFTER_CALL),
            self.paused_until,
            // Giving up sends no wake, so the hourly limit does not put it off.
            self.limit_ends_at(now).filter(|_| tries < MAX_TRIES),
            quiet_since.map(|at| at + self.config.retry_after).filter(|_| tries > 0),
        ];
        delays.into_iter().flatten().max()
    }

    /// When the hourly limit allows the next wake, if that is not now.
    fn limit_ends_at(&self, now: Instant) -> Option<Instant> {
        let oldest_counted = self.wakes.len().checked_sub(self.config.per_hour)?;
        // With a limit of zero there is no such wake, and the next is always an hour away.
        let ends_at = self.wakes.get(oldest_counted).map_or(now, |at| *at) + HOUR;
        (ends_at > now).then_some(ends_at)
    }

    /// Tells the model of `entries` within its turn, which costs no wake.
    fn mention(&mut self, entries: &[Entry], is_told_already: bool) -> Option<WakeMessage> {
        self.mentioned.extend(entries.iter().map(|(id, _)| *id));
        (!is_told_already && !entries.is_empty()).then(|| self.message(entries))
    }

    fn wake(&mut self, entries: &[Entry], now: Instant) -> WakeMessage {
        self.wakes.retain(|at| *at + HOUR > now);
        self.wakes.push_back(now);
        for (id, _) in entries {
            *self.tries.entry(*id).or_default() += 1;
        }
        self.message(entries)
    }

    fn message(&mut self, entries: &[Entry]) -> WakeMessage {
        self.messages_made += 1;
        WakeMessage::new(self.messages_made, entries)
    }
}

#[cfg(test)]
mod tests;
