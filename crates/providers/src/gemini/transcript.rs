//! Gemini CLI writes its newest reply again whenever that changes. It marks the end of a turn only
//! if the user cancelled it, and then runs no hook.

use serde::Deserialize;
use serde_json::Value;

use super::{Gemini, hooks};
use crate::{
    json::{self, items, text},
    terminal::transcript::{
        Head, Messages, ReplyProgress, Role, TranscriptReader, joined, tagged, texts,
    },
};

/// The beginnings of the parts that Gemini CLI adds to a prompt in the user's name.
const CONTEXT: [&str; 4] = ["<session_context>", "<hook_context>", "<state_snapshot>", "System: "];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    id: String,
    content: Value,
    /// The prompt as it was typed, if `@files` were added to it.
    display_content: Value,
    thoughts: Value,
    tool_calls: Vec<Call>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call {
    name: String,
    args: Value,
}

impl TranscriptReader for Gemini {
    fn read_line(
        &self,
        bytes: &[u8],
        reported: &mut ReplyProgress,
        messages: &mut Messages,
    ) -> Option<()> {
        match &*json::read::<Head>(bytes)?.r#type {
            "user" => read_user(&json::read(bytes)?, messages),
            "gemini" => read_reply(&json::read(bytes)?, reported, messages),
            "info" | "warning" | "error" => match &*joined(&json::read::<Line>(bytes)?.content) {
                "Request cancelled." => messages.interrupted(),
                notice => messages.say(Role::Notice, notice),
            },
            _ => {}
        }
        Some(())
    }

    fn ends_turn(&self, event: &str) -> bool {
        event == hooks::TURN_ENDED
    }

    /// A resumed Gemini CLI names its real transcript only at a prompt, which is not yet in it.
    fn follows_history(&self, event: &str) -> bool {
        event == hooks::PROMPTED
    }
}

fn read_user(line: &Line, messages: &mut Messages) {
    let mut results = items(&line.content).filter_map(|it| it.get("functionResponse")).peekable();
    if results.peek().is_none() {
        let typed =
            if line.display_content.is_null() { &line.content } else { &line.display_content };
        let words = texts(typed).filter(|part| !CONTEXT.iter().any(|it| part.starts_with(it)));
        messages.say(Role::User, &words.collect::<String>());
    }
    for response in results.map(|result| &result["response"]) {
        let framed = response["output"].as_str().unwrap_or(text(&response["error"]));
        let output = tagged(framed, "untrusted_context").unwrap_or(framed).trim_matches('\n');
        let of_shell = output.rsplit_once("\nProcess Group PGID: ");
        messages
            .result(of_shell.map_or(output, |(it, _)| it.strip_prefix("Output: ").unwrap_or(it)));
    }
}

fn read_reply(line: &Line, reported: &mut ReplyProgress, messages: &mut Messages) {
    if reported.id != line.id {
        *reported = ReplyProgress { id: line.id.clone(), ..ReplyProgress::default() };
    }
    for thought in items(&line.thoughts).skip(reported.thoughts) {
        let (subject, description) = (text(&thought["subject"]), text(&thought["description"]));
        messages.say(Role::Thinking, &format!("{subject}\n{description}"));
        reported.thoughts += 1;
    }
    let words = joined(&line.content);
    if !reported.has_words && !words.is_empty() {
        messages.say(Role::Assistant, &words);
        reported.has_words = true;
    }
    for call in line.tool_calls.iter().skip(reported.calls) {
        messages.call(&call.name, &call.args);
        reported.calls += 1;
    }
}
