//! An open conversation, and what happens around the agent's loop when a person says something.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{anyhow, bail, ensure};
use bridge_llm::{Message, Usage};
use bridge_protocol::limits;
use serde_json::json;
use tokio::process::Command;

use crate::{
    agent::Agent,
    config::Config,
    context::AgentContext,
    history::History,
    hooks::{CompactTrigger, EndReason, HookEvent, StartSource},
    log::{Entry, Recorder},
    project::definition::Definition,
    root::Root,
    session::{self, SessionId},
    store::{self, Store},
    turn::{Event, Turn, Unsent, UserChannel},
};

/// The options with which a conversation is opened.
#[derive(Default)]
pub struct Opening {
    pub id: SessionId,
    /// The conversation that this one works for, whose id the hooks are given.
    pub parent: Option<SessionId>,
    /// A checkout of the project to work in, in place of the project's own directory.
    pub checkout: Option<PathBuf>,
    /// The environment of the commands, hooks and servers that the conversation starts.
    pub environment: bridge_process::Environment,
    /// The name of a model at the same endpoint, in place of the configured one.
    pub model: Option<String>,
    /// The subagent whose prompt and tools the agent takes.
    pub role: Option<String>,
    /// An MCP server of the caller's, with its name, whose tools run unasked.
    pub own_server: Option<(String, Command)>,
}

/// A message that the conversation carries out itself.
#[derive(strum::EnumString)]
pub(crate) enum BuiltInCommand {
    #[strum(serialize = "/clear")]
    Clear,
    #[strum(serialize = "/compact")]
    Compact,
}

pub struct Conversation {
    pub(crate) context: AgentContext,
    pub(crate) history: History,
    store: Box<dyn Store>,
    role: Option<String>,
    /// Why the `SessionStart` hooks are due, if the history is empty. It is `None` once they have run.
    pending_start: Option<StartSource>,
    /// What those hooks added for the model, until there is a message to carry it.
    start_context: Vec<String>,
}

impl BuiltInCommand {
    pub(crate) fn of(message: &str) -> Option<Self> {
        message.trim().parse().ok()
    }
}

impl Conversation {
    /// No message is read, and no hook or server is started, until the first turn.
    pub fn open(config: &Arc<Config>, opening: Opening) -> anyhow::Result<Self> {
        let Opening { id, parent, checkout, environment, model, role, own_server } = opening;
        let store = store::of(&id, config);
        let history = History::new(store.open_writer()?);

        let project_dir = config.project_dir.clone().unwrap_or_else(|| store.workdir());
        let mut root = Root::new(checkout.as_ref().unwrap_or(&project_dir), config)?;
        root.environment = environment;
        let transcript = history.path().map(Path::to_owned);
        let id = parent.unwrap_or(id);
        let mut context =
            AgentContext::new(config.clone(), root, &project_dir, id, transcript, own_server)?;
        context.model = model;
        Ok(Self {
            context,
            history,
            store,
            role,
            pending_start: Some(StartSource::Startup),
            start_context: Vec::new(),
        })
    }

    /// Starts a turn. `input` is a message, `/clear`, `/compact`, or one of the project's commands.
    pub async fn say(&mut self, input: String) -> anyhow::Result<Turn<'_>> {
        let recorder = self.begin_turn(&input, false).await?;
        let command = BuiltInCommand::of(&input);
        let turn = Turn::new(self.context.config.answer_timeout, async move |user| match command {
            Some(BuiltInCommand::Clear) => self.clear().await,
            Some(BuiltInCommand::Compact) => self.compact(&user).await,
            None => self.respond_to(input, &user).await,
        });
        Ok(turn.observed_by(recorder))
    }

    /// Waits until no other process runs a turn. The turn of one that was killed soon lapses.
    pub async fn wait_until_free(&self) {
        while let Ok(Some(_)) = self.store.turn_elsewhere().await {
            self.store.next_poll().await;
        }
    }

    /// Returns what writes a turn to the log. The conversation's first message becomes its title.
    pub(crate) async fn begin_turn(
        &mut self,
        input: &str,
        is_pipeline: bool,
    ) -> anyhow::Result<impl FnMut(&Event) + Send + use<>> {
        let log = self.history.begin_turn().await?;
        let message = self.context.config.secrets.redact(input.into());
        if self.history.messages.is_empty()
            && self.store.summary().await?.is_some_and(|it| it.title.is_none())
        {
            self.store.set_title(session::title_from(&message)).await?;
        }
        let mut recorder =
            Recorder::begin(log, &self.history.messages, Entry::TurnStart { message, is_pipeline });
        Ok(move |event: &Event| recorder.record(event))
    }

    /// The project's commands, each with its description.
    pub fn commands(&self) -> impl Iterator<Item = (&str, &str)> {
        self.context.project.slash_commands().map(|it| (it.name.as_str(), it.description.as_str()))
    }

    pub fn working_dir(&self) -> &Path {
        self.context.root.path()
    }

    /// Returns a function that tells, even during a turn, what the conversation has used since it
    /// was opened.
    pub fn meter(&self) -> impl Fn() -> Usage + use<> {
        let usage = self.context.usage.clone();
        move || *usage.lock()
    }

    /// Runs the `SessionEnd` hooks, if the session has started.
    pub async fn close(mut self) {
        self.history.settle().await;
        if self.pending_start.is_none() {
            self.context.run_end_hooks(EndReason::Exit).await;
        }
    }

    /// Adds a message, or one of the project's commands, to the history and has the agent answer
    /// it.
    pub(crate) async fn respond_to(
        &mut self,
        input: String,
        user: &UserChannel,
    ) -> anyhow::Result<String> {
        ensure!(!input.trim().is_empty(), "the message is empty");
        ensure!(input.len() <= limits::TEXT_BYTES, "the message passes the limit of 1 MiB");
        self.ensure_started(user).await;
        let agent = Agent::new(&self.context, user, self.role.as_deref()).map_err(Unsent)?;

        let submitted = json!({"prompt": input});
        let outcome =
            self.context.run_hooks(HookEvent::UserPromptSubmit, "", submitted, user).await;
        if let Some(reason) = outcome.block.or(outcome.halt) {
            bail!(Unsent(anyhow!("a hook refused the message: {reason}")));
        }
        if let Some((command, _)) = self.command_in(&input) {
            agent.disallow_tools_of(command);
        }
        let secrets = &self.context.config.secrets;
        let content = secrets.redact(self.expand(&input).map_err(Unsent)?);
        let typed = secrets.redact(input);
        let typed = if content == typed { String::new() } else { typed };
        let files = self.history.messages.is_empty().then(|| self.context.describe_files());
        let context = self.start_context.drain(..).chain(outcome.context).chain(files);
        let context = context.collect::<Vec<_>>().join("\n");
        self.history.push(Message::User { content, typed, context }).await?;
        agent.work(&mut self.history).await
    }

    async fn clear(&mut self) -> anyhow::Result<String> {
        self.history.archive()?;
        self.history.replace(Vec::new()).await?;
        self.context.run_end_hooks(EndReason::Clear).await;
        self.pending_start = Some(StartSource::Clear);
        Ok("The conversation is cleared.".into())
    }

    async fn compact(&mut self, user: &UserChannel) -> anyhow::Result<String> {
        self.ensure_started(user).await;
        let agent = Agent::new(&self.context, user, self.role.as_deref())?;
        agent.compact(&mut self.history, CompactTrigger::Manual).await?;
        Ok("The conversation is compacted.".into())
    }

    async fn ensure_started(&mut self, user: &UserChannel) {
        self.context.connect(user).await;
        if let Some(source) = self.pending_start {
            let source =
                if self.history.messages.is_empty() { source } else { StartSource::Resume };
            self.start_context = self.context.run_start_hooks(source, user).await;
            // The hooks stay due if the turn is cancelled while they run.
            self.pending_start = None;
        }
    }

    /// The command that a message begins with, and its arguments. A message that begins with `/`
    /// but names no command is an ordinary one, because it may begin with a path.
    fn command_in<'a>(&self, input: &'a str) -> Option<(&Definition, &'a str)> {
        let input = input.trim();
        let (first, arguments) = input.split_once(char::is_whitespace).unwrap_or((input, ""));
        let name = first.strip_prefix('/')?;
        let command = self.context.project.slash_commands().find(|it| it.name == name)?;
        Some((command, arguments.trim()))
    }

    /// The text that the model is sent for what a person typed.
    fn expand(&self, input: &str) -> anyhow::Result<String> {
        let prompts = &self.context.prompts;
        let Some((command, arguments)) = self.command_in(input) else {
            return prompts.render("user.md", json!({"message": input}));
        };
        let body = command.with_arguments(arguments);
        prompts.render(
            "command.md",
            json!({"name": command.name, "arguments": arguments, "body": body}),
        )
    }
}
