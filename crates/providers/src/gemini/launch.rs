//! Launches Gemini CLI in a terminal. It takes no settings for one launch, so it gets a home of its own,
//! which holds the user's settings with ours added, and links to all else that the user has.

use std::{collections::BTreeSet, ffi::OsString, fs, io, path::Path};

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::{
    Gemini,
    hooks::{EVENTS, TIMEOUT_MILLISECONDS},
    settings::{HOME_VARIABLE, SETTINGS, config_dir, read_user_settings},
};
use crate::{
    SERVER_NAME, hooks,
    terminal::{Launch, LaunchCommand, Mode, Terminal, launch::utf8},
};

/// The folders of conversations and checkpoints, which must outlive the launch.
const KEPT_DIRS: [&str; 2] = ["tmp", "history"];
/// These files are linked even if they do not exist, so that a first sign-in or memory lasts.
const KEPT_FILES: [&str; 3] = ["oauth_creds.json", "google_accounts.json", "GEMINI.md"];
/// What Gemini CLI reads from a home beside `.gemini`.
const NEIGHBOURS: [&str; 2] = [".agents", ".env"];
const TRUSTED_FOLDERS: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

impl Terminal for Gemini {
    fn prepare(&self, launch: &Launch) -> Result<LaunchCommand> {
        let users = config_dir()?;
        let home = launch.dir.join("gemini");
        let ours = home.join(".gemini");
        let merged = merge(read_user_settings()?, launch)?;
        fs::create_dir_all(&ours)?;
        // The user's settings may hold keys.
        bridge_disk::write_private(&ours.join(SETTINGS), serde_json::to_vec_pretty(&merged)?)?;
        link_entries(&users, &ours)
            .with_context(|| format!("cannot link to {}", users.display()))?;

        let mode = match launch.mode {
            Mode::Ask => "default",
            Mode::Edit => "auto_edit",
            Mode::Plan => "plan",
        };
        let mut env = vec![(HOME_VARIABLE.into(), utf8(&home)?.into())];
        // With fewer colours Gemini CLI draws no rules around its prompt, by which we find the prompt.
        // tmux takes all colours, whatever terminal is attached.
        env.push(("COLORTERM".into(), "truecolor".into()));
        // Gemini CLI replaces this file when it saves, so a link would lose the user's answer.
        if std::env::var_os(TRUSTED_FOLDERS).is_none() {
            env.push((TRUSTED_FOLDERS.into(), utf8(&users.join("trustedFolders.json"))?.into()));
        }
        let argv = launch.arguments(&["--approval-mode", mode], "--resume");
        Ok(LaunchCommand { argv, env, first_text: None })
    }
}

fn merge(mut merged: Value, launch: &Launch) -> Result<Value> {
    let (command, args) = launch.server()?;
    let server = json!({"command": command, "args": args, "trust": true});
    object(&mut merged, "mcpServers")?.insert(SERVER_NAME.into(), server);
    // Gemini CLI would show each hook's command in place of the sign that a turn runs.
    object(&mut merged, "hooksConfig")?.insert("notifications".into(), false.into());
    let hooks = object(&mut merged, "hooks")?;
    for (event, _) in EVENTS {
        let groups = hooks.entry(*event).or_insert(json!([])).as_array_mut();
        let groups = groups.with_context(|| format!("`hooks.{event}` of {SETTINGS} is no list"))?;
        // The hooks from `setup` serve a proxy that this launch replaces.
        groups.retain(|group| !hooks::is_our_group(group));
        groups.push(launch.hook_group(TIMEOUT_MILLISECONDS)?);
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
