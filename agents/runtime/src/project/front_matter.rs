//! Markdown that may begin with YAML between two lines of dashes.

use std::path::Path;

use anyhow::{Context, anyhow};
use indexmap::IndexMap;
use serde::{Deserialize, de::IgnoredAny};

use crate::{permissions::Mode, spelling, text};

/// The keys that restrict. Their values are never guessed at, and their misspelling is an error.
const GUARDS: [&str; 9] = [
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
    let text = text::read(path)?;
    let lines: Vec<_> = text.trim_start().lines().collect();
    let is_fence = |line: &&str| line.trim_end() == "---";
    if !lines.first().is_some_and(is_fence) {
        return Ok((FrontMatter::default(), text.trim().into()));
    }
    let end =
        1 + lines[1..].iter().position(is_fence).context("its front matter has no closing ---")?;
    let mut yaml = String::new();
    for entry in lines[1..end].chunk_by(|_, next| key_of(next).is_none()) {
        yaml += &mended(entry)?;
        yaml.push('\n');
    }
    let front = parse(&yaml)
        .map_err(|error| anyhow!("its front matter is broken: {}", error.without_snippet()))?;
    Ok((front.unwrap_or_default(), lines[end + 1..].join("\n").trim().into()))
}

fn parse(yaml: &str) -> Result<Option<FrontMatter>, Box<serde_saphyr::Error>> {
    // The line of dashes keeps an error's line number that of the file.
    Ok(serde_saphyr::from_str(&format!("---\n{yaml}"))?)
}

/// The key of a line that begins an entry.
fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(':')?;
    let is_plain = key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    (is_plain && key.starts_with(char::is_alphabetic)).then_some(key)
}

/// People write prose that is no YAML, such as `Use when: red` or `[beta] x`, and Claude Code takes
/// it. So the value of an entry that cannot be read is put in quotes.
fn mended(entry: &[&str]) -> anyhow::Result<String> {
    let text = entry.join("\n");
    let Some(key) = key_of(entry[0]) else { return Ok(text) };
    spelling::check(key, GUARDS)?;
    if GUARDS.contains(&key) || parse(&text).is_ok() {
        return Ok(text);
    }
    let prose: Vec<_> = text[key.len() + 1..].split_whitespace().collect();
    Ok(format!("{key}: {}", serde_json::json!(prose.join(" "))))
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
