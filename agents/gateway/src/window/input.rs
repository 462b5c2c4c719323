//! What may be typed into a window.

use std::str::FromStr;

use bridge_protocol::Error;
use serde::{Deserialize, Serialize};

const PROMPT_CHARS: usize = 100_000;
const NAMED_KEYS: [&str; 12] = [
    "Enter", "Escape", "Tab", "BTab", "Space", "BSpace", "Up", "Down", "Left", "Right", "C-c",
    "C-u",
];

/// Text that is safe to paste: nothing in it can end the paste or become a shell command.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Prompt(String);

/// One key, by tmux's name for it.
pub struct Key(String);

impl Prompt {
    /// Adds a space, which closes a menu of `/commands` or `@files`, and keeps a last `\` from
    /// escaping Enter.
    pub(super) fn to_paste(&self) -> String {
        format!("{} ", self.0)
    }
}

impl FromStr for Prompt {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.chars().nth(PROMPT_CHARS).is_some() {
            return Err(Error::limit(format!(
                "A text may have {PROMPT_CHARS} characters at most."
            )));
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
        // A CLI may drop these characters before it looks for a `!`.
        let is_invisible = |c: char| {
            c.is_whitespace()
                || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
        };
        match text.trim_matches(is_invisible) {
            "" => Err(Error::invalid_params("The text is empty.")),
            command if command.starts_with('!') => Ok(Self(format!("\\{command}"))),
            text => Ok(Self(text.into())),
        }
    }
}

impl Key {
    pub(super) fn name(&self) -> &str {
        &self.0
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let named = NAMED_KEYS.into_iter().find(|name| name.eq_ignore_ascii_case(text));
        let is_plain = matches!(text.as_bytes(), [byte] if byte.is_ascii_alphanumeric());
        named.or(is_plain.then_some(text)).map(|name| Self(name.into())).ok_or_else(|| {
            Error::invalid_params(format!(
                "A key is a letter, a digit, or one of {}.",
                NAMED_KEYS.join(", ")
            ))
        })
    }
}
