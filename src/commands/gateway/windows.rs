//! `agent-bridge gateway open`, `list`, `attach` and `stop`

use std::{
    env,
    fs::{self, File},
    io::{IsTerminal, stdin},
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use bridge_gateway::{Identity, Launch, Summary, api::Remote};
use bridge_providers::{Capability, Provider, terminal::Mode};
use serde_json::json;

use super::Args;
use crate::{
    own_token,
    settings::Settings,
    terminal::{plain, say, say_json, table},
};

const START_POLL: Duration = Duration::from_millis(50);

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Start an agent CLI in a window, and attach to it. Starts a gateway if none runs
    Open {
        /// claude, codex, gemini or pi
        #[arg(value_parser = |name: &str| Capability::Terminal.parse_provider(name))]
        provider: Provider,
        /// Where it works
        #[arg(long, default_value = ".")]
        dir: PathBuf,
        /// ask before commands and edits, edit unasked, or only plan
        #[arg(long, default_value = "ask")]
        mode: Mode,
        /// Of the window, and of its agent in the hub [default: <provider>-<id>]
        #[arg(long)]
        name: Option<String>,
        /// A conversation of the CLI's to go on with
        #[arg(long, value_name = "ID")]
        resume: Option<String>,
        /// Print the window's name, and do not attach
        #[arg(long)]
        detach: bool,
    },
    /// List the windows
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show a window in this terminal. Ctrl-b d detaches
    Attach {
        /// Its id or name [default: the newest]
        window: Option<String>,
    },
    /// Stop the gateway. Its windows go on
    Stop,
}

impl Command {
    pub(super) async fn run(self, args: &Args, settings: &Settings) -> anyhow::Result<ExitCode> {
        let (token, _) = own_token::find_or_make("gateway", settings, &args.hub.data_dir()?)?;
        let host = args.host.trim_matches(['[', ']']);
        let host = if host.contains(':') { format!("[{host}]") } else { host.into() };
        let gateway = Remote::new(format!("http://{host}:{}", args.port), token)?;
        match self {
            Self::List { json } => list(&gateway.list().await?, json)?,
            Self::Stop => {
                gateway.stop().await?;
                say("Stopped. Its windows go on.")?;
            }
            Self::Open { provider, dir, mode, name, resume, detach } => {
                ensure!(
                    detach || stdin().is_terminal(),
                    "there is no terminal to attach; add --detach"
                );
                ensure_running(&gateway, args, settings).await?;
                let launch =
                    Launch { cwd: std::path::absolute(dir)?, provider, mode, name, resume };
                let window = gateway.create(&launch).await?.identity;
                if !detach {
                    return attach(args, &window);
                }
                say(plain(&window.name))?;
            }
            Self::Attach { window } => {
                ensure!(stdin().is_terminal(), "there is no terminal to attach");
                ensure_running(&gateway, args, settings).await?;
                let is_meant =
                    |it: &Summary| window.as_ref().is_none_or(|name| it.identity.is_called(name));
                let found = gateway.list().await?.into_iter().rfind(is_meant);
                let found =
                    found.context("there is no such window; see `agent-bridge gateway list`")?;
                return attach(args, &found.identity);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn attach(args: &Args, window: &Identity) -> anyhow::Result<ExitCode> {
    let status = bridge_process::run_in_terminal(&mut args.tmux()?.attach(&window.id))
        .context("cannot run tmux")?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn list(windows: &[Summary], is_json: bool) -> anyhow::Result<()> {
    let row = |Summary { identity, status, channels, .. }: &Summary| {
        let Identity { id, name, cwd, .. } = identity;
        let channels: Vec<_> = channels.iter().map(ToString::to_string).collect();
        vec![
            id.clone(),
            name.clone(),
            status.to_string(),
            cwd.display().to_string(),
            channels.join(","),
        ]
    };
    let heading = ["ID", "NAME", "STATUS", "DIRECTORY", "CHANNELS"];
    Ok(match windows {
        _ if is_json => say_json(&json!({"windows": windows})),
        [] => say("No windows. `agent-bridge gateway open claude` starts one."),
        _ => table(&heading, windows.iter().map(row)),
    }?)
}

/// Starts a gateway in the background if none answers.
async fn ensure_running(gateway: &Remote, args: &Args, settings: &Settings) -> anyhow::Result<()> {
    if gateway.is_up().await {
        return Ok(());
    }
    ensure!(args.port != 0, "a gateway on port 0 cannot be found; set GATEWAY_PORT");
    let log = args.dir()?.join("log");
    bridge_disk::create_private_dir(&args.dir()?)?;
    let mut child =
        bridge_process::start_daemon(&mut gateway_command(args, settings)?, File::create(&log)?)?;
    while !gateway.is_up().await {
        if child.try_wait()?.is_some() {
            let complaint = fs::read_to_string(&log)?;
            bail!("cannot start a gateway: {}", complaint.trim().trim_start_matches("error: "));
        }
        tokio::time::sleep(START_POLL).await;
    }
    eprintln!(
        "Started a gateway as process {}. `agent-bridge gateway stop` stops it, and its log is {}",
        child.id(),
        log.display()
    );
    Ok(())
}

/// The command of a gateway, with the flags that this command was given before its own name.
fn gateway_command(args: &Args, settings: &Settings) -> anyhow::Result<std::process::Command> {
    let mut command = std::process::Command::new(env::current_exe()?);
    let flags: Vec<_> =
        env::args_os().skip(1).take_while(|it| it != "open" && it != "attach").collect();
    command.args(&flags);
    if let Some(file) = settings.path().filter(|file| file.is_file())
        && !flags.iter().any(|flag| flag.to_string_lossy().starts_with("--env-file"))
    {
        command.arg("--env-file").arg(file);
    }
    command.env("GATEWAY_HOST", &args.host).env("GATEWAY_PORT", args.port.to_string());
    command.envs(args.tmux_socket.iter().map(|socket| ("GATEWAY_TMUX_SOCKET", socket)));
    Ok(command)
}
