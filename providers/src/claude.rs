//! The Claude Code that started this process. Call nothing here unless the MCP client is Claude
//! Code: any other client that has these variables inherited them from an outer conversation.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{Provider, parent_process, settings::config_dir};

/// It goes stale at `/clear`, after which only hooks tell the new one.
pub fn session_id() -> Option<String> {
    env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| !id.is_empty())
}

/// Whether it is `claude -p`, which exits when its turn ends.
pub fn is_headless() -> bool {
    env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk-"))
}

/// The socket on which it takes messages from other programs.
pub fn inbox() -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os("CLAUDE_CODE_MESSAGING_SOCKET")?);
    // It is named after its process. One with another's number belongs to an outer conversation.
    let owner = path.file_stem()?.to_str()?.parse::<u32>().ok();
    (cfg!(unix) && owner.is_none_or(|pid| Some(pid) == parent_process())).then_some(path)
}

/// Starts a turn, or joins a running one. Nothing says whether the line was understood, and one
/// that equals a recent line is dropped.
#[cfg(unix)]
pub async fn send(inbox: &Path, text: &str) -> io::Result<()> {
    use serde_json::json;
    use tokio::io::AsyncWriteExt;
    let line = json!({"type": "user", "message": {"role": "user", "content": text}});
    let mut socket = tokio::net::UnixStream::connect(inbox).await?;
    socket.write_all(format!("{line}\n").as_bytes()).await?;
    socket.shutdown().await
}

#[cfg(not(unix))]
pub async fn send(_: &Path, _: &str) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Whether the user's `crossSessionInbound` setting lets other programs start turns.
pub fn takes_messages(project: &Path) -> bool {
    let in_project =
        ["settings.local.json", "settings.json"].map(|name| project.join(".claude").join(name));
    let of_user = user_settings();
    let setting = |file: PathBuf| Some(read(&file)?["crossSessionInbound"].as_str()?.to_owned());
    in_project.into_iter().chain(of_user).filter_map(setting).all(|value| value == "accept")
}

/// The file of the settings that hold in all the user's projects.
pub fn user_settings() -> Option<std::path::PathBuf> {
    config_dir(Provider::Claude).ok().map(|dir| dir.join("settings.json"))
}

/// Whether it is in a turn, by its own account. That covers a turn ended with Esc, for which no
/// hook runs.
pub fn is_in_turn() -> Option<bool> {
    let file =
        config_dir(Provider::Claude).ok()?.join(format!("sessions/{}.json", parent_process()?));
    Some(matches!(read(&file)?["status"].as_str()?, "busy" | "waiting"))
}

fn read(file: &Path) -> Option<Value> {
    let text = fs::read_to_string(file).ok()?;
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default())
        .ok()
}
