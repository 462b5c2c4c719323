//! Keeping the start of a text. Lengths count characters.

use std::borrow::Cow;

/// The first `chars` characters of `text`.
pub fn prefix(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// The first `chars` characters of `text`, followed by `…` if there were more.
pub fn shorten(text: &str, chars: usize) -> Cow<'_, str> {
    let kept = prefix(text, chars);
    if kept.len() == text.len() { text.into() } else { format!("{kept}…").into() }
}

/// Lists the first ten names, and counts the others. `None` if there is none.
pub fn list_some(names: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(10).map(|name| name.to_string()).collect();
    let rest = match names.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    (!shown.is_empty()).then(|| shown.join(", ") + &rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_text_over_the_length_is_marked() {
        assert_eq!(shorten("日本語", 3), "日本語");
        assert_eq!(shorten("日本語", 2), "日本…");
        assert_eq!(prefix("日本語", 0), "");
    }
}
