//! The two programs, `agent-bridge` and `agent-bridge-proxy`: arguments in, text out.

mod agent_args;
mod commands;
mod console_args;
mod dialogue;
mod hub_args;
mod listener;
mod llm_args;
mod model_args;
mod own_token;
mod settings;
mod shutdown;
mod storage_args;
mod terminal;
mod values;

use std::{io, path::PathBuf, process::ExitCode};

use clap::{Args, Parser};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use crate::{
    commands::{Command, proxy},
    settings::Settings,
};

const FIRST_STEPS: &str = "To start, leave `agent-bridge serve` running, and run `agent-bridge setup`. Or look around first with `agent-bridge demo`.";

/// A hub through which AI coding agents find each other, hand over tasks and get results.
#[derive(Parser)]
#[command(name = "agent-bridge", version, after_help = FIRST_STEPS)]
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
    exit(settings::parse().and_then(|(Cli { command, global }, settings)| {
        global.start();
        command.run(settings)
    }))
}

pub fn agent_bridge_proxy() -> ExitCode {
    exit(settings::parse().and_then(|(ProxyCli { proxy, global }, settings): (_, Settings)| {
        global.start();
        proxy::run(proxy, &settings)
    }))
}

impl Global {
    fn start(&self) {
        #[allow(
            deprecated,
            reason = "jsonrpsee links ring in any case, and one provider is enough"
        )]
        rustls::crypto::ring::default_provider().install_default().ok();
        // The libraries' own logs can hold whole messages, tokens included.
        let ours = Targets::new()
            .with_targets(["ai_agent_bridge", "bridge_"].map(|crates| (crates, self.log_level)));
        let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
        tracing_subscriber::registry().with(log.log_internal_errors(false)).with(ours).init();
    }
}

/// Runs on the calling thread alone, which is all that anything but the hub needs.
fn run_lightly<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A read of stdin that is still blocked must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

fn log_level(text: &str) -> Result<LevelFilter, tracing::level_filters::ParseLevelFilterError> {
    text.to_ascii_lowercase().replace("warning", "warn").parse()
}

fn exit(outcome: anyhow::Result<ExitCode>) -> ExitCode {
    match outcome {
        Ok(code) => code,
        // Whoever was reading, such as `head`, has seen enough.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            // The hub writes its advice for models, which have tools where a person has commands.
            let text =
                format!("{error:#}").replace("task_list shows", "`agent-bridge tasks` shows");
            eprintln!("error: {}", terminal::plain(&text));
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_argument_has_help() {
        let (mut commands, mut bare) = (vec![Cli::command(), ProxyCli::command()], Vec::new());
        while let Some(command) = commands.pop() {
            for argument in command.get_arguments().filter(|it| !it.is_hide_set()) {
                if argument.get_help().is_none_or(|help| help.to_string().starts_with('[')) {
                    bare.push(format!("{} {}", command.get_name(), argument.get_id()));
                }
            }
            commands.extend(command.get_subcommands().filter(|it| !it.is_hide_set()).cloned());
        }
        assert!(bare.is_empty(), "{bare:?}");
    }
}
