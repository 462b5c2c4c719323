//! The front end for Telegram: the Bot API, with long polling and inline buttons.

mod update;

use std::{convert::Infallible, time::Duration};

use anyhow::{anyhow, ensure};
use async_trait::async_trait;
use reqwest::{
    Client, RequestBuilder, StatusCode,
    multipart::{Form, Part},
    redirect,
};
use serde_json::{Value, json};
use tracing::info;
use url::Url;

use super::{
    front_end::{Button, Card, Envelope, Failure, FrontEnd, Receive, Tone, utf16_len},
    outage::Outage,
};

/// How long Telegram holds a poll that finds nothing.
const POLL_SECONDS: u64 = 25;
const CALL_TIMEOUT: Duration = Duration::from_secs(POLL_SECONDS + 15);
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(120);
/// Telegram ignores a message's entities beyond these.
const ENTITIES: usize = 100;

pub(crate) struct Telegram {
    http: Client,
    api_url: Url,
    /// It is part of every URL, so no error may show one.
    token: String,
}

impl Telegram {
    pub(crate) fn new(api_url: Url, token: String) -> anyhow::Result<Self> {
        ensure!(
            token.contains(':')
                && token.chars().all(|c| c.is_ascii_alphanumeric() || ":_-".contains(c)),
            "TELEGRAM_BOT_TOKEN should look like 123456:ABC-DEF. Copy it again from @BotFather."
        );
        let http =
            Client::builder().timeout(CALL_TIMEOUT).redirect(redirect::Policy::none()).build()?;
        Ok(Self { http, api_url, token })
    }

    /// Polls until a call fails. A poll that succeeds ends the `outage`.
    async fn receive(
        &self,
        receive: Receive<'_>,
        outage: &mut Outage,
    ) -> Result<Infallible, Failure> {
        let me = self.call("getMe", json!({})).await?;
        let bot = me["username"].as_str().unwrap_or_default();
        let mut updates = self.poll(0, 0).await?;
        info!("connected to Telegram as @{bot}");
        outage.end();
        loop {
            let mut offset = 0;
            for update in updates.as_array().into_iter().flatten() {
                if let Some(inbound) = update::read(update, bot) {
                    receive(inbound);
                }
                if let Some(press) = update["callback_query"]["id"].as_str() {
                    // This only stops the button's spinner, and is refused if the press is old.
                    let call =
                        self.call("answerCallbackQuery", json!({ "callback_query_id": press }));
                    if let Err(failure) = call.await {
                        tracing::debug!("cannot acknowledge a press: {failure}");
                    }
                }
                offset = update["update_id"].as_i64().map_or(offset, |id| id.saturating_add(1));
            }
            updates = self.poll(offset, POLL_SECONDS).await?;
        }
    }

    /// Acknowledges the updates before `offset`, and returns all that are not acknowledged.
    async fn poll(&self, offset: i64, seconds: u64) -> Result<Value, Failure> {
        let kinds = ["message", "callback_query"];
        self.call(
            "getUpdates",
            json!({ "offset": offset, "timeout": seconds, "allowed_updates": kinds }),
        )
        .await
    }

    async fn call(&self, method: &str, arguments: Value) -> Result<Value, Failure> {
        Reply::to(self.request(method).json(&arguments)).await?.into_result()
    }

    /// Sends to a chat or one of its topics, or else to the supergroup that the chat has become.
    /// Returns the message's id as `chat/number`, since a number means nothing in another chat.
    async fn send(
        &self,
        to: &Envelope,
        request: impl Fn(&str, Option<&str>) -> RequestBuilder,
    ) -> Result<String, Failure> {
        let (chat, topic) = to.chat.split_once('/').unzip();
        let mut reply = Reply::to(request(chat.unwrap_or(&to.chat), topic)).await?;
        if let Some(supergroup) = reply.body["parameters"]["migrate_to_chat_id"].as_i64() {
            reply = Reply::to(request(&supergroup.to_string(), None)).await?;
        }
        let message = reply.into_result()?;
        Ok(format!("{}/{}", message["chat"]["id"], message["message_id"]))
    }

    async fn send_message(&self, to: &Envelope, message: Value) -> Result<String, Failure> {
        let request = |chat: &str, topic: Option<&str>| {
            let mut message = message.clone();
            message["chat_id"] = chat.into();
            if let Some(topic) = topic {
                message["message_thread_id"] = topic.into();
            }
            self.request("sendMessage").json(&message)
        };
        self.send(to, request).await
    }

    async fn upload(
        &self,
        method: &str,
        field: &str,
        to: &Envelope,
        name: &str,
        bytes: &[u8],
    ) -> Result<(), Failure> {
        let request = |chat: &str, topic: Option<&str>| {
            let file = Part::bytes(bytes.to_vec()).file_name(name.to_owned());
            let mut form = Form::new().text("chat_id", chat.to_owned());
            if let Some(topic) = topic {
                form = form.text("message_thread_id", topic.to_owned());
            }
            self.request(method)
                .multipart(form.part(field.to_owned(), file))
                .timeout(UPLOAD_TIMEOUT)
        };
        self.send(to, request).await.map(drop)
    }

    fn request(&self, method: &str) -> RequestBuilder {
        self.http.post(format!(
            "{}/bot{}/{method}",
            self.api_url.as_str().trim_end_matches('/'),
            self.token
        ))
    }
}

#[async_trait]
impl FrontEnd for Telegram {
    async fn listen(&self, receive: Receive<'_>) -> anyhow::Error {
        let mut outage = Outage::default();
        loop {
            let Err(failure) = self.receive(receive, &mut outage).await;
            if let Failure::Lasting(cause) = failure {
                return anyhow!("{cause}. Check TELEGRAM_BOT_TOKEN.");
            }
            outage.pause("Telegram", &failure).await;
        }
    }

    /// A group, whose id is negative, takes 20 messages a minute.
    fn throttle(&self, chat: &str) -> Duration {
        Duration::from_secs(if chat.starts_with('-') { 3 } else { 1 })
    }

    async fn send_text(&self, to: &Envelope, text: &str) -> Result<(), Failure> {
        self.send_message(to, write("", text, false)).await.map(drop)
    }

    async fn send_card(&self, to: &Envelope, card: &Card) -> Result<String, Failure> {
        self.show_prompt(to, card, &[]).await
    }

    async fn update_card(&self, message: &str, card: &Card) -> Result<(), Failure> {
        let (chat, number) = message.split_once('/').unwrap_or_default();
        let mut change = write_card(card, &[]);
        (change["chat_id"], change["message_id"]) = (chat.into(), number.into());
        match self.call("editMessageText", change).await {
            Err(Failure::Lasting(cause)) if cause.contains("message is not modified") => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    async fn show_prompt(
        &self,
        to: &Envelope,
        card: &Card,
        buttons: &[Button],
    ) -> Result<String, Failure> {
        self.send_message(to, write_card(card, buttons)).await
    }

    async fn send_image(&self, to: &Envelope, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.upload("sendPhoto", "photo", to, name, bytes).await
    }

    async fn send_file(&self, to: &Envelope, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.upload("sendDocument", "document", to, name, bytes).await
    }
}

struct Reply {
    status: StatusCode,
    /// Null if it is not JSON, as when a proxy answers in Telegram's place.
    body: Value,
}

impl Reply {
    async fn to(request: RequestBuilder) -> Result<Self, Failure> {
        let response = request.send().await.map_err(|error| {
            let cause = format!("{:#}", anyhow!(error.without_url()));
            Failure::Passing { cause, after: None }
        })?;
        Ok(Self { status: response.status(), body: response.json().await.unwrap_or_default() })
    }

    fn into_result(self) -> Result<Value, Failure> {
        let Self { status, mut body } = self;
        if body["ok"] == true {
            return Ok(body["result"].take());
        }
        let cause = format!(
            "Telegram answered {}",
            body["description"].as_str().unwrap_or(status.as_str())
        );
        let after = body["parameters"]["retry_after"].as_u64().map(Duration::from_secs);
        // A conflict lasts while another program polls for this bot, or a webhook is set.
        let passes = status.is_server_error()
            || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::CONFLICT)
            || (body.is_null() && status != StatusCode::PAYLOAD_TOO_LARGE);
        Err(if passes { Failure::Passing { cause, after } } else { Failure::Lasting(cause) })
    }
}

fn write_card(card: &Card, buttons: &[Button]) -> Value {
    let sign = match card.tone {
        Tone::Plain => "",
        Tone::Working => "⏳ ",
        Tone::Asking => "❓ ",
        Tone::Done => "✅ ",
        Tone::Failed => "❌ ",
    };
    let mut message = write(&format!("{sign}{}\n", card.title), &card.body, card.is_monospaced);
    let rows = buttons
        .iter()
        .map(|button| json!([{ "text": button.label, "callback_data": button.value }]));
    message["reply_markup"] = json!({ "inline_keyboard": rows.collect::<Value>() });
    message
}

/// Styles go beside the text, as entities, so nothing in it needs escaping. Outside code, Telegram makes
/// something to tap of `@name`, `/clear` and even `main.rs`, and so such words are set as code.
fn write(heading: &str, body: &str, is_monospaced: bool) -> Value {
    let mut entities = live_words(heading, 0);
    entities.push(entity("bold", 0, heading));
    let in_body = live_words(body, utf16_len(heading));
    if is_monospaced || entities.len() + in_body.len() > ENTITIES {
        entities.push(entity("pre", utf16_len(heading), body));
    } else {
        entities.extend(in_body);
    }
    entities.retain(|entity| entity["length"] != 0);
    json!({
        "text": format!("{heading}{body}"),
        "entities": entities,
        // For a preview, Telegram would fetch whatever address an agent printed.
        "link_preview_options": { "is_disabled": true },
    })
}

fn live_words(text: &str, mut offset: usize) -> Vec<Value> {
    // Chinese and Japanese put no spaces around an address.
    let ends_word = |c: char| c.is_whitespace() || ('\u{3000}'..='\u{9fff}').contains(&c);
    let mut entities = Vec::new();
    for word in text.split_inclusive(ends_word) {
        if is_live(word) {
            entities.push(entity("code", offset, word.trim_end_matches(ends_word)));
        }
        offset += utf16_len(word);
    }
    entities
}

fn is_live(word: &str) -> bool {
    let follows_dot = |rest: &str| rest.chars().take_while(|c| c.is_alphanumeric()).count() > 1;
    word.contains('@')
        || word.contains("://")
        || word.split('.').skip(1).any(follows_dot)
        || word.chars().take_while(|c| !c.is_alphanumeric()).last() == Some('/')
}

fn entity(style: &str, offset: usize, text: &str) -> Value {
    json!({ "type": style, "offset": offset, "length": utf16_len(text) })
}
