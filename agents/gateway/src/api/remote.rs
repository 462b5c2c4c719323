//! A running gateway, as the terminal commands reach it.

use std::time::Duration;

use anyhow::{Context, bail};
use bridge_access::Secret;
use bridge_protocol::Error;
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Launch, Summary};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const STOP_POLL: Duration = Duration::from_millis(50);

pub struct Remote {
    http: Client,
    url: String,
    token: Secret,
}

impl Remote {
    pub fn new(url: String, token: Secret) -> anyhow::Result<Self> {
        // It is plain HTTP, so no time goes into reading the system's certificates.
        let http =
            Client::builder().tls_certs_only([]).no_proxy().timeout(REQUEST_TIMEOUT).build()?;
        Ok(Self { http, url, token })
    }

    pub async fn is_up(&self) -> bool {
        self.http.get(format!("{}/health", self.url)).send().await.is_ok()
    }

    pub async fn create(&self, launch: &Launch) -> anyhow::Result<Summary> {
        self.fetch(self.http.post(format!("{}/api/windows", self.url)).json(launch)).await
    }

    pub async fn list(&self) -> anyhow::Result<Vec<Summary>> {
        #[derive(Deserialize)]
        struct List {
            windows: Vec<Summary>,
        }
        let list: List = self.fetch(self.http.get(format!("{}/api/windows", self.url))).await?;
        Ok(list.windows)
    }

    /// Returns once it has let go of its port.
    pub async fn stop(&self) -> anyhow::Result<()> {
        self.send(self.http.post(format!("{}/api/stop", self.url))).await?;
        while self.is_up().await {
            tokio::time::sleep(STOP_POLL).await;
        }
        Ok(())
    }

    async fn fetch<T: DeserializeOwned>(&self, request: RequestBuilder) -> anyhow::Result<T> {
        self.send(request).await?.json().await.with_context(|| self.stranger())
    }

    async fn send(&self, request: RequestBuilder) -> anyhow::Result<Response> {
        let url = &self.url;
        let response =
            (request.bearer_auth(self.token.reveal()).send().await.ok()).with_context(|| {
                format!("no gateway answers at {url}; `agent-bridge gateway` starts one")
            })?;
        match response.status() {
            status if status.is_success() => Ok(response),
            StatusCode::UNAUTHORIZED => {
                bail!("{url} refuses this token; set GATEWAY_TOKEN to the gateway's")
            }
            StatusCode::NOT_FOUND => bail!(self.stranger()),
            _ => Err(response.json::<Error>().await.with_context(|| self.stranger())?.into()),
        }
    }

    fn stranger(&self) -> String {
        format!("something other than a gateway answers at {} (GATEWAY_PORT)", self.url)
    }
}
