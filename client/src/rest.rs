//! The hub's REST routes.

use std::{sync::atomic::Ordering, time::Duration};

use bridge_protocol::{Error, ErrorKind};
use reqwest::{Method, RequestBuilder, Response};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Endpoint, dial};

/// How long the hub may stay silent before a request is given up.
pub(crate) const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Rest {
    pub(crate) endpoint: Endpoint,
    http: reqwest::Client,
}

/// Whom the hub takes a token for.
#[derive(Debug, Deserialize)]
pub struct Whoami {
    pub name: String,
    pub role: String,
    /// The hub's version.
    pub version: String,
}

impl Rest {
    pub fn new(endpoint: Endpoint) -> anyhow::Result<Self> {
        // The link can follow no redirect, so a check made here must not either.
        let mut http = reqwest::Client::builder()
            .tls_backend_preconfigured(endpoint.tls())
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(PATIENCE);
        if let Some(way) = dial::proxy_for(endpoint.url()) {
            let proxy = reqwest::Proxy::all(way.uri().to_string())?;
            let credentials = way.basic_auth().cloned();
            http =
                http.proxy(credentials.into_iter().fold(proxy, reqwest::Proxy::custom_http_auth));
        }
        Ok(Self { endpoint, http: http.build()? })
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        route: &str,
        query: &[(&str, Option<String>)],
    ) -> Result<T, Error> {
        self.json(self.request(Method::GET, route).query(query).timeout(PATIENCE)).await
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
        response.json().await.map_err(|_| self.not_a_hub(status))
    }

    /// Before a token or a task crosses the network in clear text, asks without either whether the
    /// hub would take it. A refusal of the real request would come too late.
    pub(crate) async fn check_plain_http(&self) -> Result<(), Error> {
        let (url, is_agreed) = (self.endpoint.url(), &self.endpoint.takes_plain_http);
        if url.is_encrypted() || url.is_loopback() || is_agreed.load(Ordering::Relaxed) {
            return Ok(());
        }
        let question = self.http.get(format!("{url}/api/session")).timeout(PATIENCE);
        let response = question.send().await.map_err(|error| self.unreachable(error))?;
        let status = response.status();
        if status != reqwest::StatusCode::UNAUTHORIZED && !status.is_success() {
            return Err(response.json().await.unwrap_or_else(|_| self.not_a_hub(status)));
        }
        is_agreed.store(true, Ordering::Relaxed);
        Ok(())
    }

    pub(crate) async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        self.check_plain_http().await?;
        let response = request.send().await.map_err(|error| self.unreachable(error))?;
        let is_unauthorized = response.status() == reqwest::StatusCode::UNAUTHORIZED;
        if let Some(error) = is_unauthorized.then(|| self.endpoint.outdated()).flatten() {
            return Err(error);
        }
        match response.status() {
            status if status.is_success() => Ok(response),
            // Unlike an outage, a full disk is not worth sending the same bytes to again.
            reqwest::StatusCode::INSUFFICIENT_STORAGE => {
                let refusal = response.json::<Error>().await;
                Err(Error::limit(refusal.map_or("The hub's disk is full.".into(), |it| it.message)))
            }
            status => Err(response.json().await.unwrap_or_else(|_| self.not_a_hub(status))),
        }
    }

    fn unreachable(&self, error: reqwest::Error) -> Error {
        let (url, route) = (self.endpoint.url(), self.endpoint.route());
        let error = anyhow::Error::from(error);
        let (cause, advice) = (error.root_cause(), url.advice());
        Error::unavailable(format!("Cannot reach the hub at {url}: {cause}{route}. {advice}"))
    }

    fn not_a_hub(&self, status: reqwest::StatusCode) -> Error {
        let url = self.endpoint.url();
        // A reverse proxy answers for a hub that is away with a 5xx. Its own refusals will not pass.
        let may_pass = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
        let kind = if may_pass { ErrorKind::Unavailable } else { ErrorKind::Conflict };
        Error::new(
            kind,
            format!(
                "Something other than an Agent Bridge hub answered at {url}: HTTP {status}. {}",
                url.advice()
            ),
        )
    }
}
