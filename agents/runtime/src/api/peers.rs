//! Answers and cancellations, which reach a turn even if another runtime runs it. Runtimes talk to
//! each other only through the store that they share.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::{answer::Answer, error::ApiError};
use crate::{
    store::Store,
    turn::{AnswerError, Event, Requests},
};

/// A caller may hear of a request, and answer it, a moment before the request is in the store.
const REQUEST_STORED_TIMEOUT: Duration = Duration::from_secs(2);
const RETRY_DELAY: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Answer(Answer),
    Cancel,
}

pub(super) async fn answer(store: &dyn Store, answer: Answer) -> Result<(), ApiError> {
    answer.ensure_not_empty()?;
    let (id, deadline) = (answer.id.clone(), Instant::now() + REQUEST_STORED_TIMEOUT);
    while let Some(requests) = store.turn_elsewhere().await?
        && Instant::now() < deadline
    {
        let Some(request) = requests.iter().find(|it| it.request_id() == Some(&id)) else {
            sleep(RETRY_DELAY).await;
            continue;
        };
        if answer.is_decision() && matches!(request, Event::AskUser { .. }) {
            return Err(AnswerError::IsQuestion.into());
        }
        if tell(store, &Order::Answer(answer), Some(&id)).await? {
            return Ok(());
        }
        break;
    }
    Err(AnswerError::Closed.into())
}

pub(super) async fn cancel(store: &dyn Store) -> Result<(), ApiError> {
    tell(store, &Order::Cancel, None).await.map(drop)
}

/// Carries out what other runtimes ask of this one's turn, until one of them cancels it.
pub(super) async fn obey(store: &dyn Store, requests: Requests) {
    loop {
        store.next_poll().await;
        let heard = store.hear_others(requests.pending()).await;
        let heard = heard.inspect_err(|error| tracing::debug!("no word from others: {error:#}"));
        for order in heard.iter().flatten().flat_map(|json| serde_json::from_str(json)) {
            match order {
                Order::Cancel => return,
                Order::Answer(answer) => {
                    if let Err(error) = answer.deliver(&requests) {
                        tracing::debug!("another runtime's answer came late: {}", error.message);
                    }
                }
            }
        }
    }
}

async fn tell(store: &dyn Store, order: &Order, request: Option<&str>) -> Result<bool, ApiError> {
    let json = serde_json::to_string(order).map_err(anyhow::Error::from)?;
    Ok(store.tell_turn(json, request).await?)
}
