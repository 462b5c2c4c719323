//! Files. A task carries only their descriptions; the bytes go through `/api/files`.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{
    Error, FileId,
    input::{self, Input},
    words::quoted,
};

/// What most file systems allow, less room for a prefix that tells two of one name apart.
const NAME_BYTES: usize = 230;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct File {
    pub id: FileId,
    pub name: String,
    /// In bytes.
    pub size: u64,
    /// In lower-case hexadecimal.
    pub sha256: String,
    /// On a task, who attached it, written like a note's `from`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

/// A name that stays inside whichever folder it is joined to.
#[derive(Clone, Debug, Serialize)]
pub struct FileName(String);

impl FileName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for FileName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        if name.len() > NAME_BYTES {
            return Err(Error::limit(format!("is over the limit of {NAME_BYTES} bytes")));
        }
        let is_dots = name.chars().all(|c| c == '.' || c == ' ');
        if is_dots || name.contains(|c: char| c == '/' || c == '\\' || c.is_control()) {
            let name = quoted(name);
            return Err(Error::invalid_params(format!(
                "must be a file's name, with no path, not {name}"
            )));
        }
        Ok(Self(name.into()))
    }
}

impl Input for FileName {
    fn read(value: Value) -> Result<Self, Error> {
        input::string(value)?.parse()
    }

    fn schema() -> Value {
        json!({"type": "string"})
    }

    fn bounds() -> Value {
        let other = r"/\\\x00-\x1f\x7f-\x9f";
        json!({"maxLength": NAME_BYTES, "pattern": format!("^[. ]*[^. {other}][^{other}]*$")})
    }
}
