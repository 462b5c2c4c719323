//! Codex's prompt and dialogs.

use super::Codex;
use crate::terminal::screen::{
    Dialog, List, ListStyle, Prompt, PromptStyle, Screen, ScreenReader, indent,
};

const PROMPT: PromptStyle =
    PromptStyle { margin: "", mark: "›", placeholders: &["Ask Codex to do anything"] };
const LIST: ListStyle = ListStyle { mark: "› ", text_fields: &[] };
/// Codex draws no border around a dialog, so these headings show where one starts.
const HEADINGS: [&str; 4] =
    ["  Would you like to ", "  Question ", "  Implement this plan?", "  Folder access"];

impl ScreenReader for Codex {
    /// Codex shows the cursor only in its prompt.
    fn find_prompt<'a>(&self, rows: &'a [&'a str], screen: &Screen) -> Option<Prompt<'a>> {
        Prompt::find(rows, screen, &PROMPT).filter(|_| screen.shows_cursor)
    }

    /// The hint moves from the status row to the footer while a reply streams in.
    fn is_busy(&self, prompt: &Prompt) -> bool {
        let mut this_turn =
            prompt.status_rows().take_while(|row| !row.starts_with("  Worked for "));
        prompt.footer_has("esc to interrupt")
            || this_turn.any(|row| !row.starts_with(' ') && row.contains("s • esc to "))
    }

    fn is_in_normal_mode(&self, prompt: &Prompt) -> bool {
        prompt.footer.last().is_some_and(|row| row.split(' ').any(|word| word == "NORMAL"))
    }

    fn find_dialog(&self, rows: &[&str]) -> Option<Dialog> {
        let list = List::find(rows, &LIST).filter(|list| list.ends(rows) && list.is_numbered())?;
        let above = &rows[..list.rows.start];
        let history = above.iter().rposition(|row| !row.is_empty() && indent(row) == 0);
        let above = &above[history.map_or(0, |row| row + 1)..];
        // The first heading counts, because a command could hold another to hide what comes before it.
        let heading = above.iter().position(|row| HEADINGS.iter().any(|it| row.starts_with(it)));
        let gap = || above.windows(3).rposition(|it| it[..2] == ["", ""] && !it[2].is_empty());
        // When Codex asks whether to trust a folder, a digit only moves the mark.
        let takes_digits = !rows[list.rows.end..].iter().any(|row| row.contains("enter continue"));
        Some(list.dialog(&above[heading.or_else(gap).unwrap_or(0)..], takes_digits))
    }
}
