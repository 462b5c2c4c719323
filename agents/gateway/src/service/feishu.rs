//! The front end for Feishu and Lark. Events come over the long connection, and messages go out by `im/v1`.

mod api;
mod card;
mod connection;
mod event;
mod frame;

use std::{convert::Infallible, time::Duration};

use anyhow::anyhow;
use async_trait::async_trait;
use reqwest::{
    Method,
    multipart::{Form, Part},
};
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tracing::info;
use url::Url;

use self::{
    api::{Api, broken, text_at},
    connection::Connection,
    event::Event,
};
use super::{
    front_end::{Button, Card, Envelope, Failure, FrontEnd, Inbound, Receive},
    outage::Outage,
};

const UPLOAD_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Feishu {
    api: Api,
    /// The bot's open_id. It is asked for late, because Feishu's console wants to see a connection
    /// before the app, and so its bot, is published.
    bot: OnceCell<String>,
}

impl Feishu {
    pub(crate) fn new(base_url: Url, app_id: String, app_secret: String) -> anyhow::Result<Self> {
        Ok(Self { api: Api::new(base_url, app_id, app_secret)?, bot: OnceCell::new() })
    }

    /// Serves one connection until it breaks. Making it ends the `outage`.
    async fn receive(
        &self,
        receive: Receive<'_>,
        outage: &mut Outage,
    ) -> Result<Infallible, Failure> {
        let endpoint = self.api.endpoint().await?;
        let mut connection = Connection::open(&endpoint["data"]).await.map_err(broken)?;
        info!("connected to Feishu");
        outage.end();
        loop {
            let event = connection.next_event().await.map_err(broken)?;
            if let Some(inbound) = self.read(&event.payload).await? {
                receive(inbound);
            }
            connection.acknowledge(event).await.map_err(broken)?;
        }
    }

    async fn read(&self, payload: &[u8]) -> Result<Option<Inbound>, Failure> {
        Ok(match Event::parse(payload) {
            Some(Event::Message { user, message }) => {
                let bot = if message.has_mentions() { Some(self.bot().await?) } else { None };
                message.into_inbound(user, bot)
            }
            Some(Event::Press(inbound)) => Some(inbound),
            None => None,
        })
    }

    async fn bot(&self) -> Result<&str, Failure> {
        let ask = || async {
            text_at(
                &self.api.call(Method::GET, "bot/v3/info", |request| request).await?,
                "/bot/open_id",
            )
        };
        Ok(self.bot.get_or_try_init(ask).await?)
    }

    /// Returns the message's id.
    async fn send(&self, to: &Envelope, kind: &str, content: Value) -> Result<String, Failure> {
        let path = "im/v1/messages?receive_id_type=chat_id";
        // Feishu posts one message for each `uuid` within an hour.
        let fields = json!({ "receive_id": to.chat, "msg_type": kind, "uuid": to.key });
        let sent = self.api.write_message(Method::POST, path, fields, content);
        text_at(&sent.await?, "/data/message_id")
    }

    /// Uploads and sends. `kind` is `image` or `file`, after which Feishu names the route, the part and the key.
    async fn attach(
        &self,
        to: &Envelope,
        kind: &str,
        name: &str,
        bytes: &[u8],
        form: impl Fn() -> Form,
    ) -> Result<(), Failure> {
        let form =
            || form().part(kind.to_owned(), Part::bytes(bytes.to_vec()).file_name(name.to_owned()));
        let (path, key) = (format!("im/v1/{kind}s"), format!("{kind}_key"));
        let stored = self
            .api
            .call(Method::POST, &path, |call| call.multipart(form()).timeout(UPLOAD_TIMEOUT))
            .await?;
        self.send(to, kind, json!({ &key: stored["data"][&key] })).await.map(drop)
    }
}

#[async_trait]
impl FrontEnd for Feishu {
    async fn listen(&self, receive: Receive<'_>) -> anyhow::Error {
        let mut outage = Outage::default();
        loop {
            // Only the request for a token tells bad credentials from the service's own troubles.
            let Err(failure) = match self.api.token().await {
                Ok(_) => self.receive(receive, &mut outage).await,
                Err(Failure::Lasting(cause)) => {
                    return anyhow!(
                        "{cause}. Check FEISHU_APP_ID, FEISHU_APP_SECRET and FEISHU_BASE_URL."
                    );
                }
                Err(passing) => Err(passing),
            };
            outage.pause("Feishu", &failure).await;
        }
    }

    async fn send_text(&self, to: &Envelope, text: &str) -> Result<(), Failure> {
        self.send(to, "interactive", card::from_text(text)).await.map(drop)
    }

    async fn send_card(&self, to: &Envelope, card: &Card) -> Result<String, Failure> {
        self.show_prompt(to, card, &[]).await
    }

    async fn update_card(&self, message: &str, card: &Card) -> Result<(), Failure> {
        let (path, content) = (format!("im/v1/messages/{message}"), card::from_card(card, &[]));
        self.api.write_message(Method::PATCH, &path, json!({}), content).await.map(drop)
    }

    async fn show_prompt(
        &self,
        to: &Envelope,
        card: &Card,
        buttons: &[Button],
    ) -> Result<String, Failure> {
        self.send(to, "interactive", card::from_card(card, buttons)).await
    }

    async fn send_image(&self, to: &Envelope, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.attach(to, "image", name, bytes, || Form::new().text("image_type", "message")).await
    }

    async fn send_file(&self, to: &Envelope, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        let form = || Form::new().text("file_type", "stream").text("file_name", name.to_owned());
        self.attach(to, "file", name, bytes, form).await
    }
}
