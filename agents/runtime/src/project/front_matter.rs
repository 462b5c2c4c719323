//! The keys in the front matter of a skill, a subagent, a command or a hook file.

use std::path::Path;

use bridge_text::front_matter::Document;
use indexmap::IndexMap;
use serde::{Deserialize, de::IgnoredAny};

use crate::{disk::read_text, permissions::Mode, spelling};

/// The keys that restrict. Their values are never guessed at, and their misspelling is an error.
const RESTRICTING_KEYS: [&str; 9] = [
    "tools",
    "disallowedTools",
    "disallowed-tools",
    "disable-model-invocation",
    "user-invocable",
    "permissionMode",
    "maxTurns",
    "hooks",
    "isolation",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct FrontMatter {
    pub(super) name: Option<String>,
    pub(super) description: Option<String>,
    pub(super) when_to_use: Option<String>,
    pub(super) tags: Option<List>,
    pub(super) model: Option<String>,
    pub(super) tools: Option<List>,
    #[serde(rename = "disallowedTools", alias = "disallowed-tools")]
    pub(super) disallowed_tools: Option<List>,
    #[serde(rename = "disable-model-invocation")]
    pub(super) disable_model_invocation: Option<Flag>,
    #[serde(rename = "user-invocable")]
    pub(super) user_invocable: Option<Flag>,
    #[serde(rename = "permissionMode")]
    pub(super) permission_mode: Option<Mode>,
    #[serde(rename = "maxTurns")]
    pub(super) max_turns: Option<usize>,
    pub(super) hooks: Option<IndexMap<String, IgnoredAny>>,
    pub(super) isolation: Option<String>,
    pub(super) context: Option<String>,
    pub(super) agent: Option<String>,
    pub(super) events: Option<List>,
    pub(super) matcher: Option<String>,
    pub(super) timeout: Option<f64>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a list, or names separated by commas")]
pub(super) enum List {
    Items(Vec<String>),
    Commas(String),
}

/// Yes or no, in quotes or not.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Flag(pub(super) bool);

/// Returns the front matter and the body.
pub(super) fn read(path: &Path) -> anyhow::Result<(FrontMatter, String)> {
    let text = read_text(path)?;
    let document = Document::split(&text)?;
    for key in document.keys() {
        spelling::check(key, RESTRICTING_KEYS)?;
    }
    Ok((document.fields(&RESTRICTING_KEYS)?, document.body))
}

impl TryFrom<String> for Flag {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match &*text.to_lowercase() {
            "true" | "yes" | "on" | "1" => Ok(Self(true)),
            "false" | "no" | "off" | "0" => Ok(Self(false)),
            _ => Err(format!("{text} is neither true nor false")),
        }
    }
}

impl From<List> for Vec<String> {
    fn from(list: List) -> Self {
        match list {
            List::Items(items) => items,
            List::Commas(text) => {
                text.split(',').map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect()
            }
        }
    }
}
