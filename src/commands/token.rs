//! `agent-bridge token`

use std::{io, time::Duration};

use bridge_access::Secret;
use bridge_protocol::{HUB_OWNER, Name, Role};
use bridge_server::{Terms, TokenChange, TokenInfo, Tokens};

use crate::{
    settings::Settings,
    storage_args::StorageArgs,
    terminal::{moment, plain, say, table},
    values::{NameList, period},
};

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
        /// agent: a machine's agents. member: a person, for their own agents. operator: does everything. viewer: reads everything
        #[arg(long, default_value = "agent")]
        role: Role,
        /// The person whom it is for. Their work waits for your yes, and yours for theirs [default: you, the hub's owner]
        #[arg(long, value_name = "PERSON")]
        owner: Option<Name>,
        /// Let it reach only this project. Repeat it for several [default: all]
        #[arg(long = "project", value_name = "PROJECT", value_parser = some_names)]
        projects: Vec<NameList>,
        /// How long it lasts, such as 30d [default: until it is revoked]
        #[arg(long, value_name = "DURATION", value_parser = period)]
        expires: Option<Duration>,
    },
    /// Print a link that signs a browser in to the dashboard, once and within 10 minutes
    Link {
        /// The token that the browser acts as [default: operator, which is made if need be]
        name: Option<Name>,
    },
    /// List the tokens, without their secrets
    List,
    /// Show who has made, rotated and revoked which token
    History,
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
             this machine. For other machines, start `agent-bridge up --host 0.0.0.0` first. If \
             yours runs already, run this on its machine, with its --data-dir."
        );
    }
    match args.action {
        Action::Create { name, role, owner, projects, expires } => {
            let projects = projects.into_iter().flat_map(|list| list.0).collect();
            let terms = Terms { role, owner, projects, lifetime: expires };
            hand_over(&tokens, &name, &tokens.create(&name, terms)?)?;
        }
        Action::Rotate { name } => hand_over(&tokens, &name, &tokens.rotate(&name)?)?,
        Action::Link { name } => say(tokens.link(name.as_ref())?.join("\n"))?,
        Action::Revoke { name } => {
            tokens.revoke(&name)?;
            eprintln!("Revoked {name}.");
        }
        Action::List => list(tokens.list()?)?,
        Action::History => history(tokens.history()?)?,
    }
    Ok(())
}

/// An empty list would give the token every project.
fn some_names(text: &str) -> anyhow::Result<NameList> {
    let names: NameList = text.parse()?;
    anyhow::ensure!(!names.0.is_empty(), "it must name a project");
    Ok(names)
}

/// Prints the secret, and on stderr whose it is and what to do with it.
fn hand_over(tokens: &Tokens, name: &Name, secret: &Secret) -> anyhow::Result<()> {
    let token = tokens.find(name)?;
    say(secret.reveal())?;
    eprintln!("{}", plain(&describe(&token)));
    if let Some(line) = tokens.join_line(secret)? {
        let place = if token.role == Role::Member {
            "In that person's terminal"
        } else {
            "On the other machine"
        };
        eprintln!("{place}, run:\n  {line}");
    }
    if matches!(token.role, Role::Member | Role::Viewer) {
        eprintln!(
            "It signs in to the dashboard. `agent-bridge token link {}` prints a link that does so.",
            shlex::try_quote(name)?
        );
    }
    Ok(())
}

fn describe(TokenInfo { name, role, owner, scope, expires_at, .. }: &TokenInfo) -> String {
    let mut words = match (role, &**owner) {
        (Role::Agent, HUB_OWNER) => format!(
            "{name} is another machine of yours, so work passes between it and your others unasked. For \
             someone else's, give --owner."
        ),
        (Role::Agent, _) => format!(
            "{name} is a machine of {owner}. Work between it and other people's waits for a yes, which \
             {owner} gives with a token of the role member."
        ),
        (Role::Member | Role::Operator | Role::Viewer, HUB_OWNER) => {
            format!("{name} is yours, with the role {role}. For someone else's, give --owner.")
        }
        (Role::Member | Role::Operator | Role::Viewer, _) => {
            format!("{name} belongs to {owner}, with the role {role}.")
        }
    };
    if !scope.is_unlimited() {
        words += &format!(" It reaches only {}.", scope.projects().join(", "));
    }
    words.extend(expires_at.map(|end| format!(" It expires on {}.", moment(end))));
    words
}

fn list(tokens: Vec<TokenInfo>) -> io::Result<()> {
    let row = |TokenInfo { name, role, owner, scope, created_at, expires_at, .. }| {
        let projects = if scope.is_unlimited() { "all".into() } else { scope.projects().join(",") };
        let expires = match expires_at {
            Some(end) if end <= chrono::Utc::now() => "expired".into(),
            end => end.map_or("never".into(), moment),
        };
        vec![name, role.to_string(), moment(created_at), owner, projects, expires]
    };
    table(&["NAME", "ROLE", "CREATED", "OWNER", "PROJECTS", "EXPIRES"], tokens.into_iter().map(row))
}

fn history(changes: Vec<TokenChange>) -> io::Result<()> {
    let row = |TokenChange { at, action, name, role, owner, by }| {
        vec![moment(at), name, action, by, role, owner]
    };
    table(&["WHEN", "TOKEN", "WAS", "BY", "ROLE", "OWNER"], changes.into_iter().map(row))
}
