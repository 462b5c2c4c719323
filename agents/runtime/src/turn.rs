//! A turn as a person sees it: events that come out, and answers that go in.

use std::{fmt, sync::Arc, time::Duration};

use futures_util::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};
use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

/// With this many events unread, the work waits.
const BACKLOG: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Token {
        content: String,
    },
    Thinking {
        content: String,
    },
    ToolStart {
        id: String,
        tool: String,
        preview: String,
    },
    ToolResult {
        id: String,
        tool: String,
        output: String,
        is_error: bool,
    },
    PermissionRequest {
        id: String,
        tool: String,
        preview: String,
    },
    AskUser {
        id: String,
        question: String,
    },
    Answered {
        id: String,
    },
    /// The reply starts over.
    Retry {
        message: String,
    },
    Notice {
        message: String,
    },
    Done {
        content: String,
    },
    Error {
        message: String,
        /// Nothing failed: someone stopped the turn.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        cancelled: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outage: Option<Outage>,
    },
}

/// Why the model would have failed any other conversation too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outage {
    /// It is out of reach, overloaded, or out of quota or credit.
    Unavailable,
    /// It refuses the key.
    Unauthorized,
}

/// A model's failure, in words that hold no secret.
#[derive(Debug)]
pub(crate) struct ModelError {
    pub(crate) message: String,
    pub(crate) outage: Option<Outage>,
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The work goes on only while its events are being read, and dropping it cancels the work.
pub struct Turn<'a> {
    events: BoxStream<'a, Event>,
    pub(crate) requests: Requests,
}

/// The work's end of a turn.
#[derive(Clone)]
pub(crate) struct Line {
    events: mpsc::Sender<Event>,
    requests: Requests,
    patience: Duration,
}

/// Those that wait for an answer, by id.
#[derive(Clone, Default)]
pub(crate) struct Requests(Arc<Mutex<IndexMap<String, Request>>>);

struct Request {
    event: Event,
    answer: oneshot::Sender<String>,
}

/// Whether an answer permits. The dashboard's button says "Approved.", and may add a comment.
pub fn is_yes(answer: &str) -> bool {
    let word = answer.trim().trim_end_matches(['.', '!']).to_lowercase();
    answer.starts_with("Approved.") || ["y", "yes", "true", "approve", "approved"].contains(&&*word)
}

impl<'a> Turn<'a> {
    pub(crate) fn new<F>(patience: Duration, work: impl FnOnce(Line) -> F) -> Self
    where
        F: Future<Output = anyhow::Result<String>> + Send + 'a,
    {
        let ((events, mut told), requests) = (mpsc::channel(BACKLOG), Requests::default());
        let line = Line { events, requests: requests.clone(), patience };
        let work = work(line.clone()).then(async move |outcome| {
            line.tell(match outcome {
                Ok(content) => Event::Done { content },
                Err(error) => {
                    let outage = error.downcast_ref().and_then(|it: &ModelError| it.outage);
                    Event::Error { message: format!("{error:#}"), cancelled: false, outage }
                }
            })
            .await
        });
        let work = work.into_stream().flat_map(|()| stream::empty());
        let events = stream::select(stream::poll_fn(move |cx| told.poll_recv(cx)), work);
        Self { events: events.boxed(), requests }
    }

    /// The last one is `Done` or `Error`.
    pub async fn next(&mut self) -> Option<Event> {
        self.events.next().await
    }

    /// An empty answer is none.
    pub fn answer(&self, id: &str, answer: String) {
        self.requests.answer(id, answer);
    }
}

impl Requests {
    /// Returns whether that request was open.
    pub(crate) fn answer(&self, id: &str, answer: String) -> bool {
        self.0.lock().shift_remove(id).is_some_and(|request| request.answer.send(answer).is_ok())
    }

    pub(crate) fn open(&self) -> Vec<Event> {
        let requests = self.0.lock();
        requests.values().filter(|it| !it.answer.is_closed()).map(|it| it.event.clone()).collect()
    }
}

impl Line {
    pub(crate) async fn tell(&self, event: Event) {
        self.events.send(event).await.ok();
    }

    pub(crate) async fn notice(&self, message: impl Into<String>) {
        self.tell(Event::Notice { message: message.into() }).await;
    }

    pub(crate) async fn ask(&self, question: String) -> Option<String> {
        let id = Uuid::new_v4().to_string();
        self.request(id.clone(), Event::AskUser { id, question }).await
    }

    pub(crate) async fn ask_permission(&self, tool: String, preview: String) -> Option<String> {
        let id = Uuid::new_v4().to_string();
        self.request(id.clone(), Event::PermissionRequest { id, tool, preview }).await
    }

    pub(crate) async fn request(&self, id: String, event: Event) -> Option<String> {
        let (answer, answered) = oneshot::channel();
        self.requests.0.lock().insert(id.clone(), Request { event: event.clone(), answer });
        self.tell(event).await;
        let answer = tokio::time::timeout(self.patience, answered).await;
        self.tell(Event::Answered { id }).await;
        answer.ok()?.ok().filter(|answer| !answer.trim().is_empty())
    }
}
