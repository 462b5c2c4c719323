//! Opens a connection to a hub, directly or through the HTTP proxy that the environment names.

use hyper_rustls::HttpsConnector;
use hyper_util::{
    client::{
        legacy::connect::{HttpConnector, proxy::Tunnel},
        proxy::matcher::{Intercept, Matcher},
    },
    rt::TokioIo,
};
use rustls::ClientConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tower_service::Service;

use crate::HubUrl;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// The HTTP proxy in `HTTPS_PROXY`, `HTTP_PROXY` or `ALL_PROXY`, unless `NO_PROXY` has the hub.
pub(crate) fn proxy_for(hub: &HubUrl) -> Option<Intercept> {
    // Through a proxy, a loopback address would lead to the proxy's own machine.
    if hub.is_loopback() {
        return None;
    }
    let proxy = Matcher::from_env().intercept(&hub.to_string().parse().ok()?)?;
    matches!(proxy.uri().scheme_str(), Some("http" | "https")).then_some(proxy)
}

/// Opens a stream for a WebSocket, with TLS if the address asks for that.
pub(crate) async fn open(
    hub: &HubUrl,
    tls: ClientConfig,
) -> Result<Box<dyn Stream>, Box<dyn std::error::Error + Send + Sync>> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let mut direct = HttpsConnector::from((tcp, tls.clone()));
    let target = url::Url::from(hub.clone());
    let Some(proxy) = proxy_for(hub) else {
        return Ok(Box::new(TokioIo::new(direct.call(target.as_str().parse()?).await?)));
    };
    let mut tunnel = Tunnel::new(proxy.uri().clone(), direct);
    if let Some(credentials) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(credentials.clone());
    }
    // A tunnel takes a missing port for 443, whatever the scheme.
    let (scheme, host) = (target.scheme(), target.host_str().unwrap_or_default());
    let target = format!("{scheme}://{host}:{}", hub.port().unwrap_or_default());
    let tunnelled = HttpsConnector::from((tunnel, tls)).call(target.parse()?).await?;
    Ok(Box::new(TokioIo::new(tunnelled)))
}
