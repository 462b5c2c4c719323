//! Keeps other websites, undeclared reverse proxies and clear text from afar away from a listener.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::Response,
};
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

/// What a listener knows of the connection that a request came by. A listener that puts none in
/// its requests' extensions has the default, which vouches for nothing.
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

    /// Middleware that answers 403 to a request from where it should not come.
    pub async fn check(State(site): State<Arc<Self>>, request: Request, next: Next) -> Response {
        match site.objection(&request) {
            Some(objection) => refuse(StatusCode::FORBIDDEN, "forbidden", objection),
            None => next.run(request).await,
        }
    }

    fn objection(&self, request: &Request) -> Option<&'static str> {
        let host = match request.headers().get(header::HOST) {
            Some(host) => host.to_str().ok(),
            None => request.uri().authority().map(|authority| authority.as_str()),
        };
        let at_host = |scheme: &str| Url::parse(&format!("{scheme}://{}", host?)).ok();
        let is_own = |origin: Url| match self {
            Self::Open => is_loopback(&origin),
            Self::Guarded { public_url, .. } => {
                (public_url.iter().chain(&at_host(origin.scheme())))
                    .any(|own| own.origin() == origin.origin())
            }
        };

        let is_for_loopback = || at_host("http").is_some_and(|url| is_loopback(&url));

        // The host counts, and not the peer's address, because Docker's port mapping hides that.
        // Health checks carry no secret, and come to whatever address a container has.
        if matches!(self, Self::Guarded { plain_http: false, .. })
            && !Channel::of(request).is_encrypted
            && !is_for_loopback()
            && request.uri().path() != "/health"
        {
            return Some(
                "Plain HTTP from another machine is refused, because anyone on the way could read \
                 it. Use https: a hub's `agent-bridge token create NAME` prints the line to join \
                 with. On a network that you trust, start the server with --plain-http.",
            );
        }
        if matches!(self, Self::Open) {
            // A foreign name that resolves to loopback is how a web page gets to read local ports.
            if !is_for_loopback() {
                return Some(
                    "This hub is open, so it answers only to localhost. To reach it by \
                     another name, start it with BRIDGE_PUBLIC_URL or SERVER_HOST set.",
                );
            }
            let is_forwarding =
                |name: &str| name == "forwarded" || name.starts_with("x-forwarded-");
            if request.headers().keys().any(|name| is_forwarding(name.as_str())) {
                return Some(
                    "This hub is open, so it refuses forwarded requests. Behind a \
                     reverse proxy, start it with BRIDGE_PUBLIC_URL set.",
                );
            }
        }
        let mut origins = request.headers().get_all(header::ORIGIN).iter().map(parse_origin);
        (!origins.all(|origin| origin.is_some_and(is_own))).then_some(
            "Requests from another website are refused. If this is the server's own address, give \
             it as --public-url (for a hub, BRIDGE_PUBLIC_URL).",
        )
    }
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
