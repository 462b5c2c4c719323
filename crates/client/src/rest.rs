//! The hub's REST routes.

use std::{sync::atomic::Ordering, time::Duration};

use bridge_protocol::{Error, ErrorKind, Role};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Endpoint, connect};

/// How long the hub may stay silent before a request is given up.
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Rest {
    pub(crate) endpoint: Endpoint,
    http: reqwest::Client,
    /// Is given the name and the size of each file as its transfer begins.
    pub(crate) on_transfer: fn(&str, u64) -> Progress,
}

/// Is given the size of each further piece of a transfer, and is dropped at its end.
pub type Progress = Box<dyn Fn(usize) + Send + Sync>;

/// The name and the role that the hub knows the caller's token by.
#[derive(Debug, Deserialize)]
pub struct Whoami {
    pub name: String,
    pub role: Role,
    /// The person whose token it is.
    #[serde(default)]
    pub owner: String,
    /// The hub's version.
    pub version: String,
}

impl Rest {
    pub fn new(endpoint: Endpoint) -> anyhow::Result<Self> {
        // A `Link` follows no redirects, so a check that this client makes for one must not either.
        let mut http = reqwest::Client::builder()
            .tls_backend_preconfigured(endpoint.tls())
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(REQUEST_TIMEOUT);
        if let Some(configured) = connect::proxy_for(endpoint.url()) {
            let mut proxy = reqwest::Proxy::all(configured.uri().to_string())?;
            if let Some(credentials) = configured.basic_auth() {
                proxy = proxy.custom_http_auth(credentials.clone());
            }
            http = http.proxy(proxy);
        }
        Ok(Self { endpoint, http: http.build()?, on_transfer: |_, _| Box::new(|_| {}) })
    }

    pub fn with_progress(self, on_transfer: fn(&str, u64) -> Progress) -> Self {
        Self { on_transfer, ..self }
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        route: &str,
        query: &[(&str, Option<String>)],
    ) -> Result<T, Error> {
        self.json(self.request(Method::GET, route).query(query).timeout(REQUEST_TIMEOUT)).await
    }

    pub async fn whoami(&self) -> Result<Whoami, Error> {
        self.get("/api/session", &[]).await
    }

    /// A request to any route, with the credentials filled in.
    pub fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let (url, headers) = self.endpoint.resolve();
        self.http.request(method, format!("{url}{route}")).headers(headers)
    }

    /// Sends a request and reads its reply. A refusal is the hub's own error.
    pub(crate) async fn json<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<T, Error> {
        let response = self.send(request).await?;
        let status = response.status();
        // A hub that dies in the middle of its reply is away, like one that never answered.
        let body = response.bytes().await.map_err(|error| self.unreachable(error))?;
        serde_json::from_slice(&body).map_err(|_| self.not_a_hub(status))
    }

    /// Asks, without a token, whether the hub accepts plain HTTP from this machine. By the time a
    /// real request was refused, its token and its text would have crossed the network in clear.
    pub(crate) async fn check_plain_http(&self) -> Result<(), Error> {
        let (url, is_agreed) = (self.endpoint.url(), &self.endpoint.takes_plain_http);
        if url.is_encrypted() || url.is_loopback() || is_agreed.load(Ordering::Relaxed) {
            return Ok(());
        }
        let question = self.http.get(format!("{url}/api/session")).timeout(REQUEST_TIMEOUT);
        let response = question.send().await.map_err(|error| self.unreachable(error))?;
        let status = response.status();
        if status != StatusCode::UNAUTHORIZED && !status.is_success() {
            return Err(response.json().await.unwrap_or_else(|_| self.not_a_hub(status)));
        }
        is_agreed.store(true, Ordering::Relaxed);
        Ok(())
    }

    pub(crate) async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        self.check_plain_http().await?;
        let response = request.send().await.map_err(|error| self.unreachable(error))?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(error) = self.endpoint.newer_format_error()
        {
            return Err(error);
        }
        match response.status() {
            status if status.is_success() => Ok(response),
            // Unlike an outage, a full disk is not worth sending the same bytes to again.
            StatusCode::INSUFFICIENT_STORAGE => {
                let refusal = response.json::<Error>().await;
                Err(Error::limit(refusal.map_or("The hub's disk is full.".into(), |it| it.message)))
            }
            status => Err(response.json().await.unwrap_or_else(|_| self.not_a_hub(status))),
        }
    }

    fn unreachable(&self, error: reqwest::Error) -> Error {
        let (url, via) = (self.endpoint.url(), self.endpoint.proxy_note());
        let error = anyhow::Error::from(error);
        let (cause, advice) = (error.root_cause(), url.advice());
        Error::unavailable(format!("Cannot reach the hub at {url}: {cause}{via}. {advice}"))
    }

    fn not_a_hub(&self, status: StatusCode) -> Error {
        let url = self.endpoint.url();
        // A reverse proxy answers with a 5xx while the hub is away. Its other refusals are lasting.
        let is_temporary = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
        let kind = if is_temporary { ErrorKind::Unavailable } else { ErrorKind::Conflict };
        Error::new(
            kind,
            format!(
                "Something other than an Agent Bridge hub answered at {url}: HTTP {status}. {}",
                url.advice()
            ),
        )
    }
}
