//! Reads `BRIDGE_DATABASE_URL`, which says where PostgreSQL is and how to verify the server.

use std::{fmt, net::IpAddr, str::FromStr, sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use percent_encoding::percent_decode_str;
use rustls::{
    ClientConfig, RootCertStore,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::{
    Client, Config, Connection, Socket,
    config::{Host, SslMode},
    tls::MakeTlsConnect,
};
use tokio_postgres_rustls::MakeRustlsConnect;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// After this much silence TCP asks whether the server is still there.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

type Stream = <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream;

/// The URL has no `Debug`, and `Display` shows only the hosts and the database's name, so its
/// password cannot reach a log.
#[derive(Clone)]
pub struct PostgresUrl(Arc<(Config, MakeRustlsConnect)>);

/// The PEM files that the URL names.
#[derive(Default)]
struct TlsFiles {
    authority: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
}

impl PostgresUrl {
    pub(super) async fn connect(&self) -> anyhow::Result<(Client, Connection<Socket, Stream>)> {
        let (config, tls) = &*self.0;
        config.connect(tls.clone()).await.map_err(|error| {
            // The driver has no other way to tell a TLS failure from the rest.
            if !error.to_string().contains("TLS") {
                return error.into();
            }
            anyhow::Error::from(error).context(
                "TLS failed; name the server's authority with sslrootcert=FILE in the URL, or turn \
                 TLS off with sslmode=disable",
            )
        })
    }
}

impl FromStr for PostgresUrl {
    type Err = anyhow::Error;

    /// Unlike `psql`, this never uses TLS without checking the certificate and the host's name, and
    /// never falls back to plain text by itself.
    fn from_str(url: &str) -> anyhow::Result<Self> {
        let (base, query) = url.trim().split_once('?').unwrap_or((url.trim(), ""));
        ensure!(
            base.starts_with("postgres://") || base.starts_with("postgresql://"),
            "it must start with postgres://; leave it unset for SQLite"
        );
        let (mut mode, mut files, mut others) = (None, TlsFiles::default(), Vec::new());
        let decode =
            |path: &str| percent_decode_str(path).decode_utf8().map(|it| Some(it.into_owned()));
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", path)) => files.authority = decode(path)?,
                Some(("sslcert", path)) => files.certificate = decode(path)?,
                Some(("sslkey", path)) => files.key = decode(path)?,
                Some(("sslpassword", _)) => {
                    bail!("sslkey must have no password; `openssl pkey` writes such a copy")
                }
                _ => others.push(pair),
            }
        }
        let mut config: Config = format!("{base}?{}", others.join("&")).parse()?;
        let is_encrypted = match mode {
            None => files.authority.is_some() || files.certificate.is_some() || !is_local(&config),
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            Some(_) => bail!("sslmode must be disable, require, verify-ca or verify-full"),
        };
        config.ssl_mode(if is_encrypted { SslMode::Require } else { SslMode::Disable });
        config.connect_timeout(CONNECT_TIMEOUT).keepalives_idle(KEEP_ALIVE);
        if config.get_application_name().is_none() {
            config.application_name("agent-bridge");
        }
        let tls = tls(is_encrypted, &files)?;
        Ok(Self(Arc::new((config, MakeRustlsConnect::new(tls)))))
    }
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (config, _) = &*self.0;
        let hosts: Vec<_> = config.get_hosts().iter().map(host_name).collect();
        let name = config.get_dbname().or(config.get_user()).unwrap_or_default();
        write!(f, "the PostgreSQL database {name} on {}", hosts.join(", "))
    }
}

fn tls(is_encrypted: bool, files: &TlsFiles) -> anyhow::Result<ClientConfig> {
    let crypto = CryptoProvider::get_default().context("no TLS provider is installed")?;
    let builder = ClientConfig::builder_with_provider(crypto.clone())
        .with_safe_default_protocol_versions()?;
    let mut roots = RootCertStore::empty();
    let builder = match files.authority.as_deref().filter(|path| *path != "system") {
        Some(path) => {
            roots.add_parsable_certificates(certificates(path, "sslrootcert")?);
            ensure!(!roots.is_empty(), "no certificate in {path} (sslrootcert) is valid");
            builder.with_root_certificates(roots)
        }
        None if is_encrypted => builder.with_platform_verifier()?,
        None => builder.with_root_certificates(roots),
    };
    match (&files.certificate, &files.key) {
        (None, None) => Ok(builder.with_no_client_auth()),
        (Some(certificate), Some(key)) => {
            let chain = certificates(certificate, "sslcert")?;
            let secret = PrivateKeyDer::from_pem_file(key).with_context(|| {
                format!("cannot read a key in PEM, with no password, from {key} (sslkey)")
            })?;
            builder.with_client_auth_cert(chain, secret).with_context(|| {
                format!("cannot use {certificate} (sslcert) with the key {key} (sslkey)")
            })
        }
        _ => bail!("sslcert and sslkey go together; they may name the same file"),
    }
}

fn certificates(path: &str, parameter: &str) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let unreadable = || format!("cannot read certificates in PEM from {path} ({parameter})");
    let found = CertificateDer::pem_file_iter(path).with_context(unreadable)?;
    let found: Vec<_> = found.flatten().collect();
    ensure!(!found.is_empty(), unreadable());
    Ok(found)
}

fn host_name(host: &Host) -> String {
    match host {
        Host::Tcp(name) => name.clone(),
        #[cfg(unix)]
        Host::Unix(directory) => directory.display().to_string(),
    }
}

fn is_local(config: &Config) -> bool {
    let is_local = |name: String| {
        name == "localhost"
            || name.starts_with('/')
            || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    config.get_hosts().iter().map(host_name).all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_reached_in_plain_text_by_default() {
        let cases = [
            ("localhost/hub", true),
            ("[::1]:5433/hub", true),
            ("%2Frun%2Fpostgresql/hub", true),
            ("db.example.com/hub", false),
            ("localhost,192.0.2.1/hub", false),
            ("localhost/hub?hostaddr=192.0.2.1", false),
            ("/hub?hostaddr=192.0.2.1", false),
        ];
        for (rest, expected) in cases {
            assert_eq!(
                is_local(&format!("postgres://me@{rest}").parse().unwrap()),
                expected,
                "{rest}"
            );
        }
    }
}
