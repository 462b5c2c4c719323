//! `agent-bridge chat`

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    process::ExitCode,
    sync::Arc,
};

use anyhow::Context;
use bridge_access::is_loopback;
use bridge_protocol::Decision;
use bridge_runtime::{Config, Conversation, Opening, SessionId, Trust, Turn, api::Remote};
use url::Url;

use crate::{
    dialogue::{self, Ending, Keyboard},
    model_args::{ModelArgs, ProjectArgs},
    own_token,
    settings::{self, Settings},
    terminal::{ago, plain, prose, say, table},
    values::web_url,
};

const HELP: &str = "\
/clear     Archive this conversation and start afresh
/compact   Replace its older part by a summary
/sessions  List this project's conversations; --session ID resumes one
/exit      Leave, as does Ctrl-D. Ctrl-C cancels a turn";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run this one turn and exit
    #[arg(short, long, allow_hyphen_values = true)]
    prompt: Option<String>,
    /// The conversation to start or resume
    #[arg(long, default_value = "default", value_name = "ID")]
    session: SessionId,
    /// Act as this subagent of the project
    #[arg(long, value_name = "NAME", conflicts_with = "url")]
    agent: Option<String>,
    /// Talk to the `runtime` at this address. Its token is in RUNTIME_TOKEN
    #[arg(long, value_parser = web_url)]
    url: Option<Url>,
    /// Where conversations are kept
    #[arg(long, env = "BRIDGE_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    model: ModelArgs,
}

/// Where the conversation runs: in this process, or in a `runtime`.
enum Backend {
    Local(Box<Conversation>, Arc<Config>),
    Remote(Remote),
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    let data_dir = settings::data_dir(args.data_dir)?;
    let mut keyboard = Keyboard::default();
    let mut backend = match args.url {
        Some(url) => Backend::connect(url, args.session, data_dir, settings).await?,
        None => {
            let config = args.model.config(args.project, data_dir, settings)?;
            let is_interactive = args.prompt.is_none() && io::stdin().is_terminal();
            let opening = Opening { id: args.session, role: args.agent, ..Opening::default() };
            Backend::open(config, opening, is_interactive, &mut keyboard).await?
        }
    };
    let outcome = match args.prompt {
        Some(prompt) => backend.handle_line(prompt, &mut keyboard).await,
        None => tokio::select! {
            biased;
            () = crate::shutdown::termination()? => Ok(ExitCode::SUCCESS),
            outcome = backend.converse(&mut keyboard) => outcome,
        },
    };
    if let Backend::Local(conversation, _) = backend {
        conversation.close().await;
    }
    outcome
}

impl Backend {
    async fn connect(
        url: Url,
        id: SessionId,
        data_dir: PathBuf,
        settings: &Settings,
    ) -> anyhow::Result<Self> {
        // The saved token is for the runtime of this machine, and must not be sent to another.
        let token = own_token::find("runtime", settings, is_loopback(&url).then_some(&data_dir));
        let token = token.context(
            "set RUNTIME_TOKEN to that runtime's token; `agent-bridge runtime` starts one here",
        )?;
        Ok(Self::Remote(Remote::open(url, token, id).await?))
    }

    async fn open(
        config: Config,
        opening: Opening,
        is_interactive: bool,
        keyboard: &mut Keyboard,
    ) -> anyhow::Result<Self> {
        config.model()?;
        if is_interactive {
            offer_trust(&config, keyboard).await?;
        }
        let (config, id) = (Arc::new(config), opening.id.clone());
        let conversation = Conversation::open(&config, opening)?;
        if is_interactive {
            let hint = if config.project_dir.is_none() {
                " (--dir . would work here instead)"
            } else {
                ""
            };
            let dir = conversation.working_dir().display();
            eprintln!("Session {id}, in {dir}{hint}. /help lists the commands.");
        }
        Ok(Self::Local(Box::new(conversation), config))
    }

    /// Handles line after line, until the person leaves.
    async fn converse(&mut self, keyboard: &mut Keyboard) -> anyhow::Result<ExitCode> {
        loop {
            let line = tokio::select! {
                line = keyboard.prompt() => line?,
                () = crate::shutdown::signal()? => None,
            };
            let Some(line) = line.filter(|line| !matches!(line.trim(), "/exit" | "/quit")) else {
                return Ok(ExitCode::SUCCESS);
            };
            if !line.trim().is_empty() {
                self.handle_line(line, keyboard).await?;
            }
        }
    }

    async fn handle_line(
        &mut self,
        line: String,
        keyboard: &mut Keyboard,
    ) -> anyhow::Result<ExitCode> {
        match line.trim() {
            "/help" => self.help()?,
            "/sessions" => self.list_sessions().await?,
            _ => return self.run_turn(line, keyboard).await,
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn run_turn(
        &mut self,
        line: String,
        keyboard: &mut Keyboard,
    ) -> anyhow::Result<ExitCode> {
        let turn = match self {
            Self::Local(conversation, _) => {
                conversation.say(line).await.unwrap_or_else(Turn::failed)
            }
            Self::Remote(remote) => remote.say(line),
        };
        match dialogue::follow(turn, keyboard, io::stdout(), true).await? {
            Ending::Done(_) => return Ok(ExitCode::SUCCESS),
            Ending::Failed(message) => eprintln!("error: {}", prose(&message)),
            Ending::Cancelled => {
                if let Self::Remote(remote) = self {
                    remote.cancel().await?;
                }
                eprintln!("\nThe turn was cancelled.");
            }
        }
        Ok(ExitCode::FAILURE)
    }

    fn help(&self) -> anyhow::Result<()> {
        say(HELP)?;
        if let Self::Local(conversation, _) = self {
            for (name, description) in conversation.commands() {
                say(plain(&format!("/{name:<9} {description}")))?;
            }
        }
        Ok(())
    }

    async fn list_sessions(&self) -> anyhow::Result<()> {
        let sessions = match self {
            Self::Local(_, config) => bridge_runtime::sessions(config).await?,
            Self::Remote(remote) => remote.sessions().await?,
        };
        let rows = sessions.iter().map(|it| vec![it.session_id.to_string(), ago(it.updated_at)]);
        Ok(table(&["SESSION", "LAST USED"], rows)?)
    }
}

async fn offer_trust(config: &Config, keyboard: &mut Keyboard) -> anyhow::Result<()> {
    let Some(dir) = &config.project_dir else { return Ok(()) };
    let Some(features) = bridge_runtime::features_awaiting_trust(dir, &config.data_dir)? else {
        return Ok(());
    };
    let name = plain(&dir.to_string_lossy());
    eprint!("{name} has {features}, which can run commands as you. Trust it? [y/N] ");
    let words = keyboard.read_line().await.unwrap_or_default();
    match Decision::from_typed(&words) {
        Decision::Approve | Decision::ApproveForTask => Trust::of(dir, &config.data_dir).give(),
        Decision::Deny => Ok(()),
    }
}
