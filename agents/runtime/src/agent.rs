//! The loop: ask the model, run the calls that come back, and repeat until it answers in words.

mod calls;
mod compaction;
mod reply;
mod setup;

use anyhow::{Context, bail};
use bridge_llm::{Failure, Message, Model, Request, Tool};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::json;

use crate::{history::History, hooks::Moment, permissions::Mode, turn::Line, workplace::Workplace};

/// How often stop hooks may prolong one turn.
const PROLONGATIONS: usize = 8;

pub(crate) struct Agent<'a> {
    pub(crate) place: &'a Workplace,
    pub(crate) line: &'a Line,
    model: Model,
    instructions: String,
    tools: Vec<Tool>,
    /// The tools that a skill or a command has ruled out for the rest of the turn.
    given_up: Mutex<Vec<String>>,
    mode: Mode,
    max_rounds: usize,
    /// 0, unless it is a subagent.
    depth: usize,
}

/// A hook's reason to end the whole turn.
#[derive(Debug, thiserror::Error)]
#[error("a hook stopped the turn: {0}")]
struct Halt(String);

impl Agent<'_> {
    /// Works from the last message of `history` to an answer.
    pub(crate) async fn work(&self, history: &mut History) -> anyhow::Result<String> {
        let (max_rounds, mut prolonged) = (self.max_rounds, 0);
        for _ in 0..max_rounds {
            let reply = self.next_message(history).await?;
            history.push(reply.clone())?;

            for together in
                reply.tool_calls().chunk_by(|a, b| self.only_reads(a) && self.only_reads(b))
            {
                for outcome in join_all(together.iter().map(|call| self.call(call))).await {
                    history.push(outcome.result)?;
                    if let Some(reason) = outcome.halt {
                        bail!(Halt(reason));
                    }
                }
            }
            if reply.tool_calls().is_empty() {
                match self.objection_to_stopping(reply.content(), prolonged).await {
                    Some(reason) => {
                        history.push(Message::user(format!("A stop hook says: {reason}")))?
                    }
                    None => return Ok(reply.content().into()),
                }
                prolonged += 1;
            }
        }
        let setting =
            if max_rounds < self.place.config.max_rounds { "maxTurns" } else { "AGENT_MAX_ROUNDS" };
        bail!("the turn reached its limit of {max_rounds} rounds ({setting}); say more to go on")
    }

    async fn next_message(&self, history: &mut History) -> anyhow::Result<Message> {
        self.make_room(history).await?;
        let reply = match self.reply(self.request(history), self.depth == 0).await {
            Err(full @ Failure::ContextFull(_)) => {
                self.summarise(history, "auto").await.with_context(|| self.explain(full))?;
                self.reply(self.request(history), self.depth == 0).await
            }
            reply => reply,
        };
        reply.map_err(|failure| self.explain(failure))
    }

    fn request<'a>(&'a self, history: &'a History) -> Request<'a> {
        Request {
            instructions: &self.instructions,
            surroundings: &self.place.surroundings,
            messages: &history.messages,
            tools: &self.tools,
        }
    }

    async fn objection_to_stopping(&self, answer: &str, prolonged: usize) -> Option<String> {
        let moment = if self.depth == 0 { Moment::Stop } else { Moment::SubagentStop };
        let fields = json!({"stop_hook_active": prolonged > 0, "last_assistant_message": answer});
        let verdict = self.place.hook(moment, "", fields, self.line).await;
        let reason =
            verdict.block.filter(|_| verdict.halt.is_none() && prolonged < PROLONGATIONS)?;
        self.line.notice(format!("A stop hook says: {reason}")).await;
        Some(reason)
    }
}
