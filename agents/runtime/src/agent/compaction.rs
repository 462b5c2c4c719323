//! Keeps a history within the model's context: first by shortening old results, then by a summary.

use anyhow::{bail, ensure};
use bridge_llm::{Failure, Message, Request};
use bridge_text::Excerpt;
use serde_json::{Value, json};

use super::Agent;
use crate::{
    history::History,
    hooks::{CompactTrigger, HookEvent, StartSource},
};

/// No tokenizer fits every model. This estimate is low for English, and about right for code and
/// Chinese.
const BYTES_PER_TOKEN: usize = 3;
/// The vendors scale an image down to about this many tokens.
const TOKENS_PER_IMAGE: usize = 1_600;
/// How much of a shortened result is kept.
const SHORT_BYTES: usize = 400;
/// A transcript that the model finds too long is halved, but not below this.
const MIN_TRANSCRIPT_BYTES: usize = 2_000;

/// What a person is shown in place of a summary.
pub(crate) const SUMMARY_LABEL: &str = "(Summary of earlier messages)";

const SUMMARY_INSTRUCTIONS: &str = "You are given the transcript of a coding agent's conversation. Write a \
    summary from which the agent can go on without it: what the user asked for, in their own words \
    where those matter; what was decided and why; which files were read or changed; what failed; and \
    what remains to be done. Reply with the summary alone.";

impl Agent<'_> {
    /// Shrinks the history if it is over its budget.
    pub(super) async fn make_room(&self, history: &mut History) -> anyhow::Result<()> {
        let budget = self.budget();
        if size(&history.messages) <= budget {
            return Ok(());
        }
        let old_count = start_of_newest(&history.messages, budget / 4);
        let (old, newest) = history.messages.split_at_mut(old_count);
        for result in results(old).filter(|result| result.len() > 2 * SHORT_BYTES) {
            *result = Excerpt::of(result, SHORT_BYTES);
        }
        old.iter_mut().for_each(|message| message.drop_images("it was seen long ago"));
        // The newest round alone can be too much, and no summary would help with that.
        if size(newest) > budget / 2 {
            let share = (budget / 2 / newest.len()).max(SHORT_BYTES);
            for result in results(newest) {
                *result = Excerpt::of(result, share);
            }
        }
        // If little was gained, the next round would shorten again, and spoil the vendor's cache
        // again.
        if old_count > 0 && size(&history.messages) > budget * 3 / 4 {
            self.compact(history, CompactTrigger::Auto).await?;
        }
        Ok(())
    }

    /// Replaces the older messages by a summary. Nothing changes unless both the summary and the
    /// archive are made.
    pub(crate) async fn compact(
        &self,
        history: &mut History,
        trigger: CompactTrigger,
    ) -> anyhow::Result<()> {
        let messages = &history.messages;
        let old_count = start_of_newest(messages, self.budget().min(size(messages)) / 4);
        let (old, kept) = messages.split_at(old_count);
        ensure!(!old.is_empty(), "there is nothing to compact");
        let trigger = trigger.as_ref();
        let input = json!({"trigger": trigger, "custom_instructions": ""});
        let outcome =
            self.context.run_hooks(HookEvent::PreCompact, trigger, input, self.user).await;
        if let Some(reason) = outcome.block.or(outcome.halt) {
            bail!("a hook refused the compaction: {reason}");
        }

        let summary = self.summarise(old).await?;
        let archive = history.archive()?.map(|path| path.display().to_string());
        let content = self
            .context
            .prompts
            .render("compacted.md", json!({"summary": summary, "archive": archive}))?;
        let mut context = self.context.run_start_hooks(StartSource::Compact, self.user).await;
        context.push(self.context.describe_files());
        let first =
            Message::User { content, typed: SUMMARY_LABEL.into(), context: context.join("\n") };
        history.replace([first].into_iter().chain(kept.iter().cloned()).collect()).await?;

        let mut notice = format!("Compacted {old_count} messages into a summary.");
        if let Some(path) = archive {
            notice += &format!(" They are kept in {path}.");
        }
        self.user.notify(notice).await;
        Ok(())
    }

    async fn summarise(&self, messages: &[Message]) -> anyhow::Result<String> {
        let transcript: String = messages.iter().map(transcribe).collect();
        let mut bytes = self.budget().min(transcript.len());
        loop {
            let messages = &[Message::user(Excerpt::of(&transcript, bytes))];
            let request = Request { instructions: SUMMARY_INSTRUCTIONS, messages, tools: &[] };
            match self.reply(request, false).await {
                Err(Failure::ContextFull(_)) if bytes > MIN_TRANSCRIPT_BYTES => bytes /= 2,
                Err(failure) => return Err(self.explain(failure)),
                Ok(reply) if reply.content().trim().is_empty() => {
                    bail!("the model wrote an empty summary")
                }
                Ok(reply) => return Ok(reply.content().into()),
            }
        }
    }

    /// The bytes that a history may have: 80% of the context, less what every request carries.
    fn budget(&self) -> usize {
        let context = self.context.config.context_tokens.saturating_mul(BYTES_PER_TOKEN);
        let tools = self.tools().into_iter().map(|it| it.description.len() + json_size(&it.schema));
        let fixed = self.instructions.len() + tools.sum::<usize>();
        (context / 5 * 4).saturating_sub(fixed).max(context / 4)
    }
}

/// Where the newest messages that fit in `bytes` begin. The last round always counts, and a call is
/// never parted from its results.
fn start_of_newest(messages: &[Message], bytes: usize) -> usize {
    let (mut start, mut total) = (None, 0);
    for (index, message) in messages.iter().enumerate().rev() {
        total += size(std::slice::from_ref(message));
        if total > bytes && start.is_some() {
            break;
        }
        if !matches!(message, Message::Tool { .. }) {
            start = Some(index);
        }
    }
    start.unwrap_or(0)
}

/// The texts of the tool results among the messages.
fn results(messages: &mut [Message]) -> impl Iterator<Item = &mut String> {
    messages.iter_mut().filter_map(|message| match message {
        Message::Tool { content, .. } => Some(content),
        Message::User { .. } | Message::Assistant { .. } => None,
    })
}

/// Estimates how many bytes the messages take in a request.
fn size(messages: &[Message]) -> usize {
    let size_of_one = |message: &Message| {
        let calls = message.tool_calls().iter().map(|call| json_size(&call.arguments));
        let more = match message {
            Message::User { context, .. } => context.len(),
            Message::Assistant { reasoning, .. } => reasoning.len(),
            Message::Tool { images, .. } => images.len() * TOKENS_PER_IMAGE * BYTES_PER_TOKEN,
        };
        message.content().len() + calls.sum::<usize>() + more
    };
    messages.iter().map(size_of_one).sum()
}

/// Estimates the length of a value's JSON. Every round measures the whole history, so the value is
/// not serialized.
fn json_size(value: &Value) -> usize {
    let within = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(json_size).sum(),
        Value::Object(fields) => {
            fields.iter().map(|(name, it)| name.len() + 3 + json_size(it)).sum()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => 2,
    };
    within + 3
}

fn transcribe(message: &Message) -> String {
    let speaker = match message {
        Message::User { .. } => "User",
        Message::Assistant { .. } => "Agent",
        Message::Tool { .. } => "Result",
    };
    let calls = message.tool_calls().iter().map(|call| {
        format!(
            "\n(calls {} with {})",
            call.name,
            Excerpt::of(&call.arguments.to_string(), SHORT_BYTES)
        )
    });
    format!("{speaker}: {}{}\n\n", message.content(), calls.collect::<String>())
}
