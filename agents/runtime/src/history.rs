//! The messages that a model is sent, kept in step with their store.

use std::path::{Path, PathBuf};

use anyhow::Context;
use bridge_llm::Message;

use crate::store::{TurnLog, Writer};

const INTERRUPTED: &str = "This call was interrupted. It may or may not have taken effect.";

/// The default history has no store, and is what a subagent gets.
#[derive(Default)]
pub(crate) struct History {
    /// Compaction shortens old results here, and leaves them whole in the store.
    pub(crate) messages: Vec<Message>,
    writer: Option<Box<dyn Writer>>,
}

impl History {
    /// The history is empty until its first turn begins.
    pub(crate) fn new(writer: Box<dyn Writer>) -> Self {
        Self { messages: Vec::new(), writer: Some(writer) }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.writer.as_ref()?.path()
    }

    /// Catches up with the store. The turn lasts until the returned log is dropped.
    pub(crate) async fn begin_turn(&mut self) -> anyhow::Result<TurnLog> {
        let writer = self.writer.as_mut().context("the history has no store")?;
        let log = writer.begin_turn(&mut self.messages).await?;
        self.close_open_calls().await?;
        Ok(log)
    }

    /// Waits until another process can begin a turn. The last turn must have ended.
    pub(crate) async fn settle(&mut self) {
        if let Some(writer) = &mut self.writer {
            writer.settle().await;
        }
    }

    pub(crate) async fn push(&mut self, message: Message) -> anyhow::Result<()> {
        if let Some(writer) = &mut self.writer {
            writer.append(&message).await?;
        }
        self.messages.push(message);
        Ok(())
    }

    /// Keeps the stored messages, if there are any. Returns the file that has them, if one does.
    pub(crate) fn archive(&self) -> anyhow::Result<Option<PathBuf>> {
        let writer = self.writer.as_ref().filter(|_| !self.messages.is_empty());
        writer.map_or(Ok(None), |writer| writer.archive())
    }

    pub(crate) async fn replace(&mut self, messages: Vec<Message>) -> anyhow::Result<()> {
        if let Some(writer) = &mut self.writer {
            writer.replace(&messages).await?;
        }
        self.messages = messages;
        Ok(())
    }

    /// Gives a result to each call that a crash or a cancellation left open. No model accepts a
    /// history in which a call has no result.
    async fn close_open_calls(&mut self) -> anyhow::Result<()> {
        let is_result = |message: &&Message| matches!(message, Message::Tool { .. });
        let answered = self.messages.iter().rev().take_while(is_result).count();
        let Some(reply) = self.messages.iter().nth_back(answered) else { return Ok(()) };
        // Results are added in the order of their calls.
        let open: Vec<_> =
            reply.tool_calls().iter().skip(answered).map(|it| it.id.clone()).collect();
        for tool_call_id in open {
            let content = INTERRUPTED.into();
            self.push(Message::Tool { tool_call_id, content, is_error: true, images: Vec::new() })
                .await?;
        }
        Ok(())
    }
}
