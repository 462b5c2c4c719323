//! Carries out what a listed user asks for in a chat.

use std::{io::ErrorKind, path::Path, sync::Arc};

use bridge_disk::{ConfineError, confine};
use bridge_protocol::{Error, params::Update};
use bridge_providers::gateway::Status;

use super::{
    command::{self, Command},
    tasks::ChatTasks,
};
use crate::{
    Channel, Delivery, Gateway, Identity, Summary,
    service::{
        Outbox,
        choice::Choice,
        front_end::{Action, Card, FILE_BYTES, Tone},
    },
};

/// About as many letters of one width as a phone shows in a line.
const PHONE_COLUMNS: usize = 30;

pub(super) struct Handler<'a> {
    pub(super) gateway: &'a Gateway,
    pub(super) tasks: &'a Arc<ChatTasks>,
    pub(super) channel: Channel,
    pub(super) outbox: Arc<Outbox>,
}

impl Handler<'_> {
    /// Returns the reply. `id` is the same if the service delivers the action again.
    pub(super) async fn handle(&self, id: &str, action: Action) -> String {
        let reply = match &action {
            Action::Said(text) => self.run(id, text).await,
            Action::Pressed(value) => self.choose(value).await,
            Action::SentSomethingElse => Ok("I can pass on only text.".into()),
            Action::Moved(chat) => {
                self.move_to(&self.channel.with_name(chat)).map(|()| String::new())
            }
        };
        reply.unwrap_or_else(|error| error.message)
    }

    /// Hands this chat's window and tasks to its successor.
    fn move_to(&self, successor: &Channel) -> Result<(), Error> {
        self.tasks.move_to(&self.channel, successor);
        let Ok(window) = self.window() else { return Ok(()) };
        self.gateway.bind(successor, &window.identity.id)?;
        self.outbox.leave_window();
        self.gateway.unbind(&self.channel)
    }

    /// The reply is empty where the chat will see the effect in any case.
    async fn run(&self, id: &str, text: &str) -> Result<String, Error> {
        let Self { gateway, tasks, channel, outbox } = self;
        let window = || self.window().map(|it| it.identity.id);
        match Command::parse(text)? {
            Command::Prompt(text) => return self.prompt(text).await,
            Command::New(launch) => {
                let Identity { id, name, cwd, .. } = gateway.create(launch).await?.identity;
                let left = self.window().map(|it| format!("\n\n{}", goes_on(&it)));
                self.bind(&id)?;
                let (cwd, left) = (cwd.display(), left.unwrap_or_default());
                return Ok(format!("Started {name} in {cwd}. What should it do?{left}"));
            }
            Command::List => return Ok(self.list()),
            Command::Status => return Ok(describe(&self.window()?)),
            Command::Bind(window) => {
                return Ok(format!("Bound to {}", describe(&self.bind(window)?)));
            }
            Command::Unbind => {
                let left = self.window()?;
                gateway.unbind(channel)?;
                outbox.leave_window();
                return Ok(format!("Unbound. {}", goes_on(&left)));
            }
            Command::Agents => return tasks.agents().await,
            Command::Delegate { agent, text } => {
                return tasks.delegate(gateway, channel, id, agent, text).await;
            }
            Command::Answer(text) => return tasks.answer(channel, text).await,
            Command::Cancel(task) => return tasks.cancel(channel, task).await,
            Command::AskHere => return tasks.ask_here(channel).await,
            Command::Accept(answer) => return tasks.accept(*answer).await,
            Command::Help => return Ok(command::help()),
            Command::Close => gateway.kill(&window()?).await?,
            Command::Screen => {
                let Identity { id, name: title, .. } = self.window()?.identity;
                let body = squeeze(&gateway.screen(&id).await?);
                outbox.card(Card { title, body, tone: Tone::Plain, is_monospaced: true });
            }
            Command::File(path) => self.send_file(path).await?,
            Command::Key(key, name) => {
                // It names no dialog: a message that comes late could meet one that its sender never saw.
                gateway.send_key(&self.window()?.identity.id, key, None).await?;
                return Ok(format!("Pressed {name}. #screen shows the effect."));
            }
        }
        Ok(String::new())
    }

    fn bind(&self, window: &str) -> Result<Summary, Error> {
        if !self.gateway.show(window)?.channels.contains(&self.channel) {
            self.outbox.leave_window();
        }
        self.gateway.bind(&self.channel, window)
    }

    async fn prompt(&self, text: &str) -> Result<String, Error> {
        let Identity { id, name, .. } = self.window()?.identity;
        Ok(match (self.gateway.send_text(&id, text).await?, self.window()?.status) {
            (Delivery::Sent, _) | (_, Status::Starting) => String::new(),
            (Delivery::Queued, Status::Unknown) => format!(
                "That waits until {name} shows its prompt. #screen shows what is in the way."
            ),
            (Delivery::Queued, _) => {
                format!("That waits until {name} is free. #stop interrupts it.")
            }
        })
    }

    async fn choose(&self, value: &str) -> Result<String, Error> {
        match Choice::parse(value)
            .ok_or(Error::invalid_params("That button is not one of mine."))?
        {
            Choice::Option { window, dialog, option } => {
                self.gateway.answer(window, dialog.into(), option).await.map(|()| String::new())
            }
            Choice::Approval { task, question, decision } => {
                self.tasks.decide(task, question, decision).await
            }
            Choice::Acceptance { task, agent, answer } => {
                let to_agent = Some(agent.to_string().parse()?);
                self.tasks
                    .accept(Update { accept: Some(answer), to_agent, ..Update::of(task) })
                    .await
            }
        }
    }

    async fn send_file(&self, path: &str) -> Result<(), Error> {
        let cwd = self.window()?.identity.cwd;
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::invalid_params(format!("Cannot send {path}: {cause}."))
        };
        let unreadable = |error: std::io::Error| {
            if error.kind() != ErrorKind::NotFound {
                return refuse(&error);
            }
            refuse(&format_args!("there is no such file in {}", cwd.display()))
        };
        let real = confine(&cwd, Path::new(path)).map_err(|error| match error {
            ConfineError::Outside(_) => refuse(&format_args!("it is outside {}", cwd.display())),
            ConfineError::Io(error) => unreadable(error),
        })?;
        let metadata = real.metadata().map_err(unreadable)?;
        if !metadata.is_file() || metadata.len() > FILE_BYTES {
            return Err(refuse(&format_args!(
                "it is not a file of up to {} MB",
                FILE_BYTES / 1_000_000
            )));
        }
        let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
        self.outbox.file(&name, tokio::fs::read(&real).await.map_err(|it| refuse(&it))?);
        Ok(())
    }

    fn list(&self) -> String {
        let line = |window: &Summary| {
            let mark = if window.channels.contains(&self.channel) { " (this chat's)" } else { "" };
            describe(window) + mark
        };
        match &self.gateway.list()[..] {
            [] => "There are no windows. #new claude starts one.".into(),
            windows => windows.iter().map(line).collect::<Vec<_>>().join("\n"),
        }
    }

    fn window(&self) -> Result<Summary, Error> {
        let bound = self.gateway.site.router.window_of(&self.channel);
        bound.and_then(|window| self.gateway.show(&window).ok()).ok_or(Error::conflict(
            "This chat has no window. #new claude starts an agent, #list shows those to #bind, and #help says more.",
        ))
    }
}

fn goes_on(Summary { identity: Identity { name, .. }, .. }: &Summary) -> String {
    format!("{name} goes on. To return to it: #bind {name}")
}

/// Shortens a screen's rules, padding and blank stretches, each of which would fill a phone.
fn squeeze(screen: &str) -> String {
    let letters: Vec<_> = screen.chars().collect();
    let runs = letters.chunk_by(|a, b| a == b).map(|run| match run[0] {
        '\n' => &run[..run.len().min(2)],
        ' ' | '─'..='▟' => &run[..run.len().min(PHONE_COLUMNS)],
        _ => run,
    });
    runs.flatten().collect()
}

fn describe(Summary { identity, status, .. }: &Summary) -> String {
    format!("{}: {status}, in {}", identity.name, identity.cwd.display())
}
