//! The flags by which every client says which hub it means.

use std::path::PathBuf;

use anyhow::anyhow;
use bridge_client::{Endpoint, HubUrl, Rest};
use bridge_providers::footprints;
use bridge_service::Home;

use crate::settings::{self, Settings};

#[derive(Clone, clap::Args)]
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

    /// Where the service of this machine keeps its files.
    pub(crate) fn home(&self) -> anyhow::Result<Home> {
        Ok(Home { data_dir: std::path::absolute(self.data_dir()?)? })
    }

    pub(crate) fn url(&self) -> &HubUrl {
        &self.url
    }

    pub(crate) fn rest(&self, settings: &Settings) -> anyhow::Result<Rest> {
        Rest::new(self.clone().endpoint(settings)?)
    }

    /// For a command that a person types. It uses their member's token, unless a model may be behind it.
    pub(crate) fn rest_of_person(&self, settings: &Settings) -> anyhow::Result<Rest> {
        let mut marks =
            footprints().flat_map(|cli| cli.conversation_variables).chain(&["BRIDGE_TASK_ID"]);
        let is_in_agent = marks.any(|name| settings::from_environment(name).is_some());
        let is_given = settings::from_environment("BRIDGE_TOKEN").is_some();
        let may_use = settings.is_saved_hub(&self.url) && !is_in_agent && !is_given;
        let member = if may_use { settings.member_token()? } else { None };
        Rest::new(self.clone().endpoint_with(member.or_else(|| self.token(settings)), settings)?)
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
        // Without a home directory there are no local credentials, but a token still works.
        let data_dir = self.data_dir.or_else(settings::default_data_dir);
        Endpoint::new(self.url, token.as_deref(), self.tls_ca.as_deref(), data_dir)?.with_pin(pin)
    }

    /// The text of a settings file that leads a proxy to this hub. The file also has the settings
    /// in `names`, because some agent CLIs pass few variables on to the proxy.
    pub(crate) fn export(&self, names: &[String], settings: &Settings) -> anyhow::Result<String> {
        let absolute = |path| anyhow::Ok(std::path::absolute(path)?.display().to_string());
        let ours = [
            ("BRIDGE_URL", Some(self.url.to_string())),
            ("BRIDGE_TOKEN", self.token(settings)),
            ("BRIDGE_TLS_PIN", self.for_this_hub("BRIDGE_TLS_PIN", settings)),
            ("BRIDGE_TLS_CA", self.tls_ca.clone().map(absolute).transpose()?),
            ("BRIDGE_DATA_DIR", Some(absolute(self.data_dir()?)?)),
        ];
        Ok(settings.export(names, &ours))
    }

    pub(crate) fn token(&self, settings: &Settings) -> Option<String> {
        self.for_this_hub("BRIDGE_TOKEN", settings)
    }

    /// A repository's MCP settings can name any address, so a saved token or pin counts only for
    /// the hub that it was saved for.
    fn for_this_hub(&self, name: &str, settings: &Settings) -> Option<String> {
        match settings.is_saved_hub(&self.url) {
            true => settings.value(name),
            false => settings::from_environment(name),
        }
    }
}
