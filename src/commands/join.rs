//! `agent-bridge join`

use std::{
    fs,
    io::{self, IsTerminal},
    path::{self, PathBuf},
};

use anyhow::{Context, ensure};
use bridge_client::{Endpoint, HubUrl, Pin, Rest};
use bridge_protocol::Role;
use bridge_service::{Home, Remote};

use super::setup;
use crate::{
    settings::{self, Settings},
    terminal::plain,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The hub's address, like https://hub.example.com
    url: HubUrl,
    /// From `agent-bridge token create` on the hub's machine [default: BRIDGE_TOKEN]
    #[arg(long)]
    token: Option<String>,
    /// The fingerprint of the hub's own certificate, as `agent-bridge token create` prints it
    #[arg(long, value_name = "SHA256")]
    pin: Option<Pin>,
    /// A PEM file of certificates to trust beside the system's
    #[arg(long, env = "BRIDGE_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
}

pub(crate) async fn run(
    Args { url, token, pin, tls_ca }: Args,
    settings: &Settings,
) -> anyhow::Result<()> {
    let token = token.or_else(|| settings::from_environment("BRIDGE_TOKEN"));
    let token = token.as_deref().map(str::trim);
    let endpoint = Endpoint::new(url.clone(), token, tls_ca.as_deref(), None)?.with_pin(pin)?;
    let me = Rest::new(endpoint)?.whoami().await?;
    ensure!(me.role != Role::Viewer, "this is a viewer's token, with which no agent can register");

    let tls_ca = tls_ca.map(path::absolute).transpose()?;
    let (is_member, is_same_hub) = (me.role == Role::Member, settings.is_saved_hub(&url));
    // A member's token signs a person in beside the machine's own token, and never replaces that.
    let machines_token =
        if is_member { settings.saved("BRIDGE_TOKEN").filter(|_| is_same_hub) } else { token };
    let member_file =
        settings.member_token_path().context("there is no home directory; pass --env-file")?;
    if !is_same_hub {
        bridge_disk::if_found(fs::remove_file(&member_file))?;
    }
    let file = settings.save(&[
        ("BRIDGE_URL", Some(&url.to_string())),
        ("BRIDGE_TOKEN", machines_token),
        ("BRIDGE_TLS_PIN", pin.map(|pin| pin.to_string()).as_deref()),
        ("BRIDGE_TLS_CA", tls_ca.as_ref().map(|path| path.to_string_lossy()).as_deref()),
    ])?;
    if is_member {
        bridge_disk::write_private(&member_file, token.unwrap_or_default())?;
        println!(
            "Signed in to {url} as {}. Only the commands that you type use this token. Saved in {}",
            plain(&me.owner),
            member_file.display()
        );
        if machines_token.is_none() {
            println!("For agents to work here, join with an agent's token too.");
        }
        return Ok(());
    }
    println!(
        "Joined {url} as {:?}, a machine of {}. Saved in {}",
        me.name,
        plain(&me.owner),
        file.display()
    );
    if let Some(data_dir) =
        settings.value("BRIDGE_DATA_DIR").map(Into::into).or_else(settings::default_data_dir)
        && Remote::find(&Home { data_dir }).await?.is_some()
    {
        println!(
            "The service still uses the hub that it started with. Next, run:\n  agent-bridge up"
        );
        return Ok(());
    }
    if io::stdin().is_terminal()
        && !setup::installed().is_empty()
        && crate::terminal::confirm("Connect your agent CLIs now?")?
    {
        return setup::run(setup::Args::default()).await;
    }
    println!(
        "Next, connect your agent CLIs:\n  agent-bridge setup\nOr, to let projects here take work too:\n  agent-bridge up"
    );
    Ok(())
}
