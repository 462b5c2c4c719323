//! pi writes a line for each message. Our extension adds one at the end of each turn.

use serde::Deserialize;
use serde_json::Value;

use super::Pi;
use crate::{
    json::{self, items, text},
    terminal::transcript::{Head, Messages, ReplyProgress, Role, TranscriptReader, joined},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    custom_type: String,
    message: Value,
}

impl TranscriptReader for Pi {
    fn read_line(
        &self,
        bytes: &[u8],
        _: &mut ReplyProgress,
        messages: &mut Messages,
    ) -> Option<()> {
        if !["message", "custom"].contains(&&*json::read::<Head>(bytes)?.r#type) {
            return Some(());
        }
        let Line { custom_type, message } = json::read(bytes)?;
        match text(&message["role"]) {
            "user" => messages.say(Role::User, &joined(&message["content"])),
            "assistant" => read_reply(&message, messages),
            "toolResult" => messages.result(&joined(&message["content"])),
            _ if custom_type == "agent-bridge-turn-end" => messages.end(),
            _ => {}
        }
        Some(())
    }
}

fn read_reply(message: &Value, messages: &mut Messages) {
    for block in items(&message["content"]) {
        match text(&block["type"]) {
            "text" => messages.say(Role::Assistant, text(&block["text"])),
            "thinking" => messages.say(Role::Thinking, text(&block["thinking"])),
            "toolCall" => messages.call(text(&block["name"]), &block["arguments"]),
            _ => {}
        }
    }
    messages.say(Role::Notice, text(&message["errorMessage"]));
}
