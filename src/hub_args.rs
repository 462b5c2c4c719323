//! The flags by which every client says which hub it means.

use std::path::PathBuf;

use anyhow::anyhow;
use bridge_client::{Endpoint, HubUrl};

use crate::settings::{self, Settings};

/// The beginnings of the names of what a proxy reads beside these flags and its own name.
const PROXY_SETTINGS: [&str; 9] = [
    "BRIDGE_ALLOW_FROM",
    "BRIDGE_OUTAGE_WAIT",
    "BRIDGE_PROJECT",
    "BRIDGE_SKILLS",
    "BRIDGE_WAKE",
    "DASHSCOPE_",
    "DEFAULT_OUTPUT_DIR",
    "LLM_",
    "MOONSHOT_",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Hub")]
pub(crate) struct HubArgs {
    /// The hub's address. Its token is in BRIDGE_TOKEN, or saved by `agent-bridge join`
    #[arg(long, env = "BRIDGE_URL", default_value = "ws://localhost:8000/ws_proxy")]
    url: HubUrl,
    /// A PEM file of certificates to trust beside the system's
    #[arg(long, env = "BRIDGE_TLS_CA", value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// Where a hub on this machine leaves credentials, and other programs their state
    #[arg(long, env = "BRIDGE_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl HubArgs {
    pub(crate) fn data_dir(&self) -> anyhow::Result<PathBuf> {
        settings::data_dir(self.data_dir.clone())
    }

    pub(crate) fn endpoint(self, settings: &Settings) -> anyhow::Result<Endpoint> {
        let token = self.token(settings);
        self.endpoint_with(token, settings)
    }

    pub(crate) fn endpoint_with(
        self,
        token: Option<String>,
        settings: &Settings,
    ) -> anyhow::Result<Endpoint> {
        let pin = self.for_this_hub("BRIDGE_TLS_PIN", settings).map(|pin| pin.parse());
        let pin = pin.transpose().map_err(|error| anyhow!("BRIDGE_TLS_PIN is wrong: {error}"))?;
        let data_dir = self.data_dir().ok();
        Endpoint::new(self.url, token.as_deref(), self.tls_ca.as_deref(), data_dir)?.with_pin(pin)
    }

    /// The text of a settings file that leads a proxy to this hub. Codex passes few variables on to
    /// one, so it also has the proxy's other settings.
    pub(crate) fn settings_for_proxy(&self, settings: &Settings) -> anyhow::Result<String> {
        let absolute = |path| anyhow::Ok(std::path::absolute(path)?.display().to_string());
        let ours = [
            ("BRIDGE_URL", Some(self.url.to_string())),
            ("BRIDGE_TOKEN", self.token(settings)),
            ("BRIDGE_TLS_PIN", self.for_this_hub("BRIDGE_TLS_PIN", settings)),
            ("BRIDGE_TLS_CA", self.tls_ca.clone().map(absolute).transpose()?),
            ("BRIDGE_DATA_DIR", Some(absolute(self.data_dir()?)?)),
        ];
        Ok(settings.export(&PROXY_SETTINGS, &ours))
    }

    pub(crate) fn token(&self, settings: &Settings) -> Option<String> {
        self.for_this_hub("BRIDGE_TOKEN", settings)
    }

    /// A repository's MCP settings can name any address, so a saved token or pin counts only for
    /// the hub that it was saved for.
    fn for_this_hub(&self, name: &str, settings: &Settings) -> Option<String> {
        let saved_url = settings.saved("BRIDGE_URL").map_or(Ok(HubUrl::default()), str::parse);
        match saved_url.is_ok_and(|url| url == self.url) {
            true => settings.secret(name),
            false => settings::from_environment(name),
        }
    }
}
