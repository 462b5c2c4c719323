//! Which certificates a client accepts.

use std::{
    fmt,
    str::FromStr,
    sync::{Arc, OnceLock},
};

use rustls::{
    DigitallySignedStruct, Error, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime},
};
use rustls_platform_verifier::Verifier;
use sha2::{Digest, Sha256};

/// A certificate's SHA-256 fingerprint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin([u8; 32]);

#[derive(Clone, Debug)]
pub(crate) struct Trust {
    /// The hub's host, and the only certificate that it may show. Any other host is a proxy.
    pub(crate) pinned: Option<(ServerName<'static>, Pin)>,
    extra_roots: Vec<CertificateDer<'static>>,
    crypto: Arc<CryptoProvider>,
    /// The system's verifier is made when first needed, because reading its certificates takes
    /// longer than all the rest of a program's start.
    system: OnceLock<Result<Arc<Verifier>, Error>>,
}

impl Trust {
    pub(crate) fn new(
        extra_roots: Vec<CertificateDer<'static>>,
        crypto: Arc<CryptoProvider>,
    ) -> Self {
        Self { pinned: None, extra_roots, crypto, system: OnceLock::new() }
    }

    fn system(&self) -> Result<Arc<Verifier>, Error> {
        let read = || Verifier::new_with_extra_roots(self.extra_roots.clone(), self.crypto.clone());
        self.system.get_or_init(|| read().map(Arc::new)).clone()
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some((_, pin)) = self.pinned.as_ref().filter(|(hub, _)| hub == host) else {
            return self.system()?.verify_server_cert(certificate, chain, host, ocsp, now);
        };
        if *pin != Pin(Sha256::digest(certificate).into()) {
            return Err(Error::General(
                "its certificate is not the pinned one, so this is another hub or an impostor"
                    .into(),
            ));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.crypto.signature_verification_algorithms;
        verify_tls12_signature(message, certificate, signature, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.crypto.signature_verification_algorithms;
        verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.crypto.signature_verification_algorithms.supported_schemes()
    }
}

impl FromStr for Pin {
    type Err = &'static str;

    /// Also reads the form with colons, which openssl and browsers show.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text.trim().replace(':', ""), &mut bytes)
            .map_err(|_| "a pin is a certificate's SHA-256 fingerprint, in 64 hex digits")?;
        Ok(Self(bytes))
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
