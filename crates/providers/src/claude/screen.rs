//! Claude Code's prompt and dialogs. It does not show vim's normal mode, and takes a paste in that mode.

use super::Claude;
use crate::terminal::screen::{
    Dialog, List, ListStyle, Prompt, PromptStyle, Screen, ScreenReader, is_rule,
};

const PROMPT: PromptStyle =
    PromptStyle { margin: "", mark: "❯", placeholders: &["Try \"", "Press up to edit"] };
const LIST: ListStyle =
    ListStyle { mark: "❯ ", text_fields: &["Type something", "Tell Claude what to change"] };
const SPINNER: [char; 7] = ['·', '✢', '✳', '✶', '✻', '✽', '*'];

impl ScreenReader for Claude {
    fn find_prompt<'a>(&self, rows: &'a [&'a str], screen: &Screen) -> Option<Prompt<'a>> {
        Prompt::find(rows, screen, &PROMPT)
    }

    /// A narrow footer drops its hint. The spinner's row then ends in `…` until the turn is over.
    fn is_busy(&self, prompt: &Prompt) -> bool {
        let status = prompt.status_rows().find(|row| !row.is_empty() && !row.starts_with(' '));
        prompt.footer_has("esc to interrupt")
            || status.is_some_and(|row| row.starts_with(SPINNER) && row.contains('…'))
    }

    fn find_dialog(&self, rows: &[&str]) -> Option<Dialog> {
        let list = List::find(rows, &LIST).filter(|list| list.ends(rows))?;
        let rule_above = |end: usize| rows[..end].iter().rposition(|row| is_rule(row));
        let mut top = rule_above(list.rows.start).unwrap_or(0);
        // A plan has a section of its own, which ends in a dashed line.
        let before = rows[..top].iter().rfind(|row| !row.is_empty());
        if before.is_some_and(|row| row.starts_with('╌')) {
            top = rule_above(top).unwrap_or(0);
        }
        let hidden = rows[list.rows.end..].iter().filter(|row| row.contains(" more line"));
        Some(list.dialog(rows[top..list.rows.start].iter().chain(hidden), true))
    }
}
