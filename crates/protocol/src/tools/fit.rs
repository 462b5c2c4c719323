//! Cuts JSON objects down to a size, in ways that leave the rest within reach.
//!
//! The long fields of an object (its result, then its description, then any other as JSON text)
//! count as one text. An offset is a number of characters into that text.

use serde_json::{Map, Value};

use crate::{Task, input::into_text};

/// A field of at most this size is always shown whole.
const SHORT_CHARS: usize = 1_200;
const PREVIEW_CHARS: usize = 200;

/// The size of a value's JSON in UTF-16 units, which is how the clients written in JavaScript count.
pub fn size(value: &Value) -> usize {
    crate::to_json(value).encode_utf16().count()
}

/// Drops the first `offset` characters of a task's long text.
pub fn skip_text(task: &mut Task, mut offset: usize) {
    for text in task.result.iter_mut().chain([&mut task.description]) {
        if offset > 0 && text.chars().map(escaped_size).sum::<usize>() + 2 > SHORT_CHARS {
            let length = text.chars().count();
            *text = text.chars().skip(offset).collect::<String>().into();
            offset = offset.saturating_sub(length);
        }
    }
}

/// Keeps as much of the long text from `offset` on as fits in `budget`, and returns the offset of
/// what is left, if anything is.
pub(super) fn page(value: &mut Value, offset: usize, budget: usize) -> Option<usize> {
    if offset == 0 && size(value) <= budget {
        return None;
    }
    let texts = take_long_fields(value.as_object_mut()?);
    let mut room = budget.saturating_sub(size(value));
    let (mut position, mut next) = (0, None);
    for (field, text) in texts {
        let mut piece = String::new();
        for character in text.chars() {
            if position >= offset {
                let Some(left) = room.checked_sub(escaped_size(character)) else {
                    next = Some(position);
                    break;
                };
                room = left;
                piece.push(character);
            }
            position += 1;
        }
        value[field] = piece.into();
        if next.is_some() {
            break;
        }
    }
    next
}

/// Shortens each long field to its first lines.
pub(super) fn preview(value: &mut Value) {
    let Some(object) = value.as_object_mut() else { return };
    for (field, text) in take_long_fields(object) {
        object[&field] = bridge_text::shorten(&text, PREVIEW_CHARS).into();
    }
}

/// Takes the long fields out, in reading order, and leaves "" in their places.
fn take_long_fields(object: &mut Map<String, Value>) -> Vec<(String, String)> {
    let mut texts: Vec<_> = object
        .iter_mut()
        .filter(|(_, value)| size(value) > SHORT_CHARS)
        .map(|(field, value)| (field.clone(), into_text(std::mem::replace(value, "".into()))))
        .collect();
    texts.sort_by_key(|(field, _)| (field != "result", field != "description"));
    texts
}

fn escaped_size(character: char) -> usize {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => 2,
        '\0'..='\u{1f}' => 6,
        _ => character.len_utf16(),
    }
}
