//! A reply as it arrives, and the ways in which it fails to.

use std::{collections::HashSet, fmt, time::Duration};

use futures_util::StreamExt;
use genai::chat::{ChatStream, ChatStreamEvent, ContentPart, StopReason, StreamEnd};
use serde_json::{Value, json};

use crate::{Message, Model, Request, ToolCall};

/// A local model can take minutes to read a long history before its first word.
const SILENCE: Duration = Duration::from_secs(600);
/// A reply of more pieces than this is taken to be in a loop.
const PIECES: usize = 500_000;
/// How much of a server's error is passed on.
const COMPLAINT_BYTES: usize = 600;

pub struct ReplyStream {
    events: ChatStream,
    pieces: usize,
}

pub enum Piece {
    Text(String),
    Reasoning(String),
    End(Reply),
}

pub struct Reply {
    pub message: Message,
    pub tokens: Tokens,
    /// It reached the model's limit on output.
    pub is_truncated: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tokens {
    pub input: i64,
    pub output: i64,
}

#[derive(Debug)]
pub enum Failure {
    /// Worth another try, not before `after` if the server said when.
    Passing {
        cause: String,
        after: Option<Duration>,
    },
    ContextFull(String),
    /// The account has no credit left.
    Unpaid(String),
    /// The key is not accepted.
    Unauthorized(String),
    Lasting(String),
}

impl Model {
    pub async fn stream(&self, request: Request<'_>) -> Result<ReplyStream, Failure> {
        let options = (self.options())
            .with_capture_content(true)
            .with_capture_reasoning_content(true)
            .with_capture_tool_calls(true)
            .with_capture_usage(true)
            .with_stream_header_timeout(SILENCE)
            .with_stream_read_timeout(SILENCE);
        let request = request.to_genai(self.is_anthropic());
        let response = self.client.exec_chat_stream(self.target.clone(), request, Some(&options));
        Ok(ReplyStream { events: response.await.map_err(|it| failure(&it))?.stream, pieces: 0 })
    }
}

impl ReplyStream {
    /// The last piece is the whole reply.
    pub async fn next(&mut self) -> Result<Piece, Failure> {
        while let Some(event) = self.events.next().await {
            self.pieces += 1;
            if self.pieces > PIECES {
                return Err(Failure::Lasting(format!("its reply passed {PIECES} pieces")));
            }
            match event.map_err(|error| failure(&error))? {
                ChatStreamEvent::Chunk(it) => return Ok(Piece::Text(it.content)),
                ChatStreamEvent::ReasoningChunk(it) => return Ok(Piece::Reasoning(it.content)),
                ChatStreamEvent::End(end) => return reply(end).map(Piece::End),
                _ => {}
            }
        }
        Err(Failure::Passing { cause: "its stream was cut off before its end".into(), after: None })
    }
}

fn reply(end: StreamEnd) -> Result<Reply, Failure> {
    let (mut content, mut tool_calls, mut signed) = (String::new(), Vec::new(), Vec::new());
    let mut signature = None;
    for part in end.captured_content.into_iter().flatten() {
        match part {
            ContentPart::Text(text) => content += &text,
            ContentPart::ThoughtSignature(it) => signature = Some(it),
            ContentPart::ReasoningContent(thinking) => signed.extend(
                (signature.take())
                    .map(|it| json!({"type": "thinking", "thinking": thinking, "signature": it})),
            ),
            ContentPart::Custom(redacted) => signed.push(redacted.data),
            ContentPart::ToolCall(call) => {
                let call =
                    ToolCall { id: call.call_id, name: call.fn_name, arguments: call.fn_arguments };
                // genai fills the places before a call's index with copies of its first piece.
                tool_calls.retain(|it: &ToolCall| {
                    let is_piece = it.arguments.is_string() || it.arguments == call.arguments;
                    !(is_piece && (&it.id, &it.name) == (&call.id, &call.name))
                });
                tool_calls.push(call);
            }
            _ => {}
        }
    }
    let mut ids = HashSet::from([String::new()]);
    for (number, call) in tool_calls.iter_mut().enumerate() {
        if call.arguments.is_null() || call.arguments == "" {
            call.arguments = json!({});
        }
        if !ids.insert(call.id.clone()) {
            call.id += &format!("call_{number}");
        }
    }
    if tool_calls.is_empty() && matches!(end.captured_stop_reason, Some(StopReason::ToolCall(_))) {
        return Err(Failure::Lasting("it called a tool in a form that is not understood".into()));
    }
    let (usage, count) =
        (end.captured_usage.unwrap_or_default(), |it: Option<i32>| it.unwrap_or(0));
    let reasoning = end.captured_reasoning_content.unwrap_or_default();
    Ok(Reply {
        message: Message::Assistant { content, tool_calls, reasoning, signed },
        tokens: Tokens {
            input: count(usage.prompt_tokens).into(),
            output: count(usage.completion_tokens).into(),
        },
        is_truncated: matches!(end.captured_stop_reason, Some(StopReason::MaxTokens(_))),
    })
}

fn failure(error: &genai::Error) -> Failure {
    let passing = |cause| Failure::Passing { cause, after: None };
    match error {
        genai::Error::WebStream { error, .. } => match error.downcast_ref() {
            Some(inner) => failure(inner),
            None => {
                let first: &dyn std::error::Error = &**error;
                let root = std::iter::successors(Some(first), |it| it.source()).last();
                passing(format!("the connection failed: {}", root.unwrap_or(first)))
            }
        },
        genai::Error::HttpError { status, body, headers, .. } => {
            let complaint = serde_json::from_str(body).unwrap_or_else(|_| body.as_str().into());
            let cause = format!("it answered {status}: {}", words(&complaint));
            let after = headers.get("retry-after").and_then(|it| retry_after(it.to_str().ok()?));
            match status.as_u16() {
                401 => Failure::Unauthorized(cause),
                402 => Failure::Unpaid(cause),
                400 | 403 | 429 if speaks_of_credit(body) => Failure::Unpaid(cause),
                408 | 429 | 500.. => Failure::Passing { cause, after },
                400 | 413 if speaks_of_context(body) => Failure::ContextFull(cause),
                _ => Failure::Lasting(cause),
            }
        }
        genai::Error::ChatResponse { body, .. } if speaks_of_context(&body.to_string()) => {
            Failure::ContextFull(format!("it reported: {}", words(body)))
        }
        genai::Error::ChatResponse { body, .. } => passing(format!("it reported: {}", words(body))),
        genai::Error::StreamParse { serde_error, .. } => {
            passing(format!("its stream was cut off or garbled: {serde_error}"))
        }
        other => Failure::Lasting(other.to_string()),
    }
}

fn words(body: &Value) -> String {
    let said =
        [&body["error"]["message"], &body["message"], body].into_iter().find_map(Value::as_str);
    let said = said.map_or_else(|| body.to_string(), str::to_owned);
    said[..said.floor_char_boundary(COMPLAINT_BYTES)].trim().into()
}

/// No status or code for this is shared by OpenAI, Anthropic, DeepSeek, vLLM and llama.cpp.
fn speaks_of_context(body: &str) -> bool {
    let body = body.to_lowercase().replace('_', " ");
    ["context length", "context size", "context window", "prompt is too long"]
        .iter()
        .any(|phrase| body.contains(phrase))
}

/// Anthropic says so with a 400, and OpenAI with a 429 that no wait will mend.
fn speaks_of_credit(body: &str) -> bool {
    let body = body.to_lowercase();
    ["credit balance is too low", "insufficient_quota", "insufficient balance", "arrearage"]
        .iter()
        .any(|phrase| body.contains(phrase))
}

/// Reads a `Retry-After` header, which holds seconds or a date.
pub fn retry_after(value: &str) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let time = chrono::DateTime::parse_from_rfc2822(value).ok()?;
            (time.to_utc() - chrono::Utc::now()).to_std().ok()
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Passing { cause, .. }
        | Self::ContextFull(cause)
        | Self::Unpaid(cause)
        | Self::Unauthorized(cause)
        | Self::Lasting(cause)) = self;
        f.write_str(cause)
    }
}

impl std::error::Error for Failure {}
