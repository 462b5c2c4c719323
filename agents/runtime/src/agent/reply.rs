//! Gets one reply of the model: streams it to the person, and asks again after a transient failure.

use std::{pin::pin, time::Duration};

use backon::{BackoffBuilder, ExponentialBuilder};
use bridge_llm::{Chunk, Failure, Message, ReplyStream, Request};

use super::Agent;
use crate::turn::{Event, ModelError, Outage};

const MAX_RETRIES: usize = 5;
/// These take two minutes, and so outlast a limit that is counted by the minute.
const MAX_RETRIES_AT_RATE_LIMIT: usize = 9;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// The person is told of a silence of this length, and again each time that it has doubled.
const NOTABLE_SILENCE: Duration = Duration::from_secs(20);
/// A server that asks for a longer delay has in effect refused.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(120);

impl Agent<'_> {
    /// With `is_shown`, the person sees the reply as it arrives.
    pub(super) async fn reply(
        &self,
        request: Request<'_>,
        is_shown: bool,
    ) -> Result<Message, Failure> {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(FIRST_RETRY_DELAY)
            .with_max_delay(LONGEST_BACKOFF)
            .without_max_times();
        let mut delays = backoff.build().enumerate();
        loop {
            let outcome = self.try_reply(request, is_shown).await;
            let Err(Failure::Transient { cause, retry_after, is_rate_limit }) = &outcome else {
                return outcome;
            };
            let allowed = if *is_rate_limit { MAX_RETRIES_AT_RATE_LIMIT } else { MAX_RETRIES };
            let Some((_, backoff_delay)) = delays.next().filter(|(made, _)| *made < allowed) else {
                return outcome;
            };
            let delay = retry_after.unwrap_or(backoff_delay);
            if delay > MAX_RETRY_DELAY {
                return outcome;
            }
            let message = self.context.config.secrets.redact(format!(
                "The model {:?} failed: {cause}. Trying again in {:.1} s.",
                self.model,
                delay.as_secs_f64()
            ));
            self.user.send(Event::Retry { message }).await;
            tokio::time::sleep(delay).await;
        }
    }

    /// Turns a failure into an error for the person, with advice and without secrets.
    pub(super) fn explain(&self, failure: Failure) -> anyhow::Error {
        let mut message = format!("the model {:?} failed: {failure}", self.model);
        let outage = match failure {
            Failure::ContextFull(_) => {
                message += " (set AGENT_CONTEXT_TOKENS to the size of its context)";
                None
            }
            Failure::Transient { retry_after, .. } => {
                if let Some(delay) = retry_after {
                    message += &format!(" (try again in {} s)", delay.as_secs());
                }
                Some(Outage::Unavailable)
            }
            Failure::Unpaid(_) => Some(Outage::Unavailable),
            Failure::Unauthorized(_) => Some(Outage::Unauthorized),
            Failure::ImageRefused(_) | Failure::Permanent(_) => None,
        };
        anyhow::Error::msg(ModelError {
            message: self.context.config.secrets.redact(message),
            outage,
        })
    }

    async fn try_reply(&self, request: Request<'_>, is_shown: bool) -> Result<Message, Failure> {
        let mut stream = self.model.stream(request)?;
        while let Some(chunk) = self.next_chunk(&mut stream).await? {
            let event = match chunk {
                Chunk::Text(content) => Event::Token { content },
                Chunk::Reasoning(content) => Event::Thinking { content },
                Chunk::Progress => continue,
            };
            if is_shown {
                self.user.send(event).await;
            }
        }
        let reply = stream.finish().await?;
        *self.context.usage.lock() += reply.usage;
        let message = reply.message?;
        if reply.is_truncated {
            self.user
                .notify("The reply reached the model's limit on output, and is cut short.")
                .await;
        }
        Ok(message)
    }

    async fn next_chunk(&self, stream: &mut ReplyStream) -> Result<Option<Chunk>, Failure> {
        let mut next = pin!(stream.next());
        let (began, mut silence) = (tokio::time::Instant::now(), NOTABLE_SILENCE);
        loop {
            if let Ok(chunk) = tokio::time::timeout_at(began + silence, &mut next).await {
                return chunk;
            }
            let seconds = silence.as_secs();
            self.user.notify(format!("The model has sent nothing for {seconds} s.")).await;
            silence *= 2;
        }
    }
}
