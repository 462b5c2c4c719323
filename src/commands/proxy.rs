//! `agent-bridge-proxy`

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use bridge_client::Endpoint;
use bridge_protocol::Seconds;
use bridge_providers::{Capability, Provider, WORKER_URL};
use bridge_proxy::{Config, HookMode, HookReply, WakeConfig};

use crate::{
    agent_args::AgentArgs,
    hub_args::HubArgs,
    llm_args::LlmArgs,
    run_lightly,
    settings::{self, Settings},
    shutdown,
    values::period,
};

#[derive(clap::Args)]
#[group(id = "proxy")]
pub(crate) struct Args {
    #[command(subcommand)]
    hook: Option<Hook>,
    /// How long a call waits for a hub that is away before it fails
    #[arg(long, env = "BRIDGE_OUTAGE_WAIT", default_value = "20s", value_name = "DURATION")]
    outage_wait: Seconds,
    /// Whether to start a turn when work waits for an idle conversation
    #[arg(long, env = "BRIDGE_WAKE", default_value = "auto", ignore_case = true)]
    wake: Wake,
    /// Past this many wakes in an hour, work waits and the agent asks for a person
    #[arg(long, env = "BRIDGE_WAKES_PER_HOUR", default_value_t = 30, value_name = "COUNT")]
    wakes_per_hour: usize,
    /// How long a wake may bring no fetch before it is sent again
    #[arg(long, env = "BRIDGE_WAKE_RETRY", default_value = "20s", value_name = "DURATION", value_parser = period)]
    wake_retry: Duration,
    /// The directory of the gateway's window that the CLI runs in
    #[arg(long, hide = true)]
    window: Option<PathBuf>,
    #[command(flatten)]
    agent: AgentArgs,
    #[command(flatten)]
    hub: HubArgs,
    #[command(flatten)]
    llm: LlmArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Wake {
    Auto,
    Off,
}

#[derive(clap::Subcommand)]
enum Hook {
    /// What `agent-bridge setup` has an agent CLI run as its hooks
    Hook {
        /// The CLI that runs it: claude, codex or gemini
        #[arg(value_parser = |name: &str| Capability::Setup.parse_provider(name))]
        provider: Provider,
        /// Wait until the conversation is to be woken, and exit with 2
        #[arg(long)]
        wait: bool,
        /// Put the dialog that the hook reports to the hub too
        #[arg(long)]
        remote_approvals: bool,
    },
    /// What the gateway has an agent CLI run as its hooks
    #[command(hide = true)]
    Record { log: PathBuf },
}

pub(crate) fn run(args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    match args.hook {
        None => run_lightly(serve(args, settings))?,
        Some(Hook::Record { log }) => bridge_providers::record_hook(&log, std::io::stdin())?,
        Some(Hook::Hook { provider, wait, remote_approvals }) => {
            let mode = match (wait, remote_approvals) {
                (true, _) => HookMode::Wait,
                (false, true) => HookMode::RemoteApproval,
                (false, false) => HookMode::Report,
            };
            return Ok(run_hook(provider, mode, &args.hub.data_dir()?));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn run_hook(provider: Provider, mode: HookMode, data_dir: &Path) -> ExitCode {
    match bridge_proxy::run_hook(provider, mode, data_dir, std::io::stdin()) {
        HookReply::Nothing => {}
        HookReply::Stdout(text) => println!("{text}"),
        HookReply::Wake(text) => {
            eprintln!("{text}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

async fn serve(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let shutdown = shutdown::signal()?;
    // Under a worker, the worker is the agent and resumes the conversation itself, so the proxy takes
    // no hooks and sends no wakes.
    let worker = settings::from_environment(WORKER_URL)
        .map(|url| url.parse())
        .transpose()
        .map_err(anyhow::Error::msg)?;
    let config = Config {
        dir: std::env::current_dir()?,
        data_dir: args.hub.data_dir().ok().filter(|_| worker.is_none()),
        wake: WakeConfig {
            is_on: args.wake == Wake::Auto && worker.is_none(),
            per_hour: args.wakes_per_hour,
            retry_after: args.wake_retry,
        },
        is_under_worker: worker.is_some(),
        endpoint: match worker {
            Some(url) => Endpoint::new(url, None, None, None)?,
            None => args.hub.endpoint(settings)?,
        },
        skills: Some(args.agent.skills()).filter(|skills| !skills.is_empty()),
        allow_from: args.agent.allow_from(),
        name: args.agent.name,
        project: args.agent.project,
        output_dir: args.agent.output_dir,
        router: args.llm.model(settings),
        outage_wait: args.outage_wait.0,
        window: args.window,
    };
    tokio::select! {
        outcome = bridge_proxy::serve_stdio(config) => outcome,
        () = shutdown => Ok(()),
    }
}
