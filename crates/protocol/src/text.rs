//! Texts that have passed their limit. A text over it is refused, never cut.

use std::{fmt, ops::Deref, str::FromStr, sync::Arc};

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Error,
    input::{self, Input},
    limits,
};

/// The checks below as patterns, for the OpenAPI document.
const NOT_BLANK: &str = r"[^\s\x85]";
const ONE_LINE: &str = r"^[^\x00-\x1f\x7f-\x9f]*[^\s\x00-\x1f\x7f-\x9f][^\x00-\x1f\x7f-\x9f]*$";

macro_rules! texts {
    ($($(#[$meta:meta])* $name:ident: $check:ident from $read:path, up to $length:path $(, matching $pattern:path)?;)+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Serialize)]
        pub struct $name(Arc<str>);

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                $check(text).map(|text| Self(text.into()))
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl From<$name> for Arc<str> {
            fn from(text: $name) -> Self {
                text.0
            }
        }

        impl Input for $name {
            fn read(value: Value) -> Result<Self, Error> {
                $read(value)?.parse()
            }

            fn schema() -> Value {
                json!({"type": "string"})
            }

            fn bounds() -> Value {
                json!({"maxLength": $length $(, "pattern": $pattern)?})
            }
        }
    )+};
}

texts! {
    /// The name of an agent, a project or a skill: one trimmed line.
    Name: name from input::string, up to limits::NAME_CHARS, matching ONE_LINE;
    /// A short text, such as a task's title.
    Title: title from input::string, up to limits::TITLE_CHARS, matching NOT_BLANK;
    /// A message or a note.
    Remark: remark from input::prose, up to limits::REMARK_CHARS, matching NOT_BLANK;
    /// A description or a result.
    Text: text from input::prose, up to limits::TEXT_BYTES;
}

impl Name {
    /// The nearest valid name to something found on a machine, such as a folder's name.
    pub fn nearest(text: &str) -> Option<Self> {
        let printable = text.chars().filter(|c| !c.is_control());
        printable.take(limits::NAME_CHARS).collect::<String>().parse().ok()
    }
}

fn name(text: &str) -> Result<&str, Error> {
    let name = within_chars(not_blank(text)?.trim(), limits::NAME_CHARS)?;
    if name.contains(char::is_control) {
        return Err(Error::invalid_params("must be one line without control characters"));
    }
    Ok(name)
}

fn title(text: &str) -> Result<&str, Error> {
    within_chars(not_blank(text)?, limits::TITLE_CHARS)
}

fn remark(text: &str) -> Result<&str, Error> {
    within_chars(not_blank(text)?, limits::REMARK_CHARS)
}

fn text(text: &str) -> Result<&str, Error> {
    if text.len() > limits::TEXT_BYTES {
        let (size, mib) = (text.len(), limits::TEXT_BYTES >> 20);
        return Err(Error::limit(format!("has {size} bytes; the limit is {mib} MiB")));
    }
    Ok(text)
}

fn not_blank(text: &str) -> Result<&str, Error> {
    if text.trim().is_empty() { Err(Error::invalid_params("must not be blank")) } else { Ok(text) }
}

fn within_chars(text: &str, limit: usize) -> Result<&str, Error> {
    match text.chars().count() {
        size if size > limit => {
            Err(Error::limit(format!("has {size} characters; the limit is {limit}")))
        }
        _ => Ok(text),
    }
}
