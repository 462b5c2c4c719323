//! Watches a window's screen, and types. It reads the screen afresh before every key, because a key
//! that lands in a dialog approves whatever the dialog shows.

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use bridge_protocol::{Error, ErrorKind};
use bridge_providers::{
    gateway::{Status, WindowFiles},
    terminal::{self, Role, ScreenState},
};
use chrono::{TimeDelta, Utc};
use serde::Serialize;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, sleep_until},
};

use super::{Key, Prompt, Shown, Window};
use crate::{Dialog, EventKind, event::random_id};

const MAX_WAITING_TEXTS: usize = 8;
const QUOTED_CHARS: usize = 200;
/// The CLIs take an Enter that follows a paste sooner than this for a line break in the pasted text.
const DELAY_BEFORE_ENTER: Duration = Duration::from_millis(300);
/// How long a CLI gets to show a pasted text, and again to take it. On a busy machine its first text takes seconds.
const PASTE_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a CLI gets to show the effect of a key.
const KEY_TIMEOUT: Duration = Duration::from_secs(5);
/// How often the screen is read while the driver waits for such an effect.
const SCREEN_POLL: Duration = Duration::from_millis(100);
/// A prompt is empty for up to this long before its turn shows.
const TURN_START_TIMEOUT: Duration = Duration::from_millis(500);
/// Some CLIs, such as Claude Code, drop the keys that reach a dialog which has just opened.
const DELAY_BEFORE_ANSWER: Duration = Duration::from_secs(1);
/// An unknown screen counts as the CLI starting up for this long, and as unknown after that.
const START_TIMEOUT: TimeDelta = TimeDelta::minutes(1);

const IN_DIALOG: &str = "A dialog is showing. Answer it, or press Escape (#stop in a chat).";
const IN_DRAFT: &str =
    "The prompt holds a draft. Send it with Enter, or clear it with C-u (#key in a chat).";

pub(crate) type Reply<T> = oneshot::Sender<Result<T, Error>>;

pub(crate) enum Order {
    Say(Prompt, Reply<Delivery>),
    /// Presses a key. While a dialog shows, any key but Escape needs that dialog's id.
    Press(Key, Option<String>, Reply<()>),
    /// Chooses an option, counted from 1, of the dialog with this id.
    Answer(String, usize, Reply<()>),
    Kill(Reply<()>),
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Sent,
    Queued,
}

pub(super) struct Driver {
    window: Arc<Window>,
    files: WindowFiles,
    orders: mpsc::Receiver<Order>,
    /// When the screen was last read, in seconds since 1970.
    read_at: i64,
    /// When the status last changed.
    changed_at: Instant,
}

impl Driver {
    pub(super) fn new(
        window: Arc<Window>,
        files: WindowFiles,
        orders: mpsc::Receiver<Order>,
    ) -> Self {
        Self { window, files, orders, read_at: 0, changed_at: Instant::now() }
    }

    /// Returns when the pane is gone.
    pub(super) async fn run(mut self) {
        self.warn_of_interrupted_typing();
        let mut panes = self.window.site.panes.clone();
        panes.mark_changed();
        loop {
            tokio::select! {
                Some(order) = self.orders.recv() => {
                    if self.carry_out(order).await.is_break() {
                        return;
                    }
                }
                Ok(()) = panes.changed() => {
                    let active_at = panes.borrow().get(&self.window.identity.id).map(|it| it.active_at);
                    match self.poll(active_at).await {
                        Err(error) if error.kind == ErrorKind::AgentNotFound => return,
                        Err(error) => tracing::warn!("{}: {error}", self.window.identity.name),
                        Ok(()) => {}
                    }
                }
            }
        }
    }

    /// Breaks once the pane has been killed. A reply that cannot be sent only means that the caller
    /// has left.
    async fn carry_out(&mut self, order: Order) -> ControlFlow<()> {
        match order {
            Order::Say(prompt, reply) => _ = reply.send(self.say(prompt).await),
            Order::Press(key, dialog, reply) => _ = reply.send(self.press(key, dialog).await),
            Order::Answer(dialog, option, reply) => {
                _ = reply.send(self.answer(&dialog, option).await)
            }
            Order::Kill(reply) => {
                let outcome = self.window.pane.kill().await;
                let is_gone = outcome.is_ok();
                let _ = reply.send(outcome);
                if is_gone {
                    return ControlFlow::Break(());
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// A text that the last gateway was typing may or may not have gone in, so it is not typed again.
    fn warn_of_interrupted_typing(&self) {
        let Some(start) = self.window.record.get().typing.clone() else { return };
        self.notify(format!(
            "The gateway stopped while it typed this, so look at the screen: {start}"
        ));
        self.window.record.note(|record| record.typing = None);
    }

    /// Reads the screen if the pane has printed since the last time, and types the next text or wake that
    /// waits for an idle agent.
    async fn poll(&mut self, active_at: Option<i64>) -> Result<(), Error> {
        if active_at.is_none_or(|at| at >= self.read_at) || self.status() == Status::Starting {
            self.refresh().await?;
        }
        let has_work = || !self.window.record.get().waiting.is_empty() || self.files.has_wake();
        if self.status() != Status::Idle
            || !has_work()
            || self.prepare_prompt().await? != ScreenState::Idle
        {
            return Ok(());
        }
        // `submit` saves the record.
        let waiting = self.window.record.get().waiting.pop_front();
        let text = waiting.map_or_else(|| self.files.take_wake().parse(), Ok)?;
        self.submit(&text).await.inspect_err(|error| self.notify(error.to_string()))
    }

    async fn say(&mut self, prompt: Prompt) -> Result<Delivery, Error> {
        let waiting = self.window.record.get().waiting.len();
        match self.prepare_prompt().await? {
            ScreenState::Dialog(_) => Err(Error::conflict(IN_DIALOG)),
            ScreenState::Draft => Err(Error::conflict(IN_DRAFT)),
            ScreenState::Idle if waiting == 0 => {
                self.submit(&prompt).await.map(|()| Delivery::Sent)
            }
            ScreenState::Idle
            | ScreenState::Busy
            | ScreenState::NormalMode
            | ScreenState::Unknown => {
                if waiting >= MAX_WAITING_TEXTS {
                    return Err(Error::limit(format!(
                        "{MAX_WAITING_TEXTS} texts are waiting for this agent already."
                    )));
                }
                self.window.record.change(|record| record.waiting.push_back(prompt))?;
                Ok(Delivery::Queued)
            }
        }
    }

    async fn press(&mut self, key: Key, dialog: Option<String>) -> Result<(), Error> {
        if let Some(id) = dialog {
            self.current_dialog(&id).await?;
        } else if matches!(self.refresh().await?, ScreenState::Dialog(_)) && key.name() != "Escape"
        {
            return Err(Error::conflict(IN_DIALOG));
        }
        self.window.pane.press(key.name()).await
    }

    async fn answer(&mut self, id: &str, option: usize) -> Result<(), Error> {
        sleep_until(self.changed_at + DELAY_BEFORE_ANSWER).await;
        let dialog = self.current_dialog(id).await?;
        let keys = dialog.keys(option).ok_or_else(|| {
            Error::invalid_params(format!("The options are 1 to {}.", dialog.options.len()))
        })?;
        for (index, key) in keys.iter().enumerate() {
            if index > 0 {
                sleep(SCREEN_POLL).await;
                self.current_dialog(id).await?;
            }
            self.window.pane.press(key).await?;
        }
        let is_over = |state: &ScreenState| !matches!(state, ScreenState::Dialog(it) if it.text == dialog.text);
        let state = self.wait_for_screen(KEY_TIMEOUT, is_over).await?;
        // Whatever shows now is a new question, even if it looks the same.
        self.window.shown.lock().dialog = None;
        self.report(&state);
        Ok(())
    }

    /// Types a text and sends it. The CLI's prompt must have just been seen empty.
    async fn submit(&mut self, prompt: &Prompt) -> Result<(), Error> {
        let text = prompt.to_paste();
        self.window
            .record
            .note(|record| record.typing = Some(bridge_text::shorten(&text, QUOTED_CHARS).into()));
        let outcome = self.paste_and_enter(&text).await;
        self.window.record.note(|record| record.typing = None);
        outcome?;
        let has_begun =
            |state: &ScreenState| matches!(state, ScreenState::Busy | ScreenState::Dialog(_));
        let state = self.wait_for_screen(TURN_START_TIMEOUT, has_begun).await?;
        self.report(&state);
        Ok(())
    }

    async fn paste_and_enter(&mut self, text: &str) -> Result<(), Error> {
        self.window.pane.paste(text).await?;
        self.wait_for_screen(PASTE_TIMEOUT, |state| {
            matches!(state, ScreenState::Draft | ScreenState::Dialog(_))
        })
        .await?;
        sleep(DELAY_BEFORE_ENTER).await;
        let mut state =
            self.wait_for_screen(KEY_TIMEOUT, |state| *state != ScreenState::Unknown).await?;
        if state != ScreenState::Draft {
            self.report(&state);
            return Err(Error::conflict(
                "The text did not show in the prompt, so Enter was not pressed. Look at the screen.",
            ));
        }
        self.window.pane.press("Enter").await?;
        state = self.wait_for_screen(PASTE_TIMEOUT, |state| *state != ScreenState::Draft).await?;
        if state == ScreenState::Draft {
            self.report(&state);
            return Err(Error::conflict(
                "The text stays in the prompt: the agent did not take Enter.",
            ));
        }
        Ok(())
    }

    /// Reads the screen, and leaves vim's normal mode, in which a paste would be taken for commands.
    async fn prepare_prompt(&mut self) -> Result<ScreenState, Error> {
        let state = self.refresh().await?;
        if state != ScreenState::NormalMode {
            return Ok(state);
        }
        self.window.pane.press("i").await?;
        self.wait_for_screen(KEY_TIMEOUT, |state| *state != ScreenState::NormalMode).await
    }

    /// The dialog that shows now, if it has this id.
    async fn current_dialog(&mut self, id: &str) -> Result<terminal::Dialog, Error> {
        if let ScreenState::Dialog(dialog) = self.refresh().await?
            && self.window.shown.lock().dialog.as_ref().is_some_and(|shown| shown.id == id)
        {
            return Ok(dialog);
        }
        Err(Error::conflict("That dialog is gone, so nothing was pressed."))
    }

    /// Reads the screen, and tells the listeners if it has changed.
    async fn refresh(&mut self) -> Result<ScreenState, Error> {
        self.read_at = Utc::now().timestamp();
        let state = self.read_screen().await?;
        self.report(&state);
        Ok(state)
    }

    /// Returns the first state that is wanted, or else the last one seen. The listeners are not told of
    /// the states in between.
    async fn wait_for_screen(
        &self,
        timeout: Duration,
        is_wanted: impl Fn(&ScreenState) -> bool,
    ) -> Result<ScreenState, Error> {
        let deadline = Instant::now() + timeout;
        loop {
            let state = self.read_screen().await?;
            if is_wanted(&state) || Instant::now() >= deadline {
                return Ok(state);
            }
            sleep(SCREEN_POLL).await;
        }
    }

    async fn read_screen(&self) -> Result<ScreenState, Error> {
        Ok(self.window.identity.provider.read_screen(&self.window.pane.capture().await?.screen()))
    }

    fn report(&mut self, state: &ScreenState) {
        let mut shown = self.window.shown.lock();
        let is_starting = shown.status == Status::Starting
            && Utc::now() - self.window.identity.created_at < START_TIMEOUT;
        let (status, dialog) = match state {
            ScreenState::Idle | ScreenState::NormalMode => (Status::Idle, None),
            ScreenState::Busy => (Status::Busy, None),
            ScreenState::Draft => (Status::Draft, None),
            ScreenState::Unknown if is_starting => (Status::Starting, None),
            ScreenState::Unknown => (Status::Unknown, None),
            ScreenState::Dialog(terminal::Dialog { text, options, .. }) => {
                let same =
                    shown.dialog.as_ref().filter(|it| it.text == *text && it.options == *options);
                let id = same.map_or_else(random_id, |it| it.id.clone());
                (Status::Dialog, Some(Dialog { id, text: text.clone(), options: options.clone() }))
            }
        };
        let current = Shown { status, dialog };
        if *shown != current {
            shown.clone_from(&current);
            self.changed_at = Instant::now();
            self.files.set_status(status);
            self.window.publish(EventKind::Status { status, dialog: current.dialog });
        }
    }

    fn notify(&self, text: String) {
        self.window.publish(EventKind::Message { role: Role::Notice, text });
    }

    fn status(&self) -> Status {
        self.window.shown.lock().status
    }
}
