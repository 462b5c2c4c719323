//! One reply of the model: streamed to the person, and asked for again if it fails in passing.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use bridge_llm::{Failure, Message, Piece, Request};

use super::Agent;
use crate::{Event, Outage, turn::ModelError};

const RETRIES: usize = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for a longer pause has in effect refused.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

impl Agent<'_> {
    /// The person sees it come if it `is_aloud`.
    pub(super) async fn reply(
        &self,
        request: Request<'_>,
        is_aloud: bool,
    ) -> Result<Message, Failure> {
        let backoff = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_max_times(RETRIES);
        let mut pauses = backoff.build();
        loop {
            let (cause, after) = match self.try_reply(request, is_aloud).await {
                Err(Failure::Passing { cause, after }) => (cause, after),
                outcome => return outcome,
            };
            let pause = pauses.next().map(|pause| after.unwrap_or(pause));
            let Some(pause) = pause.filter(|pause| *pause <= LONGEST_PAUSE) else {
                return Err(Failure::Passing { cause, after });
            };
            let message = format!(
                "The model {:?} failed: {cause}. Trying again in {:.1} s.",
                self.model,
                pause.as_secs_f64()
            );
            self.line
                .tell(Event::Retry { message: self.place.config.secrets.redact(message) })
                .await;
            tokio::time::sleep(pause).await;
        }
    }

    pub(super) fn explain(&self, failure: Failure) -> anyhow::Error {
        let advice = match &failure {
            Failure::ContextFull(_) => {
                " (set AGENT_CONTEXT_TOKENS to the size of its context)".into()
            }
            Failure::Passing { after: Some(after), .. } => {
                format!(" (try again in {} s)", after.as_secs())
            }
            _ => String::new(),
        };
        let message = format!("the model {:?} failed: {failure}{advice}", self.model);
        let outage = match failure {
            Failure::Passing { .. } | Failure::Unpaid(_) => Some(Outage::Unavailable),
            Failure::Unauthorized(_) => Some(Outage::Unauthorized),
            Failure::ContextFull(_) | Failure::Lasting(_) => None,
        };
        anyhow::Error::msg(ModelError {
            message: self.place.config.secrets.redact(message),
            outage,
        })
    }

    async fn try_reply(&self, request: Request<'_>, is_aloud: bool) -> Result<Message, Failure> {
        let mut stream = self.model.stream(request).await?;
        let reply = loop {
            match stream.next().await? {
                Piece::End(reply) => break reply,
                _ if !is_aloud => {}
                Piece::Text(content) => self.line.tell(Event::Token { content }).await,
                Piece::Reasoning(content) => self.line.tell(Event::Thinking { content }).await,
            }
        };
        if reply.is_truncated {
            self.line
                .notice("The reply reached the model's limit on output, and is cut short.")
                .await;
        }
        let mut tokens = self.place.tokens.lock();
        tokens.input += reply.tokens.input;
        tokens.output += reply.tokens.output;
        Ok(reply.message)
    }
}
