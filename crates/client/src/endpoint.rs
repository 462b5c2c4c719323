//! Where a hub is, and what proves each end to the other.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicBool},
};

use anyhow::{Context, ensure};
use bridge_protocol::{Error, LocalAccess, Unreadable};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use rustls::{
    ClientConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, ServerName, pem::PemObject},
};

use crate::{HubUrl, Pin, connect, trust::Trust};

#[derive(Clone)]
pub struct Endpoint {
    url: HubUrl,
    token: Option<HeaderValue>,
    tls: ClientConfig,
    trust: Trust,
    data_dir: Option<PathBuf>,
    /// Set once the hub has said that it takes plain HTTP from this machine.
    pub(crate) takes_plain_http: Arc<AtomicBool>,
}

impl Endpoint {
    /// `ca` is a PEM file of certificates to trust beside the system's. `data_dir` is where a hub
    /// on this machine would leave credentials, which are used when there is no `token`.
    pub fn new(
        url: HubUrl,
        token: Option<&str>,
        ca: Option<&Path>,
        data_dir: Option<PathBuf>,
    ) -> anyhow::Result<Self> {
        let token = token.map(bearer).transpose()?;
        let crypto = CryptoProvider::get_default().context("no TLS provider is installed")?;
        let trust = Trust::new(certificates(ca.filter(|_| url.is_encrypted()))?, crypto.clone());
        // "Dangerous" is rustls's word for any verifier but its own.
        let tls = ClientConfig::builder_with_provider(crypto.clone())
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(trust.clone()))
            .with_no_client_auth();
        Ok(Self { url, token, tls, trust, data_dir, takes_plain_http: Arc::default() })
    }

    /// With a pin, the hub must show that very certificate, whatever names are in it.
    pub fn with_pin(mut self, pin: Option<Pin>) -> anyhow::Result<Self> {
        let Some(pin) = pin else { return Ok(self) };
        ensure!(self.url.is_encrypted(), "a pin needs an https address, and {} is none", self.url);
        self.trust.pinned = Some((ServerName::try_from(self.url.host().to_owned())?, pin));
        self.tls.dangerous().set_certificate_verifier(Arc::new(self.trust.clone()));
        Ok(self)
    }

    pub fn url(&self) -> &HubUrl {
        &self.url
    }

    pub(crate) fn tls(&self) -> ClientConfig {
        self.tls.clone()
    }

    /// Opens a stream for a WebSocket. `url` is from [`Self::resolve`].
    pub(crate) async fn connect(&self, url: &HubUrl) -> Result<Box<dyn connect::Stream>, Error> {
        connect::open(url, self.tls()).await.map_err(|error| {
            let error = anyhow::Error::from_boxed(error);
            Error::unavailable(format!("{}{}", error.root_cause(), self.proxy_note()))
        })
    }

    /// Names the HTTP proxy on the way to the hub, for an error's message. Empty if there is none.
    pub(crate) fn proxy_note(&self) -> String {
        let Some(proxy) = connect::proxy_for(&self.url) else { return String::new() };
        format!(" (through the proxy {}; NO_PROXY goes round it)", proxy.uri())
    }

    /// The address and headers to use now. Local credentials change whenever the hub starts.
    pub(crate) fn resolve(&self) -> (HubUrl, HeaderMap) {
        let (url, token) = match self.local_access() {
            Some((url, token)) => (url, Some(token)),
            None => (self.url.clone(), self.token.clone()),
        };
        (url, token.into_iter().map(|token| (AUTHORIZATION, token)).collect())
    }

    /// The token that is sent now, for a caller that must keep it out of a log.
    pub fn token(&self) -> Option<String> {
        let (_, headers) = self.resolve();
        Some(headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")?.into())
    }

    /// Explains a 401, if no token was sent because the local credentials are in a newer format.
    pub(crate) fn newer_format_error(&self) -> Option<Error> {
        let path = self.access_file()?;
        let decoded = LocalAccess::FORMAT.decode::<LocalAccess>(&fs::read(&path).ok()?);
        let Err(newer @ Unreadable::Newer { .. }) = decoded else { return None };
        let path = path.display();
        Some(Error::forbidden(format!("Cannot use the hub's credentials in {path}: {newer}.")))
    }

    fn access_file(&self) -> Option<PathBuf> {
        let is_wanted = self.token.is_none() && self.url.is_loopback();
        self.data_dir.as_deref().filter(|_| is_wanted).map(LocalAccess::path)
    }

    fn local_access(&self) -> Option<(HubUrl, HeaderValue)> {
        let bytes = fs::read(self.access_file()?).ok()?;
        let access: LocalAccess = LocalAccess::FORMAT.decode(&bytes).ok()?;
        if Some(access.port) != self.url.port() {
            return None;
        }
        Some((access.url.parse().ok()?, bearer(&access.token).ok()?))
    }
}

fn bearer(token: &str) -> anyhow::Result<HeaderValue> {
    let mut value = HeaderValue::try_from(format!("Bearer {}", token.trim()))
        .context("the token has characters that no token has")?;
    value.set_sensitive(true);
    Ok(value)
}

fn certificates(file: Option<&Path>) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let Some(file) = file else { return Ok(Vec::new()) };
    let read = || {
        let certificates = CertificateDer::pem_file_iter(file)?.collect::<Result<Vec<_>, _>>()?;
        ensure!(!certificates.is_empty(), "it holds no certificate in PEM");
        Ok(certificates)
    };
    read().with_context(|| format!("cannot use {} (BRIDGE_TLS_CA)", file.display()))
}
