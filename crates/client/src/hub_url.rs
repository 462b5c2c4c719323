//! A hub's address, from any of the ways in which people write it.

use std::{fmt, str::FromStr};

use url::{Host, Url};

/// Routes that people paste along with the address.
const ROUTES: [&str; 4] = ["/ws_proxy", "/ws", "/sse", "/mcp"];

/// A normalized address: `http` or `https`, a host, a port and perhaps a path prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HubUrl(Url);

impl HubUrl {
    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    pub fn is_encrypted(&self) -> bool {
        self.0.scheme() == "https"
    }

    /// Tells the user what to try when no hub answers at this address.
    pub fn advice(&self) -> &'static str {
        if self.is_encrypted() {
            "Check the address, and that the hub runs and has TLS. A hub's own certificate needs \
             the --pin of its `join` line, and one of your making --tls-ca."
        } else if self.is_loopback() {
            "Start a hub with `agent-bridge serve` or `agent-bridge up`, or name another with `agent-bridge join URL`."
        } else {
            "Check the host (its IP address will do) and the port (8000 by default), and that \
             the hub runs with `--host 0.0.0.0`."
        }
    }

    /// The host, without the brackets of an IPv6 address.
    pub(crate) fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub fn port(&self) -> Option<u16> {
        self.0.port_or_known_default()
    }

    /// The `ws` or `wss` address of a route.
    pub(crate) fn websocket(&self, route: &str) -> String {
        format!("{self}{route}").replacen("http", "ws", 1)
    }
}

impl Default for HubUrl {
    fn default() -> Self {
        "http://localhost:8000".parse().expect("the default address is valid")
    }
}

impl FromStr for HubUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or(("http", text.trim()));
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "http" | "ws" => "http",
            "https" | "wss" => "https",
            _ => return Err("a hub's address starts with http, https, ws or wss".into()),
        };
        let mut url = Url::parse(&format!("{scheme}://{rest}"))
            .map_err(|error| format!("{error}; a hub's address is like http://host:8000"))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("a hub's address holds no credentials; set BRIDGE_TOKEN instead".into());
        }
        let path = url.path().trim_end_matches('/');
        let prefix =
            ROUTES.iter().find_map(|route| path.strip_suffix(route)).unwrap_or(path).to_owned();
        url.set_path(&prefix);
        url.set_query(None);
        url.set_fragment(None);
        Ok(Self(url))
    }
}

/// The address is written without a trailing slash, so that a route can follow.
impl fmt::Display for HubUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

impl From<HubUrl> for Url {
    fn from(url: HubUrl) -> Self {
        url.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_leads_to_the_same_link() {
        let cases = [
            ("ws://localhost:8000/ws_proxy", "ws://localhost:8000/ws_proxy"),
            ("http://localhost:8000", "ws://localhost:8000/ws_proxy"),
            (" HTTP://LocalHost:8000/ ", "ws://localhost:8000/ws_proxy"),
            ("hub:8000", "ws://hub:8000/ws_proxy"),
            ("http://[::1]:8000/sse?agent=a", "ws://[::1]:8000/ws_proxy"),
            ("https://example.com/bridge/", "wss://example.com/bridge/ws_proxy"),
            ("wss://example.com/bridge/ws_proxy/", "wss://example.com/bridge/ws_proxy"),
            ("https://example.com/news", "wss://example.com/news/ws_proxy"),
        ];
        for (typed, link) in cases {
            assert_eq!(typed.parse::<HubUrl>().unwrap().websocket("/ws_proxy"), link);
        }
    }

    #[test]
    fn what_is_no_hub_address_is_refused() {
        for typed in ["", "ftp://hub", "http://", "http://hub:port", "http://me:secret@hub"] {
            assert!(typed.parse::<HubUrl>().is_err(), "{typed}");
        }
    }
}
