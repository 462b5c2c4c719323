//! The loop: ask the model, run the calls that come back, and repeat until the model answers in
//! words.

mod calls;
mod compaction;
mod dispatch;
mod reply;
mod setup;

use anyhow::{Context, bail};
use bridge_llm::{Failure, Message, Model, Request, Tool, ToolCall};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::json;

pub(crate) use self::compaction::SUMMARY_LABEL;
use crate::{
    context::AgentContext,
    history::History,
    hooks::{CompactTrigger, HookEvent},
    permissions::Mode,
    project::definition::Definition,
    turn::UserChannel,
};

/// How often stop hooks may make one turn go on.
const MAX_CONTINUATIONS: usize = 8;

/// An agent, or a subagent, for the length of one turn.
pub(crate) struct Agent<'a> {
    context: &'a AgentContext,
    user: &'a UserChannel,
    model: Model,
    instructions: String,
    built_in_tools: Vec<Tool>,
    /// The definitions that this agent and those above it follow. Each can take tools away.
    roles: Vec<&'a Definition>,
    /// The tools that a skill or a command has ruled out for the rest of the turn.
    disallowed_tools: Mutex<Vec<String>>,
    mode: Mode,
    max_rounds: usize,
    /// How many agents are above this one. The user sees only the replies of the agent at depth 0.
    depth: usize,
}

/// A hook's reason to end the whole turn.
#[derive(Debug, thiserror::Error)]
#[error("a hook stopped the turn: {0}")]
struct Halt(String);

impl Agent<'_> {
    /// Works from the last message of `history` to an answer.
    pub(crate) async fn work(&self, history: &mut History) -> anyhow::Result<String> {
        let max_rounds = self.max_rounds;
        let mut continuations = 0;
        for _ in 0..max_rounds {
            if self.depth == 0 {
                for message in self.user.take_steering() {
                    history.push(Message::user(message)).await?;
                }
            }
            let reply = self.next_message(history).await?;
            history.push(reply.clone()).await?;
            if !reply.tool_calls().is_empty() {
                self.run_calls(reply.tool_calls(), history).await?;
                continue;
            }

            let Some(reason) = self.run_stop_hooks(reply.content(), continuations).await else {
                return Ok(reply.content().into());
            };
            let message = format!("A stop hook says: {reason}");
            self.user.notify(&message).await;
            history.push(Message::user(message)).await?;
            continuations += 1;
        }
        let setting = if max_rounds < self.context.config.max_rounds {
            "maxTurns"
        } else {
            "AGENT_MAX_ROUNDS"
        };
        bail!("the turn reached its limit of {max_rounds} rounds ({setting}); say more to go on")
    }

    /// Asks the model. If it refuses the history's images or its length, mends that and asks again.
    async fn next_message(&self, history: &mut History) -> anyhow::Result<Message> {
        self.context.refresh_servers(self.user).await;
        self.make_room(history).await?;
        let mut reply = self.reply_to(history).await;
        if let Err(Failure::ImageRefused(_)) = reply {
            self.user.notify("The model does not take an image, and is asked without it.").await;
            history.messages.iter_mut().for_each(|it| it.drop_images("your server refused it"));
            reply = self.reply_to(history).await;
        }
        if let Err(full @ Failure::ContextFull(_)) = reply {
            self.compact(history, CompactTrigger::Auto)
                .await
                .with_context(|| self.explain(full))?;
            reply = self.reply_to(history).await;
        }
        reply.map_err(|failure| self.explain(failure))
    }

    async fn reply_to(&self, History { messages, .. }: &History) -> Result<Message, Failure> {
        let request = Request { instructions: &self.instructions, messages, tools: &self.tools() };
        self.reply(request, self.depth == 0).await
    }

    /// Runs the calls in order, except that neighbours which only read run at the same time.
    async fn run_calls(&self, calls: &[ToolCall], history: &mut History) -> anyhow::Result<()> {
        for batch in calls.chunk_by(|a, b| self.only_reads(a) && self.only_reads(b)) {
            for outcome in join_all(batch.iter().map(|call| self.call(call))).await {
                history.push(outcome.result).await?;
                if let Some(reason) = outcome.halt {
                    bail!(Halt(reason));
                }
            }
        }
        Ok(())
    }

    /// Returns a hook's reason why the agent must go on working.
    async fn run_stop_hooks(&self, answer: &str, continuations: usize) -> Option<String> {
        let event = if self.depth == 0 { HookEvent::Stop } else { HookEvent::SubagentStop };
        let input =
            json!({"stop_hook_active": continuations > 0, "last_assistant_message": answer});
        let outcome = self.context.run_hooks(event, "", input, self.user).await;
        if outcome.halt.is_some() || continuations >= MAX_CONTINUATIONS {
            return None;
        }
        outcome.block
    }
}
