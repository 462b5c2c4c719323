//! Ids. Each is the integer key of its row, written as a letter and a few base-32 digits.

use std::{borrow::Cow, fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Value, json};
use utoipa::openapi::{RefOr, schema::Schema};

use crate::{
    Error,
    input::{self, Input},
    words::quoted,
};

/// Crockford's alphabet, which has no letter that is easily taken for another.
const DIGITS: &str = "0123456789abcdefghjkmnpqrstvwxyz";

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident = $prefix:literal, or $unknown:expr;)+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&encode($prefix, self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            /// Ids are opaque to callers, so a malformed one is simply one that does not exist.
            fn from_str(text: &str) -> Result<Self, Error> {
                decode($prefix, text).map(Self).ok_or_else(|| $unknown(quoted(text)))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&encode($prefix, self.0))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Cow::<str>::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }

        impl Input for $name {
            fn read(value: Value) -> Result<Self, Error> {
                input::string(value)?.parse()
            }

            fn schema() -> Value {
                json!({"type": "string"})
            }
        }

        impl utoipa::PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                <String as utoipa::PartialSchema>::schema()
            }
        }

        impl utoipa::ToSchema for $name {}
    )+};
}

ids! {
    AgentId = "a-", or Error::no_agent;
    TaskId = "t-", or Error::task_not_found;
    FileId = "f-", or Error::file_not_found;
    MessageId = "m-", or |id| Error::invalid_params(format!("There is no message {id}."));
}

fn encode(prefix: &str, key: i64) -> String {
    let digit = |place: u32| DIGITS.as_bytes()[(key >> (5 * place)) as usize % 32] as char;
    let places = key.max(1).ilog(32) + 1;
    let mut text = String::with_capacity(16) + prefix;
    text.extend((0..places).rev().map(digit));
    text
}

fn decode(prefix: &str, text: &str) -> Option<i64> {
    let (head, digits) = text.trim().split_at_checked(prefix.len())?;
    if !head.eq_ignore_ascii_case(prefix) || digits.is_empty() {
        return None;
    }
    digits.chars().try_fold(0_i64, |key, digit| {
        Some(key.checked_mul(32)? + DIGITS.find(digit.to_ascii_lowercase())? as i64)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn an_id_reads_back_in_any_case() {
        for key in [0, 1, 31, 32, 1 << 20, i64::MAX] {
            let text = TaskId(key).to_string();
            assert_eq!(text.parse(), Ok(TaskId(key)));
            assert_eq!(format!(" {} ", text.to_uppercase()).parse(), Ok(TaskId(key)));
        }
    }

    #[test]
    fn a_malformed_id_is_not_found() {
        for text in ["", "t-", "a-1", "t-zzzzzzzzzzzzzzzz", "t-é", "é", "t--1"] {
            assert_eq!(text.parse::<TaskId>().unwrap_err().kind, ErrorKind::TaskNotFound, "{text}");
        }
    }
}
