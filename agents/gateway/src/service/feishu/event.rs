//! Reads Feishu's events: a message to the bot, or a press on one of its cards.

use serde::Deserialize;
use serde_json::Value;

use crate::service::front_end::{Action, Inbound};

pub(super) enum Event {
    Message { user: String, message: Message },
    Press(Inbound),
}

impl Event {
    /// None for any other event, and for what a bot wrote.
    pub(super) fn parse(payload: &[u8]) -> Option<Self> {
        let json: Value = serde_json::from_slice(payload).ok()?;
        let text = |pointer| Some(json.pointer(pointer)?.as_str()?.to_owned());
        match json["header"]["event_type"].as_str()? {
            "im.message.receive_v1" if json["event"]["sender"]["sender_type"] == "user" => {
                Some(Self::Message {
                    user: text("/event/sender/sender_id/open_id")?,
                    message: Message::deserialize(&json["event"]["message"]).ok()?,
                })
            }
            "card.action.trigger" => Some(Self::Press(Inbound {
                id: text("/header/event_id")?,
                chat: text("/event/context/open_chat_id")?,
                user: text("/event/operator/open_id")?,
                action: Action::Pressed(text("/event/action/value/pressed")?),
            })),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Message {
    message_id: String,
    chat_id: String,
    chat_type: String,
    message_type: String,
    /// JSON, whose shape depends on the type.
    content: String,
    mentions: Option<Vec<Mention>>,
}

#[derive(Deserialize)]
struct Mention {
    /// What stands for it in the text, such as `@_user_1`.
    key: String,
    id: Value,
    #[serde(default)]
    name: String,
}

impl Message {
    pub(super) fn has_mentions(&self) -> bool {
        self.mentions.as_ref().is_some_and(|mentions| !mentions.is_empty())
    }

    /// None in a group, unless it mentions the bot, whose open_id is `bot`.
    pub(super) fn into_inbound(self, user: String, bot: Option<&str>) -> Option<Inbound> {
        let mut mentions = self.mentions.unwrap_or_default();
        let is_bot = |mention: &Mention| bot.is_some_and(|bot| mention.id["open_id"] == bot);
        if self.chat_type != "p2p" && !mentions.iter().any(is_bot) {
            return None;
        }
        let content: Value = serde_json::from_str(&self.content).unwrap_or_default();
        let mut text = match self.message_type.as_str() {
            "text" => content["text"].as_str().unwrap_or_default().to_owned(),
            "post" => flatten(&content),
            _ => String::new(),
        };
        // Longest first, because `@_user_10` starts with `@_user_1`.
        mentions.sort_by_key(|mention| mention.key.len());
        for mention in mentions.iter().rev() {
            let name = if is_bot(mention) { String::new() } else { format!("@{}", mention.name) };
            text = text.replace(&mention.key, &name);
        }
        let action = match text.trim() {
            "" => Action::SentSomethingElse,
            text => Action::Said(text.to_owned()),
        };
        Some(Inbound { id: self.message_id, chat: self.chat_id, user, action })
    }
}

/// The words of a rich text, without its pictures and styles. Feishu makes one of any text with a list.
fn flatten(post: &Value) -> String {
    let title = post["title"].as_str().unwrap_or_default().to_owned();
    let paragraphs = post["content"].as_array().into_iter().flatten().filter_map(Value::as_array);
    let lines = paragraphs.map(|elements| elements.iter().map(words).collect::<String>());
    lines.fold(title, |text, line| text + "\n" + &line)
}

fn words(element: &Value) -> String {
    let field = |name| element[name].as_str().unwrap_or_default();
    match field("tag") {
        "at" => field("user_id").to_owned(),
        "a" if field("href") != field("text") => format!("{} ({})", field("text"), field("href")),
        "code_block" => format!("```\n{}\n```", field("text").trim_end()),
        _ => field("text").to_owned(),
    }
}
