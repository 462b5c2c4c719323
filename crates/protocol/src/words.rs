//! Comparing and quoting the words that a caller sent.

use crate::limits;

/// Compares two words regardless of case and separators.
pub(crate) fn same_word(a: &str, b: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = char> {
        word.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// Quotes a caller's text for an error message, which must stay short whatever was sent.
pub(crate) fn quoted(text: &str) -> String {
    format!("{:?}", bridge_text::shorten(text, limits::NAME_CHARS))
}
