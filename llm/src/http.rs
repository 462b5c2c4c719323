//! How a model, or another service of the user's, is reached.

use reqwest::{Client, ClientBuilder};
use url::{Host, Url};

/// A client for `url`. It obeys `HTTP_PROXY` and its kin, unless the address is this machine's:
/// a proxy would look for that on its own machine, and would be shown the key.
pub fn client_for(url: &Url) -> ClientBuilder {
    let is_local = match url.host() {
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => {
            address.to_canonical().is_loopback() || address.is_unspecified()
        }
        None => false,
    };
    if is_local { Client::builder().no_proxy() } else { Client::builder() }
}
