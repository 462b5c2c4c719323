//! `agent-bridge join`

use std::{
    io::{self, IsTerminal},
    path::{self, PathBuf},
};

use anyhow::ensure;
use bridge_client::{Endpoint, HubUrl, Pin, Rest};

use super::setup;
use crate::settings::{self, Settings};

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
    ensure!(me.role != "viewer", "this is a viewer's token, with which no agent can register");

    let tls_ca = tls_ca.map(path::absolute).transpose()?;
    let file = settings.save(&[
        ("BRIDGE_URL", Some(&url.to_string())),
        ("BRIDGE_TOKEN", token),
        ("BRIDGE_TLS_PIN", pin.map(|pin| pin.to_string()).as_deref()),
        ("BRIDGE_TLS_CA", tls_ca.as_ref().map(|path| path.to_string_lossy()).as_deref()),
    ])?;
    println!("Joined {url} as {:?}. Saved in {}", me.name, file.display());
    if io::stdin().is_terminal()
        && !setup::installed().is_empty()
        && setup::confirm("Connect your agent CLIs now?")?
    {
        return setup::run(setup::Args::default()).await;
    }
    println!("Next, connect your agent CLIs:\n  agent-bridge setup");
    Ok(())
}
