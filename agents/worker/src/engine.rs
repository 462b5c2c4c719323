//! One run of whatever does the work.

use anyhow::Context;
use bridge_process::{Child, Excerpt, Pipes, append};
use bridge_protocol::{Task, limits};
use bridge_providers::{
    Provider,
    headless::{Launch, Turn},
};
use bridge_runtime::Conversation;
use tokio::{process::Command, sync::watch};
use tokio_util::sync::CancellationToken;

use crate::{
    Engine, confinement,
    job::{Job, Site},
    readiness,
    worker::Worker,
};

/// The longest line of a CLI's stream, which can hold a whole file.
const LINE_BYTES: usize = 32 << 20;

/// Why a run is started.
#[derive(Clone, Copy)]
pub(crate) enum Cue {
    Start,
    Answered,
    ChildrenHaveNews,
    OutageIsOver,
    VerdictIsMissing,
}

/// A run that has been started.
pub(crate) enum Run {
    Cli(Provider, (Child, Pipes)),
    Command((Child, Pipes)),
    Builtin(Box<Conversation>),
}

impl Engine {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Cli { provider, .. } => provider.to_string(),
            Self::Builtin { .. } => "The built-in agent".into(),
            Self::Command { program, .. } => format!("`{}`", program.display()),
        }
    }

    pub(crate) fn is_command(&self) -> bool {
        matches!(self, Self::Command { .. })
    }

    /// An error is the worker's own trouble, and none of the task's.
    pub(crate) async fn start(&self, job: &Job, site: &Site) -> anyhow::Result<Run> {
        let spawn = async |mut command: Command| {
            site.environment.apply(command.current_dir(&site.dir));
            bridge_process::spawn(&mut command)
                .await
                .with_context(|| format!("cannot run {}", self.name()))
        };
        Ok(match self {
            Self::Builtin { config, proxy } => {
                Run::Builtin(job.open_conversation(config, proxy, site)?.into())
            }
            Self::Cli { provider, permissions, model, proxy } => {
                let Worker { config, journal, .. } = &*job.worker;
                let limits = confinement::of_run(config, *permissions, &site.dir).await?;
                let command = provider.headless(&Launch {
                    limits: confinement::hide_secrets(limits, *provider, &config.data_dir).await?,
                    proxy,
                    model: model.as_deref(),
                    conversation: job.entry().conversation.as_deref(),
                    policy_file: &journal.path(job.id, "toml"),
                })?;
                Run::Cli(*provider, spawn(command).await?)
            }
            Self::Command { program, arguments } => {
                let program = readiness::locate(program, &job.worker.config.dir)?;
                Run::Command(spawn(site.command(program, arguments)).await?)
            }
        })
    }
}

impl Run {
    /// Follows it to its end or to `stop`, keeping `turn` up to date on the way. That comes with
    /// the conversation and what it has spent.
    pub(crate) async fn follow(
        self,
        job: &Job,
        task: &Task,
        cue: Cue,
        turn: &watch::Sender<Turn>,
        stop: &CancellationToken,
    ) {
        let prompt = prompt(task, cue);
        let mut is_too_long = false;
        let finished = match self {
            Self::Builtin(conversation) => {
                let conversed = stop.run_until_cancelled(job.converse(*conversation, prompt, turn));
                if let Some(Err(error)) = conversed.await {
                    turn.send_modify(|turn| turn.error = Some(format!("{error:#}")));
                }
                return;
            }
            Self::Cli(provider, child) => {
                let mut output = Vec::new();
                let take = |bytes: &[u8]| {
                    for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                        append(&mut output, piece, LINE_BYTES, "a line of its output")?;
                        if piece.ends_with(b"\n") {
                            turn.send_modify(|turn| {
                                turn.read(provider, &std::mem::take(&mut output))
                            });
                        }
                    }
                    Ok(())
                };
                let finished =
                    bridge_process::run_until(child, &prompt, take, stop.cancelled()).await;
                turn.send_modify(|turn| turn.read(provider, &output));
                if let Ok(end) = &finished {
                    turn.send_modify(|turn| turn.read_stderr(&end.stderr));
                }
                finished
            }
            Self::Command(child) => {
                let mut output = Excerpt::new(limits::TEXT_BYTES);
                let take = |bytes: &[u8]| {
                    output.add(bytes);
                    Ok(())
                };
                let input: &str =
                    if task.description.is_empty() { &task.title } else { &task.description };
                let finished =
                    bridge_process::run_until(child, input, take, stop.cancelled()).await;
                turn.send_modify(|turn| (turn.text, turn.is_complete) = (output.to_string(), true));
                is_too_long = !output.is_whole();
                finished
            }
        };
        let name = job.worker.config.engine.name();
        let error = match finished {
            Err(error) => Some(format!("{name} was stopped: {error}.")),
            Ok(end) if end.status.success() && turn.borrow().is_complete => None,
            Ok(end) => Some(
                format!("{name} ended early ({}). {}", end.status, end.stderr).trim_end().into(),
            ),
        };
        let excess = is_too_long.then(|| "Its output passed the limit of 1 MiB.".into());
        let error =
            excess.into_iter().chain(error).reduce(|excess, error| format!("{excess} {error}"));
        turn.send_modify(|turn| turn.error = turn.error.take().or(error));
    }
}

/// Fixed text and an id. The sender's words reach the model as a tool's result, not as its orders.
fn prompt(task: &Task, cue: Cue) -> String {
    let id = task.id;
    let news = match cue {
        Cue::Start => format!(
            "You are an unattended Agent Bridge worker, and task {id} is yours. Read it with the \
             agent-bridge tool task_get, and do it in the current directory. Nobody is at this terminal."
        ),
        Cue::Answered => format!(
            "Agent Bridge: your question on task {id} has an answer. Read it with the agent-bridge \
             tool task_get, and go on."
        ),
        Cue::ChildrenHaveNews => format!(
            "Agent Bridge: there is news of what you delegated for task {id}. Read it with the \
             agent-bridge tool get_pending_tasks, and go on. task_get shows your own task."
        ),
        Cue::OutageIsOver => format!(
            "Agent Bridge: your work on task {id} was interrupted by a usage limit or an outage. Read \
             the task with the agent-bridge tool task_get, and go on."
        ),
        Cue::VerdictIsMissing => format!(
            "Agent Bridge: your turn ended, and task {id} is still open. Nobody reads this terminal, \
             and the task fails unless you give a verdict now with the agent-bridge tool task_update."
        ),
    };
    format!(
        "{news} When it is done, call task_update with DONE and the whole answer as `result`, or with \
         FAILED and the reason. If you must ask something, call task_update with INPUT_REQUIRED and a \
         note, and end your turn: you are resumed with the answer."
    )
}
