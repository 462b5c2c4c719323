//! A dialog: a text, and then a list with one marked row, at the screen's end.

use std::{iter, ops::Range};

use super::{indent, is_rule};

/// The most rows of hints and status that follow a list.
const FOOTER_ROWS: usize = 6;
/// The shortcuts that may follow an option's label.
const KEY_HINTS: [&str; 5] = [" (y)", " (p)", " (a)", " (esc)", " (shift+tab)"];

/// `text` and `options` stay the same while the mark moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialog {
    pub text: String,
    pub options: Vec<String>,
    /// The keys that choose each option, from where the mark is now.
    keys: Vec<Vec<String>>,
}

pub(crate) struct ListStyle {
    /// What starts the row of the selected entry. It is two columns wide.
    pub(crate) mark: &'static str,
    /// The beginnings of the options that open a text field. Nothing is typed into a dialog, so choosing
    /// such an option closes the dialog.
    pub(crate) text_fields: &'static [&'static str],
}

/// The options of a dialog, as they stand on the screen.
pub(crate) struct List {
    pub(crate) rows: Range<usize>,
    entries: Vec<Entry>,
    marked: usize,
}

struct Entry {
    number: Option<usize>,
    label: String,
    is_text_field: bool,
}

impl Dialog {
    /// The tmux names of the keys that choose an option, which is counted from 1.
    pub fn keys(&self, option: usize) -> Option<Vec<String>> {
        self.keys.get(option.checked_sub(1)?).cloned()
    }

    /// A dialog that has these rows as its text, and no options yet.
    pub(crate) fn new(rows: &[&str]) -> Self {
        Self { text: text_of(rows), options: Vec::new(), keys: Vec::new() }
    }

    /// Adds an option that is in no list, and that `key` chooses.
    pub(crate) fn with_option(mut self, label: &str, key: &str) -> Self {
        self.options.push(label.into());
        self.keys.push(vec![key.into()]);
        self
    }
}

impl List {
    /// Finds the list around the last row that starts with the style's mark.
    pub(crate) fn find(rows: &[&str], style: &ListStyle) -> Option<Self> {
        let mark = style.mark;
        let at = rows.iter().rposition(|row| row.trim_start_matches(' ').starts_with(mark))?;
        let column = indent(rows[at]) + 2;
        let unmarked = rows[at].replacen(mark, "  ", 1);
        let row = |index: usize| if index == at { &*unmarked } else { rows[index] };
        // Numbers are aligned on the right, so they may start a column later.
        let numbered =
            |index| split_number(row(index)).filter(|_| indent(row(index)) <= column + 1);
        let is_inside = |index: &usize| indent(row(*index)) >= column;

        let upward = (0..=at).rev().take_while(is_inside);
        let first = upward.clone().find(|index| numbered(*index).is_some_and(|(it, _)| it == 1));
        let start = first.or(upward.last())?;
        // A footer can follow at once, in the column of the numbers.
        let is_footer = |index: usize| {
            numbered(start).is_some() && numbered(index).is_none() && indent(row(index)) == column
        };
        let end = (at..rows.len()).take_while(|it| is_inside(it) && !is_footer(*it)).last()? + 1;
        let mut list = Self { rows: start..end, entries: Vec::new(), marked: 0 };
        for index in start..end {
            let text = row(index).trim_start();
            let is_entry = match numbered(start) {
                Some(_) => list.has_checkboxes() && ["Next", "Submit"].contains(&text),
                None => indent(row(index)) == column,
            };
            match numbered(index) {
                Some((number, label)) => list.entries.push(Entry::new(Some(number), label, style)),
                None if is_entry => list.entries.push(Entry::new(None, text, style)),
                None => list.entries.last_mut()?.continue_with(text, style),
            }
            if index == at {
                list.marked = list.entries.len() - 1;
            }
        }
        (list.entries.len() >= 2).then_some(list)
    }

    /// Whether nothing follows the list but a dialog's footer, which always says what Escape does.
    pub(crate) fn ends(&self, rows: &[&str]) -> bool {
        let footer: Vec<_> = rows[self.rows.end..].iter().filter(|row| !row.is_empty()).collect();
        let names_escape = |row: &&str| {
            let mut words = row.split(|c: char| !c.is_ascii_alphabetic());
            words.any(|word| ["esc", "Esc", "escape"].contains(&word))
        };
        footer.len() <= FOOTER_ROWS
            && !footer.iter().any(|row| is_rule(row))
            && rows[self.rows.end - 1..].iter().any(names_escape)
    }

    pub(crate) fn is_numbered(&self) -> bool {
        self.entries[0].number.is_some()
    }

    pub(crate) fn has_checkboxes(&self) -> bool {
        self.entries.first().is_some_and(|entry| without_checkbox(&entry.label) != entry.label)
    }

    /// `takes_digits` says whether an entry's number chooses it, or only the arrows and Enter do.
    pub(crate) fn dialog<'a>(
        &self,
        text: impl IntoIterator<Item = &'a &'a str>,
        takes_digits: bool,
    ) -> Dialog {
        let keys = |(index, entry): (usize, &Entry)| match entry.number {
            _ if entry.is_text_field => vec!["Escape".into()],
            // Once the mark has moved it may be in a field, where a digit is text.
            Some(digit @ 1..=9) if takes_digits && self.marked == 0 => vec![digit.to_string()],
            _ => {
                let arrow = if index < self.marked { "Up" } else { "Down" };
                let arrows = iter::repeat_n(arrow, index.abs_diff(self.marked));
                arrows.chain(["Enter"]).map(String::from).collect()
            }
        };
        Dialog {
            text: text_of(text),
            options: self.entries.iter().map(Entry::option).collect(),
            keys: self.entries.iter().enumerate().map(keys).collect(),
        }
    }
}

impl Entry {
    /// A gap of two spaces in `label` sets off a description.
    fn new(number: Option<usize>, label: &str, style: &ListStyle) -> Self {
        let parts: Vec<_> = label.split("  ").map(str::trim).filter(|it| !it.is_empty()).collect();
        let mut entry = Self { number, label: String::new(), is_text_field: false };
        entry.append(&parts.join(": "), style);
        entry
    }

    /// Adds the next row, which is a description or the rest of a wrapped label.
    fn continue_with(&mut self, text: &str, style: &ListStyle) {
        if !self.is_text_field {
            self.label += if text.starts_with(char::is_uppercase) { ": " } else { " " };
            self.append(text, style);
        }
    }

    fn append(&mut self, text: &str, style: &ListStyle) {
        self.label += text;
        let label = without_checkbox(&self.label);
        self.is_text_field = style.text_fields.iter().any(|field| label.starts_with(field));
    }

    fn option(&self) -> String {
        KEY_HINTS
            .iter()
            .find_map(|hint| self.label.strip_suffix(hint))
            .unwrap_or(&self.label)
            .into()
    }
}

fn split_number(row: &str) -> Option<(usize, &str)> {
    let (number, label) = row.trim_start().split_once(". ")?;
    Some((number.parse().ok()?, label))
}

fn without_checkbox(label: &str) -> &str {
    ["[ ] ", "[x] ", "[✔] "].iter().find_map(|it| label.strip_prefix(it)).unwrap_or(label)
}

/// Joins rows, without their borders, the empty rows and the indent that all rows share.
fn text_of<'a>(rows: impl IntoIterator<Item = &'a &'a str>) -> String {
    let without_sides = |row: &'a &'a str| match row.strip_prefix(" │") {
        Some(inside) => inside.trim_end_matches('│').trim_end(),
        None => row,
    };
    let is_text = |row: &&str| !row.chars().all(|c| " ─╌╭╮╰╯▲".contains(c));
    let rows: Vec<_> = rows.into_iter().map(without_sides).filter(is_text).collect();
    let shared = rows.iter().map(|row| indent(row)).min().unwrap_or(0);
    rows.iter().map(|row| &row[shared..]).collect::<Vec<_>>().join("\n")
}
