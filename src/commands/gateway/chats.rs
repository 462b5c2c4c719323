//! The settings of the gateway's chat services.

use anyhow::bail;
use bridge_gateway::Service;
use url::Url;

use crate::{
    settings::Settings,
    values::{NameList, web_url},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Chats")]
pub(super) struct ChatArgs {
    /// The ids of those who are obeyed on Telegram, which TELEGRAM_BOT_TOKEN turns on
    #[arg(long, env = "TELEGRAM_USERS", value_name = "LIST")]
    telegram_users: Vec<NameList>,
    /// The Bot API's address
    #[arg(long, env = "TELEGRAM_API_URL", default_value = "https://api.telegram.org", value_name = "URL", value_parser = web_url)]
    telegram_api_url: Url,
    /// With FEISHU_APP_SECRET, turns Feishu on
    #[arg(long, env = "FEISHU_APP_ID", value_name = "ID")]
    feishu_app_id: Option<String>,
    /// The open ids of those who are obeyed on Feishu
    #[arg(long, env = "FEISHU_USERS", value_name = "LIST")]
    feishu_users: Vec<NameList>,
    /// For Lark, https://open.larksuite.com
    #[arg(long, env = "FEISHU_BASE_URL", default_value = "https://open.feishu.cn", value_name = "URL", value_parser = web_url)]
    feishu_base_url: Url,
}

impl ChatArgs {
    pub(super) fn services(&self, settings: &Settings) -> anyhow::Result<Vec<Service>> {
        let ids = |lists: &[NameList]| {
            lists.iter().flat_map(|it| &it.0).map(ToString::to_string).collect()
        };
        let mut services = Vec::new();
        if let Some(token) = settings.value("TELEGRAM_BOT_TOKEN") {
            let (url, users) = (self.telegram_api_url.clone(), ids(&self.telegram_users));
            services.push(Service::telegram(url, token.trim().into(), users)?);
        }
        match (&self.feishu_app_id, settings.value("FEISHU_APP_SECRET")) {
            (Some(id), Some(secret)) => {
                let (url, users) = (self.feishu_base_url.clone(), ids(&self.feishu_users));
                services.push(Service::feishu(url, id.trim().into(), secret.trim().into(), users)?);
            }
            (None, None) => {}
            (Some(_), None) | (None, Some(_)) => {
                bail!("Feishu needs both FEISHU_APP_ID and FEISHU_APP_SECRET")
            }
        }
        Ok(services)
    }
}
