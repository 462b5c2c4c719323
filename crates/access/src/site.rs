//! Refuses requests from other websites, from undeclared reverse proxies, and in clear text from
//! other machines.

use std::{net::IpAddr, sync::Arc};

use axum::{
    body::Body,
    extract::Request,
    http::{HeaderValue, StatusCode, header},
    response::Response,
};
use tower_http::validate_request::ValidateRequest;
use url::{Host, Url};

use crate::refuse;

#[derive(Clone, Debug)]
pub enum Site {
    Open,
    /// `plain_http` lets requests for other hosts than loopback come without TLS.
    Guarded {
        public_url: Option<Url>,
        plain_http: bool,
    },
}

/// What a listener knows of the connection that a request came by. The listener puts this in the
/// request's extensions. Without it, a connection counts as unencrypted and as another user's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Channel {
    pub is_encrypted: bool,
    /// The system says that the other end belongs to the user who runs the listener.
    pub is_own_user: bool,
}

impl Channel {
    pub(crate) fn of(request: &Request) -> Self {
        request.extensions().get().copied().unwrap_or_default()
    }
}

/// Answers 403 to a request that the site does not accept.
#[derive(Clone)]
pub(crate) struct SiteCheck(pub(crate) Arc<Site>);

impl ValidateRequest<Body> for SiteCheck {
    type ResponseBody = Body;

    fn validate(&mut self, request: &mut Request) -> Result<(), Response> {
        self.0.admit(request).map_err(|reason| refuse(StatusCode::FORBIDDEN, "forbidden", reason))
    }
}

impl Site {
    /// A listener at `address` whose every request carries a token.
    pub fn guarded(address: IpAddr, public_url: Option<Url>, plain_http: bool) -> Self {
        // Either a reverse proxy ends TLS, or nothing but this machine can connect.
        let is_shielded = match &public_url {
            Some(url) => url.scheme() == "https",
            None => address.is_loopback(),
        };
        Self::Guarded { public_url, plain_http: plain_http || is_shielded }
    }

    fn admit(&self, request: &Request) -> Result<(), &'static str> {
        match self {
            Self::Open => require_direct_loopback(request)?,
            Self::Guarded { plain_http: false, .. } => require_tls_beyond_loopback(request)?,
            Self::Guarded { plain_http: true, .. } => {}
        }
        let mut origins = request.headers().get_all(header::ORIGIN).iter().map(parse_origin);
        if origins.all(|origin| origin.is_some_and(|origin| self.is_own_origin(&origin, request))) {
            return Ok(());
        }
        Err("Requests from another website are refused. If this is the server's own address, give \
             it as --public-url (for a hub, BRIDGE_PUBLIC_URL).")
    }

    fn is_own_origin(&self, origin: &Url, request: &Request) -> bool {
        match self {
            Self::Open => is_loopback(origin),
            Self::Guarded { public_url, .. } => {
                let requested = host_url(request, origin.scheme());
                public_url.iter().chain(&requested).any(|own| own.origin() == origin.origin())
            }
        }
    }
}

fn require_direct_loopback(request: &Request) -> Result<(), &'static str> {
    // A web page can read local ports through a name of its own that resolves to loopback.
    if !is_for_loopback(request) {
        return Err("This hub is open, so it answers only to localhost. To reach it by another \
                    name, start it with BRIDGE_PUBLIC_URL or SERVER_HOST set.");
    }
    let is_forwarding = |name: &str| name == "forwarded" || name.starts_with("x-forwarded-");
    if request.headers().keys().any(|name| is_forwarding(name.as_str())) {
        return Err("This hub is open, so it refuses forwarded requests. Behind a reverse proxy, \
                    start it with BRIDGE_PUBLIC_URL set.");
    }
    Ok(())
}

fn require_tls_beyond_loopback(request: &Request) -> Result<(), &'static str> {
    // Health checks carry no secret, and come to whatever address a container has.
    let is_health_check = request.uri().path() == "/health";
    if Channel::of(request).is_encrypted || is_for_loopback(request) || is_health_check {
        return Ok(());
    }
    Err("Plain HTTP from another machine is refused, because anyone on the way could read it. Use \
         https: a hub's `agent-bridge token create NAME` prints the line to join with. On a \
         network that you trust, start the server with --plain-http.")
}

/// This goes by the `Host` header, because Docker's port mapping hides the peer's address.
fn is_for_loopback(request: &Request) -> bool {
    host_url(request, "http").is_some_and(|url| is_loopback(&url))
}

/// The host that a request names, as a URL with this scheme.
fn host_url(request: &Request, scheme: &str) -> Option<Url> {
    let host = match request.headers().get(header::HOST) {
        Some(host) => host.to_str().ok()?,
        None => request.uri().authority()?.as_str(),
    };
    Url::parse(&format!("{scheme}://{host}")).ok()
}

fn parse_origin(value: &HeaderValue) -> Option<Url> {
    Url::parse(value.to_str().ok()?).ok()
}

/// Whether an address leads to this machine, whatever DNS says.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
