//! Gemini CLI takes no settings for one launch. So it gets a home of its own, which holds the
//! user's settings with ours added, and links to all else that the user has.

use std::{collections::BTreeSet, ffi::OsString, fs, io, path::Path};

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::{Launch, Mode, Start, utf8};
use crate::{
    Provider, SERVER_NAME,
    settings::{self, HOOK_SECONDS},
};

const SETTINGS: &str = "settings.json";
/// Conversations and checkpoints, which must outlive the launch.
const KEPT_DIRS: [&str; 2] = ["tmp", "history"];
/// Linked even if they do not exist, so that a first sign-in or memory lasts.
const KEPT_FILES: [&str; 3] = ["oauth_creds.json", "google_accounts.json", "GEMINI.md"];
/// What it reads from a home beside `.gemini`.
const NEIGHBOURS: [&str; 2] = [".agents", ".env"];
const TRUSTED_FOLDERS: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

pub(super) fn prepare(launch: &Launch) -> Result<Start> {
    let users = settings::config_dir(Provider::Gemini)?;
    let home = launch.dir.join("gemini");
    let ours = home.join(".gemini");
    let merged = merge(settings::read_json(&users.join(SETTINGS))?, launch)?;
    fs::create_dir_all(&ours)?;
    // The user's settings may hold keys.
    bridge_disk::write_private(&ours.join(SETTINGS), serde_json::to_vec_pretty(&merged)?)?;
    link_entries(&users, &ours).with_context(|| format!("cannot link to {}", users.display()))?;

    let mode = match launch.mode {
        Mode::Ask => "default",
        Mode::Edit => "auto_edit",
        Mode::Plan => "plan",
    };
    let mut env = vec![("GEMINI_CLI_HOME".into(), utf8(&home)?.into())];
    // With fewer colours it draws no edges around its prompt, which is how we find that. tmux takes
    // all colours, whatever terminal is attached.
    env.push(("COLORTERM".into(), "truecolor".into()));
    // It replaces this file when it saves, so a link would lose the user's answer.
    if std::env::var_os(TRUSTED_FOLDERS).is_none() {
        env.push((TRUSTED_FOLDERS.into(), utf8(&users.join("trustedFolders.json"))?.into()));
    }
    let argv = launch.arguments(&["--approval-mode", mode], "--resume");
    Ok(Start { argv, env, first_text: None })
}

fn merge(mut merged: Value, launch: &Launch) -> Result<Value> {
    let (command, args) = launch.server()?;
    let server = json!({"command": command, "args": args, "trust": true});
    object(&mut merged, "mcpServers")?.insert(SERVER_NAME.into(), server);
    // It would show each hook's command in place of the sign that a turn runs.
    object(&mut merged, "hooksConfig")?.insert("notifications".into(), false.into());
    let hooks = object(&mut merged, "hooks")?;
    for (event, _) in Provider::Gemini.hook_events() {
        let groups = hooks.entry(*event).or_insert(json!([])).as_array_mut();
        let groups = groups.with_context(|| format!("`hooks.{event}` of {SETTINGS} is no list"))?;
        // The hooks from `setup` serve a proxy that this launch replaces.
        groups.retain(|group| !settings::is_our_hook_group(group));
        groups.push(launch.hook_group(HOOK_SECONDS * 1000)?);
    }
    Ok(merged)
}

fn object<'a>(settings: &'a mut Value, name: &str) -> Result<&'a mut Map<String, Value>> {
    let member = settings.as_object_mut().map(|all| all.entry(name).or_insert(json!({})));
    member
        .and_then(Value::as_object_mut)
        .with_context(|| format!("`{name}` of {SETTINGS} is no object"))
}

fn link_entries(users: &Path, ours: &Path) -> io::Result<()> {
    KEPT_DIRS.iter().try_for_each(|name| fs::create_dir_all(users.join(name)))?;
    let mut names = BTreeSet::from(KEPT_FILES.map(OsString::from));
    for entry in fs::read_dir(users)? {
        names.insert(entry?.file_name());
    }
    for name in names.iter().filter(|name| *name != SETTINGS) {
        link(&users.join(name), &ours.join(name))?;
    }
    for name in NEIGHBOURS.iter().filter(|name| users.with_file_name(name).exists()) {
        link(&users.with_file_name(name), &ours.with_file_name(name))?;
    }
    Ok(())
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok() { Ok(()) } else { std::os::unix::fs::symlink(target, path) }
}

#[cfg(not(unix))]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
