//! The commands. Each has a file, or shares one with its counterpart.

mod accept;
mod agents;
mod answer;
mod apply;
mod backup;
mod cancel;
mod chat;
mod clean;
mod delegate;
mod demo;
mod dismiss;
mod doctor;
mod down;
mod followup;
mod gateway;
mod join;
mod logs;
mod merge;
mod note;
mod open;
mod pause;
mod pipeline;
mod pr;
mod project;
pub(crate) mod proxy;
mod purge;
mod retry;
mod review;
mod runtime;
mod serve;
mod setup;
mod status;
mod task;
mod tasks;
mod token;
mod up;
mod usage;
mod watch;
mod worker;

use std::{io::Write, process::ExitCode};

use clap::CommandFactory;

use crate::{
    Cli,
    console_args::{ConsoleArgs, Target},
    run_lightly, run_on_all_cores,
    settings::Settings,
};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Connect the agent CLIs, and keep the hub and the projects running
    Up(Box<up::Args>),
    /// Stop the service that `up` started
    Down(down::Args),
    /// Show what needs you, and the changes that wait for review
    Status(ConsoleArgs),
    /// Let a repository take work with nobody there
    #[command(subcommand)]
    Project(project::Command),
    /// Add up tasks, tokens and cost
    Usage(usage::Args),
    /// Run the hub and its dashboard in this terminal
    Serve(Box<serve::Args>),
    /// Try it out on a throwaway repository, with no key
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
    /// Print what a task's runs said and did
    Logs(logs::Args),
    /// Steer a running task with a note
    Note(note::Args),
    /// Answer a task's question or approval
    Answer(answer::Args),
    /// Let another person's task start on your agent, once or always
    Accept(accept::Args),
    /// Turn down another person's task
    Decline(accept::DeclineArgs),
    /// Take back an `accept --always`
    Unshare(accept::UnshareArgs),
    /// Have an ended task revised, by the same agent on the same branch
    Followup(followup::Args),
    /// Send a task again, with the dependents that failed with it
    Retry(retry::Args),
    /// Write a task's change into this checkout's working tree
    Apply(Target),
    /// Land a task's change on this checkout's branch
    Merge(merge::Args),
    /// Open a pull request for a task's change, through `gh`
    Pr(pr::Args),
    /// Take a change off the list of those that wait for review
    Dismiss(Target),
    /// Have an agent review this checkout as it stands
    Review(review::Args),
    /// Open a run's conversation in its own CLI, on its machine
    Open(open::Args),
    /// Remove the worktrees and branches whose work is safe elsewhere
    Clean(clean::Args),
    /// Cancel a task and its open children
    Cancel(cancel::Args),
    /// Remove a task's texts and files, as after a secret was sent
    Purge(purge::Args),
    /// Keep new tasks from an agent, for a while or until it is resumed
    Pause(pause::Args),
    /// End an agent's pause
    Resume(pause::Target),
    /// Say that a worker is gone for good, so that no task waits for it
    Retire(pause::Target),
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
    DemoJob,
}

impl Command {
    /// The file that the command logs to, beside stderr.
    pub(crate) fn open_log(&self) -> anyhow::Result<Option<Box<dyn Write + Send>>> {
        let Self::Up(args) = self else { return Ok(None) };
        args.open_log()
    }

    pub(crate) fn run(self, settings: Settings) -> anyhow::Result<ExitCode> {
        let settings = &settings;
        match self {
            Self::Up(args) => run_lightly(up::run(*args, settings))?,
            Self::Down(args) => run_lightly(down::run(args, settings))?,
            Self::Status(args) => run_lightly(status::run(args, settings))?,
            Self::Project(command) => run_lightly(project::run(command, settings))?,
            Self::Usage(args) => run_lightly(usage::run(args, settings))?,
            Self::Retire(target) => run_lightly(pause::retire(target, settings))?,
            Self::Serve(args) => run_on_all_cores(serve::run(*args, settings))?,
            Self::Setup(args) => run_lightly(setup::run(args))?,
            Self::Doctor(args) => run_lightly(doctor::run(args, settings))?,
            Self::Worker(args) => run_lightly(worker::run(*args, settings))?,
            Self::Chat(args) => return run_lightly(chat::run(*args, settings)),
            Self::Runtime(args) => run_on_all_cores(runtime::run(*args, settings))?,
            Self::Pipeline(command) => run_lightly(pipeline::run(command, settings))?,
            Self::Gateway(args) => return run_lightly(gateway::run(*args, settings)),
            Self::Demo(args) => run_on_all_cores(demo::run(args))?,
            Self::DemoJob => run_lightly(demo::script::run())?,
            Self::Agents(args) => run_lightly(agents::run(args, settings))?,
            Self::Tasks(args) => run_lightly(tasks::run(args, settings))?,
            Self::Task(args) => run_lightly(task::run(args, settings))?,
            Self::Delegate(args) => return run_lightly(delegate::run(*args, settings)),
            Self::Logs(args) => run_lightly(logs::run(args, settings))?,
            Self::Note(args) => run_lightly(note::run(args, settings))?,
            Self::Answer(args) => run_lightly(answer::run(args, settings))?,
            Self::Accept(args) => run_lightly(accept::accept(args, settings))?,
            Self::Decline(args) => run_lightly(accept::decline(args, settings))?,
            Self::Unshare(args) => run_lightly(accept::unshare(args, settings))?,
            Self::Followup(args) => return run_lightly(followup::run(args, settings)),
            Self::Retry(args) => return run_lightly(retry::run(args, settings)),
            Self::Apply(args) => run_lightly(apply::run(args, settings))?,
            Self::Merge(args) => run_lightly(merge::run(args, settings))?,
            Self::Pr(args) => run_lightly(pr::run(args, settings))?,
            Self::Dismiss(args) => run_lightly(dismiss::run(args, settings))?,
            Self::Review(args) => run_on_all_cores(review::run(args, settings))?,
            Self::Open(args) => return open::run(args),
            Self::Clean(args) => run_lightly(clean::run(args, settings))?,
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
