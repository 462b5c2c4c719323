//! The two programs, `agent-bridge` and `agent-bridge-proxy`: arguments in, text out.

mod agent_args;
mod commands;
mod console_args;
mod dialogue;
mod help;
mod hub_args;
mod landing;
mod listener;
mod llm_args;
mod model_args;
mod own_token;
mod progress;
mod recipe_approval;
mod sending;
mod settings;
mod shutdown;
mod storage_args;
mod terminal;
mod values;

use std::{io, path::PathBuf, process::ExitCode, sync::Mutex};

use bridge_protocol::ErrorKind;
use clap::{Args, CommandFactory, Parser};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{
    filter::Targets, fmt::writer::BoxMakeWriter, layer::SubscriberExt, util::SubscriberInitExt,
};

pub use crate::settings::variables::{VARIABLES, Variable};
use crate::{
    commands::{Command, proxy},
    settings::Settings,
};

/// A hub through which AI coding agents find each other, hand over tasks and get results.
#[derive(Parser)]
#[command(name = "agent-bridge", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

/// The stdio MCP server that links one agent CLI's conversation to an Agent Bridge hub.
#[derive(Parser)]
#[command(name = "agent-bridge-proxy", version)]
struct ProxyCli {
    #[command(flatten)]
    proxy: proxy::Args,
    #[command(flatten)]
    global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "General")]
struct Global {
    /// The settings file to use instead of the one in your config directory
    #[arg(long, global = true, value_name = "FILE")]
    env_file: Option<PathBuf>,
    /// OFF, ERROR, WARN, INFO, DEBUG or TRACE. Logs go to stderr
    #[arg(long, global = true, env = "LOG_LEVEL", default_value = "INFO", value_name = "LEVEL", value_parser = log_level)]
    log_level: LevelFilter,
}

pub fn agent_bridge() -> ExitCode {
    if let Some(code) = bridge_process::supervise_if_asked() {
        return code;
    }
    exit(settings::parse(help::arrange(only_wanted(Cli::command()))).and_then(
        |(Cli { command, global }, settings)| {
            global.init(command.open_log()?);
            command.run(settings)
        },
    ))
}

/// Leaves out the commands other than the one that is run. Preparing all their flags would take half of the start.
fn only_wanted(program: clap::Command) -> clap::Command {
    let first = std::env::args_os().nth(1).and_then(|word| program.find_subcommand(word));
    let Some(wanted) = first.cloned() else { return program };
    Global::augment_args(clap::Command::new(program.get_name().to_owned())).subcommand(wanted)
}

pub fn agent_bridge_proxy() -> ExitCode {
    exit(settings::parse(ProxyCli::command()).and_then(
        |(ProxyCli { proxy, global }, settings): (_, Settings)| {
            global.init(None);
            proxy::run(proxy, &settings)
        },
    ))
}

impl Global {
    /// Sets up TLS and the log.
    fn init(&self, log_file: Option<Box<dyn io::Write + Send>>) {
        #[allow(
            deprecated,
            reason = "jsonrpsee links ring in any case, and one provider is enough"
        )]
        rustls::crypto::ring::default_provider()
            .install_default()
            .expect("no other TLS provider is installed before the program starts");
        // The libraries' own logs can hold whole messages, tokens included.
        let ours = Targets::new()
            .with_targets(["ai_agent_bridge", "bridge_"].map(|crates| (crates, self.log_level)));
        let log = |writer| {
            let layer = tracing_subscriber::fmt::layer().with_writer(writer);
            layer.with_target(false).log_internal_errors(false)
        };
        let files = log_file.map(|file| BoxMakeWriter::new(Mutex::new(file)));
        let logs: Vec<_> =
            files.into_iter().chain([BoxMakeWriter::new(io::stderr)]).map(log).collect();
        tracing_subscriber::registry().with(logs).with(ours).init();
    }
}

/// Runs a command on the calling thread alone, which is enough for all but the servers.
fn run_lightly<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A read of stdin that is still blocked must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

/// Runs a server, with a thread for each core.
fn run_on_all_cores<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    tokio::runtime::Runtime::new()?.block_on(work)
}

fn log_level(text: &str) -> Result<LevelFilter, tracing::level_filters::ParseLevelFilterError> {
    text.to_ascii_lowercase().replace("warning", "warn").parse()
}

fn exit(outcome: anyhow::Result<ExitCode>) -> ExitCode {
    let error = match outcome {
        Ok(code) => return code,
        Err(error) => error,
    };
    // The reader of our output, such as `head`, has seen enough.
    if error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let is_unknown_task = |it: &bridge_protocol::Error| it.kind == ErrorKind::TaskNotFound;
    let advice = match error.downcast_ref().is_some_and(is_unknown_task) {
        true => " `agent-bridge tasks` shows yours.",
        false => "",
    };
    eprintln!("error: {}{advice}", terminal::plain(&format!("{error:#}")));
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The arguments that `--help` shows, each with the name of its command.
    fn arguments() -> Vec<(String, clap::Arg)> {
        let (mut commands, mut found) = (vec![Cli::command(), ProxyCli::command()], Vec::new());
        while let Some(command) = commands.pop() {
            let shown = command.get_arguments().filter(|it| !it.is_hide_set());
            found.extend(shown.map(|argument| (command.get_name().to_owned(), argument.clone())));
            commands.extend(command.get_subcommands().filter(|it| !it.is_hide_set()).cloned());
        }
        found
    }

    #[test]
    fn every_argument_has_help() {
        let mut bare = Vec::new();
        for (command, argument) in arguments() {
            if argument.get_help().is_none_or(|help| help.to_string().starts_with('[')) {
                bare.push(format!("{command} {}", argument.get_id()));
            }
        }
        assert!(bare.is_empty(), "give each of these a doc comment: {bare:?}");
    }

    #[test]
    fn every_setting_that_is_named_like_a_secret_is_declared_as_one() {
        let of_flags = arguments().into_iter().filter_map(|(_, flag)| settings::variable_of(&flag));
        for name in of_flags.chain(VARIABLES.iter().map(|it| it.name.to_owned())) {
            let endings = ["_API_KEY", "_PASSWORD", "_SECRET", "_TOKEN"];
            let is_switch = name == "BRIDGE_REQUIRE_TOKEN";
            if endings.iter().any(|ending| name.ends_with(ending)) && !is_switch {
                assert!(
                    settings::variables::secrets().any(|secret| secret == name),
                    "declare {name} as a Credential or a ModelKey in src/settings/variables.rs"
                );
            }
        }
    }
}
