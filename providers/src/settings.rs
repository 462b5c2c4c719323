//! Wires a CLI to the proxy, in the user's own settings files: the server, the hooks, and
//! permission for our tools and no others. Everything else in those files, comments included, stays.

mod json;
mod toml;

use std::{
    env, fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::Context;
use serde_json::{Value, json};

use self::json::Document;
pub(crate) use self::toml::{PASSED_ON, inline_toml};
use crate::{Provider, SERVER_NAME, WORKER_URL, hooks::Moment};

/// Far more than a hook needs, and short enough that a stuck one is no disaster.
pub(crate) const HOOK_SECONDS: u64 = 10;
/// Claude Code kills a waiting hook after this. The end of every turn starts a new one.
const WAITING_HOOK_SECONDS: u64 = 7 * 24 * 60 * 60;

/// A change to one file. `None` is a file that does not exist.
pub struct Edit {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// What must change for the CLI to use the proxy at `proxy`, or with `None` to use it no more.
/// Nothing is written, and a file that does not parse is an error.
pub fn plan(provider: Provider, proxy: Option<&Path>) -> anyhow::Result<Vec<Edit>> {
    let dir = config_dir(provider)?;
    let proxy =
        proxy.map(|path| path.to_str().context("the proxy's path is not UTF-8")).transpose()?;
    let hooks = |document: &Document| {
        provider.hook_events().iter().try_for_each(|(event, moment)| {
            let ours = proxy.map(|proxy| hook_group(provider, proxy, *moment)).transpose()?;
            document.set_entry(&["hooks", event], is_our_hook_group, ours)
        })
    };
    let server = |document: &Document, extra: (&str, Value)| {
        let fields = proxy.map(|proxy| vec![("command", proxy.into()), extra]);
        document.set_server(&["mcpServers", SERVER_NAME], fields)
    };
    let edits = match provider {
        Provider::Claude => {
            let state = servers_file(provider)?;
            let rule = json!(format!("mcp__{SERVER_NAME}"));
            let permission = |document: &Document| {
                document.set_entry(
                    &["permissions", "allow"],
                    |it| *it == rule,
                    proxy.map(|_| rule.clone()),
                )
            };
            vec![
                edit(state, json::with(|document| server(document, ("type", "stdio".into()))))?,
                edit(
                    dir.join("settings.json"),
                    json::with(|it| permission(it).and_then(|()| hooks(it))),
                )?,
            ]
        }
        Provider::Codex => vec![
            edit(servers_file(provider)?, |text| toml::set_server(text, proxy))?,
            edit(dir.join("hooks.json"), json::with(hooks))?,
        ],
        Provider::Gemini => {
            let all = |document: &Document| {
                server(document, ("trust", true.into()))?;
                if proxy.is_some() {
                    let path = ["mcpServers", SERVER_NAME, "env"];
                    document.add_missing(&path, variables_for_gemini())?;
                }
                hooks(document)
            };
            vec![edit(servers_file(provider)?, json::with(all))?]
        }
    };
    Ok(edits.into_iter().filter(|edit| edit.before != edit.after).collect())
}

/// Whether the CLI's settings name the proxy at all. Settings that do not parse are an error only
/// if they mention it.
pub fn is_wired(provider: Provider) -> anyhow::Result<bool> {
    let servers = read(&servers_file(provider)?)?.unwrap_or_default();
    match plan(provider, None) {
        Err(_) if !servers.contains(SERVER_NAME) => Ok(false),
        removals => Ok(!removals?.is_empty()),
    }
}

/// The file that lists the user's MCP servers.
fn servers_file(provider: Provider) -> anyhow::Result<PathBuf> {
    let dir = config_dir(provider)?;
    let is_moved = || env::var_os("CLAUDE_CONFIG_DIR").is_some_and(|dir| !dir.is_empty());
    Ok(match provider {
        Provider::Claude if is_moved() => dir.join(".claude.json"),
        Provider::Claude => dir.with_extension("json"),
        Provider::Codex => dir.join("config.toml"),
        Provider::Gemini => dir.join("settings.json"),
    })
}

/// Gemini CLI keeps from a server each variable whose name or value looks secret, and in GitHub
/// Actions nearly all, unless the server's entry names it. The file holds only the names.
fn variables_for_gemini() -> impl Iterator<Item = (&'static str, Value)> {
    let is_ours = |name: &&str| !name.starts_with("XDG_") && !name.starts_with("CODEX_");
    let names = PASSED_ON.iter().copied().filter(is_ours).chain([WORKER_URL]);
    names.map(|name| (name, format!("${{{name}:-}}").into()))
}

/// Whether the user has been through Codex's review of new hooks, before which it runs none.
pub fn codex_hooks_are_reviewed() -> anyhow::Result<bool> {
    let text = read(&config_dir(Provider::Codex)?.join("config.toml"))?.unwrap_or_default();
    Ok(text.contains("trusted_hash"))
}

impl Edit {
    /// Replaces the file at one stroke. It keeps its mode, and a link to it stays a link.
    pub fn apply(&self) -> anyhow::Result<()> {
        let apply = || {
            anyhow::ensure!(
                read(&self.path)? == self.before,
                "it changed meanwhile; run this again"
            );
            let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
            let Some(text) = &self.after else { return Ok(fs::remove_file(path)?) };
            fs::create_dir_all(path.parent().context("it is no file")?)?;
            Ok(bridge_disk::write_keeping_mode(&path, text)?)
        };
        apply().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

pub(crate) fn config_dir(provider: Provider) -> anyhow::Result<PathBuf> {
    let moved = |name| env::var_os(name).filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let home = env::home_dir;
    let dir = match provider {
        Provider::Claude => moved("CLAUDE_CONFIG_DIR").or_else(|| Some(home()?.join(".claude"))),
        Provider::Codex => moved("CODEX_HOME").or_else(|| Some(home()?.join(".codex"))),
        Provider::Gemini => moved("GEMINI_CLI_HOME").or_else(home).map(|dir| dir.join(".gemini")),
    };
    dir.context("there is no home directory")
}

/// A file that is missing or empty is read as `{}`.
pub(crate) fn read_json(path: &Path) -> anyhow::Result<Value> {
    let parse = || json::parse(read(path)?.unwrap_or_default().trim_start_matches('\u{feff}'));
    let root = parse().with_context(|| format!("cannot read {}", path.display()))?;
    Ok(root.value().and_then(|it| it.to_serde_value()).unwrap_or(json!({})))
}

/// The same for TOML.
pub(crate) fn read_toml(path: &Path) -> anyhow::Result<Value> {
    let parse = || toml::to_json(&read(path)?.unwrap_or_default());
    parse().with_context(|| format!("cannot read {}", path.display()))
}

/// `change` gets the text without its byte-order mark and carriage returns, which are put back.
fn edit(
    path: PathBuf,
    change: impl FnOnce(&str) -> anyhow::Result<String>,
) -> anyhow::Result<Edit> {
    let plan = || {
        let before = read(&path)?;
        let raw = before.as_deref().unwrap_or_default();
        let (mark, body) = raw.split_at(if raw.starts_with('\u{feff}') { 3 } else { 0 });
        let plain = body.replace("\r\n", "\n");
        let after = match change(&plain)? {
            same if same == plain => before.clone(),
            // Nothing but our own entries was in it. A link is the user's making, though.
            empty
                if ["", "{}"].contains(&&*empty.replace(char::is_whitespace, ""))
                    && !path.is_symlink() =>
            {
                None
            }
            changed if body.contains("\r\n") => {
                Some(format!("{mark}{}", changed.replace('\n', "\r\n")))
            }
            changed => Some(format!("{mark}{changed}")),
        };
        anyhow::Ok((before, after))
    };
    let (before, after) =
        plan().with_context(|| format!("{} was left untouched", path.display()))?;
    Ok(Edit { path, before, after })
}

pub(crate) fn read(path: &Path) -> anyhow::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        text => Ok(Some(text?)),
    }
}

fn hook_group(provider: Provider, proxy: &str, moment: Moment) -> anyhow::Result<Value> {
    // With `exec` the hook is the CLI's own child, as the MCP server is. That is how it finds it.
    let command = format!("exec {} hook {}", shlex::try_quote(proxy)?, provider.program());
    let timeout = if provider == Provider::Gemini { HOOK_SECONDS * 1000 } else { HOOK_SECONDS };
    let mut hooks = vec![json!({"type": "command", "command": command, "timeout": timeout})];
    if provider == Provider::Claude
        && matches!(moment, Moment::ConversationStarted | Moment::TurnEnded)
    {
        let command = format!("{command} --wait");
        hooks.push(json!({"type": "command", "command": command, "asyncRewake": true, "timeout": WAITING_HOOK_SECONDS}));
    }
    Ok(json!({"hooks": hooks}))
}

/// A group to which the user has added a hook of their own is theirs.
pub(crate) fn is_our_hook_group(group: &Value) -> bool {
    let is_ours = |hook: &Value| {
        hook["command"]
            .as_str()
            .is_some_and(|it| it.contains("agent-bridge-proxy") && it.contains(" hook "))
    };
    group["hooks"].as_array().is_some_and(|hooks| !hooks.is_empty() && hooks.iter().all(is_ours))
}
