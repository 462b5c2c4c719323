//! The certificate that a hub serves: the one in the files that it is given, or one that it makes for itself. The
//! store keeps the latter, so that every replica and a restored backup serve the certificate that clients have pinned.

use std::sync::Arc;

use anyhow::Context;
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use rustls::{
    ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use sha2::{Digest, Sha256};
use tokio_rustls::TlsAcceptor;

use crate::{TlsFiles, store::Store};

/// The name under which the store keeps the certificate and its key, in PEM.
const FACT: &str = "tls_identity";

pub(crate) struct OwnCertificate {
    certificate: CertificateDer<'static>,
    key: PrivateKeyDer<'static>,
}

impl OwnCertificate {
    pub(crate) fn find_or_make(store: &Store) -> anyhow::Result<Self> {
        if store.fact(FACT)?.is_none() {
            // When replicas start together, the first certificate to be stored is the one that all
            // use.
            store.add_fact(FACT, &generate().context("cannot make a certificate")?)?;
        }
        let pem = store.fact(FACT)?.unwrap_or_default();
        let damaged = "the hub's own certificate is damaged";
        Ok(Self {
            certificate: CertificateDer::from_pem_slice(pem.as_bytes()).context(damaged)?,
            key: PrivateKeyDer::from_pem_slice(pem.as_bytes()).context(damaged)?,
        })
    }

    /// The SHA-256 fingerprint, by which a client knows the certificate.
    pub(crate) fn pin(&self) -> String {
        hex::encode(Sha256::digest(&self.certificate))
    }

    pub(crate) fn into_acceptor(self) -> anyhow::Result<TlsAcceptor> {
        acceptor(vec![self.certificate], self.key)
    }
}

pub(crate) fn load(TlsFiles { certificate, key }: &TlsFiles) -> anyhow::Result<TlsAcceptor> {
    let read = || {
        let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<_, _>>()?;
        acceptor(chain, PrivateKeyDer::from_pem_file(key)?)
    };
    read().with_context(|| {
        let (certificate, key) = (certificate.display(), key.display());
        format!("cannot use the certificate {certificate} (BRIDGE_TLS_CERT) with the key {key} (BRIDGE_TLS_KEY)")
    })
}

fn acceptor(
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
) -> anyhow::Result<TlsAcceptor> {
    let crypto = CryptoProvider::get_default().context("no TLS provider is installed")?;
    let config = ServerConfig::builder_with_provider(crypto.clone())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)?;
    Ok(Arc::new(config).into())
}

fn generate() -> Result<String, rcgen::Error> {
    // A client with a pin ignores the names. They are for programs that are told to trust the
    // certificate.
    let host = gethostname::gethostname().into_string().ok().filter(|name| name.is_ascii());
    let names: Vec<_> = host.into_iter().chain(["localhost".into()]).collect();
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name.push(DnType::CommonName, "Agent Bridge");
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    let key = KeyPair::generate()?;
    Ok(params.self_signed(&key)?.pem() + &key.serialize_pem())
}
