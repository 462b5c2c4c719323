//! The one table of vendors: where each is, and which API it speaks.

use rig_core::{
    DynModel,
    operation::Completion,
    providers::{
        anthropic::{Anthropic, AnthropicConfig},
        gemini::{Gemini, GeminiConfig},
        openai::{
            OpenAI, OpenAIConfig,
            wire::{self, Auth, Dialect},
        },
        xai,
    },
};
use strum::VariantNames;
use url::Url;

use crate::http::Transport;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_vendor)]
pub enum Vendor {
    /// Whatever speaks OpenAI's chat completions.
    OpenAi,
    /// OpenAI itself, or whatever speaks its Responses API.
    Responses,
    Anthropic,
    Gemini,
    Azure,
    DeepSeek,
    Mistral,
    #[strum(serialize = "moonshot", serialize = "kimi")]
    Moonshot,
    OpenRouter,
    /// Through Alibaba's DashScope.
    #[strum(to_string = "qwen", serialize = "dashscope")]
    Qwen,
    Xai,
    Zai,
}

/// These vendors describe themselves as compatible with OpenAI, so users give only their address.
const DOMAINS: [(&str, Vendor); 9] = [
    ("azure.com", Vendor::Azure),
    ("deepseek.com", Vendor::DeepSeek),
    ("mistral.ai", Vendor::Mistral),
    ("moonshot.ai", Vendor::Moonshot),
    ("moonshot.cn", Vendor::Moonshot),
    ("openai.com", Vendor::Responses),
    ("openrouter.ai", Vendor::OpenRouter),
    ("x.ai", Vendor::Xai),
    ("z.ai", Vendor::Zai),
];

/// The connection to a vendor, in the API that it speaks.
#[derive(Clone)]
pub(crate) enum Client {
    Chat(OpenAI),
    Responses(OpenAI),
    Anthropic(Anthropic),
    Gemini(Gemini),
}

impl Vendor {
    /// A key works only in the region that issued it. Qwen's and Moonshot's addresses here are
    /// those for mainland China. On Azure, each customer has an address of their own.
    pub(crate) fn base_url(self) -> Option<&'static str> {
        Some(match self {
            Self::OpenAi | Self::Responses => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com",
            Self::Gemini => "https://generativelanguage.googleapis.com",
            Self::Azure => return None,
            Self::DeepSeek => "https://api.deepseek.com",
            Self::Mistral => "https://api.mistral.ai/v1",
            Self::Moonshot => "https://api.moonshot.cn/v1",
            Self::OpenRouter => "https://openrouter.ai/api/v1",
            Self::Qwen => "https://dashscope.aliyuncs.com/compatible-mode/v1",
            Self::Xai => "https://api.x.ai/v1",
            Self::Zai => "https://api.z.ai/api/paas/v4",
        })
    }

    /// The vendor that `openai` stands for at this address.
    pub(crate) fn at(self, url: &Url) -> Self {
        let host = format!(".{}", url.host_str().unwrap_or_default());
        let known = DOMAINS.iter().find(|(domain, _)| host.ends_with(&format!(".{domain}")));
        known.filter(|_| self == Self::OpenAi).map_or(self, |(_, vendor)| *vendor)
    }

    pub(crate) fn connect(self, base_url: &Url, key: &str) -> anyhow::Result<Client> {
        let key_header = (self == Self::Gemini).then_some(("x-goog-api-key", key));
        let transport = Transport::new(base_url, key_header)?;
        let base = base_url[..url::Position::AfterPath].trim_end_matches('/');
        let openai = |dialect: Dialect, auth| {
            let mut config = OpenAIConfig::with_key(&dialect, key).with_auth(auth);
            config.base_url =
                base.trim_end_matches("/chat/completions").trim_end_matches("/responses").into();
            // In the vendors' own examples, the version is a part of the base URL.
            config.dialect.quirks.completion_path = "/chat/completions";
            config.dialect.quirks.responses.path = "/responses";
            config.connect(transport.clone())
        };
        let chat = |dialect| Client::Chat(openai(dialect, Auth::OptionalBearer));
        Ok(match self {
            Self::OpenAi | Self::Qwen => chat(wire::OPENAI),
            Self::DeepSeek => chat(wire::DEEPSEEK),
            Self::Mistral => chat(wire::MISTRAL),
            Self::Moonshot => chat(wire::MOONSHOT),
            Self::OpenRouter => chat(wire::OPENROUTER),
            Self::Zai => chat(wire::ZAI),
            Self::Azure => Client::Chat(openai(wire::OPENAI, Auth::ApiKeyHeader)),
            Self::Responses => Client::Responses(openai(wire::OPENAI, Auth::OptionalBearer)),
            Self::Xai => Client::Responses(openai(xai::DIALECT, Auth::OptionalBearer)),
            Self::Anthropic => {
                Client::Anthropic(AnthropicConfig::new(key).with_base_url(base).connect(transport))
            }
            // rig would put the key into the URL, which errors and proxies show.
            Self::Gemini => Client::Gemini(
                GeminiConfig::new("")
                    .with_base_url(base.trim_end_matches("/v1beta"))
                    .connect(transport),
            ),
        })
    }

    /// The other vendors cache a prompt unasked.
    pub(crate) fn caches_on_request(self) -> bool {
        matches!(self, Self::Anthropic | Self::OpenRouter)
    }
}

impl Client {
    pub(crate) fn model(&self, name: &str) -> DynModel<Completion> {
        match self {
            Self::Chat(client) => client.chat(name).erase(),
            Self::Responses(client) => client.responses(name).erase(),
            Self::Anthropic(client) => client.completion(name).erase(),
            Self::Gemini(client) => client.completion(name).erase(),
        }
    }
}

fn unknown_vendor(_: &str) -> String {
    format!("the providers are {}", Vendor::VARIANTS.join(", "))
}

#[cfg(test)]
mod tests {
    use super::Vendor;

    #[test]
    fn only_openai_stands_for_the_vendor_of_its_address() {
        let cases = [
            (Vendor::OpenAi, "https://api.openai.com/v1", Vendor::Responses),
            (Vendor::OpenAi, "https://API.DeepSeek.com", Vendor::DeepSeek),
            (Vendor::OpenAi, "https://team.openai.azure.com/openai/v1/", Vendor::Azure),
            (Vendor::OpenAi, "https://api.minimax.ai/v1", Vendor::OpenAi),
            (Vendor::OpenAi, "http://localhost:8080/v1", Vendor::OpenAi),
            (Vendor::Anthropic, "https://api.deepseek.com/anthropic", Vendor::Anthropic),
        ];
        for (given, url, meant) in cases {
            assert_eq!(given.at(&url.parse().unwrap()), meant, "{url}");
        }
    }
}
