//! Claude Code writes a line for each block of a reply. A `user` line may be a prompt, a tool's
//! result or Claude Code's own words. A turn that is interrupted before any reply leaves no mark.

use serde::Deserialize;
use serde_json::Value;

use super::Claude;
use crate::{
    json::{self, items, text},
    terminal::transcript::{Head, Messages, ReplyProgress, Role, TranscriptReader, joined, tagged},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    subtype: Value,
    message: Value,
    content: Value,
    origin: Value,
    is_meta: Value,
    is_sidechain: Value,
    is_compact_summary: Value,
    is_api_error_message: Value,
}

impl TranscriptReader for Claude {
    fn read_line(
        &self,
        bytes: &[u8],
        _: &mut ReplyProgress,
        messages: &mut Messages,
    ) -> Option<()> {
        let read = match &*json::read::<Head>(bytes)?.r#type {
            "user" => read_user,
            "assistant" => read_assistant,
            "system" => read_system,
            _ => return Some(()),
        };
        let line: Line = json::read(bytes)?;
        if line.is_sidechain != true {
            read(&line, messages);
        }
        Some(())
    }
}

fn read_user(line: &Line, messages: &mut Messages) {
    let content = &line.message["content"];
    for result in items(content).filter(|block| block["type"] == "tool_result") {
        messages.result(&joined(&result["content"]));
    }
    let words = joined(content);
    if line.origin["kind"] == "human" {
        messages.say(Role::User, &command(&words).unwrap_or(words));
    } else if words.starts_with("[Request interrupted by user") {
        messages.interrupted();
    } else if line.is_meta != true && line.is_compact_summary != true {
        read_output(&words, messages);
    }
}

fn read_assistant(line: &Line, messages: &mut Messages) {
    let content = &line.message["content"];
    if line.is_api_error_message == true {
        messages.say(Role::Notice, &joined(content));
        return messages.end();
    }
    // Claude Code fills in a reply when it resumes a turn that had none.
    if line.message["model"] == "<synthetic>" {
        return;
    }
    for block in items(content) {
        match text(&block["type"]) {
            "text" => messages.say(Role::Assistant, text(&block["text"])),
            "thinking" => messages.say(Role::Thinking, text(&block["thinking"])),
            "tool_use" => messages.call(text(&block["name"]), &block["input"]),
            _ => {}
        }
    }
}

fn read_system(line: &Line, messages: &mut Messages) {
    match text(&line.subtype) {
        "turn_duration" => messages.end(),
        "local_command" => read_output(text(&line.content), messages),
        _ => {}
    }
}

/// Reads the output of a `/command` that Claude Code runs by itself.
fn read_output(words: &str, messages: &mut Messages) {
    if words.starts_with("<local-command-stdout>") {
        let output = tagged(words, "local-command-stdout").unwrap_or_default();
        let mut pieces = output.split("\x1b[");
        let first = pieces.next();
        let uncoloured = pieces.map(|it| it.split_once('m').map_or(it, |(_, rest)| rest));
        messages.say(Role::Notice, &first.into_iter().chain(uncoloured).collect::<String>());
    }
}

/// Rebuilds a `/command` as it was typed.
fn command(words: &str) -> Option<String> {
    let name = tagged(words, "command-name").filter(|_| words.starts_with("<command-"))?;
    Some(format!("{name} {}", tagged(words, "command-args").unwrap_or_default()))
}
