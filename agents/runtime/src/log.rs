//! What a person has seen of a conversation: each turn's message and events, a line of JSON each.
//!
//! The history is what the model is sent. It has no errors, notices or broken-off replies, and a
//! compaction shortens it. The log has them all, and only grows. Nothing depends on it, so it is not
//! synced, and a line that cannot be written fails no turn.

use std::io::Write;

use bridge_llm::Message;
use serde::{Deserialize, Serialize};

use crate::{
    agent::SUMMARY_LABEL,
    store::{Store, TurnLog},
    tools::Call,
    turn::Event,
};

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Entry {
    TurnStart {
        message: String,
        /// The turn's tokens are those of a pipeline's steps, and only its end is the answer.
        #[serde(default)]
        is_pipeline: bool,
    },
    #[serde(untagged)]
    Event(Event),
}

/// Writes one turn. A turn that is dropped before its end was cancelled.
pub(crate) struct Recorder {
    output: Box<dyn Write + Send>,
    has_ended: bool,
}

/// A part of a log, with the pieces of each text joined.
#[derive(Serialize)]
pub(crate) struct Excerpt {
    pub(crate) entries: Vec<Entry>,
    /// The entries replace all that were read before.
    is_whole: bool,
    /// Where the next excerpt begins.
    #[serde(skip)]
    pub(crate) end: u64,
}

impl Recorder {
    /// If the conversation has no log yet, its `history` becomes the start of one.
    pub(crate) fn begin(log: TurnLog, history: &[Message], start: Entry) -> Self {
        let mut recorder = Self { output: log.output, has_ended: false };
        let earlier = if log.is_empty { history } else { &[] };
        for entry in earlier.iter().flat_map(entries_of).chain([start]) {
            recorder.write_line(&entry);
        }
        recorder
    }

    pub(crate) fn record(&mut self, event: &Event) {
        self.has_ended = event.ends_turn();
        self.write_line(event);
    }

    fn write_line(&mut self, entry: &impl Serialize) {
        let mut write = || self.output.write_all((serde_json::to_string(entry)? + "\n").as_bytes());
        if let Err(error) = write() {
            tracing::debug!("cannot write to the conversation's log: {error}");
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if !self.has_ended {
            self.record(&Event::cancellation());
        }
    }
}

/// Reads a log from `offset` to its last whole line. A conversation with no log is read from its
/// history.
pub(crate) async fn read(store: &dyn Store, offset: u64) -> anyhow::Result<Excerpt> {
    let Some(lines) = store.read_log(offset).await? else {
        let entries = store.messages().await?.iter().flat_map(entries_of).collect();
        return Ok(Excerpt { entries, is_whole: true, end: 0 });
    };
    let mut excerpt = Excerpt { entries: Vec::new(), is_whole: offset == 0, end: lines.end };
    for entry in lines.bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice) {
        excerpt.push(entry);
    }
    Ok(excerpt)
}

impl Excerpt {
    /// Whether the person or the model has said these words, which must be in lower case.
    pub(crate) fn mentions(&self, words: &str) -> bool {
        self.entries.iter().any(|entry| match entry {
            Entry::TurnStart { message: text, .. }
            | Entry::Event(Event::Token { content: text }) => text.to_lowercase().contains(words),
            Entry::Event(_) => false,
        })
    }

    fn push(&mut self, entry: Entry) {
        if let (Some(Entry::Event(last)), Entry::Event(next)) = (self.entries.last_mut(), &entry)
            && let (Event::Token { content }, Event::Token { content: more })
            | (Event::Thinking { content }, Event::Thinking { content: more }) = (last, next)
        {
            return content.push_str(more);
        }
        self.entries.push(entry);
    }
}

/// The entries that a stored message stands for.
fn entries_of(message: &Message) -> Vec<Entry> {
    let events = match message.clone() {
        Message::User { typed, .. } if typed == SUMMARY_LABEL => {
            vec![Event::Notice { message: typed }]
        }
        Message::User { content, typed, .. } => {
            return vec![Entry::TurnStart {
                message: if typed.is_empty() { content } else { typed },
                is_pipeline: false,
            }];
        }
        Message::Assistant { content, tool_calls, reasoning, .. } => {
            let end = tool_calls.is_empty().then(|| Event::Done { content: content.clone() });
            let thought = (!reasoning.is_empty()).then_some(Event::Thinking { content: reasoning });
            let words = (!content.is_empty()).then_some(Event::Token { content });
            thought
                .into_iter()
                .chain(words)
                .chain(tool_calls.iter().map(Call::announce))
                .chain(end)
                .collect()
        }
        Message::Tool { tool_call_id: id, content: output, is_error, .. } => {
            vec![Event::ToolResult { id, tool: String::new(), output, is_error, denied: false }]
        }
    };
    events.into_iter().map(Entry::Event).collect()
}
