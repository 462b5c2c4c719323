//! The lines of a CLI's transcript, as the messages of a turn.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::items;

/// A longer tool call or result is cut, and ends in `…`.
pub(crate) const TOOL_CHARS: usize = 4000;
/// The arguments that say most about a call, by the names that the CLIs' own tools use.
const SUBJECTS: [&str; 7] = ["command", "cmd", "pattern", "file_path", "path", "url", "query"];

/// How one CLI writes its transcript.
pub(crate) trait TranscriptReader {
    /// Adds the messages of a line to `messages`. Returns `None` if the line is malformed.
    fn read_line(
        &self,
        line: &[u8],
        reply: &mut ReplyProgress,
        messages: &mut Messages,
    ) -> Option<()>;

    /// Whether this hook event ends a turn whose end is not marked in the transcript.
    fn ends_turn(&self, _event: &str) -> bool {
        false
    }

    /// Whether all that a transcript holds at this hook event is history, should the event be the first
    /// to name that transcript. This is always so when a conversation is resumed or forked.
    fn follows_history(&self, _event: &str) -> bool {
        false
    }
}

/// What must be remembered between the lines of one transcript. The gateway keeps it on disk.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TranscriptState {
    /// The turn's end has been reported. A turn can have more than one mark of its end.
    has_ended: bool,
    /// On disk this is named after the first CLI that needed it.
    #[serde(rename = "gemini")]
    reply: ReplyProgress,
}

/// How much of the newest reply has been reported, for a CLI that writes a reply again as it grows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ReplyProgress {
    pub(crate) id: String,
    pub(crate) thoughts: usize,
    pub(crate) has_words: bool,
    pub(crate) calls: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub role: Role,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A prompt, and not the context that a CLI adds.
    User,
    Assistant,
    Thinking,
    /// One line, such as `Bash: touch x`.
    ToolCall,
    ToolResult,
    /// Words of the CLI itself, such as an error.
    Notice,
    /// The end of a turn, however it ended. It has no text.
    End,
}

/// The messages of one line.
#[derive(Default)]
pub(crate) struct Messages(Vec<Message>);

/// A line's type. Readers parse this first, because most lines are bookkeeping and some are large.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Head {
    pub(crate) r#type: String,
}

impl TranscriptState {
    pub(crate) fn read(
        &mut self,
        reader: &dyn TranscriptReader,
        line: &[u8],
    ) -> Option<Vec<Message>> {
        let mut messages = Messages::default();
        reader.read_line(line, &mut self.reply, &mut messages)?;
        messages.0.retain(|message| {
            let is_repeated = self.has_ended && message.role == Role::End;
            if message.role != Role::Notice {
                self.has_ended = message.role == Role::End;
            }
            !is_repeated
        });
        Some(messages.0)
    }
}

impl Messages {
    /// An empty text is skipped.
    pub(crate) fn say(&mut self, role: Role, text: &str) {
        let text = text.trim_start_matches('\n').trim_end();
        if !text.is_empty() {
            self.0.push(Message { role, text: text.into() });
        }
    }

    pub(crate) fn call(&mut self, tool: &str, input: &Value) {
        let subject = SUBJECTS.iter().find_map(|name| input[name].as_str()).or(input.as_str());
        let line = match subject {
            Some(subject) => format!("{tool}: {}", subject.trim()),
            None if input.as_object().is_none_or(|all| all.is_empty()) => tool.into(),
            None => format!("{tool}: {input}"),
        };
        let line = bridge_text::shorten(&line, TOOL_CHARS);
        self.say(Role::ToolCall, &line.lines().collect::<Vec<_>>().join(" ⏎ "));
    }

    pub(crate) fn result(&mut self, text: &str) {
        self.say(Role::ToolResult, &bridge_text::shorten(text, TOOL_CHARS));
    }

    pub(crate) fn interrupted(&mut self) {
        self.say(Role::Notice, "Interrupted.");
        self.end();
    }

    pub(crate) fn end(&mut self) {
        self.0.push(Message { role: Role::End, text: String::new() });
    }
}

/// The texts in `content`, which is a string, or a list of strings or of blocks with a `text`.
pub(crate) fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = items(content).filter_map(|block| block["text"].as_str().or(block.as_str()));
    content.as_str().into_iter().chain(blocks)
}

pub(crate) fn joined(content: &Value) -> String {
    texts(content).collect::<Vec<_>>().join("\n")
}

/// The text between the first `<tag>` and the last `</tag>`.
pub(crate) fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.rsplit_once(&format!("</{tag}>"))?.0)
}
