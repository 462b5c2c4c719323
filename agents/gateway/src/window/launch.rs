//! Starts an agent CLI in a new window.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use bridge_protocol::{Error, Name};
use bridge_providers::{
    Provider,
    terminal::{self, LaunchCommand, Mode},
};
use serde::{Deserialize, Serialize};

use super::{HOOK_LOG, Identity, RECORD, Record, Runner, Site, Window, monitor::ReadPosition};
use crate::{event::random_id, saved::Saved};

#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub cwd: PathBuf,
    pub provider: Provider,
    #[serde(default)]
    pub mode: Mode,
    /// The default is `<provider>-<id>`.
    pub name: Option<String>,
    /// The CLI's own id for the conversation to resume.
    pub resume: Option<String>,
}

impl Window {
    pub(crate) async fn launch(site: &Arc<Site>, launch: Launch) -> Result<Runner, Error> {
        let Launch { cwd, provider, mode, name, resume } = launch;
        let program = provider.program();
        let id = random_id();
        let name = name.unwrap_or_else(|| format!("{program}-{id}")).parse::<Name>();
        let name = name.map_err(|it| Error::invalid_params(format!("The name {it}.")))?.to_string();
        which::which(program).map_err(|_| {
            Error::unavailable(format!(
                "There is no `{program}` on the gateway's PATH. Install it with `npm install -g {}`.",
                provider.package()
            ))
        })?;

        let dir = site.dir.join("windows").join(&id);
        fs::create_dir(&dir).map_err(|error| cannot_start(provider, error.into()))?;
        let identity = Identity { id, name, provider, cwd, mode, created_at: chrono::Utc::now() };
        let started = start(site, &dir, identity, resume.as_deref()).await;
        if started.is_err()
            && let Err(error) = fs::remove_dir_all(&dir)
        {
            tracing::warn!("cannot remove {}: {error}", dir.display());
        }
        started
    }
}

async fn start(
    site: &Arc<Site>,
    dir: &Path,
    identity: Identity,
    resume: Option<&str>,
) -> Result<Runner, Error> {
    let Identity { id, cwd, provider, .. } = &identity;
    let command =
        prepare(site, dir, &identity, resume).map_err(|it| cannot_start(*provider, it))?;
    let waiting = command.first_text.into_iter().map(str::parse).collect::<Result<_, _>>()?;
    let record = Record {
        identity: identity.clone(),
        socket: site.tmux.socket.clone(),
        waiting,
        typing: None,
        position: ReadPosition::default(),
    };
    let record = Saved::new(dir.join(RECORD), record);
    // The record is written before the launch, so that no crash leaves an agent running that no
    // gateway knows of.
    record.change(|_| {})?;
    let pane = site.tmux.launch(id, cwd, &command).await?;
    Window::assemble(site, dir.into(), record, pane)
        .map_err(|it| cannot_start(*provider, it.into()))
}

fn prepare(
    site: &Site,
    dir: &Path,
    identity: &Identity,
    resume: Option<&str>,
) -> anyhow::Result<LaunchCommand> {
    let Identity { name, provider, cwd, mode, .. } = identity;
    let proxy = site.proxy.display().to_string();
    let settings = format!("--env-file={}", site.proxy_settings().display());
    let server =
        [proxy.clone(), settings, format!("--name={name}"), format!("--window={}", dir.display())];
    let recorder = [proxy, "record".into(), dir.join(HOOK_LOG).display().to_string()];
    provider.prepare_launch(&terminal::Launch {
        mode: *mode,
        resume,
        cwd,
        dir,
        server: &server,
        recorder: &recorder,
    })
}

fn cannot_start(provider: Provider, cause: anyhow::Error) -> Error {
    Error::invalid_params(format!("Cannot start {}: {cause:#}.", provider.program()))
}
