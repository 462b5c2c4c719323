//! The ways in which a request to a model fails, sorted by what the caller can do about them.
//!
//! The vendors share no status or code for most of these, so their words decide.

use std::{error::Error, fmt, time::Duration};

use reqwest::StatusCode;
use rig_core::{ProviderError, ProviderResponseError};
use serde_json::Value;

/// How much of a server's error message is passed on.
const MAX_MESSAGE_CHARS: usize = 600;

const FULL_CONTEXT: &[&str] = &[
    "context length",             // OpenAI, DeepSeek, Mistral, OpenRouter, vLLM
    "context size",               // llama.cpp
    "context window",             // OpenAI's Responses
    "exceeded model token limit", // Kimi
    "exceeds the maximum number of tokens", // Gemini
    "input is too long",          // Bedrock
    "maximum prompt length",      // xAI
    "prompt exceeds max length",  // z.ai
    "prompt is too long",         // Anthropic
    "range of input length",      // DashScope
    "reduce the length of the messages", // Groq
];

/// Most of these come with a 429, which no short wait will clear.
const SPENT_QUOTA: &[&str] = &[
    "arrearage",                    // DashScope
    "credit balance is too low",    // Anthropic
    "exceeded current quota error", // Kimi
    "insufficient balance",         // DeepSeek, z.ai
    "insufficient quota",           // OpenAI
    "perday",                       // Gemini, in the name of the quota
    "spending limit",               // xAI
    "specified api usage limits",   // Anthropic
    "usage limit reached",          // z.ai
];

/// These come with a 400.
const WRONG_KEY: &[&str] = &[
    "api key not valid", // Gemini
    "incorrect api key", // xAI
];

#[derive(Debug)]
pub enum Failure {
    /// The request is worth another try, though not before `retry_after` if the server gave that.
    Transient { cause: String, retry_after: Option<Duration>, is_rate_limit: bool },
    /// The request is too long for the model's context.
    ContextFull(String),
    /// The model takes no images, or not one of these.
    ImageRefused(String),
    /// The account's credit or quota is spent.
    Unpaid(String),
    /// The key is not accepted.
    Unauthorized(String),
    /// The same request would fail again.
    Permanent(String),
}

impl Failure {
    pub(crate) fn transient(cause: String) -> Self {
        Self::Transient { cause, retry_after: None, is_rate_limit: false }
    }

    /// `has_images` says whether the request had any.
    pub(crate) fn of(error: &ProviderError, has_images: bool) -> Self {
        if let Some(response) = error.provider_response() {
            return Self::of_response(response, has_images);
        }
        if let ProviderError::Http(cause) = error {
            let cause = format!("the connection failed: {}", root_cause(&**cause));
            return if error.is_retryable() {
                Self::transient(cause)
            } else {
                Self::Permanent(cause)
            };
        }
        if matches!(error, ProviderError::Truncated | ProviderError::Json(_)) {
            return Self::transient(format!("its stream was cut off or garbled: {error}"));
        }
        Self::Permanent(error.to_string())
    }

    /// An error within a stream has no status of its own.
    fn of_response(response: &ProviderResponseError, has_images: bool) -> Self {
        let ProviderResponseError { body, headers, .. } = response;
        let json = serde_json::from_str(body).unwrap_or_else(|_| body.as_str().into());
        // Gemini's chat completions put the error into a list.
        let json: &Value = Value::get(&json, 0).unwrap_or(&json);
        let status = response.status.filter(|status| !status.is_success());
        let cause = match status {
            Some(status) => format!("it answered {status}: {}", message_in(json)),
            None => format!("it reported: {}", message_in(json)),
        };
        let words = body.to_lowercase().replace('_', " ");
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let header = headers.as_ref().and_then(|it| it.get("retry-after")?.to_str().ok());
        let retry_after = header.or_else(|| retry_delay_in(json)).and_then(retry_after);
        let is_rate_limit = status == Some(StatusCode::TOO_MANY_REQUESTS);
        match status.map(|status| status.as_u16()) {
            Some(401) => Self::Unauthorized(cause),
            Some(400) if mentions(WRONG_KEY) => Self::Unauthorized(cause),
            Some(402) => Self::Unpaid(cause),
            None | Some(400 | 403 | 429) if mentions(SPENT_QUOTA) => Self::Unpaid(cause),
            _ if has_images && !is_rate_limit && mentions(&["image"]) => Self::ImageRefused(cause),
            Some(413) => Self::ContextFull(cause),
            None | Some(400 | 422) if mentions(FULL_CONTEXT) => Self::ContextFull(cause),
            None if response.refusal => Self::Permanent(cause),
            None | Some(408 | 429 | 500..) => Self::Transient { cause, retry_after, is_rate_limit },
            Some(_) => Self::Permanent(cause),
        }
    }
}

fn root_cause(mut error: &dyn Error) -> &dyn Error {
    while let Some(source) = error.source() {
        error = source;
    }
    error
}

/// The message in an error's body, wherever the server puts it, or else the whole body.
fn message_in(body: &Value) -> String {
    let places = [&body["error"]["message"], &body["error"], &body["message"], body];
    let message = places.into_iter().find_map(Value::as_str);
    let message = message.map_or_else(|| body.to_string(), str::to_owned);
    bridge_text::prefix(&message, MAX_MESSAGE_CHARS).trim().into()
}

/// The seconds that Gemini asks for, which it does in the body.
fn retry_delay_in(body: &Value) -> Option<&str> {
    let details = body["error"]["details"].as_array()?;
    details.iter().find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s'))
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
        let (Self::Transient { cause, .. }
        | Self::ContextFull(cause)
        | Self::ImageRefused(cause)
        | Self::Unpaid(cause)
        | Self::Unauthorized(cause)
        | Self::Permanent(cause)) = self;
        f.write_str(cause)
    }
}

impl Error for Failure {}

#[cfg(test)]
mod tests;
