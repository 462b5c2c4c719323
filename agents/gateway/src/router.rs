//! Which channel is bound to which window, and the way of each event to its listeners.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    fmt,
    path::PathBuf,
    str::FromStr,
    sync::Arc,
};

use bridge_protocol::Error;
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, broadcast};

use crate::{
    Event, EventKind, Identity,
    saved::Saved,
    service::{FrontEnd, Outbox, Service},
};

const SOCKET: &str = "ws";
const CHANNELS: usize = 1_000;
const CHANNEL_BYTES: usize = 200;
/// How far a socket may fall behind before it is closed, and how much is kept while there is none.
const BACKLOG: usize = 1_000;

/// Where a window's events can go: `telegram:<chat>`, `feishu:<chat>` or `ws:<name>`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Channel {
    kind: String,
    name: String,
}

pub(crate) struct Router {
    state: Saved<State>,
    rebound: Notify,
    everything: broadcast::Sender<Arc<Event>>,
    front_ends: HashMap<&'static str, Arc<dyn FrontEnd>>,
    outboxes: Mutex<HashMap<Channel, Arc<Outbox>>>,
    feeds: Mutex<HashMap<Channel, Feed>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    bindings: BTreeMap<Channel, String>,
}

/// The sockets of one channel.
struct Feed {
    sockets: broadcast::Sender<Arc<Event>>,
    missed: VecDeque<Arc<Event>>,
}

impl Router {
    pub(crate) fn load(path: PathBuf, chats: &[Service]) -> anyhow::Result<Self> {
        Ok(Self {
            state: Saved::load_or_default(path)?,
            rebound: Notify::new(),
            everything: broadcast::Sender::new(BACKLOG),
            front_ends: chats.iter().map(|chat| (chat.name, chat.front_end.clone())).collect(),
            outboxes: Mutex::default(),
            feeds: Mutex::default(),
        })
    }

    pub(crate) fn bind(&self, channel: &Channel, window: &str) -> Result<(), Error> {
        if !channel.is_socket() && !self.front_ends.contains_key(&*channel.kind) {
            let kind = &channel.kind;
            return Err(Error::invalid_params(format!(
                "This gateway has no front end for {kind}."
            )));
        }
        if self.window_of(channel).is_none() && self.state.get().bindings.len() >= CHANNELS {
            return Err(Error::limit(format!("{CHANNELS} channels are bound. Unbind one first.")));
        }
        self.state.change(|state| _ = state.bindings.insert(channel.clone(), window.into()))?;
        self.drop_unused_feeds();
        self.rebound.notify_waiters();
        Ok(())
    }

    pub(crate) fn unbind(&self, channel: &Channel) -> Result<(), Error> {
        self.state.change(|state| _ = state.bindings.remove(channel))?;
        self.rebound.notify_waiters();
        Ok(())
    }

    pub(crate) fn forget(&self, window: &str) {
        self.state.note(|state| state.bindings.retain(|_, bound| bound != window));
    }

    pub(crate) fn window_of(&self, channel: &Channel) -> Option<String> {
        self.state.get().bindings.get(channel).cloned()
    }

    pub(crate) fn channels_of(&self, window: &str) -> Vec<Channel> {
        let state = self.state.get();
        state.bindings.iter().filter(|(_, bound)| *bound == window).map(|it| it.0.clone()).collect()
    }

    pub(crate) fn publish(&self, window: &Identity, kind: EventKind) {
        let event = Arc::new(Event { window: window.id.clone(), kind });
        for channel in self.channels_of(&window.id) {
            self.tell(&channel, window, event.clone());
        }
        // Sending fails while no socket listens, which is usual.
        let _ = self.everything.send(event);
    }

    pub(crate) fn tell(&self, channel: &Channel, window: &Identity, event: Arc<Event>) {
        if channel.is_socket() {
            self.feeds.lock().entry(channel.clone()).or_default().send(event);
        } else if let Some(outbox) = self.outbox(channel) {
            outbox.show(window, event);
        }
    }

    /// Waits until each of a window's chats has all that was published so far.
    pub(crate) async fn delivered(&self, window: &str) {
        loop {
            let (rebound, channels) = (self.rebound.notified(), self.channels_of(window));
            let outboxes: Vec<_> = channels.iter().filter_map(|it| self.outbox(it)).collect();
            tokio::select! {
                _ = join_all(outboxes.iter().map(|outbox| outbox.delivered())) => return,
                // A chat that has left is not waited for.
                () = rebound => {}
            }
        }
    }

    pub(crate) fn subscribe(&self) -> broadcast::Receiver<Arc<Event>> {
        self.everything.subscribe()
    }

    /// What a `ws:` channel has missed, and what comes from now on.
    pub(crate) fn subscribe_to(
        &self,
        channel: &Channel,
    ) -> (VecDeque<Arc<Event>>, broadcast::Receiver<Arc<Event>>) {
        let mut feeds = self.feeds.lock();
        let feed = feeds.entry(channel.clone()).or_default();
        (std::mem::take(&mut feed.missed), feed.sockets.subscribe())
    }

    /// `None` for a socket's channel, and for a service that is turned off.
    pub(crate) fn outbox(&self, channel: &Channel) -> Option<Arc<Outbox>> {
        let front_end = self.front_ends.get(&*channel.kind)?;
        let open = || Arc::new(Outbox::open(front_end.clone(), channel.name.clone()));
        Some(self.outboxes.lock().entry(channel.clone()).or_insert_with(open).clone())
    }

    fn drop_unused_feeds(&self) {
        self.feeds.lock().retain(|channel, feed| {
            feed.sockets.receiver_count() > 0 || self.window_of(channel).is_some()
        });
    }
}

impl Feed {
    fn send(&mut self, event: Arc<Event>) {
        if let Err(unheard) = self.sockets.send(event) {
            self.missed.push_back(unheard.0);
            self.missed.drain(..self.missed.len().saturating_sub(BACKLOG));
        }
    }
}

impl Default for Feed {
    fn default() -> Self {
        Self { sockets: broadcast::Sender::new(BACKLOG), missed: VecDeque::new() }
    }
}

impl Channel {
    pub(crate) fn of_chat(service: &str, chat: &str) -> Self {
        Self { kind: service.into(), name: chat.into() }
    }

    /// Another chat of the same service.
    pub(crate) fn with_name(&self, chat: &str) -> Self {
        Self::of_chat(&self.kind, chat)
    }

    pub(crate) fn is_socket(&self) -> bool {
        self.kind == SOCKET
    }
}

impl FromStr for Channel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_plain = text.len() <= CHANNEL_BYTES && !text.contains(char::is_control);
        match text.split_once(':') {
            Some((kind, name)) if is_plain && !name.is_empty() => Ok(Self::of_chat(kind, name)),
            _ => Err(Error::invalid_params(format!(
                "A channel is telegram:<chat>, feishu:<chat> or ws:<name>, in {CHANNEL_BYTES} bytes at most."
            ))),
        }
    }
}

impl TryFrom<String> for Channel {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Channel> for String {
    fn from(channel: Channel) -> Self {
        channel.to_string()
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind, self.name)
    }
}
