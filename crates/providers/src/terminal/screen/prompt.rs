//! The prompt: the rows between two rules that hold the cursor.

use super::{Screen, is_rule};

/// How far above the prompt a running turn's status can be.
const STATUS_ROWS: usize = 12;

pub(crate) struct PromptStyle {
    /// What comes before the mark.
    pub(crate) margin: &'static str,
    /// The symbol that starts the prompt.
    pub(crate) mark: &'static str,
    /// The beginnings of the hints that the CLI shows in an empty prompt.
    pub(crate) placeholders: &'static [&'static str],
}

pub(crate) struct Prompt<'a> {
    above: &'a [&'a str],
    pub(crate) top_rule: &'a str,
    /// The rows between the rules.
    pub(crate) rows: &'a [&'a str],
    /// The first of those rows, after the mark.
    pub(crate) text: &'a str,
    pub(crate) footer: &'a [&'a str],
    /// A person has typed into the prompt, or has put it in shell mode.
    pub(super) has_draft: bool,
}

impl<'a> Prompt<'a> {
    /// Returns `None` if the cursor is in no prompt of this style.
    pub(crate) fn find(rows: &'a [&'a str], screen: &Screen, style: &PromptStyle) -> Option<Self> {
        let (_, y) = screen.cursor;
        let top = rows.get(..=y)?.iter().rposition(|row| is_rule(row)).filter(|top| *top < y)?;
        let bottom = y + rows[y..].iter().position(|row| is_rule(row))?;
        let first = rows[top + 1].strip_prefix(style.margin)?;
        // In shell mode a `!` takes the mark's place, and counts as text.
        let text = if first.starts_with('!') { first } else { first.strip_prefix(style.mark)? };
        let mut prompt = Self {
            above: &rows[..top],
            top_rule: rows[top],
            rows: &rows[top + 1..bottom],
            text: text.strip_prefix([' ', '\u{a0}']).unwrap_or(text),
            footer: &rows[bottom + 1..],
            has_draft: false,
        };

        let is_empty = prompt.text.is_empty() && prompt.rows.len() == 1;
        // The cursor alone does not show a placeholder, since Home puts it at the start of a draft too.
        let is_at_start = screen.cursor == (style.margin.len() + 2, top + 1);
        let is_placeholder =
            is_at_start && !first.starts_with('!') && prompt.has_placeholder(style);
        prompt.has_draft = !is_empty && !is_placeholder;
        Some(prompt)
    }

    /// The rows that may show a running turn's status, nearest to the prompt first.
    pub(crate) fn status_rows(&self) -> impl Iterator<Item = &'a str> {
        self.above.iter().copied().rev().take(STATUS_ROWS)
    }

    pub(crate) fn footer_has(&self, hint: &str) -> bool {
        let mut parts =
            self.footer.iter().flat_map(|row| row.split('·')).flat_map(|it| it.split("  "));
        parts.any(|part| part.trim() == hint)
    }

    fn has_placeholder(&self, style: &PromptStyle) -> bool {
        if style.placeholders.is_empty() {
            return false;
        }
        // The footer offers `?` only while that key would not be text.
        style.placeholders.iter().any(|it| self.text.starts_with(it))
            || self.footer_has("? for shortcuts")
    }
}
