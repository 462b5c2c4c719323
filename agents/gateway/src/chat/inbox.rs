//! What a service has delivered, on disk from before it is acknowledged until its chat has the reply.
//! So a crash loses no message in silence, and none is acted on twice.

use std::{collections::VecDeque, path::PathBuf};

use bridge_text::shorten;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use crate::{
    saved::Saved,
    service::front_end::{Action, Inbound},
};

/// How many events are remembered, so that one that comes again is dropped.
const REMEMBERED: usize = 1_000;
const QUOTED_CHARS: usize = 200;

pub(super) struct Inbox {
    state: Saved<State>,
    arrived: Notify,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    /// The newest first. A service delivers again what a crash kept from being acknowledged.
    ids: VecDeque<String>,
    #[serde(default)]
    waiting: VecDeque<Inbound>,
    #[serde(default)]
    owed: Vec<Reply>,
}

/// What the chat is to be told about an event, should the gateway stop now.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reply {
    pub(super) event: String,
    pub(super) chat: String,
    pub(super) text: String,
}

impl Inbox {
    pub(super) fn load(path: PathBuf) -> anyhow::Result<Self> {
        Ok(Self { state: Saved::load_or_default(path)?, arrived: Notify::new() })
    }

    pub(super) fn add(&self, inbound: Inbound) {
        if self.state.get().ids.contains(&inbound.id) {
            return;
        }
        self.state.note(|state| {
            state.ids.push_front(inbound.id.clone());
            state.ids.truncate(REMEMBERED);
            state.waiting.push_back(inbound);
        });
        self.arrived.notify_one();
    }

    /// Waits for the oldest event that has not been begun, and records that it has.
    pub(super) async fn begin(&self) -> Inbound {
        loop {
            let oldest = self.state.get().waiting.front().cloned();
            if let Some(inbound) = oldest {
                self.state.note(|state| {
                    state.waiting.pop_front();
                    state.owed.push(Reply::to_interrupted(&inbound));
                });
                return inbound;
            }
            self.arrived.notified().await;
        }
    }

    pub(super) fn record_reply(&self, event: &str, text: &str) {
        self.state.note(|state| {
            let replies = state.owed.iter_mut().filter(|reply| reply.event == event);
            replies.for_each(|reply| reply.text = text.into());
        });
    }

    /// The chat has all that the event led to.
    pub(super) fn finish(&self, event: &str) {
        self.state.note(|state| state.owed.retain(|reply| reply.event != event));
    }

    pub(super) fn owed(&self) -> Vec<Reply> {
        self.state.get().owed.clone()
    }
}

impl Reply {
    fn to_interrupted(Inbound { id, chat, action, .. }: &Inbound) -> Self {
        let warning = |what: &str| {
            format!(
                "The gateway stopped while it handled {what}. Look at the effect, and repeat it if there is none."
            )
        };
        let text = match action {
            Action::Said(text) => warning(&format!("“{}”", shorten(text, QUOTED_CHARS))),
            Action::Pressed(_) => warning("your press on a button"),
            Action::SentSomethingElse | Action::Moved(_) => String::new(),
        };
        Self { event: id.clone(), chat: chat.clone(), text }
    }
}
