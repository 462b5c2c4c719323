//! How others reach a hub. Each start notes that in the store, where `agent-bridge token` finds it.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::{Config, certificate::OwnCertificate, store::Store, to_json};

const FACT: &str = "address";

#[derive(Serialize, Deserialize)]
pub(crate) struct Address {
    /// Without a last slash.
    pub(crate) url: String,
    /// The fingerprint of the certificate at `url`, if that is the hub's own.
    pub(crate) pin: Option<String>,
    /// Where a browser on the hub's machine meets no certificate that it does not know.
    pub(crate) local_url: Option<String>,
}

impl Address {
    /// `pin` is that of the hub's own certificate, if the listener serves it.
    pub(crate) fn new(config: &Config, listener: SocketAddr, pin: Option<String>) -> Self {
        if let Some(url) = &config.public_url {
            return Self {
                url: url.as_str().trim_end_matches('/').into(),
                pin: None,
                local_url: None,
            };
        }
        let pin = pin.filter(|_| !config.plain_http);
        let scheme = if pin.is_some() || config.tls.is_some() { "https" } else { "http" };
        if !listener.ip().is_unspecified() {
            return Self { url: format!("{scheme}://{listener}"), pin, local_url: None };
        }
        // The host's name is the best guess at how other machines reach this one.
        let (host, port) = (gethostname::gethostname(), listener.port());
        let url = format!("{scheme}://{}:{port}", host.display());
        Self { url, pin, local_url: Some(format!("http://localhost:{port}")) }
    }

    pub(crate) fn save(&self, store: &Store) -> anyhow::Result<()> {
        store.set_fact(FACT, &to_json(self))?;
        Ok(())
    }

    /// That of the last start, or before the first what `serve --host 0.0.0.0` will have.
    pub(crate) fn load(store: &Store) -> anyhow::Result<Self> {
        if let Some(saved) = store.fact(FACT)? {
            return Ok(serde_json::from_str(&saved)?);
        }
        Ok(Self {
            url: "https://THIS-MACHINE:8000".into(),
            pin: Some(OwnCertificate::find_or_make(store)?.pin()),
            local_url: Some("http://localhost:8000".into()),
        })
    }
}
