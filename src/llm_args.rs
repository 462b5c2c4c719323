//! The settings of the model that routes tasks, which the hub and the proxy both take.

use anyhow::{Context, ensure};
use bridge_llm::{Model, Vendor};
use clap::builder::BoolishValueParser;
use url::Url;

use crate::{settings::Settings, values::web_url};

#[derive(clap::Args)]
#[command(next_help_heading = "Routing by a model")]
pub(crate) struct LlmArgs {
    /// Let a model pick among the eligible agents. It is sent each routed task's text
    #[arg(long, env = "LLM_ENABLED", value_parser = BoolishValueParser::new())]
    llm_enabled: bool,
    /// qwen, moonshot, openai, anthropic, or another of AGENT_PROVIDER. The key is in DASHSCOPE_API_KEY, MOONSHOT_API_KEY or LLM_API_KEY
    #[arg(long, env = "LLM_PROVIDER", default_value = "qwen", value_name = "PROVIDER")]
    llm_provider: Vendor,
    /// The endpoint, as the vendor's SDK takes it [default: the provider's]
    #[arg(long, env = "LLM_BASE_URL", value_name = "URL", value_parser = web_url)]
    llm_base_url: Option<Url>,
    /// The model's name [default: DASHSCOPE_MODEL_NAME for qwen, kimi-k3 for moonshot]
    #[arg(long, env = "LLM_MODEL", value_name = "NAME")]
    llm_model: Option<String>,
    /// The model for qwen
    #[arg(long, env = "DASHSCOPE_MODEL_NAME", default_value = "qwen-max", value_name = "NAME")]
    dashscope_model_name: String,
}

impl LlmArgs {
    /// Routing works without a model, so incomplete settings bring only a warning.
    pub(crate) fn model(self, settings: &Settings) -> Option<Model> {
        if !self.llm_enabled {
            return None;
        }
        let warn = |error: &anyhow::Error| tracing::warn!("routing by the rules alone: {error:#}");
        self.build(settings).inspect_err(warn).ok()
    }

    fn build(self, settings: &Settings) -> anyhow::Result<Model> {
        let (key_name, default_model) = match self.llm_provider {
            Vendor::Qwen => ("DASHSCOPE_API_KEY", Some(self.dashscope_model_name)),
            Vendor::Moonshot => ("MOONSHOT_API_KEY", Some("kimi-k3".into())),
            Vendor::OpenAi
            | Vendor::Responses
            | Vendor::Anthropic
            | Vendor::Gemini
            | Vendor::Azure
            | Vendor::DeepSeek
            | Vendor::Mistral
            | Vendor::OpenRouter
            | Vendor::Xai
            | Vendor::Zai => ("LLM_API_KEY", None),
        };
        let key = settings.value(key_name).or_else(|| settings.value("LLM_API_KEY"));
        ensure!(
            key.is_some() || self.llm_base_url.is_some(),
            "LLM_ENABLED is set, but not {key_name}"
        );
        let name =
            self.llm_model.or(default_model).context("LLM_ENABLED is set, but not LLM_MODEL")?;
        Model::new(self.llm_provider, &name, self.llm_base_url.as_ref(), key)
    }
}
