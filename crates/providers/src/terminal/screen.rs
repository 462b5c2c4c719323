//! What a CLI's screen shows. An agent can print anything, so the rules rest on what it cannot
//! change: where the cursor is, what starts in the first column, and what ends the screen.

mod dialog;
mod prompt;

pub use self::dialog::Dialog;
pub(crate) use self::{
    dialog::{List, ListStyle},
    prompt::{Prompt, PromptStyle},
};

#[derive(Clone, Copy, Debug)]
pub struct Screen<'a> {
    /// The text as `tmux capture-pane -p` prints it.
    pub text: &'a str,
    /// The column and the row, counted from 0.
    pub cursor: (usize, usize),
    /// Most CLIs hide the cursor and draw their own, but they still put it in the prompt.
    pub shows_cursor: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScreenState {
    Idle,
    /// The prompt is empty, and a turn runs.
    Busy,
    /// The prompt holds text or is in shell mode, in a turn or not.
    Draft,
    /// The prompt is idle in vim's normal mode, where a paste would be taken for commands.
    NormalMode,
    Dialog(Dialog),
    Unknown,
}

/// How one CLI draws its prompt and its dialogs. `rows` are a screen's, without their trailing spaces.
pub(crate) trait ScreenReader {
    /// The prompt that holds the cursor.
    fn find_prompt<'a>(&self, rows: &'a [&'a str], screen: &Screen) -> Option<Prompt<'a>>;

    /// Whether a turn runs while `prompt` is empty.
    fn is_busy(&self, prompt: &Prompt) -> bool;

    fn is_in_normal_mode(&self, _prompt: &Prompt) -> bool {
        false
    }

    /// The dialog at the end of `rows`, of which the last is not empty.
    fn find_dialog(&self, rows: &[&str]) -> Option<Dialog>;
}

pub(crate) fn read(reader: &dyn ScreenReader, screen: &Screen) -> ScreenState {
    let rows: Vec<_> = screen.text.lines().map(str::trim_end).collect();
    let Some(prompt) = reader.find_prompt(&rows, screen) else {
        let last = rows.iter().rposition(|row| !row.is_empty());
        let dialog = last.and_then(|last| reader.find_dialog(&rows[..=last]));
        return dialog.map_or(ScreenState::Unknown, ScreenState::Dialog);
    };
    if prompt.has_draft {
        ScreenState::Draft
    } else if reader.is_busy(&prompt) {
        ScreenState::Busy
    } else if reader.is_in_normal_mode(&prompt) {
        ScreenState::NormalMode
    } else {
        ScreenState::Idle
    }
}

/// Whether a row is a line across the screen. Such a line may have a label in it.
pub(crate) fn is_rule(row: &str) -> bool {
    ["──", "▄▄", "▀▀"].iter().any(|start| row.starts_with(start)) && row.ends_with(['─', '▄', '▀'])
}

/// Whether `c` is a Braille pattern, of which several CLIs make their spinners.
pub(crate) fn is_spinner(c: char) -> bool {
    ('\u{2801}'..='\u{28ff}').contains(&c)
}

pub(crate) fn indent(row: &str) -> usize {
    row.len() - row.trim_start_matches(' ').len()
}
