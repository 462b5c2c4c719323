//! `agent-bridge chat`

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    process::ExitCode,
    sync::Arc,
};

use anyhow::Context;
use bridge_access::is_loopback;
use bridge_runtime::{Config, Conversation, Opening, SessionId, Trust, api::Remote, is_yes};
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

enum Partner {
    Here(Box<Conversation>, Arc<Config>),
    There(Remote),
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<ExitCode> {
    let (data_dir, mut keyboard) = (settings::data_dir(args.data_dir)?, Keyboard::default());
    let is_attended = args.prompt.is_none() && io::stdin().is_terminal();
    let mut partner = match args.url {
        Some(url) => {
            // The saved token is for the runtime of this machine.
            let token =
                own_token::find("runtime", settings, is_loopback(&url).then_some(&data_dir));
            let token = token.context(
                "set RUNTIME_TOKEN to that runtime's token; `agent-bridge runtime` starts one here",
            )?;
            Partner::There(Remote::open(url, token, args.session).await?)
        }
        None => {
            let config = Arc::new(args.model.config(args.project, data_dir, settings)?);
            config.model()?;
            if is_attended {
                offer_trust(&config, &mut keyboard).await?;
            }
            let conversation = Conversation::open(
                &config,
                Opening { id: args.session.clone(), ..Opening::default() },
            )?;
            if is_attended {
                let hint = if config.project_dir.is_none() {
                    " (--dir . would work here instead)"
                } else {
                    ""
                };
                let dir = conversation.working_dir().display();
                eprintln!("Session {}, in {dir}{hint}. /help lists the commands.", args.session);
            }
            Partner::Here(Box::new(conversation), config)
        }
    };
    let outcome = match args.prompt {
        Some(prompt) => partner.take(prompt, &mut keyboard).await,
        None => tokio::select! {
            biased;
            () = crate::shutdown::termination()? => Ok(ExitCode::SUCCESS),
            outcome = partner.converse(&mut keyboard) => outcome,
        },
    };
    if let Partner::Here(conversation, _) = partner {
        conversation.close().await;
    }
    outcome
}

impl Partner {
    async fn converse(&mut self, keyboard: &mut Keyboard) -> anyhow::Result<ExitCode> {
        loop {
            let line = tokio::select! {
                line = keyboard.prompt() => line?,
                () = crate::shutdown::signal()? => None,
            };
            match line {
                Some(line) if line.trim().is_empty() => {}
                Some(line) if !matches!(line.trim(), "/exit" | "/quit") => {
                    self.take(line, keyboard).await?;
                }
                _ => return Ok(ExitCode::SUCCESS),
            }
        }
    }

    async fn take(&mut self, line: String, keyboard: &mut Keyboard) -> anyhow::Result<ExitCode> {
        let turn = match (line.trim(), &mut *self) {
            ("/help", _) => return self.help().map(|()| ExitCode::SUCCESS),
            ("/sessions", _) => return self.list_sessions().await.map(|()| ExitCode::SUCCESS),
            (_, Self::Here(conversation, _)) => conversation.say(line),
            (_, Self::There(remote)) => remote.say(line),
        };
        match dialogue::follow(turn, keyboard, io::stdout(), true).await? {
            Ending::Done(_) => return Ok(ExitCode::SUCCESS),
            Ending::Failed(message) => eprintln!("error: {}", prose(&message)),
            Ending::Cancelled => {
                if let Self::There(remote) = self {
                    remote.cancel().await?;
                }
                eprintln!("\nThe turn was cancelled.");
            }
        }
        Ok(ExitCode::FAILURE)
    }

    fn help(&self) -> anyhow::Result<()> {
        say(HELP)?;
        if let Self::Here(conversation, _) = self {
            for (name, description) in conversation.commands() {
                say(plain(&format!("/{name:<9} {description}")))?;
            }
        }
        Ok(())
    }

    async fn list_sessions(&self) -> anyhow::Result<()> {
        let sessions = match self {
            Self::Here(_, config) => bridge_runtime::sessions(config),
            Self::There(remote) => remote.sessions().await?,
        };
        let rows = sessions.iter().map(|it| vec![it.session_id.to_string(), ago(it.updated_at)]);
        Ok(table(&["SESSION", "LAST USED"], rows)?)
    }
}

async fn offer_trust(config: &Config, keyboard: &mut Keyboard) -> anyhow::Result<()> {
    let Some(dir) = &config.project_dir else { return Ok(()) };
    let trust = Trust::of(dir, &config.data_dir);
    let Some(powers) = trust.wanted_for()? else { return Ok(()) };
    eprint!(
        "{} has {powers}, which can run commands as you. Trust it? [y/N] ",
        plain(&dir.to_string_lossy())
    );
    if keyboard.answer().await.is_some_and(|answer| is_yes(&answer)) {
        trust.give()
    } else {
        Ok(())
    }
}
