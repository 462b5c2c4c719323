//! A conversation that is open: what happens around the loop when a person says something.

use std::{fs::File, path::PathBuf, sync::Arc};

use anyhow::{bail, ensure};
use bridge_llm::{Message, Tokens};
use bridge_protocol::limits;
use serde_json::json;
use tokio::process::Command;

use crate::{
    Config, SessionId, Turn, agent::Agent, history::History, hooks::Moment,
    project::definition::Definition, turn::Line, workplace::Workplace,
};

#[derive(Default)]
pub struct Opening {
    pub id: SessionId,
    /// A checkout of the project to work in, in place of the project's own directory.
    pub checkout: Option<PathBuf>,
    /// For the commands, hooks and servers that it starts.
    pub environment: bridge_process::Environment,
    /// The subagent whose prompt and tools it has.
    pub role: Option<String>,
    /// An MCP server of the caller's, by name, whose tools run unasked.
    pub own_server: Option<(String, Command)>,
}

pub struct Conversation {
    pub(crate) place: Workplace,
    pub(crate) history: History,
    role: Option<String>,
    /// Why the SessionStart hooks are due, if they are.
    start: Option<&'static str>,
    /// What they said, until there is a message to carry it.
    context: Vec<String>,
    _lock: File,
}

impl Conversation {
    /// Creates it if need be. Nothing is started until its first turn.
    pub fn open(config: &Arc<Config>, opening: Opening) -> anyhow::Result<Self> {
        let dir = opening.id.create(config)?;
        let _lock = opening.id.lock(config)?;
        let history = History::open(&dir, config.storage)?;
        let start = Some(if history.messages.is_empty() { "startup" } else { "resume" });
        let role = opening.role.clone();
        let place = Workplace::new(config.clone(), opening, &dir, &history)?;
        Ok(Self { place, history, role, start, context: Vec::new(), _lock })
    }

    /// `input` may be `/clear`, `/compact`, or one of the project's commands.
    pub fn say(&mut self, input: String) -> Turn<'_> {
        Turn::new(self.place.config.answer_timeout, async move |line| self.obey(input, &line).await)
    }

    /// The project's commands, each with its description.
    pub fn commands(&self) -> impl Iterator<Item = (&str, &str)> {
        self.place.project.slash_commands().map(|it| (&*it.name, &*it.description))
    }

    pub fn working_dir(&self) -> &std::path::Path {
        self.place.root.path()
    }

    /// What it has used since it was opened.
    pub fn tokens(&self) -> Tokens {
        *self.place.tokens.lock()
    }

    pub async fn close(self) {
        if self.start.is_none() {
            self.end("exit").await;
        }
    }

    async fn obey(&mut self, input: String, line: &Line) -> anyhow::Result<String> {
        self.history.close_calls()?;
        match input.trim() {
            "/clear" => {
                self.history.archive()?;
                self.history.replace(Vec::new())?;
                self.end("clear").await;
                self.start = Some("clear");
                Ok("The conversation is cleared.".into())
            }
            "/compact" => {
                self.begin(line).await;
                let agent = Agent::new(&self.place, line, self.role.as_deref())?;
                agent.summarise(&mut self.history, "manual").await?;
                Ok("The conversation is compacted.".into())
            }
            _ => self.hear(input, line).await,
        }
    }

    pub(crate) async fn hear(&mut self, input: String, line: &Line) -> anyhow::Result<String> {
        ensure!(!input.trim().is_empty(), "the message is empty");
        ensure!(input.len() <= limits::TEXT_BYTES, "the message passes the limit of 1 MiB");
        self.history.close_calls()?;
        self.begin(line).await;
        let agent = Agent::new(&self.place, line, self.role.as_deref())?;

        let submitted = json!({"prompt": input});
        let verdict = self.place.hook(Moment::UserPromptSubmit, "", submitted, line).await;
        if let Some(reason) = verdict.block.or(verdict.halt) {
            bail!("a hook refused the message: {reason}");
        }
        if let Some((command, _)) = self.command_in(&input) {
            agent.give_up_tools(command);
        }
        let redact = |text| self.place.config.secrets.redact(text);
        let (content, typed) = (redact(self.expand(&input)?), redact(input));
        let typed = if content == typed { String::new() } else { typed };
        let context = self.context.drain(..).chain(verdict.context).collect::<Vec<_>>().join("\n");
        self.history.push(Message::User { content, typed, context })?;
        agent.work(&mut self.history).await
    }

    async fn begin(&mut self, line: &Line) {
        self.place.prepare(line).await;
        if let Some(source) = self.start {
            let started = json!({"source": source});
            self.context =
                self.place.hook(Moment::SessionStart, source, started, line).await.context;
            self.start = None;
        }
    }

    async fn end(&self, reason: &str) {
        let verdict = self
            .place
            .run_hooks(Moment::SessionEnd, &[reason], None, json!({"reason": reason}))
            .await;
        verdict.complaints.iter().for_each(|complaint| tracing::warn!("{complaint}"));
    }

    /// The command that a message begins with, and its arguments. Text that names no command is an
    /// ordinary message: it may begin with a path.
    fn command_in<'a>(&self, input: &'a str) -> Option<(&Definition, &'a str)> {
        let (first, arguments) =
            input.trim().split_once(char::is_whitespace).unwrap_or((input.trim(), ""));
        let name = first.strip_prefix('/')?;
        Some((self.place.project.slash_commands().find(|it| it.name == name)?, arguments.trim()))
    }

    fn expand(&self, input: &str) -> anyhow::Result<String> {
        let prompts = &self.place.prompts;
        match self.command_in(input) {
            None => prompts.render("user.md", json!({"message": input})),
            Some((command, arguments)) => {
                let body = command.with_arguments(arguments);
                let values = json!({"name": command.name, "arguments": arguments, "body": body});
                prompts.render("command.md", values)
            }
        }
    }
}
