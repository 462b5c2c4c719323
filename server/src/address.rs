//! The address by which others reach a hub. Each start saves the address in the store, where
//! `agent-bridge token` finds it.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::{Config, certificate::OwnCertificate, store::Store, to_json};

const FACT: &str = "address";

#[derive(Serialize, Deserialize)]
pub(crate) struct Address {
    /// The URL has no trailing slash.
    pub(crate) url: String,
    /// The fingerprint of the certificate at `url`, if the hub made that certificate itself.
    pub(crate) pin: Option<String>,
    /// A plain HTTP address for a browser on the hub's machine, which would distrust the
    /// certificate.
    pub(crate) local_url: Option<String>,
}

impl Address {
    /// `pin` is the fingerprint of the hub's own certificate, if the listener serves that
    /// certificate.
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

    /// Loads the address of the last start. Before the first start, this returns the address that
    /// `serve --host 0.0.0.0` will have.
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
