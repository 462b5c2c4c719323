//! The commands, one to a file.

mod agents;
mod answer;
mod backup;
mod cancel;
mod chat;
mod delegate;
mod demo;
mod doctor;
mod gateway;
mod join;
mod pause;
mod pipeline;
pub(crate) mod proxy;
mod purge;
mod runtime;
mod serve;
mod setup;
mod task;
mod tasks;
mod token;
mod watch;
mod worker;

use std::{io::Write, process::ExitCode};

use clap::CommandFactory;

use crate::{Cli, console_args::ConsoleArgs, run_lightly, settings::Settings};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run the hub and its dashboard
    Serve(Box<serve::Args>),
    /// Try it out: a throwaway hub with workers doing small jobs
    Demo(demo::Args),
    /// Connect the agent CLIs on this machine to the hub
    Setup(setup::Args),
    /// Check the hub, the token, the agent CLIs and how each is woken
    Doctor(doctor::Args),
    /// Do tasks unattended, with an agent CLI or any command
    Worker(Box<worker::Args>),
    /// Talk to the built-in agent, on any model
    Chat(Box<chat::Args>),
    /// Serve the built-in agent over HTTP, with a chat page
    Runtime(Box<runtime::Args>),
    /// Check and run pipelines of agents, commands and hub tasks
    #[command(subcommand)]
    Pipeline(pipeline::Command),
    /// Run agent CLIs in tmux, where chats and the hub can drive them
    Gateway(Box<gateway::Args>),
    /// Make, list and revoke the tokens of the hub on this machine
    Token(token::Args),
    /// Check a hub's address and token, and save them for this machine
    Join(join::Args),
    /// List the agents
    Agents(agents::Args),
    /// List the tasks, newest first
    Tasks(tasks::Args),
    /// Show one task
    Task(task::Args),
    /// Hand a task to an agent
    Delegate(Box<delegate::Args>),
    /// Answer a task's question or approval
    Answer(answer::Args),
    /// Cancel a task and its open children
    Cancel(cancel::Args),
    /// Remove a task's texts and files from the hub, as after a secret was sent
    Purge(purge::Args),
    /// Keep new tasks from an agent, for a while or until it is resumed
    Pause(pause::Args),
    /// End an agent's pause
    Resume(pause::Target),
    /// Print every change as it happens
    Watch(ConsoleArgs),
    /// Save all of the hub's data to a new file, while it serves
    Backup(backup::Args),
    /// Fill an empty store, SQLite or PostgreSQL, from a backup
    Restore(backup::Args),
    /// Print a shell's completions
    Completions {
        /// The shell that will read them
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    DemoJob { job: demo::jobs::Job },
}

impl Command {
    pub(crate) fn run(self, settings: Settings) -> anyhow::Result<ExitCode> {
        let settings = &settings;
        match self {
            Self::Serve(args) => {
                tokio::runtime::Runtime::new()?.block_on(serve::run(*args, settings))?
            }
            Self::Setup(args) => run_lightly(setup::run(args))?,
            Self::Doctor(args) => run_lightly(doctor::run(args, settings))?,
            Self::Worker(args) => run_lightly(worker::run(*args, settings))?,
            Self::Chat(args) => return run_lightly(chat::run(*args, settings)),
            Self::Runtime(args) => {
                tokio::runtime::Runtime::new()?.block_on(runtime::run(*args, settings))?
            }
            Self::Pipeline(command) => run_lightly(pipeline::run(command, settings))?,
            Self::Gateway(args) => return run_lightly(gateway::run(*args, settings)),
            Self::Demo(args) => tokio::runtime::Runtime::new()?.block_on(demo::run(args))?,
            Self::DemoJob { job } => run_lightly(job.run())?,
            Self::Agents(args) => run_lightly(agents::run(args, settings))?,
            Self::Tasks(args) => run_lightly(tasks::run(args, settings))?,
            Self::Task(args) => run_lightly(task::run(args, settings))?,
            Self::Delegate(args) => return run_lightly(delegate::run(*args, settings)),
            Self::Answer(args) => run_lightly(answer::run(args, settings))?,
            Self::Cancel(args) => run_lightly(cancel::run(args, settings))?,
            Self::Purge(args) => run_lightly(purge::run(args, settings))?,
            Self::Pause(args) => run_lightly(pause::pause(args, settings))?,
            Self::Resume(target) => run_lightly(pause::resume(target, settings))?,
            Self::Watch(args) => run_lightly(watch::run(args, settings))?,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "agent-bridge", &mut script);
                std::io::stdout().write_all(&script)?;
            }
            Self::Token(args) => token::run(args, settings)?,
            Self::Backup(args) => backup::back_up(args, settings)?,
            Self::Restore(args) => backup::restore(args, settings)?,
            Self::Join(args) => run_lightly(join::run(args, settings))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
