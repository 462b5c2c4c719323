//! `agent-bridge token`

use std::io::Write;

use bridge_access::{Role, Secret};
use bridge_protocol::Name;
use bridge_server::Tokens;

use crate::{settings::Settings, storage_args::StorageArgs};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    storage: StorageArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token, and print it. One for each machine is a good rule
    Create {
        /// What to call it, such as the name of the machine that gets it
        name: Name,
        /// agent: acts as its own agents. operator: does everything. viewer: reads everything
        #[arg(long, default_value = "agent")]
        role: Role,
    },
    /// Print a link that signs a browser in to the dashboard, once and within 10 minutes
    Link {
        /// The token that the browser acts as [default: operator, which is made if need be]
        name: Option<Name>,
    },
    /// List the tokens, without their secrets
    List,
    /// Replace a token's secret. Its agents stay its own
    Rotate {
        /// As `token list` shows it
        name: Name,
    },
    /// End a token, and close its connections
    Revoke {
        /// As `token list` shows it
        name: Name,
    },
}

pub(crate) fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let storage = args.storage.resolve(settings)?;
    let tokens = Tokens::open(&storage)?;
    if !tokens.has_guarded_a_hub()? && !matches!(args.action, Action::Link { .. }) {
        eprintln!(
            "note: no hub that wants tokens has used {storage}, so this serves only other users of \
             this machine. For other machines, start `agent-bridge serve --host 0.0.0.0` first. If \
             yours runs already, run this on its machine, with its --data-dir."
        );
    }
    let mut out = std::io::stdout();
    let mut hand_over = |token: Secret| {
        writeln!(out, "{}", token.reveal())?;
        eprintln!("On the other machine, run:");
        eprintln!("  {}", tokens.join_line(&token)?);
        anyhow::Ok(())
    };
    match args.action {
        Action::Create { name, role } => hand_over(tokens.create(&name, role)?)?,
        Action::Rotate { name } => hand_over(tokens.rotate(&name)?)?,
        Action::Link { name } => writeln!(out, "{}", tokens.link(name.as_ref())?.join("\n"))?,
        Action::Revoke { name } => {
            tokens.revoke(&name)?;
            eprintln!("Revoked {name}.");
        }
        Action::List => {
            let tokens = tokens.list()?;
            let width = tokens.iter().map(|token| token.name.chars().count()).fold(4, usize::max);
            writeln!(out, "{:width$}  {:8}  CREATED", "NAME", "ROLE")?;
            for token in tokens {
                let created = token.created_at.format("%Y-%m-%d %H:%M UTC");
                writeln!(out, "{:width$}  {:8}  {created}", token.name, token.role)?;
            }
        }
    }
    Ok(())
}
