//! A turn as a person sees it: events that come out, and answers that go in.

mod event;
mod requests;

use std::{fmt, sync::Arc, time::Duration};

use bridge_protocol::Decision;
use futures_util::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use uuid::Uuid;

pub use self::event::{Event, Outage};
use self::requests::Responder;
pub(crate) use self::requests::{AnswerError, Permission, Requests};

/// The work waits while this many events are unread.
const MAX_UNREAD_EVENTS: usize = 64;

/// The reader's side of a turn. The work goes on only while its events are being read, and dropping
/// the turn cancels the work.
pub struct Turn<'a> {
    events: BoxStream<'a, Event>,
    pub(crate) requests: Requests,
    steering: Steering,
    answer_timeout: Arc<Mutex<Duration>>,
    observer: Observer,
}

type Observer = Box<dyn FnMut(&Event) + Send>;

/// The messages that have come during the turn, and that the model has not been sent.
type Steering = Arc<Mutex<Vec<String>>>;

/// The work's side of a turn, through which it reports to the user and asks them.
#[derive(Clone)]
pub(crate) struct UserChannel {
    events: mpsc::Sender<Event>,
    requests: Requests,
    steering: Steering,
    answer_timeout: Arc<Mutex<Duration>>,
}

/// A model's failure, in words that hold no secret. A turn that ends with it reports its `outage`.
#[derive(Debug)]
pub(crate) struct ModelError {
    pub(crate) message: String,
    pub(crate) outage: Option<Outage>,
}

/// Why a turn ended before its message was in the history.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub(crate) struct Unsent(pub(crate) anyhow::Error);

impl<'a> Turn<'a> {
    /// The outcome of `work` becomes the turn's last event.
    pub(crate) fn new<F>(answer_timeout: Duration, work: impl FnOnce(UserChannel) -> F) -> Self
    where
        F: Future<Output = anyhow::Result<String>> + Send + 'a,
    {
        let (sender, receiver) = mpsc::channel(MAX_UNREAD_EVENTS);
        let (requests, steering) = (Requests::default(), Steering::default());
        let answer_timeout = Arc::new(Mutex::new(answer_timeout));
        let user = UserChannel {
            events: sender,
            requests: requests.clone(),
            steering: steering.clone(),
            answer_timeout: answer_timeout.clone(),
        };
        let work =
            work(user.clone()).then(async move |outcome| user.send(last_event(outcome)).await);
        // The work yields no items. It is part of the stream so that reading the events drives it.
        let work = work.into_stream().flat_map(|()| stream::empty());
        Self {
            events: stream::select(ReceiverStream::new(receiver), work).boxed(),
            requests,
            steering,
            answer_timeout,
            observer: Box::new(|_| {}),
        }
    }

    /// A turn that could not begin. Its only event is the error.
    pub fn failed(error: anyhow::Error) -> Self {
        Self::new(Duration::ZERO, async |_| Err(Unsent(error).into()))
    }

    /// The observer sees each event as it is read, and is dropped with the turn.
    pub(crate) fn observed_by(self, observer: impl FnMut(&Event) + Send + 'static) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

    /// Lets each later request wait for as long as its answer takes.
    pub(crate) fn wait_for_answers(&self) {
        *self.answer_timeout.lock() = Duration::MAX;
    }

    /// The last event is `Done` or `Error`.
    pub async fn next(&mut self) -> Option<Event> {
        let event = self.events.next().await?;
        (self.observer)(&event);
        Some(event)
    }

    /// Adds a message to the turn. The model gets it with its next request.
    pub fn steer(&self, message: String) {
        self.steering.lock().push(message);
    }

    /// Answers a request with words that a person typed. Only a plain yes grants a permission, and
    /// blank words leave a question unanswered.
    pub fn answer(&self, id: &str, words: String) {
        if let Err(error) = self.requests.answer(id, words) {
            tracing::debug!("the answer to request {id} was not taken: {error}");
        }
    }

    /// Answers a permission request. The model is told the `comment` on a refusal.
    pub fn decide(&self, id: &str, decision: Decision, comment: Option<String>) {
        if let Err(error) = self.requests.decide(id, Permission { decision, comment }) {
            tracing::debug!("the decision on request {id} was not taken: {error}");
        }
    }
}

fn last_event(outcome: anyhow::Result<String>) -> Event {
    match outcome {
        Ok(content) => Event::Done { content },
        Err(error) => {
            let outage = error.downcast_ref::<ModelError>().and_then(|error| error.outage);
            Event::Error {
                message: format!("{error:#}"),
                cancelled: false,
                outage,
                unsent: error.is::<Unsent>(),
            }
        }
    }
}

impl UserChannel {
    pub(crate) async fn send(&self, event: Event) {
        // This fails only if the turn was dropped, which ends the work too.
        let _ = self.events.send(event).await;
    }

    pub(crate) fn take_steering(&self) -> Vec<String> {
        std::mem::take(&mut self.steering.lock())
    }

    pub(crate) async fn notify(&self, message: impl Into<String>) {
        self.send(Event::Notice { message: message.into() }).await;
    }

    /// Returns `None` if the answer is blank, or does not come in time.
    pub(crate) async fn ask(&self, id: String, question: String) -> Option<String> {
        let event = Event::AskUser { id: id.clone(), question };
        let answer = self.request(id, event, Responder::Question).await?;
        (!answer.trim().is_empty()).then_some(answer)
    }

    /// No answer in time is a refusal.
    pub(crate) async fn ask_permission(
        &self,
        id: String,
        tool: String,
        preview: String,
    ) -> Permission {
        let event = Event::PermissionRequest { id: id.clone(), tool, preview };
        let answer = self.request(id, event, Responder::Permission).await;
        answer.unwrap_or(Permission { decision: Decision::Deny, comment: None })
    }

    async fn request<T>(
        &self,
        id: String,
        event: Event,
        responder: fn(oneshot::Sender<T>) -> Responder,
    ) -> Option<T> {
        let (sender, receiver) = oneshot::channel();
        self.requests.insert(id.clone(), event.clone(), responder(sender));
        self.send(event).await;
        let timeout = *self.answer_timeout.lock();
        let answer = tokio::time::timeout(timeout, receiver).await;
        self.send(Event::Answered { id }).await;
        answer.ok()?.ok()
    }
}

/// An id for a new question or permission request.
pub(crate) fn request_id() -> String {
    Uuid::new_v4().to_string()
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
