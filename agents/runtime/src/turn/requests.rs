//! A turn's questions and permission requests, and the typed answers that they take.

use std::sync::Arc;

use bridge_protocol::Decision;
use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::event::Event;

/// The requests of one turn that wait for an answer, by id.
#[derive(Clone, Default)]
pub(crate) struct Requests(Arc<Mutex<IndexMap<String, Request>>>);

struct Request {
    event: Event,
    responder: Responder,
}

/// Where a request's answer goes. Each kind of request takes its own type of answer.
pub(super) enum Responder {
    Permission(oneshot::Sender<Permission>),
    Question(oneshot::Sender<String>),
}

/// A person's answer to a permission request.
pub(crate) struct Permission {
    pub(crate) decision: Decision,
    /// The model is told the comment on a refusal, so that it can try another way.
    pub(crate) comment: Option<String>,
}

/// Why an answer was not taken.
#[derive(Debug, thiserror::Error)]
pub(crate) enum AnswerError {
    #[error("That request is no longer open.")]
    Closed,
    #[error("That request is a question, which takes an `answer` and no `decision`.")]
    IsQuestion,
}

impl Requests {
    pub(super) fn insert(&self, id: String, event: Event, responder: Responder) {
        self.0.lock().insert(id, Request { event, responder });
    }

    /// Answers a request of either kind with words that a person typed.
    pub(crate) fn answer(&self, id: &str, words: String) -> Result<(), AnswerError> {
        let request = self.0.lock().shift_remove(id).ok_or(AnswerError::Closed)?;
        match request.responder {
            Responder::Question(sender) => respond(sender, words),
            Responder::Permission(sender) => respond(sender, Permission::from_typed(words)),
        }
    }

    /// Answers a permission request. A question stays open.
    pub(crate) fn decide(&self, id: &str, permission: Permission) -> Result<(), AnswerError> {
        let mut requests = self.0.lock();
        let (index, id, request) = requests.shift_remove_full(id).ok_or(AnswerError::Closed)?;
        match request.responder {
            Responder::Permission(sender) => respond(sender, permission),
            Responder::Question(_) => {
                requests.shift_insert(index, id, request);
                Err(AnswerError::IsQuestion)
            }
        }
    }

    /// The events of the requests that still wait, oldest first.
    pub(crate) fn pending(&self) -> Vec<Event> {
        let requests = self.0.lock();
        let waiting = requests.values().filter(|request| !request.responder.is_closed());
        waiting.map(|request| request.event.clone()).collect()
    }
}

fn respond<T>(sender: oneshot::Sender<T>, answer: T) -> Result<(), AnswerError> {
    sender.send(answer).map_err(|_| AnswerError::Closed)
}

impl Responder {
    fn is_closed(&self) -> bool {
        match self {
            Self::Permission(sender) => sender.is_closed(),
            Self::Question(sender) => sender.is_closed(),
        }
    }
}

impl Permission {
    /// The words of a refusal become its comment.
    fn from_typed(words: String) -> Self {
        let decision = Decision::from_typed(&words);
        Self { decision, comment: (decision == Decision::Deny).then_some(words) }
    }
}
