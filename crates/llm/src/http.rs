//! How a model, or another service of the user's, is reached.

use std::time::Duration;

use anyhow::Context;
use bytes::Bytes;
use reqwest::{
    Client, ClientBuilder,
    header::{HeaderMap, HeaderValue},
    redirect::Policy,
};
use rig_core::http_client::{
    self, HttpClientExt, LazyBody, MultipartForm, Request, Response, StreamingResponse,
};
use rig_reqwest::ReqwestClient;
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a model may send nothing. A local model can take minutes to read a long history.
const READ_TIMEOUT: Duration = Duration::from_secs(600);

/// A client for `url`. It obeys `HTTP_PROXY` and the like, unless the address is this machine's:
/// a proxy would look for that address on its own machine, and would be shown the key. It follows no
/// redirect to another origin, which would be shown the key too.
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
    let origin = url.origin();
    let client = Client::builder().redirect(Policy::custom(move |next| {
        let keeps_method = matches!(next.status().as_u16(), 307 | 308);
        if keeps_method && next.url().origin() == origin {
            Policy::default().redirect(next)
        } else {
            next.stop()
        }
    }));
    if is_local { client.no_proxy() } else { client }
}

/// Carries rig's requests. Each gets the query of the base URL, such as Azure's `api-version`, and
/// loses the `key` that rig adds for Gemini.
#[derive(Clone)]
pub(crate) struct Transport {
    client: ReqwestClient,
    base_url: Url,
}

impl Transport {
    /// `key_header` is a header's name with the key.
    pub(crate) fn new(
        base_url: &Url,
        key_header: Option<(&'static str, &str)>,
    ) -> anyhow::Result<Self> {
        let mut headers = HeaderMap::new();
        if let Some((name, key)) = key_header {
            let mut value = HeaderValue::from_str(key).context("the key is not valid")?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let client = client_for(base_url)
            .default_headers(headers)
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(READ_TIMEOUT);
        Ok(Self { client: client.build()?.into(), base_url: base_url.clone() })
    }

    fn address<T>(&self, mut request: Request<T>) -> Request<T> {
        let uri = request.uri().to_string();
        let (route, query) = uri.split_once('?').unwrap_or((&uri, ""));
        let own = query.split('&').filter(|pair| !["", "key="].contains(pair));
        let query = own.chain(self.base_url.query()).collect::<Vec<_>>().join("&");
        if let Ok(uri) = format!("{route}?{query}").trim_end_matches('?').parse() {
            *request.uri_mut() = uri;
        }
        request
    }
}

impl HttpClientExt for Transport {
    fn send<T: Into<Bytes> + Send, U: From<Bytes> + Send + 'static>(
        &self,
        request: Request<T>,
    ) -> impl Future<Output = http_client::Result<Response<LazyBody<U>>>> + Send + 'static {
        self.client.send(self.address(request))
    }

    fn send_multipart<U: From<Bytes> + Send + 'static>(
        &self,
        request: Request<MultipartForm>,
    ) -> impl Future<Output = http_client::Result<Response<LazyBody<U>>>> + Send + 'static {
        self.client.send_multipart(self.address(request))
    }

    fn send_streaming<T: Into<Bytes> + Send>(
        &self,
        request: Request<T>,
    ) -> impl Future<Output = http_client::Result<StreamingResponse>> + Send {
        self.client.send_streaming(self.address(request))
    }
}
