//! What the gateway needs of a chat service. Every text here is plain: a front end escapes it, so that
//! it can become no markup, link or mention.

use std::{fmt, time::Duration};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// The most UTF-16 units in a text, or in a card's body. A front end must fit that, whatever they are.
pub(crate) const TEXT_UNITS: usize = 3_500;
/// The same for a card's title, and for a button's label.
pub(crate) const LABEL_UNITS: usize = 100;
/// The largest file or image.
pub(crate) const FILE_BYTES: u64 = 10_000_000;

pub(crate) fn utf16_len(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Takes an event, and has saved it by the time it returns.
pub(crate) type Receive<'a> = &'a (dyn Fn(Inbound) + Sync);

/// A call is one try. The caller repeats it after a failure that passes, and keeps to the rate.
#[async_trait]
pub(crate) trait FrontEnd: Send + Sync {
    /// Passes on what people say and press, and reconnects for ever. It tells the service that an
    /// event has arrived only once `receive` has taken it. It returns only if the service refuses the
    /// credentials.
    async fn listen(&self, receive: Receive<'_>) -> anyhow::Error;

    /// The least time between two updates of a card.
    fn throttle(&self, _chat: &str) -> Duration {
        Duration::from_secs(1)
    }

    async fn send_text(&self, to: &Envelope, text: &str) -> Result<(), Failure>;

    /// Returns the message's id.
    async fn send_card(&self, to: &Envelope, card: &Card) -> Result<String, Failure>;

    /// Also takes a prompt's buttons away. An update that changes nothing succeeds.
    async fn update_card(&self, message: &str, card: &Card) -> Result<(), Failure>;

    /// A card with up to 20 buttons, one to a row. Returns the message's id.
    async fn show_prompt(
        &self,
        to: &Envelope,
        card: &Card,
        buttons: &[Button],
    ) -> Result<String, Failure>;

    async fn send_image(&self, to: &Envelope, name: &str, bytes: &[u8]) -> Result<(), Failure>;

    async fn send_file(&self, to: &Envelope, name: &str, bytes: &[u8]) -> Result<(), Failure>;
}

/// Where one message goes. Every try to send that message has the same envelope.
pub(crate) struct Envelope {
    pub(crate) chat: String,
    /// Lets the service drop a try whose predecessor arrived, though its answer did not.
    pub(crate) key: Uuid,
}

impl Envelope {
    pub(crate) fn new(chat: &str) -> Self {
        Self { chat: chat.into(), key: Uuid::new_v4() }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Card {
    pub(crate) title: String,
    /// It may be empty.
    pub(crate) body: String,
    pub(crate) tone: Tone,
    /// The body is a screen, and wants letters of one width.
    pub(crate) is_monospaced: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tone {
    Plain,
    Working,
    Asking,
    Done,
    Failed,
}

pub(crate) struct Button {
    pub(crate) label: String,
    /// Comes back when it is pressed. Up to 64 ASCII characters.
    pub(crate) value: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Inbound {
    /// The same when the service delivers it again.
    pub(crate) id: String,
    pub(crate) chat: String,
    pub(crate) user: String,
    pub(crate) action: Action,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    /// Without the mention by which the bot was addressed.
    Said(String),
    Pressed(String),
    /// A picture, a sticker or the like.
    SentSomethingElse,
    /// The service has given the chat this new id. No user is behind it.
    Moved(String),
}

/// Its words hold no secret.
#[derive(Debug)]
pub(crate) enum Failure {
    /// An outage or a rate limit. `after` is when the service said to try again.
    Passing {
        cause: String,
        after: Option<Duration>,
    },
    Lasting(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Passing { cause, .. } | Self::Lasting(cause)) = self;
        f.write_str(cause)
    }
}
