//! Where a client connects, and with which token.

use reqwest::{Client, ClientBuilder, Method, RequestBuilder};

/// A port on the loopback address. Clones share their HTTP connections.
#[derive(Clone)]
pub struct Endpoint {
    pub port: u16,
    pub token: Option<String>,
    http: Client,
}

impl Endpoint {
    /// Keeps HTTP connections open between requests.
    pub fn new(port: u16) -> Self {
        Self { port, token: None, http: http_client().build().unwrap() }
    }

    /// Opens a new connection for each request, so none is left over from a server that has died.
    pub fn without_keep_alive(port: u16) -> Self {
        Self { port, token: None, http: http_client().pool_max_idle_per_host(0).build().unwrap() }
    }

    pub fn with_token(self, token: Option<String>) -> Self {
        Self { token, ..self }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("http://127.0.0.1:{}{path}", self.port));
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub fn post_json(&self, path: &str, json: String) -> RequestBuilder {
        self.request(Method::POST, path).header("content-type", "application/json").body(json)
    }
}

/// The client gets no root certificates, because they are slow to load and it speaks only HTTP.
fn http_client() -> ClientBuilder {
    // This fails only when the provider is installed already.
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().no_proxy().tls_certs_only([])
}
