//! A streaming model that says only what the test tells it to, in either vendor's wire format.

use std::time::Instant;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
};

use crate::{
    Machine,
    assertions::{column, entries, text},
    wait::soon,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    OpenAi,
    Anthropic,
}

pub struct Model {
    format: Format,
    pub url: String,
    prompts: mpsc::UnboundedReceiver<Prompt>,
}

/// A request to the model. It stays unanswered until the test answers it, or gets 410 when dropped.
pub struct Prompt {
    pub arrived: Instant,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
    format: Format,
    reply: oneshot::Sender<Response>,
}

impl Model {
    pub const KEY: &str = "sk-test-4f9a1c7e0b2d";

    pub async fn start(format: Format) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, prompts) = mpsc::unbounded_channel();
        let receive = async move |uri: Uri, headers: HeaderMap, body: String| {
            let (arrived, (reply, answer)) = (Instant::now(), oneshot::channel());
            let body = serde_json::from_str(&body).unwrap();
            let _ = sender.send(Prompt { arrived, uri, headers, body, format, reply });
            answer.await.unwrap_or(StatusCode::GONE.into_response())
        };
        let app = Router::new().fallback(receive).layer(DefaultBodyLimit::disable());
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { format, url, prompts }
    }

    /// The same machine, with its built-in agent set up to use this model.
    pub fn serve(&self, machine: &Machine) -> Machine {
        let (provider, suffix, key) = match self.format {
            Format::OpenAi => ("openai", "/v1", "AGENT_API_KEY"),
            Format::Anthropic => ("anthropic", "", "ANTHROPIC_API_KEY"),
        };
        machine
            .with_env("AGENT_PROVIDER", provider)
            .with_env("AGENT_MODEL", "scripted")
            .with_env("AGENT_BASE_URL", format!("{}{suffix}", self.url))
            .with_env(key, Self::KEY)
    }

    /// Waits for the next request. A history in which calls and results do not pair up fails the
    /// test, because the vendors refuse such a history.
    pub async fn next(&mut self) -> Prompt {
        let prompt = soon("a request to the model", self.prompts.recv()).await.unwrap();
        let answered: Vec<_> = prompt.answers().map(|(id, _)| id).collect();
        assert_eq!(prompt.call_ids().collect::<Vec<_>>(), answered, "{}", prompt.body);
        prompt
    }
}

impl Prompt {
    pub fn tools(&self) -> Vec<&str> {
        let tools = entries(&self.body["tools"]);
        tools.map(|tool| text(&tool.get("function").unwrap_or(tool)["name"])).collect()
    }

    /// The results of all tool calls in the history.
    pub fn results(&self) -> Vec<String> {
        let words = |content: &Value| match content {
            Value::Array(_) => entries(&column(content, "text")).map(text).collect(),
            Value::Null
            | Value::Bool(_)
            | Value::Number(_)
            | Value::String(_)
            | Value::Object(_) => text(content).to_owned(),
        };
        self.answers().map(|(_, content)| words(content)).collect()
    }

    pub fn say(self, words: &str) {
        let frames = self.frames(words, &[]);
        self.stream(&frames);
    }

    /// Asks for tools. Their arguments are text, so that they can be malformed.
    pub fn call(self, calls: &[(&str, &str)]) {
        let frames = self.frames("", calls);
        self.stream(&frames);
    }

    /// Ends the stream after the call's arguments, before anything says that they are complete.
    pub fn call_and_hang_up(self, tool: &str, arguments: &str) {
        let frames = self.frames("", &[(tool, arguments)]);
        let closing = if self.format == Format::OpenAi { 2 } else { 3 };
        self.stream(&frames[..frames.len() - closing]);
    }

    /// Streams deltas in OpenAI's format. Without a reason to finish, the stream breaks off after them.
    pub fn send_deltas(self, deltas: &[Value], reason: Option<&str>) {
        self.stream(&delta_frames(deltas, reason));
    }

    /// Streams events that the test has written out, in any vendor's format.
    pub fn send_events(self, events: &[Value]) {
        let frame = |event: &Value| match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        self.stream(&events.iter().map(frame).collect::<Vec<_>>());
    }

    /// Answers 200, and then streams an error.
    pub fn refuse_in_stream(self, message: &str) {
        let error = json!({"type": "error", "error": {"type": "api_error", "message": message}});
        self.stream(&[format!("event: error\ndata: {error}\n\n")]);
    }

    pub fn refuse(self, status: u16, retry_after_seconds: u32, message: &str) {
        let body = json!({"type": "error", "error": {"type": "api_error", "message": message}});
        let headers = [("retry-after", retry_after_seconds.to_string())];
        let status = StatusCode::from_u16(status).unwrap();
        self.respond((status, headers, axum::Json(body)));
    }

    /// The messages, each followed by its content blocks or its calls.
    fn parts(&self) -> impl Iterator<Item = &Value> {
        entries(&self.body["messages"]).flat_map(|it| {
            [it].into_iter().chain(entries(&it["content"])).chain(entries(&it["tool_calls"]))
        })
    }

    fn call_ids(&self) -> impl Iterator<Item = &Value> {
        self.parts().filter_map(|part| part.get("id"))
    }

    fn answers(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.parts().filter_map(|part| {
            Some((part.get("tool_call_id").or(part.get("tool_use_id"))?, &part["content"]))
        })
    }

    fn frames(&self, words: &str, calls: &[(&str, &str)]) -> Vec<String> {
        match self.format {
            Format::OpenAi => openai_frames(words, calls),
            Format::Anthropic => anthropic_frames(words, calls),
        }
    }

    fn stream(self, frames: &[String]) {
        self.respond(([("content-type", "text/event-stream")], frames.concat()));
    }

    fn respond(self, response: impl IntoResponse) {
        // The agent may have cancelled its request, or been killed.
        let _ = self.reply.send(response.into_response());
    }
}

fn openai_frames(words: &str, calls: &[(&str, &str)]) -> Vec<String> {
    let mut deltas = vec![json!({"role": "assistant", "content": ""})];
    deltas.extend(halves(words).map(|half| json!({"content": half})));
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let function = json!({"name": name, "arguments": ""});
        let opening =
            json!({"index": index, "id": call_id(), "type": "function", "function": function});
        let pieces =
            halves(arguments).map(|half| json!({"index": index, "function": {"arguments": half}}));
        deltas.extend([opening].into_iter().chain(pieces).map(|it| json!({"tool_calls": [it]})));
    }
    delta_frames(&deltas, Some(if calls.is_empty() { "stop" } else { "tool_calls" }))
}

fn delta_frames(deltas: &[Value], reason: Option<&str>) -> Vec<String> {
    let choices = deltas.iter().map(|delta| json!({"index": 0, "delta": delta}));
    let choices =
        choices.chain(reason.map(|it| json!({"index": 0, "delta": {}, "finish_reason": it})));
    let frames = choices.map(|choice| format!("data: {}\n\n", json!({"choices": [choice]})));
    frames.chain(reason.map(|_| "data: [DONE]\n\n".into())).collect()
}

fn anthropic_frames(words: &str, calls: &[(&str, &str)]) -> Vec<String> {
    let usage = json!({"input_tokens": 11, "output_tokens": 7});
    let message = json!({"id": "msg", "role": "assistant", "content": [], "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    let said = (json!({"type": "text", "text": ""}), "text_delta", "text", words);
    let called = calls.iter().map(|(name, arguments)| {
        let block = json!({"type": "tool_use", "id": call_id(), "name": name, "input": {}});
        (block, "input_json_delta", "partial_json", *arguments)
    });
    let blocks = calls.is_empty().then_some(said).into_iter().chain(called);
    for (index, (block, kind, field, content)) in blocks.enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        for delta in halves(content).map(|half| json!({"type": kind, field: half})) {
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events.iter().map(|it| format!("event: {}\ndata: {it}\n\n", text(&it["type"]))).collect()
}

fn halves(whole: &str) -> impl Iterator<Item = &str> {
    let (first, second) = whole.split_at(whole.floor_char_boundary(whole.len() / 2));
    [first, second].into_iter().filter(|half| !half.is_empty())
}

fn call_id() -> String {
    format!("call_{:x}", fastrand::u64(..))
}
