//! Characters that act on a screen instead of showing on it.

/// Unicode's overrides of the writing direction count too: they reorder what is shown.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Makes text safe as several lines: control characters are removed, but for line breaks and tabs.
pub fn prose(text: &str) -> String {
    text.chars().filter(|c| matches!(c, '\n' | '\t') || !is_control(*c)).collect()
}

/// Makes text safe for a person to approve: nothing is removed, and control characters are escaped.
pub fn escape_controls(text: &str) -> String {
    let is_unseen = |c| is_control(c) && !matches!(c, '\n' | '\t');
    text.chars()
        .map(|c| if is_unseen(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}
