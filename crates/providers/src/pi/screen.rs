//! pi's prompt and dialogs.

use super::Pi;
use crate::terminal::screen::{
    Dialog, List, ListStyle, Prompt, PromptStyle, Screen, ScreenReader, is_rule, is_spinner,
};

const PROMPT: PromptStyle = PromptStyle { margin: "", mark: "", placeholders: &[] };
const LIST: ListStyle = ListStyle { mark: "→ ", text_fields: &[] };

impl ScreenReader for Pi {
    /// A dialog lies between two rules as the prompt does, and is told apart by its row of hints.
    fn find_prompt<'a>(&self, rows: &'a [&'a str], screen: &Screen) -> Option<Prompt<'a>> {
        let prompt = Prompt::find(rows, screen, &PROMPT)?;
        let is_dialog = prompt.rows.iter().any(|row| row.starts_with(" ↑↓ "));
        (!is_dialog).then_some(prompt)
    }

    fn is_busy(&self, prompt: &Prompt) -> bool {
        prompt.top_rule.contains(is_spinner)
    }

    fn find_dialog(&self, rows: &[&str]) -> Option<Dialog> {
        let bottom = rows.iter().rposition(|row| is_rule(row))?;
        let top = rows[..bottom].iter().rposition(|row| is_rule(row)).map_or(0, |rule| rule + 1);
        let rows = &rows[top..bottom];
        let list = List::find(rows, &LIST).filter(|list| list.ends(rows))?;
        Some(list.dialog(&rows[..list.rows.start], false))
    }
}
