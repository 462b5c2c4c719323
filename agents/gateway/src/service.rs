//! Sending to a chat service, and hearing from it. A front end knows one service's wire, and the
//! outbox is the same for all. Nothing here knows what a message means.

mod cards;
pub(crate) mod choice;
mod feishu;
pub(crate) mod front_end;
mod outage;
mod outbox;
mod telegram;

use std::sync::Arc;

use url::Url;

use self::{feishu::Feishu, telegram::Telegram};
pub(crate) use self::{front_end::FrontEnd, outbox::Outbox};

pub struct Service {
    pub(crate) name: &'static str,
    pub(crate) front_end: Arc<dyn FrontEnd>,
    /// The only users whose messages are acted on.
    pub(crate) users: Vec<String>,
}

impl Service {
    pub fn telegram(api_url: Url, token: String, users: Vec<String>) -> anyhow::Result<Self> {
        Ok(Self { name: "telegram", front_end: Arc::new(Telegram::new(api_url, token)?), users })
    }

    pub fn feishu(
        base_url: Url,
        app_id: String,
        secret: String,
        users: Vec<String>,
    ) -> anyhow::Result<Self> {
        let front_end = Arc::new(Feishu::new(base_url, app_id, secret)?);
        Ok(Self { name: "feishu", front_end, users })
    }
}
