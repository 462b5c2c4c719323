//! How values are written to columns and read back.

use std::str::FromStr;

use bridge_core::ConnectionId;
use bridge_protocol::{AgentId, FileId, MessageId, TaskId, Time};
use serde::{Serialize, de::DeserializeOwned};
use uuid::Uuid;

use super::{Result, error::damaged};
use crate::error::ServerError;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Value {
    Null,
    Integer(i64),
    Text(String),
    Blob(Vec<u8>),
}

/// Builds an array of values from expressions of different types.
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        [$($crate::store::value::Value::from($value)),*]
    };
}
pub(super) use values;

macro_rules! conversions {
    ($($type:ty => |$it:ident| $value:expr;)+) => {$(
        impl From<$type> for Value {
            fn from($it: $type) -> Self {
                $value
            }
        }
    )+};
}

conversions! {
    i64 => |it| Self::Integer(it);
    usize => |it| Self::Integer(it as i64);
    bool => |it| Self::Integer(it.into());
    Time => |it| Self::Integer(it.timestamp_millis());
    AgentId => |it| Self::Integer(it.0);
    TaskId => |it| Self::Integer(it.0);
    FileId => |it| Self::Integer(it.0);
    MessageId => |it| Self::Integer(it.0);
    &str => |it| Self::Text(it.into());
    String => |it| Self::Text(it);
    &[u8] => |it| Self::Blob(it.into());
    Uuid => |it| Self::Blob(it.into());
    ConnectionId => |it| it.0.into();
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

pub(super) fn json(record: &impl Serialize) -> Value {
    Value::Text(crate::to_json(record))
}

/// One row of a result. Its methods take the index of a column.
#[derive(Clone)]
pub(super) struct Row(pub(super) Vec<Value>);

impl Row {
    /// The row's rough size in bytes.
    pub(super) fn size(&self) -> usize {
        (0..self.0.len())
            .map(|column| size_of::<Value>() + self.text_or_bytes(column).map_or(0, <[u8]>::len))
            .sum()
    }

    pub(super) fn is_null(&self, column: usize) -> bool {
        self.0[column] == Value::Null
    }

    pub(super) fn integer(&self, column: usize) -> Result<i64> {
        match self.0[column] {
            Value::Integer(number) => Ok(number),
            Value::Null | Value::Text(_) | Value::Blob(_) => Err(unexpected("a number")),
        }
    }

    pub(super) fn bytes(&self, column: usize) -> Result<&[u8]> {
        self.text_or_bytes(column).ok_or_else(|| unexpected("text or bytes"))
    }

    pub(super) fn text(&self, column: usize) -> Result<&str> {
        if let Value::Text(text) = &self.0[column] {
            return Ok(text);
        }
        str::from_utf8(self.bytes(column)?).map_err(|_| unexpected("text"))
    }

    pub(super) fn optional_text(&self, column: usize) -> Result<Option<String>> {
        (!self.is_null(column)).then(|| self.text(column).map(Into::into)).transpose()
    }

    /// Reads an enum that is stored as its word.
    pub(super) fn word<T: FromStr>(&self, column: usize) -> Result<T> {
        self.text(column)?.parse().map_err(|_| unexpected("a known word"))
    }

    pub(super) fn time(&self, column: usize) -> Result<Time> {
        Time::from_timestamp_millis(self.integer(column)?).ok_or_else(|| unexpected("a time"))
    }

    pub(super) fn uuid(&self, column: usize) -> Result<Uuid> {
        Uuid::from_slice(self.bytes(column)?).map_err(|_| unexpected("a UUID"))
    }

    /// Parses the JSON in the last column.
    pub(super) fn record<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_str(self.text(self.0.len() - 1)?)
            .map_err(|error| unexpected(&format!("a record ({error})")))
    }

    fn text_or_bytes(&self, column: usize) -> Option<&[u8]> {
        match &self.0[column] {
            Value::Text(text) => Some(text.as_bytes()),
            Value::Blob(bytes) => Some(bytes),
            Value::Null | Value::Integer(_) => None,
        }
    }
}

fn unexpected(expected: &str) -> ServerError {
    damaged(format_args!("a column does not hold {expected}"))
}
