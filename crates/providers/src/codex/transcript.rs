//! Codex writes most steps twice: as an event, and as an item that the model is sent. Words are read
//! from the events, which leave out Codex's own context. Tools are read from the items, where a call
//! shows before it is approved.

use serde::Deserialize;
use serde_json::Value;

use super::Codex;
use crate::{
    json::{self, text},
    terminal::transcript::{Head, Messages, ReplyProgress, Role, TranscriptReader, joined},
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<Payload> {
    r#type: String,
    payload: Payload,
}

impl TranscriptReader for Codex {
    fn read_line(
        &self,
        bytes: &[u8],
        _: &mut ReplyProgress,
        messages: &mut Messages,
    ) -> Option<()> {
        let head: Line<Head> = json::read(bytes)?;
        let read = match (&*head.r#type, &*head.payload.r#type) {
            ("event_msg", "item_completed") => read_words,
            ("event_msg", "task_complete" | "turn_aborted") => read_end,
            ("response_item", "function_call" | "custom_tool_call") => read_call,
            ("response_item", "function_call_output" | "custom_tool_call_output") => read_result,
            _ => return Some(()),
        };
        read(&json::read::<Line<Value>>(bytes)?.payload, messages);
        Some(())
    }
}

fn read_words(event: &Value, messages: &mut Messages) {
    let item = &event["item"];
    match text(&item["type"]) {
        "UserMessage" => messages.say(Role::User, &joined(&item["content"])),
        "AgentMessage" => messages.say(Role::Assistant, &joined(&item["content"])),
        "Plan" => messages.say(Role::Assistant, text(&item["text"])),
        "Reasoning" => messages.say(Role::Thinking, &joined(&item["summary_text"])),
        _ => {}
    }
}

fn read_end(event: &Value, messages: &mut Messages) {
    if event["type"] == "turn_aborted" {
        return messages.interrupted();
    }
    messages.say(Role::Notice, text(&event["error"]["message"]));
    messages.end();
}

fn read_call(call: &Value, messages: &mut Messages) {
    let arguments = json::read(text(&call["arguments"]).as_bytes());
    messages.call(text(&call["name"]), arguments.as_ref().unwrap_or(&call["input"]));
}

fn read_result(result: &Value, messages: &mut Messages) {
    let framed = joined(&result["output"]);
    let parts = framed.split_once("\nOutput:").filter(|(frame, _)| frame.contains("Wall time"));
    messages.result(parts.map_or(&framed, |(_, output)| output));
}
