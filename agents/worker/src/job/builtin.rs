//! One turn of the built-in agent for a job. Its questions and approvals become the task's.

use std::{path::Path, sync::Arc};

use anyhow::{Context, ensure};
use bridge_protocol::{Note, QuestionKind, TaskStatus, limits, params::Update};
use bridge_providers::{
    SERVER_NAME,
    headless::{self, Turn},
};
use bridge_runtime::{Config, Conversation, Event, Opening, Outage, SessionId};
use tokio::{process::Command, sync::watch};

use super::{Job, Site, run::PROGRESS};

/// How the hub signs a person's note.
const PERSON: &str = "operator:";
const EDITING_TOOLS: [&str; 2] = ["replace_in_file", "write_file"];

impl Job {
    /// `proxy` is the MCP server through which it sees its task.
    pub(crate) fn open_conversation(
        &self,
        config: &Arc<Config>,
        proxy: &Path,
        site: &Site,
    ) -> anyhow::Result<Conversation> {
        let resumed = self.entry().conversation.and_then(|id| id.parse().ok());
        let id = resumed.unwrap_or_else(|| SessionId::random(&format!("task-{}", self.id)));
        let name = id.to_string();
        let opening = Opening {
            id,
            checkout: Some(site.dir.clone()),
            environment: site.environment.clone(),
            own_server: Some((SERVER_NAME.into(), Command::new(proxy))),
            role: None,
        };
        let conversation = Conversation::open(config, opening)?;
        self.note(|entry| entry.conversation = Some(name));
        Ok(conversation)
    }

    pub(crate) async fn converse(
        &self,
        mut conversation: Conversation,
        prompt: String,
        turn: &watch::Sender<Turn>,
    ) -> anyhow::Result<()> {
        let mut events = conversation.say(prompt);
        while let Some(event) = events.next().await {
            match event {
                Event::AskUser { id, question } => {
                    let answer = self.ask(QuestionKind::Question, &question).await?;
                    events.answer(&id, answer);
                }
                Event::PermissionRequest { id, tool, preview } => {
                    let question =
                        format!("May it run {tool}? Answer yes or no.\n\n{}", fenced(&preview));
                    let answer = self.ask(QuestionKind::Approval, &question).await?;
                    events.answer(&id, answer);
                }
                Event::ToolStart { tool, .. } => {
                    turn.send_modify(|turn| {
                        (turn.tool_calls, turn.last_tool) = (turn.tool_calls + 1, tool)
                    });
                }
                Event::ToolResult { tool, is_error, .. } if EDITING_TOOLS.contains(&&*tool) => {
                    turn.send_modify(|Turn { edits, .. }| {
                        edits.tried += 1;
                        edits.denied += u32::from(is_error);
                    });
                }
                Event::Notice { message } | Event::Retry { message } => {
                    tracing::warn!("{}: {message:?}", self.id)
                }
                Event::Done { content } => turn.send_modify(|turn| turn.text = content),
                Event::Error { message, outage, .. } => {
                    if outage == Some(Outage::Unauthorized) {
                        // The key was read at the start, so only a restart can clear this.
                        std::mem::forget(
                            self.worker
                                .obstacles
                                .raise(&format!("{message}. Mend its key, and restart it.")),
                        );
                    }
                    let outage =
                        (outage == Some(Outage::Unavailable)).then(headless::Outage::default);
                    turn.send_modify(|turn| (turn.error, turn.outage) = (Some(message), outage));
                }
                _ => {}
            }
        }
        drop(events);
        let tokens = conversation.tokens();
        turn.send_modify(|Turn { spending, .. }| {
            *spending.input_tokens.get_or_insert(0) += tokens.input;
            *spending.output_tokens.get_or_insert(0) += tokens.output;
        });
        conversation.close().await;
        Ok(())
    }

    /// Waits for the answer, however long, with its slot lent out.
    async fn ask(&self, kind: QuestionKind, text: &str) -> anyhow::Result<String> {
        let text = fit(text).parse()?;
        let (status, mut changes) = (Some(TaskStatus::InputRequired), self.worker.link.changes());
        let question =
            Update { status, note: Some(text), question_kind: Some(kind), ..self.update() };
        // Before it is sent, in case the worker dies just after. And again then, because a read of
        // the task in between would have taken it for answered.
        self.note(|entry| entry.has_asked = true);
        let asked = self.worker.persist(question).await?.value;
        self.note(|entry| entry.has_asked = true);
        let detail = loop {
            let detail = self.read(self.id).await?;
            if detail.task.question.is_none() {
                break detail;
            }
            let _loan = self.slot.lend();
            changes.changed().await.ok();
        };
        self.slot.take().await;
        self.see(std::slice::from_ref(&detail));
        self.acknowledge(&detail).await;

        // A cancellation or a reassignment also closes a question, and may come with a note.
        ensure!(self.is_mine(&detail.task), "the task was withdrawn");
        let text = asked.question.map(|it| it.text).unwrap_or_default();
        let mut notes =
            detail.notes.iter().skip_while(|it| it.at < asked.updated_at || it.text != text);
        let me = &notes.next().context("the question is no longer among the task's notes")?.from;
        let can_answer = |note: &&Note| match kind {
            QuestionKind::Approval => note.from.starts_with(PERSON),
            QuestionKind::Question => note.from != *me || !note.text.starts_with(PROGRESS),
        };
        Ok(notes.find(can_answer).map(|note| note.text.clone()).unwrap_or_default())
    }
}

/// So that the dashboard shows it as it is, and not as Markdown.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.replace('\r', "\\r"))
}

fn fit(text: &str) -> String {
    match text.char_indices().nth(limits::REMARK_CHARS - 100) {
        _ if text.trim().is_empty() => "It asks, without saying what.".into(),
        Some((at, _)) => {
            format!("[Too long to show: {} more bytes follow.] {}", text.len() - at, &text[..at])
        }
        None => text.into(),
    }
}
