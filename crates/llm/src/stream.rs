//! A model's reply as it arrives, and whether it may be used.

use futures_util::StreamExt;
use rig_core::{
    completion::{CompletionResponse, FinishReason},
    message::{StopReason, turn_delivered_no_answer},
    streaming::{CompletionStream, Item, StreamEvent},
};
use serde_json::Value;

use crate::{
    failure::Failure,
    message::{Message, Original},
    model::Model,
    request::Request,
    tools,
    usage::{Price, Usage},
};

/// A model that sends more chunks than this in one reply is taken to be in a loop.
const MAX_CHUNKS: usize = 500_000;
/// With these reasons to finish, DeepSeek, z.ai, Mistral and Gemini say that they broke down.
const BREAKDOWNS: [&str; 4] =
    ["insufficient_system_resource", "network_error", "error", "MALFORMED_FUNCTION_CALL"];

pub struct ReplyStream {
    events: CompletionStream,
    chunks: usize,
    has_images: bool,
    price: Option<Price>,
}

pub enum Chunk {
    Text(String),
    Reasoning(String),
    /// The model is at work on something else, such as the arguments of a call.
    Progress,
}

pub struct Reply {
    /// A reply that is refused or unusable is a failure, and has still been paid for.
    pub message: Result<Message, Failure>,
    pub usage: Usage,
    /// The reply reached the limit on output.
    pub is_truncated: bool,
}

impl Model {
    /// The request is sent when the stream is first read.
    pub fn stream(&self, request: Request<'_>) -> Result<ReplyStream, Failure> {
        let has_images = request.has_images();
        let events = self.client.model(&self.name).stream(self.configure(request.to_rig()));
        let events = events.map_err(|error| Failure::of(&error, has_images))?;
        Ok(ReplyStream { events, chunks: 0, has_images, price: self.options.price })
    }
}

impl ReplyStream {
    /// Returns `None` when the reply is whole.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Failure> {
        self.chunks += 1;
        if self.chunks > MAX_CHUNKS {
            return Err(Failure::Permanent(format!("its reply passed {MAX_CHUNKS} pieces")));
        }
        let item = self.events.next().await.transpose();
        let item = item.map_err(|error| Failure::of(&error, self.has_images))?;
        Ok(item.map(|item| match item {
            Item::Event(StreamEvent::Text { text, .. }) => Chunk::Text(text),
            Item::Event(StreamEvent::Reasoning { text, .. }) => Chunk::Reasoning(text),
            Item::Event(_) | Item::Unknown(_) => Chunk::Progress,
        }))
    }

    /// Waits for the rest of the reply.
    pub async fn finish(self) -> Result<Reply, Failure> {
        let response = self.events.finish().await;
        let response = response.map_err(|error| Failure::of(&error, self.has_images))?;
        Ok(Reply {
            usage: Usage::of(&response.usage, self.price),
            is_truncated: response.stop() == StopReason::Length,
            message: fault_of(&response).map_or_else(|| Ok(message_of(response)), Err),
        })
    }
}

fn message_of(response: CompletionResponse) -> Message {
    Message::Assistant {
        content: response.text(),
        tool_calls: response.tool_calls().map(tools::meant_call).collect(),
        reasoning: response.reasoning(),
        signed: Vec::new(),
        original: Some(Original(Box::new(response.head().with_content(response.choice)))),
    }
}

fn fault_of(response: &CompletionResponse) -> Option<Failure> {
    let permanent = |cause: &str| Some(Failure::Permanent(cause.into()));
    let raw = &response.raw;
    let reasons = [&raw["choices"][0]["finish_reason"], &raw["stop_reason"]];
    if reasons.iter().any(|reason| *reason == "model_context_window_exceeded") {
        return Some(Failure::ContextFull("its context filled up during the reply".into()));
    }
    if let Some(refusal) = refusal_in(raw) {
        return permanent(&format!("it refused: {refusal}"));
    }
    match (response.stop(), response.finish_reason()) {
        (_, Some(FinishReason::Other(reason))) if BREAKDOWNS.contains(&&*reason) => {
            Some(Failure::transient(format!("its reply broke off with {reason}")))
        }
        (StopReason::Error(cause), Some(FinishReason::ContentFilter)) => {
            permanent(&format!("it refused, or a filter stopped its reply: {cause}"))
        }
        (StopReason::Error(cause) | StopReason::Aborted(cause), _) => permanent(&cause),
        (StopReason::Length, _) if turn_delivered_no_answer(&response.choice) => permanent(
            "it reached its limit on output before it said anything; \
            raise AGENT_MAX_OUTPUT_TOKENS, or lower AGENT_REASONING_EFFORT",
        ),
        (StopReason::ToolUse, _) if response.tool_calls().next().is_none() => {
            permanent("it called a tool in a form that is not understood")
        }
        _ => None,
    }
}

/// Both of OpenAI's APIs give a refusal a field of its own, which rig reads as an ordinary answer.
fn refusal_in(raw: &Value) -> Option<&str> {
    let items = raw["output"].as_array().into_iter().flatten();
    let parts = items.filter_map(|item| item["content"].as_array()).flatten();
    let mut refusals =
        parts.chain([&raw["choices"][0]["message"]]).filter_map(|part| part["refusal"].as_str());
    refusals.find(|refusal| !refusal.is_empty())
}
