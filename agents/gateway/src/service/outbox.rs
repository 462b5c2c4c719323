//! All that goes to one chat, in order, at a pace that its service allows, and through its outages.

use std::{collections::HashMap, path::Path, sync::Arc, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use bridge_providers::terminal::Role;
use bridge_text::shorten;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    cards::{TurnCards, split},
    choice::Choice,
    front_end::{Button, Card, Envelope, Failure, FrontEnd, LABEL_UNITS, Tone},
};
use crate::{Change, Dialog, Event, EventKind, Identity};

/// An update makes no phone ring, so a turn whose card is this old ends with a message as well.
const NOTIFY_AFTER: Duration = Duration::from_secs(30);
/// A dialog is seen on the screen before its transcript is read. It is held back for this long, so
/// that its buttons come below the words that led to it.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(500);
const RETRIES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(500))
    .with_max_delay(Duration::from_secs(30))
    .without_max_times();
const BUTTONS: usize = 20;
/// The topic of the dialog in the chat's window.
const DIALOG: &str = "dialog";

/// Its queue has no bound of its own: whoever sends much waits for [`Outbox::delivered`].
pub(crate) struct Outbox {
    posts: mpsc::UnboundedSender<Post>,
    _sender: AbortOnDropHandle<()>,
}

enum Post {
    /// With its window's name.
    Event(String, Arc<Event>),
    Text(String),
    Card(Card),
    Ask(String, Card, Vec<Button>),
    Settle(String),
    LeaveWindow,
    File(String, Vec<u8>),
    Receipt(oneshot::Sender<()>),
}

struct Sender {
    front_end: Arc<dyn FrontEnd>,
    chat: String,
    turn: TurnCards,
    next_update: Instant,
    /// When the turn's newest card was sent.
    card_sent_at: Instant,
    /// A dialog that is held back, and until when.
    held: Option<(Instant, Card, Vec<Button>)>,
    /// Due when the turn's cards are next up to date.
    receipts: Vec<oneshot::Sender<()>>,
    /// The messages that have buttons, by topic.
    asked: HashMap<String, (String, Card)>,
    /// Why the service refused a message, until the chat has been told.
    refusal: Option<Failure>,
}

impl Outbox {
    pub(crate) fn open(front_end: Arc<dyn FrontEnd>, chat: String) -> Self {
        let ((posts, queue), sender) = (mpsc::unbounded_channel(), Sender::new(front_end, chat));
        Self { posts, _sender: AbortOnDropHandle::new(tokio::spawn(sender.run(queue))) }
    }

    pub(crate) fn show(&self, window: &Identity, event: Arc<Event>) {
        self.post(Post::Event(window.name.clone(), event));
    }

    /// Waits until the service has taken, or refused for good, all that was posted so far.
    pub(crate) async fn delivered(&self) {
        let (receipt, signed) = oneshot::channel();
        self.post(Post::Receipt(receipt));
        if signed.await.is_err() {
            // The gateway is stopping, and nothing may be recorded as delivered.
            std::future::pending().await
        }
    }

    /// A blank text sends nothing.
    pub(crate) fn say(&self, text: &str) {
        split(text).for_each(|piece| self.post(Post::Text(piece.into())));
    }

    pub(crate) fn card(&self, card: Card) {
        self.post(Post::Card(card));
    }

    /// The buttons stay until the `topic` is settled.
    pub(crate) fn ask(&self, topic: &str, card: Card, buttons: Vec<Button>) {
        self.post(Post::Ask(topic.into(), card, buttons));
    }

    pub(crate) fn settle(&self, topic: &str) {
        self.post(Post::Settle(topic.into()));
    }

    /// No more will come from the chat's window, so no card may go on saying that it works or asks.
    pub(crate) fn leave_window(&self) {
        self.post(Post::LeaveWindow);
    }

    pub(crate) fn file(&self, name: &str, bytes: Vec<u8>) {
        self.post(Post::File(name.into(), bytes));
    }

    fn post(&self, post: Post) {
        // The sender outlives the outbox, unless the gateway is stopping.
        let _ = self.posts.send(post);
    }
}

impl Sender {
    fn new(front_end: Arc<dyn FrontEnd>, chat: String) -> Self {
        let ((turn, receipts, asked), now) = (Default::default(), Instant::now());
        Self {
            front_end,
            chat,
            turn,
            next_update: now,
            card_sent_at: now,
            held: None,
            receipts,
            asked,
            refusal: None,
        }
    }

    async fn run(mut self, mut queue: mpsc::UnboundedReceiver<Post>) {
        loop {
            self.report_refusal().await;
            if !self.turn.has_changed() {
                self.receipts.drain(..).for_each(|receipt| _ = receipt.send(()));
            }
            let dialog_due = self.held.as_ref().map(|(due, ..)| *due);
            tokio::select! {
                biased;
                post = queue.recv() => match post {
                    Some(post) => self.deliver(post).await,
                    None => return,
                },
                () = sleep_until(dialog_due.unwrap_or(self.next_update)), if dialog_due.is_some() => self.ask_held().await,
                () = sleep_until(self.next_update), if self.turn.has_changed() => self.update_turn().await,
            }
        }
    }

    async fn deliver(&mut self, post: Post) {
        // Nothing overtakes a card that the throttle holds back.
        if self.turn.has_new_page() && !matches!(post, Post::Event(..) | Post::Receipt(_)) {
            self.update_turn().await;
        }
        match post {
            Post::Event(name, event) => self.show(&name, &event).await,
            Post::Text(text) => self.say(&text).await,
            Post::LeaveWindow => self.leave_window().await,
            Post::Card(card) => _ = self.send(&card, &[]).await,
            Post::Ask(topic, card, buttons) => self.ask(topic, &card, &buttons).await,
            Post::Settle(topic) => self.settle(&topic).await,
            Post::File(name, bytes) => self.send_file(&name, &bytes).await,
            Post::Receipt(receipt) => self.receipts.push(receipt),
        }
    }

    async fn show(&mut self, name: &str, Event { window, kind }: &Event) {
        match kind {
            EventKind::Message { role, text } => {
                let is_shown = !self.turn.has_new_page()
                    && self.turn.pages.last().is_some_and(|page| page.card.tone == Tone::Working);
                self.turn.add(name, *role, text);
                if *role == Role::End && is_shown && self.card_sent_at.elapsed() >= NOTIFY_AFTER {
                    self.update_turn().await;
                    self.say(&format!("{name} is done.")).await;
                }
            }
            EventKind::Status { dialog, .. } => {
                self.held = None;
                self.settle(DIALOG).await;
                let Some(Dialog { id, text, options }) = dialog else { return };
                let button = |(option, text): (usize, &String)| Button {
                    label: label(text),
                    value: Choice::Option { window, dialog: id, option }.to_string(),
                };
                let buttons: Vec<_> = (1..=BUTTONS).zip(options).map(button).collect();
                // What a button grants must be readable in full.
                let cut =
                    options.iter().filter(|it| label(it) != **it).map(|it| format!("\n\n• {it}"));
                let (title, body) =
                    (format!("{name} asks"), text.clone() + &cut.collect::<String>());
                let card = Card { title, body, tone: Tone::Asking, is_monospaced: true };
                self.held = Some((Instant::now() + TRANSCRIPT_LAG, card, buttons));
            }
            EventKind::Window { change: Change::Ended } => {
                self.leave_window().await;
                self.say(&format!("{name} has ended.")).await;
            }
            EventKind::Window { change: Change::Created } | EventKind::Hook { .. } => {}
        }
    }

    async fn ask_held(&mut self) {
        if let Some((_, card, buttons)) = self.held.take() {
            self.end_turn().await;
            self.ask(DIALOG.into(), &card, &buttons).await;
        }
    }

    async fn leave_window(&mut self) {
        self.held = None;
        self.settle(DIALOG).await;
        self.end_turn().await;
    }

    /// What the agent says after this goes on below it, where the reader is looking.
    async fn end_turn(&mut self) {
        self.turn.close(Tone::Plain);
        self.update_turn().await;
    }

    async fn update_turn(&mut self) {
        let mut pages = std::mem::take(&mut self.turn.pages);
        for page in pages.iter_mut().filter(|page| page.has_changed) {
            let is_updated = match &page.message {
                Some(message) => self.update(message, &page.card).await,
                None => false,
            };
            // Also if someone has deleted the message.
            if !is_updated {
                page.message = self.send(&page.card, &[]).await.map(|(message, _)| message);
                self.card_sent_at = Instant::now();
            }
            page.has_changed = false;
            self.next_update = Instant::now() + self.front_end.throttle(&self.chat);
        }
        pages.retain(|page| page.card.tone == Tone::Working);
        self.turn.pages = pages;
    }

    async fn ask(&mut self, topic: String, card: &Card, buttons: &[Button]) {
        let sent = self.send(card, buttons).await;
        self.asked.extend(sent.map(|sent| (topic, sent)));
    }

    async fn settle(&mut self, topic: &str) {
        if let Some((message, card)) = self.asked.remove(topic) {
            let title = format!("{} (settled)", card.title);
            self.update(&message, &Card { title, tone: Tone::Plain, ..card }).await;
        }
    }

    async fn say(&mut self, text: &str) {
        if let Err(failure) = self.send_text(text).await {
            self.refusal = Some(failure);
        }
    }

    /// If the service refuses this too, as while its quota is spent, it is tried after each later post.
    async fn report_refusal(&mut self) {
        let Some(failure) = &self.refusal else { return };
        let notice = format!(
            "A message to this chat was refused. The dashboard has every task's result, and #screen shows a window. {}",
            shorten(&failure.to_string(), 1_000)
        );
        if self.send_text(&notice).await.is_ok() {
            self.refusal = None;
        }
    }

    async fn send_text(&self, text: &str) -> Result<(), Failure> {
        let to = Envelope::new(&self.chat);
        self.retry(|| self.front_end.send_text(&to, text)).await
    }

    /// Sends as many cards as the body needs, and returns the last. That has the buttons, unless a
    /// part was refused: nobody should approve what they could not read.
    async fn send(&mut self, card: &Card, mut buttons: &[Button]) -> Option<(String, Card)> {
        let part = |body: &str| Card { title: label(&card.title), body: body.into(), ..*card };
        let mut parts: Vec<_> = split(&card.body).map(part).collect();
        let last = parts.pop().unwrap_or_else(|| part(""));
        for part in &parts {
            if self.send_part(part, &[]).await.is_none() {
                buttons = &[];
            }
        }
        Some((self.send_part(&last, buttons).await?, last))
    }

    async fn send_part(&mut self, card: &Card, buttons: &[Button]) -> Option<String> {
        let to = Envelope::new(&self.chat);
        let send = || match buttons {
            [] => self.front_end.send_card(&to, card),
            _ => self.front_end.show_prompt(&to, card, buttons),
        };
        match self.retry(send).await {
            Ok(message) => return Some(message),
            // A card that still grows is sent again, so only its last form can be lost.
            Err(_) if card.tone == Tone::Working => {}
            Err(failure) => self.refusal = Some(failure),
        }
        None
    }

    async fn update(&self, message: &str, card: &Card) -> bool {
        let card = Card { title: label(&card.title), ..card.clone() };
        self.retry(|| self.front_end.update_card(message, &card)).await.is_ok()
    }

    async fn send_file(&mut self, name: &str, bytes: &[u8]) {
        let (front_end, to) = (&self.front_end, Envelope::new(&self.chat));
        let extension = Path::new(name).extension().unwrap_or_default();
        let is_image =
            ["png", "jpg", "jpeg", "webp"].iter().any(|it| extension.eq_ignore_ascii_case(it));
        // A service refuses a picture of an odd shape, but takes it as a file.
        if is_image && self.retry(|| front_end.send_image(&to, name, bytes)).await.is_ok() {
            return;
        }
        let to = Envelope::new(&self.chat);
        if let Err(failure) = self.retry(|| front_end.send_file(&to, name, bytes)).await {
            self.say(&shorten(&format!("Cannot send {name}: {failure}"), 1_000)).await;
        }
    }

    /// Repeats a call until it succeeds or is refused for good, which is logged.
    async fn retry<T, F>(&self, call: impl FnMut() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let pause = |failure: &Failure, usual| match failure {
            Failure::Passing { after, .. } => after.or(usual),
            Failure::Lasting(_) => None,
        };
        let outcome = call.retry(RETRIES).adjust(pause).await;
        outcome.inspect_err(|it| {
            tracing::warn!("a message to the chat {} was refused: {it}", self.chat)
        })
    }
}

/// Any character is at most two units.
fn label(text: &str) -> String {
    if text.encode_utf16().count() <= LABEL_UNITS {
        text.into()
    } else {
        shorten(text, LABEL_UNITS / 2 - 1).into()
    }
}

#[cfg(test)]
mod tests {
    use async_trait::async_trait;
    use parking_lot::Mutex;

    use super::*;
    use crate::service::front_end::Receive;

    /// Keeps what would make a phone ring.
    #[derive(Default)]
    struct Phone(Mutex<Vec<String>>);

    #[async_trait]
    impl FrontEnd for Phone {
        async fn listen(&self, _: Receive<'_>) -> anyhow::Error {
            unreachable!()
        }

        async fn send_text(&self, _: &Envelope, text: &str) -> Result<(), Failure> {
            self.0.lock().push(text.into());
            Ok(())
        }

        async fn send_card(&self, to: &Envelope, card: &Card) -> Result<String, Failure> {
            self.send_text(to, &card.body).await.map(|()| "1".into())
        }

        async fn update_card(&self, _: &str, _: &Card) -> Result<(), Failure> {
            Ok(())
        }

        async fn show_prompt(
            &self,
            _: &Envelope,
            _: &Card,
            _: &[Button],
        ) -> Result<String, Failure> {
            unreachable!()
        }

        async fn send_image(&self, _: &Envelope, _: &str, _: &[u8]) -> Result<(), Failure> {
            unreachable!()
        }

        async fn send_file(&self, _: &Envelope, _: &str, _: &[u8]) -> Result<(), Failure> {
            unreachable!()
        }
    }

    #[tokio::test]
    async fn only_a_long_turn_rings_at_its_end() {
        let phone = Arc::new(Phone::default());
        let mut sender = Sender::new(phone.clone(), "1".into());
        let event = |role, text: &str| Event {
            window: "w".into(),
            kind: EventKind::Message { role, text: text.into() },
        };
        for (prompt, length) in [("short", Duration::ZERO), ("long", NOTIFY_AFTER)] {
            sender.show("pi", &event(Role::User, prompt)).await;
            sender.update_turn().await;
            sender.card_sent_at -= length;
            sender.show("pi", &event(Role::End, "")).await;
        }
        assert_eq!(*phone.0.lock(), ["❯ short", "❯ long", "pi is done."]);
    }
}
