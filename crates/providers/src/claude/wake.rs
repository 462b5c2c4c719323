//! Claude Code as a proxy's client. It is woken through its inbox socket, or else by a waiting hook.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;

use super::{Claude, PROGRAM, hooks, settings};
use crate::{
    driver::Approval,
    hooks::{Event, EventNames, Payload},
    mcp_client::{McpClient, WakeRoute},
    parent::{self, ParentProcess},
};

/// The socket on which Claude Code takes messages from other programs.
struct Inbox(PathBuf);

impl McpClient for Claude {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn hook_events(&self) -> EventNames {
        hooks::EVENTS
    }

    fn event_of(&self, payload: &Payload) -> Option<Event> {
        hooks::event_of(payload)
    }

    fn is_one_shot(&self, parent: &ParentProcess) -> bool {
        self.declares_one_shot() || parent.runs_with(PROGRAM, &["-p", "--print"])
    }

    fn declares_one_shot(&self) -> bool {
        env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk-"))
    }

    /// The id goes stale at `/clear`, after which only hooks tell the new one.
    fn session_id(&self) -> Option<String> {
        env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|id| !id.is_empty())
    }

    /// Claude Code's session file also covers a turn that was ended with Esc, for which no hook runs.
    fn is_in_turn(&self) -> Option<bool> {
        Some(matches!(&*status()?, "busy" | "waiting"))
    }

    /// No hook runs when a dialog is answered, until its tool has finished.
    fn shows_dialog(&self) -> Option<bool> {
        Some(status()? == "waiting")
    }

    fn approval_of(&self, payload: &Payload) -> Option<Approval> {
        hooks::approval_of(payload)
    }

    fn allows_wakes(&self, project: &Path) -> bool {
        settings::accepts_messages(project)
    }

    fn wake_route(&self, _thread: Option<&str>) -> Option<Arc<dyn WakeRoute>> {
        let path = PathBuf::from(env::var_os("CLAUDE_CODE_MESSAGING_SOCKET")?);
        // A socket is named after its process. Another process's socket belongs to an outer conversation.
        let owner = path.file_stem()?.to_str()?.parse::<u32>().ok();
        let is_ours = cfg!(unix) && owner.is_none_or(|pid| Some(pid) == parent::id());
        if is_ours { Some(Arc::new(Inbox(path))) } else { None }
    }

    fn waiting_hook_route(&self) -> Option<&'static str> {
        Some("claude-hook")
    }
}

#[async_trait]
impl WakeRoute for Inbox {
    fn name(&self) -> &'static str {
        "claude-inbox"
    }

    /// Starts a turn, or joins the running one. The line's format is undocumented, nothing says whether
    /// it was understood, and a line that equals a recent one is dropped.
    async fn send(&self, text: &str) -> anyhow::Result<()> {
        let line =
            serde_json::json!({"type": "user", "message": {"role": "user", "content": text}});
        Ok(write_to_socket(&self.0, format!("{line}\n").as_bytes()).await?)
    }
}

fn status() -> Option<String> {
    let file = settings::config_dir().ok()?.join(format!("sessions/{}.json", parent::id()?));
    settings::read_string(&file, "status")
}

#[cfg(unix)]
async fn write_to_socket(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    use tokio::io::AsyncWriteExt;
    let mut socket = tokio::net::UnixStream::connect(path).await?;
    socket.write_all(bytes).await?;
    socket.shutdown().await
}

#[cfg(not(unix))]
async fn write_to_socket(_: &Path, _: &[u8]) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}
