//! Our texts and cards as Feishu's cards of schema 2.0.
//!
//! A text goes as a card too. Feishu reads `<at>`, `<b>` and links in a message of the type `text`, and
//! only a card has an element that it leaves alone.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::service::front_end::{Button, Card, Tone};

/// How much of a text a notification shows.
const SUMMARY_CHARS: usize = 60;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}").expect("the pattern is valid")
});

pub(super) fn from_text(text: &str) -> Value {
    assemble(bridge_text::prefix(text, SUMMARY_CHARS), vec![paragraph(text)])
}

pub(super) fn from_card(card: &Card, buttons: &[Button]) -> Value {
    let body = if card.is_monospaced { code_block(&card.body) } else { paragraph(&card.body) };
    let body = (!card.body.is_empty()).then_some(body);
    let colour = match card.tone {
        Tone::Plain => "grey",
        Tone::Working => "blue",
        Tone::Asking => "orange",
        Tone::Done => "green",
        Tone::Failed => "red",
    };
    let mut json =
        assemble(&card.title, body.into_iter().chain(buttons.iter().map(button)).collect());
    json["header"] = json!({ "title": plain(&card.title), "template": colour });
    json
}

/// Returns whether there were any e-mail addresses.
pub(super) fn hide_addresses(card: &mut Value) -> bool {
    let hide_more = |found, part| hide_addresses(part) | found;
    match card {
        Value::String(text) if ADDRESS.is_match(text) => {
            *text = ADDRESS.replace_all(text, "[e-mail]").into_owned();
            true
        }
        Value::Array(items) => items.iter_mut().fold(false, hide_more),
        Value::Object(fields) => fields.values_mut().fold(false, hide_more),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => false,
    }
}

fn assemble(summary: &str, elements: Vec<Value>) -> Value {
    json!({
        "schema": "2.0",
        "config": { "update_multi": true, "summary": { "content": printable(summary) } },
        "body": { "elements": elements },
    })
}

fn paragraph(text: &str) -> Value {
    json!({ "tag": "div", "text": plain(text) })
}

/// The fence is longer than any in the text, so nothing there can close it.
fn code_block(text: &str) -> Value {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    json!({ "tag": "markdown", "content": format!("{fence}\n{}\n{fence}", printable(text)) })
}

fn button(button: &Button) -> Value {
    json!({
        "tag": "button",
        "text": plain(&button.label),
        "width": "fill",
        "behaviors": [{ "type": "callback", "value": { "pressed": button.value } }],
    })
}

fn plain(text: &str) -> Value {
    json!({ "tag": "plain_text", "content": printable(text) })
}

/// A card is JSON within JSON, where a control character takes seven bytes of the 30 KB that it may have.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::service::front_end::{LABEL_UNITS, TEXT_UNITS};

    #[test]
    fn the_largest_prompt_fits_a_request_whatever_its_characters() {
        for filler in ["\"", "\u{1}", "`", "字"] {
            let (label, body) = (filler.repeat(LABEL_UNITS), filler.repeat(TEXT_UNITS));
            let buttons: Vec<_> =
                (0..20).map(|_| Button { label: label.clone(), value: "v".repeat(64) }).collect();
            let card = Card { title: label, body, tone: Tone::Asking, is_monospaced: true };
            let request = json!({ "content": from_card(&card, &buttons).to_string() }).to_string();
            assert!(request.len() < 29_000, "{} bytes of {filler:?}", request.len());
        }
    }

    #[test]
    fn a_screen_cannot_close_its_code_block() {
        assert_eq!(
            code_block("```\n<at id=all></at>")["content"],
            "````\n```\n<at id=all></at>\n````"
        );
    }
}
