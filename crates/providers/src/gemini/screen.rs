//! Gemini CLI's prompt and dialogs.

use super::Gemini;
use crate::terminal::screen::{
    Dialog, List, ListStyle, Prompt, PromptStyle, Screen, ScreenReader, is_rule, is_spinner,
};

const NORMAL_MODE_HINT: &str = "  Press 'i' for";
const PROMPT: PromptStyle = PromptStyle {
    margin: " ",
    mark: ">",
    placeholders: &["  Type your message", "  Press 'Esc' for", NORMAL_MODE_HINT],
};
const LIST: ListStyle =
    ListStyle { mark: "● ", text_fields: &["Enter a custom value", "Type your feedback"] };

impl ScreenReader for Gemini {
    fn find_prompt<'a>(&self, rows: &'a [&'a str], screen: &Screen) -> Option<Prompt<'a>> {
        Prompt::find(rows, screen, &PROMPT)
    }

    /// The status is in the rows just above the next rule up.
    fn is_busy(&self, prompt: &Prompt) -> bool {
        let above_rule = prompt.status_rows().skip_while(|row| !is_rule(row)).skip(1);
        let mut status = above_rule.take_while(|row| !row.is_empty());
        status.any(|row| row.contains("(esc to cancel") || row.trim_start().starts_with(is_spinner))
    }

    fn is_in_normal_mode(&self, prompt: &Prompt) -> bool {
        prompt.text.starts_with(NORMAL_MODE_HINT)
    }

    fn find_dialog(&self, rows: &[&str]) -> Option<Dialog> {
        let rows = inside_last_box(rows)?;
        let (hints, above_hints) = rows.split_last()?;
        let Some(list) = List::find(&rows, &LIST) else {
            let is_review = hints.starts_with(" Enter to submit");
            return is_review.then(|| Dialog::new(above_hints).with_option("Submit", "Enter"));
        };
        if !list.is_numbered() {
            return None;
        }
        let dialog = list.dialog(&rows[..list.rows.start], true);
        // The entry that ends a choice of several may be scrolled out of sight.
        let has_next = hints.contains("switch questions") && list.has_checkboxes();
        Some(if has_next { dialog.with_option("Next", "Tab") } else { dialog })
    }
}

/// The rows of the box that ends the screen, without its borders.
fn inside_last_box<'a>(rows: &[&'a str]) -> Option<Vec<&'a str>> {
    let (bottom, rows) = rows.split_last()?;
    if !bottom.trim_start().starts_with('╰') {
        return None;
    }
    let inside = rows.iter().rev().map_while(|row| row.trim_start().strip_prefix('│'));
    let mut rows: Vec<_> = inside.map(|row| row.trim_end_matches('│').trim_end()).collect();
    rows.reverse();
    Some(rows)
}
