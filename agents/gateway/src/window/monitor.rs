//! Turns what a CLI writes to its hook log and its transcript into events.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bridge_providers::terminal::{Hook, Message, Role, TranscriptState};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::{
    HOOK_LOG, Window,
    tail::{Found, Tail},
};
use crate::EventKind;

const POLL: Duration = Duration::from_millis(250);
/// Reading waits when a chat is this many messages behind, which bounds what its outbox holds.
const MAX_UNDELIVERED: usize = 5_000;

/// How far a window's files have been read.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ReadPosition {
    pub(super) conversation: Option<String>,
    /// The offset in the hook log.
    hooks: u64,
    transcript: Option<(PathBuf, u64)>,
    #[serde(rename = "reader")]
    state: TranscriptState,
}

pub(super) struct Monitor {
    window: Arc<Window>,
    hooks: Tail,
    transcript: Option<Tail>,
    position: ReadPosition,
    /// The position up to which everything has been published, and the count of messages up to there.
    published: watch::Sender<(ReadPosition, usize)>,
    /// How many messages have been published.
    count: usize,
    /// How many of those messages every chat has been sent.
    delivered: Arc<AtomicUsize>,
    /// A warning that equals this one is not logged again.
    last_warning: String,
}

impl Monitor {
    pub(super) fn new(window: Arc<Window>) -> Self {
        let position = window.record.get().position.clone();
        Self {
            hooks: Tail::new(window.dir.join(HOOK_LOG), position.hooks),
            transcript: position.transcript.clone().map(|(path, offset)| Tail::new(path, offset)),
            published: watch::Sender::new((position.clone(), 0)),
            position,
            window,
            count: 0,
            delivered: Arc::default(),
            last_warning: String::new(),
        }
    }

    /// Polls the files, and saves a position once every chat has been sent what comes before it. It
    /// never returns.
    pub(super) async fn run(&mut self) {
        let (window, mut published) = (self.window.clone(), self.published.subscribe());
        let delivered = self.delivered.clone();
        let save = async {
            while published.changed().await.is_ok() {
                let (position, count) = published.borrow_and_update().clone();
                window.delivered().await;
                delivered.fetch_max(count, Relaxed);
                window.record.note(|record| record.position = position);
            }
        };
        let read = async {
            loop {
                self.catch_up().await;
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::join!(save, read);
    }

    pub(super) async fn catch_up(&mut self) {
        while let Some(found) = next(&mut self.hooks, &mut self.last_warning) {
            if let Found::Line(line) = found {
                match Hook::read(&line) {
                    Some(hook) => self.follow_hook(hook).await,
                    None => {
                        warn_once(&self.hooks, "skipped a malformed line", &mut self.last_warning)
                    }
                }
            }
            self.position.hooks = self.hooks.offset;
        }
        self.read_transcript().await;
        self.publish_position();
    }

    async fn follow_hook(&mut self, hook: Hook) {
        let is_new = |path: &PathBuf| self.transcript.as_ref().is_none_or(|it| it.path != *path);
        if let Some(path) = hook.transcript.clone().filter(is_new) {
            self.read_transcript().await;
            self.transcript = Some(Tail::new(path, hook.start));
            self.position.state = TranscriptState::default();
        }
        if !hook.conversation.is_empty() {
            self.position.conversation = Some(hook.conversation.clone());
        }
        if self.window.identity.provider.ends_turn(&hook) {
            self.read_transcript().await;
            self.publish(Message { role: Role::End, text: String::new() });
        }
        self.window.publish(EventKind::Hook { event: hook.event });
    }

    async fn read_transcript(&mut self) {
        let provider = self.window.identity.provider;
        while let Some(tail) = &mut self.transcript
            && let Some(found) = next(tail, &mut self.last_warning)
        {
            let messages = match found {
                Found::Line(line) if line.trim_ascii().is_empty() => continue,
                Found::Line(line) => provider.read_transcript_line(&line, &mut self.position.state),
                Found::Overlong => None,
                Found::Restart => {
                    self.position.state = TranscriptState::default();
                    continue;
                }
            };
            if messages.is_none() {
                warn_once(
                    tail,
                    "skipped a line that is malformed or too long",
                    &mut self.last_warning,
                );
            }
            messages.into_iter().flatten().for_each(|message| self.publish(message));
            if self.count >= self.delivered.load(Relaxed) + MAX_UNDELIVERED {
                self.publish_position();
                self.window.delivered().await;
                self.delivered.store(self.count, Relaxed);
            }
            tokio::task::yield_now().await;
        }
    }

    fn publish(&mut self, Message { role, text }: Message) {
        self.window.publish(EventKind::Message { role, text });
        self.count += 1;
    }

    fn publish_position(&mut self) {
        self.position.transcript = self.transcript.as_ref().map(|it| (it.path.clone(), it.offset));
        if self.published.borrow().0 != self.position {
            self.published.send_replace((self.position.clone(), self.count));
        }
    }
}

/// A file that cannot be read is tried again at the next poll.
fn next(tail: &mut Tail, last_warning: &mut String) -> Option<Found> {
    tail.next().unwrap_or_else(|error| {
        warn_once(tail, &error.to_string(), last_warning);
        None
    })
}

fn warn_once(tail: &Tail, problem: &str, last: &mut String) {
    let warning = format!("{}: {problem}", tail.path.display());
    if warning != *last {
        tracing::warn!("{warning}");
        *last = warning;
    }
}
