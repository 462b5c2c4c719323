//! A task's log: what its runs said and did, as lines.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{Error, Time, input::Input, limits, vocabulary::vocabulary};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LogLine {
    /// The line's number, from 1. Where numbers are missing, a long log has lost lines.
    pub seq: i64,
    #[schema(value_type = String, format = DateTime)]
    pub time: Time,
    pub kind: LogKind,
    pub text: String,
}

vocabulary! {
    pub enum LogKind {
        /// What the agent said.
        Text = "text",
        /// A call of a tool.
        Tool = "tool",
        /// A tool's result, or a command's stdout.
        Output = "output",
        Stderr = "stderr",
        /// A request for permission, or what came of it.
        Approval = "approval",
        /// What the worker did, such as starting or resuming a run.
        Status = "status",
    }
}

/// A part of a log, oldest line first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LogPage {
    pub lines: Vec<LogLine>,
    pub count: usize,
    /// What to pass as `after`, while there are more.
    pub next: Option<i64>,
}

/// The reply to `task.log`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Logged {
    /// The number of the log's last line.
    pub last_seq: i64,
}

impl LogLine {
    /// The numbers of the lines that a log has lost by the time that it has reached line `last`.
    pub fn dropped(last: i64) -> std::ops::RangeInclusive<i64> {
        limits::LOG_HEAD_LINES + 1..=last - limits::LOG_TAIL_LINES
    }
}

impl Input for LogLine {
    fn read(value: Value) -> Result<Self, Error> {
        let line: Self = serde_json::from_value(value).map_err(|_| {
            Error::invalid_params("must each have a `seq`, a `time`, a known `kind` and a `text`")
        })?;
        if line.text.len() > limits::LOG_LINE_BYTES {
            let limit = limits::LOG_LINE_BYTES;
            return Err(Error::limit(format!("has a line over the limit of {limit} bytes")));
        }
        Ok(line)
    }

    fn schema() -> Value {
        json!({"type": "object"})
    }
}
