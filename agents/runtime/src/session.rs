//! How a conversation is named: its id, and its title.

use std::{fmt, str::FromStr};

use bridge_protocol::Time;
use serde::{Deserialize, Serialize};

const MAX_ID_LENGTH: usize = 64;
const MAX_TITLE_CHARS: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SessionId(String);

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub session_id: SessionId,
    pub updated_at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// A question or a permission request is open.
    #[serde(default)]
    pub waiting: bool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum InUse {
    #[error("the conversation {0} is open in another process; use another session id")]
    Open(SessionId),
    #[cfg(feature = "mongodb")]
    #[error("the conversation {0} is in a turn in another process; wait for its end")]
    InTurn(SessionId),
}

/// The beginning of a text, on one line.
pub(crate) fn title_from(text: &str) -> String {
    let line = text.split_whitespace().take(MAX_TITLE_CHARS).collect::<Vec<_>>().join(" ");
    bridge_text::shorten(&line, MAX_TITLE_CHARS).into()
}

impl SessionId {
    /// The caller must pass a `prefix` that is valid in an id.
    pub fn random(prefix: &str) -> Self {
        Self(format!("{prefix}-{:.12}", uuid::Uuid::new_v4().simple().to_string()))
    }

    /// A new id for the conversation of a pipeline's step.
    pub(crate) fn for_step() -> Self {
        Self::random("step")
    }

    pub(crate) fn is_for_step(&self) -> bool {
        self.0.strip_prefix("step-").is_some_and(|it| it.len() == 12 && hex::decode(it).is_ok())
    }
}

impl Default for SessionId {
    fn default() -> Self {
        Self("default".into())
    }
}

impl TryFrom<String> for SessionId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if !is_plain || !(1..=MAX_ID_LENGTH).contains(&id.len()) {
            return Err(format!(
                "a session id is 1 to {MAX_ID_LENGTH} letters, digits, `-` and `_`"
            ));
        }
        Ok(Self(id))
    }
}

impl FromStr for SessionId {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        id.to_owned().try_into()
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
