//! A model, and where it is served.

use std::{fmt, str::FromStr};

use anyhow::Context;
use genai::{
    Client, ModelIden, ServiceTarget, WebConfig,
    adapter::AdapterKind,
    chat::{ChatOptions, ChatRequest, ReasoningEffort},
    resolver::{AuthData, Endpoint},
};
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// Through Alibaba's DashScope.
    Qwen,
    Moonshot,
    /// OpenAI, or whatever is compatible with it.
    OpenAi,
    Anthropic,
}

#[derive(Clone)]
pub struct Model {
    pub(crate) client: Client,
    pub(crate) target: ServiceTarget,
}

impl Provider {
    /// A key works only in the region that issued it. These two are in mainland China.
    fn base_url(self) -> &'static str {
        match self {
            Self::Qwen => "https://dashscope.aliyuncs.com/compatible-mode/v1",
            Self::Moonshot => "https://api.moonshot.cn/v1",
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com",
        }
    }
}

impl Model {
    /// `base_url` is as the vendor's SDK takes it, and replaces the provider's own. A local server
    /// may need no `key`.
    pub fn new(
        provider: Provider,
        name: &str,
        base_url: Option<&Url>,
        key: Option<String>,
    ) -> anyhow::Result<Self> {
        let base_url = base_url.map_or(provider.base_url(), Url::as_str).trim_end_matches('/');
        // Without the last slash, the route would replace the last part of the path.
        let (adapter, endpoint) = match provider {
            Provider::Anthropic => {
                (AdapterKind::Anthropic, format!("{}/v1/", base_url.trim_end_matches("/v1")))
            }
            _ => (
                AdapterKind::OpenAI,
                format!("{}/", base_url.trim_end_matches("/chat/completions")),
            ),
        };
        let http = WebConfig::default().apply_to_builder(crate::client_for(&endpoint.parse()?));
        let target = ServiceTarget {
            model: ModelIden::new(adapter, name),
            endpoint: Endpoint::from_owned(endpoint),
            auth: AuthData::Key(key.unwrap_or_default()),
        };
        Ok(Self { client: Client::builder().with_reqwest(http.build()?).build()?, target })
    }

    /// Another model at the same endpoint.
    pub fn sibling(&self, name: &str) -> Self {
        let model = ModelIden::new(self.target.model.adapter_kind, name);
        Self { client: self.client.clone(), target: ServiceTarget { model, ..self.target.clone() } }
    }

    pub(crate) fn is_anthropic(&self) -> bool {
        self.target.model.adapter_kind == AdapterKind::Anthropic
    }

    /// No sampling parameter is sent, because Kimi models refuse them.
    pub(crate) fn options(&self) -> ChatOptions {
        match self.is_anthropic() {
            true => ChatOptions::default(),
            // This API has no budgets, so nothing is sent. With no effort at all, genai would read
            // one from the end of the name, and ask for "qwen" in place of "qwen-max".
            false => ChatOptions::default().with_reasoning_effort(ReasoningEffort::Budget(0)),
        }
    }

    /// One short answer.
    pub(crate) async fn ask(&self, system: &str, user: String) -> anyhow::Result<String> {
        let options = match self.target.model.model_name.starts_with("kimi-k3") {
            // It always reasons, and at its default effort for longer than anyone waits here.
            true => self.options().with_reasoning_effort(ReasoningEffort::Low),
            false => self.options(),
        };
        let request = ChatRequest::from_user(user).with_system(system);
        let response = self.client.exec_chat(self.target.clone(), request, Some(&options)).await?;
        response.into_first_text().context("the reply holds no text")
    }
}

/// Leaves out the key.
impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.target.model.model_name, self.target.endpoint.base_url())
    }
}

impl FromStr for Provider {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_ascii_lowercase().as_str() {
            "qwen" | "dashscope" => Ok(Self::Qwen),
            "moonshot" | "kimi" => Ok(Self::Moonshot),
            "openai" => Ok(Self::OpenAi),
            "anthropic" => Ok(Self::Anthropic),
            _ => Err("the providers are openai, anthropic, qwen and moonshot"),
        }
    }
}
