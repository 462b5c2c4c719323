//! Reading a CLI's settings, and writing the proxy into them: the server, the hooks, and permission for
//! our tools and no others. Everything else in the user's files stays, comments included.

pub(crate) mod json;
pub(crate) mod toml;

use std::{
    env, fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

/// The variables that the proxy reads. Some CLIs hide them from an MCP server unless its entry
/// names them.
pub(crate) const PROXY_VARIABLES: &[&str] = &[
    "BRIDGE_URL",
    "BRIDGE_TOKEN",
    "BRIDGE_TLS_CA",
    "BRIDGE_TLS_PIN",
    "BRIDGE_DATA_DIR",
    "BRIDGE_AGENT_NAME",
    "BRIDGE_PROJECT",
    "BRIDGE_SKILLS",
    "BRIDGE_ALLOW_FROM",
    "BRIDGE_WAKE",
    "BRIDGE_WAKES_PER_HOUR",
    "BRIDGE_WAKE_RETRY",
    "BRIDGE_OUTAGE_WAIT",
    "DEFAULT_OUTPUT_DIR",
    "LLM_ENABLED",
    "LLM_PROVIDER",
    "LLM_MODEL",
    "LLM_BASE_URL",
    "LLM_API_KEY",
    "DASHSCOPE_API_KEY",
    "DASHSCOPE_MODEL_NAME",
    "MOONSHOT_API_KEY",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
];
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A CLI whose settings `setup` can edit and `doctor` can check.
pub(crate) trait Setup: Sync {
    /// The file that lists the user's MCP servers.
    fn servers_file(&self) -> Result<PathBuf>;

    /// Each settings file as it must be for the CLI to use `proxy`, or with `None` to use it no more.
    fn plan(&self, proxy: Option<&str>, remote_approvals: bool) -> Result<Vec<Edit>>;

    /// What the user should know once the edits are made.
    fn advice(&self) -> Option<&'static str> {
        None
    }

    /// How a conversation in `project` would be woken, or what stands in the way.
    fn check_waking(&self, project: &Path) -> Finding;
}

/// A line of `doctor`'s report.
pub enum Finding {
    Pass(&'static str),
    Note(&'static str),
    Fail { problem: &'static str, fix: &'static str },
}

/// A change to one file. `None` stands for a file that does not exist.
pub struct Edit {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Edit {
    /// Replaces the file atomically. The file keeps its mode, and a link to it stays a link.
    pub fn apply(&self) -> Result<()> {
        self.write().with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// `change` gets the file's text without its byte-order mark and carriage returns, which are
    /// put back.
    pub(crate) fn plan(path: PathBuf, change: impl FnOnce(&str) -> Result<String>) -> Result<Self> {
        let untouched = || format!("{} was left untouched", path.display());
        let before = read_exactly(&path).with_context(untouched)?;
        let raw = before.as_deref().unwrap_or_default();
        let body = raw.strip_prefix(BYTE_ORDER_MARK).unwrap_or(raw);
        let mark = &raw[..raw.len() - body.len()];
        let plain = body.replace("\r\n", "\n");
        let changed = change(&plain).with_context(untouched)?;

        let is_empty = ["", "{}"].contains(&&*changed.replace(char::is_whitespace, ""));
        let after = if changed == plain {
            before.clone()
        } else if is_empty && !path.is_symlink() {
            // The file held only our own entries. A link stays, because the user made it.
            None
        } else if body.contains("\r\n") {
            Some(format!("{mark}{}", changed.replace('\n', "\r\n")))
        } else {
            Some(format!("{mark}{changed}"))
        };
        Ok(Self { path, before, after })
    }

    fn write(&self) -> Result<()> {
        ensure!(read_exactly(&self.path)? == self.before, "it changed meanwhile; run this again");
        let path = bridge_disk::canonical(&self.path).unwrap_or_else(|_| self.path.clone());
        let Some(text) = &self.after else { return Ok(fs::remove_file(path)?) };
        fs::create_dir_all(path.parent().context("it is no file")?)?;
        Ok(bridge_disk::write_keeping_mode(&path, text)?)
    }
}

/// The directory that a variable names, unless the variable is unset or empty.
pub(crate) fn dir_from(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|dir| !dir.is_empty()).map(PathBuf::from)
}

pub(crate) fn home_dir() -> Result<PathBuf> {
    env::home_dir().context("there is no home directory")
}

/// A file that is missing is read as empty.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let bytes = unless_missing(fs::read(path))?.unwrap_or_default();
    Ok(bridge_text::decode(&bytes).into_owned())
}

/// A file that is missing or empty is read as `{}`.
pub(crate) fn read_json(path: &Path) -> Result<Value> {
    let parse = || json::parse(&read_text(path)?);
    let root = parse().with_context(|| format!("cannot read {}", path.display()))?;
    Ok(root.value().and_then(|it| it.to_serde_value()).unwrap_or(json!({})))
}

/// Reads TOML into JSON's types. A file that is missing or empty is read as `{}`.
pub(crate) fn read_toml(path: &Path) -> Result<Value> {
    let parse = || toml::to_json(&read_text(path)?);
    parse().with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a file that will be written back, so no byte of it may be dropped or replaced.
fn read_exactly(path: &Path) -> io::Result<Option<String>> {
    unless_missing(fs::read_to_string(path))
}

fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}
