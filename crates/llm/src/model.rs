//! A model, where it is served, and what is asked of it in every request.

use std::{fmt, str::FromStr};

use anyhow::Context;
use rig_core::{
    completion::{self, CacheRetention, CompletionRequest, Reasoning},
    providers::anthropic::ANTHROPIC,
};
use serde_json::json;
use url::Url;

use crate::{
    failure::Failure,
    usage::Price,
    vendor::{Client, Vendor},
};

/// Anthropic's API requires a limit. This one is for a model whose own limit rig does not know.
const FALLBACK_OUTPUT_TOKENS: u64 = 32_000;

#[derive(Clone)]
pub struct Model {
    pub(crate) client: Client,
    pub(crate) name: String,
    pub(crate) options: Options,
    vendor: Vendor,
    /// The base URL, without any password or query.
    address: String,
}

/// What is not set here is the vendor's to choose. No sampling parameter is ever sent, because many
/// models refuse them.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub effort: Option<Effort>,
    pub max_output_tokens: Option<u64>,
    pub price: Option<Price>,
}

/// How hard a model reasons.
#[derive(Clone, Copy)]
pub struct Effort(Reasoning);

impl Model {
    /// `base_url` is as the vendor's SDK takes it, and replaces the vendor's own. A local server
    /// may need no `key`.
    pub fn new(
        vendor: Vendor,
        name: &str,
        base_url: Option<&Url>,
        key: Option<String>,
    ) -> anyhow::Result<Self> {
        let url = match base_url {
            Some(url) => url.clone(),
            None => vendor.base_url().context("this provider needs a base URL")?.parse()?,
        };
        let vendor = vendor.at(&url);
        Ok(Self {
            client: vendor.connect(&url, &key.unwrap_or_default())?,
            name: name.into(),
            options: Options::default(),
            vendor,
            address: url.origin().ascii_serialization() + url.path(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn has_price(&self) -> bool {
        self.options.price.is_some()
    }

    pub fn with(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Another model at the same endpoint. The price that was set for this one does not hold for it.
    pub fn sibling(&self, name: &str) -> Self {
        let price = self.options.price.filter(|_| name == self.name);
        Self { name: name.into(), options: Options { price, ..self.options }, ..self.clone() }
    }

    pub(crate) fn configure(&self, mut request: CompletionRequest) -> CompletionRequest {
        request.options.reasoning = self.options.effort.map(|Effort(reasoning)| reasoning);
        request.options.cache = self.vendor.caches_on_request().then_some(CacheRetention::Short);
        request.max_tokens = self.options.max_output_tokens;
        match self.client {
            Client::Anthropic(_) => {
                let own_limit = ANTHROPIC.default_max_tokens(&self.name);
                request.max_tokens.get_or_insert(own_limit.unwrap_or(FALLBACK_OUTPUT_TOKENS));
            }
            // Otherwise the vendor keeps the conversation, and with it the user's code.
            Client::Responses(_) => request.additional_params = Some(json!({"store": false})),
            Client::Chat(_) | Client::Gemini(_) => {}
        }
        request
    }

    /// Asks for one short answer, which is not streamed.
    pub(crate) async fn ask(&self, system: &str, user: String) -> Result<String, Failure> {
        let mut request = self.configure(CompletionRequest::new(user).preamble(system));
        // This model always reasons, and at its default effort for longer than the caller waits.
        if self.name.starts_with("kimi-k3") {
            request = request.reasoning(completion::Effort::Low);
        }
        let response = self.client.model(&self.name).call(request).await;
        Ok(response.map_err(|error| Failure::of(&error, false))?.text())
    }
}

/// Shows the model's name and address, and never the key.
impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.name, self.address)
    }
}

impl FromStr for Effort {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.trim().to_ascii_lowercase() {
            "none" => Ok(Self(Reasoning::Off)),
            level => serde_json::from_value(level.into())
                .map(|level| Self(Reasoning::Effort(level)))
                .map_err(|_| "the efforts are none, minimal, low, medium, high, xhigh and max"),
        }
    }
}
