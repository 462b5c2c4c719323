//! Reads Telegram's updates: a message to the bot, a press on a button, or a group's new id.

use serde_json::Value;

use crate::service::front_end::{Action, Inbound};

/// None for an update that asks nothing of the bot, whose username is `bot`.
pub(super) fn read(update: &Value, bot: &str) -> Option<Inbound> {
    let (event, message) = (id(&update["update_id"])?, &update["message"]);
    if let Some((old, new)) = migration(message) {
        return Some(Inbound {
            id: event,
            chat: old,
            user: String::new(),
            action: Action::Moved(new),
        });
    }
    let (message, from, action) = match update.get("callback_query") {
        Some(press) => {
            (&press["message"], &press["from"], Action::Pressed(press["data"].as_str()?.to_owned()))
        }
        None => (message, &message["from"], read_message(message, bot)?),
    };
    // All who write anonymously, in any group, come as one bot. Its id must never look like a person's.
    if from["is_bot"] == true {
        return None;
    }
    Some(Inbound { id: event, chat: chat_of(message)?, user: id(&from["id"])?, action })
}

/// The old and the new id of a group that has become a supergroup. Both chats are told.
fn migration(message: &Value) -> Option<(String, String)> {
    let here = id(&message["chat"]["id"])?;
    match id(&message["migrate_to_chat_id"]) {
        Some(new) => Some((here, new)),
        None => Some((id(&message["migrate_from_chat_id"])?, here)),
    }
}

/// A topic is a chat of its own, `chat/topic`. A mere chain of replies has a thread's id too.
fn chat_of(message: &Value) -> Option<String> {
    let chat = id(&message["chat"]["id"])?;
    let topic = id(&message["message_thread_id"]).filter(|_| message["is_topic_message"] == true);
    Some(topic.map_or(chat.clone(), |topic| format!("{chat}/{topic}")))
}

/// In a group, a message is for the bot if it replies to it or starts with `@bot` or `/command@bot`.
fn read_message(message: &Value, bot: &str) -> Option<Action> {
    let text = full_text(message);
    let (first_word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    let is_reply = message["reply_to_message"]["from"]["username"] == bot;
    let text = match first_word.split_once('@') {
        Some((command, name))
            if name.eq_ignore_ascii_case(bot)
                && (command.is_empty() || command.starts_with('/')) =>
        {
            format!("{command}{rest}")
        }
        _ if is_reply || message["chat"]["type"] == "private" => text,
        _ => return None,
    };
    Some(match text.trim() {
        "" => Action::SentSomethingElse,
        // What the Start button of a new chat sends.
        "/start" => Action::Said("#help".to_owned()),
        text => Action::Said(text.to_owned()),
    })
}

/// Telegram moves a link's address and a code block's fences out of the text. This puts them back.
fn full_text(message: &Value) -> String {
    let mut units: Vec<_> = message["text"].as_str().unwrap_or_default().encode_utf16().collect();
    let mut insertions = Vec::new();
    for entity in message["entities"].as_array().into_iter().flatten() {
        let text = |field: &str| entity[field].as_str().unwrap_or_default();
        let number = |field: &str| entity[field].as_u64().unwrap_or(0) as usize;
        let (start, end) = (number("offset"), number("offset").saturating_add(number("length")));
        match text("type") {
            _ if end > units.len() => {}
            "text_link" => insertions.push((end, format!(" ({})", text("url")))),
            "pre" => insertions
                .extend([(start, format!("```{}\n", text("language"))), (end, "\n```".into())]),
            _ => {}
        }
    }
    insertions.sort_by_key(|(at, _)| *at);
    for (at, text) in insertions.into_iter().rev() {
        units.splice(at..at, text.encode_utf16());
    }
    String::from_utf16_lossy(&units)
}

fn id(number: &Value) -> Option<String> {
    Some(number.as_i64()?.to_string())
}
