//! A systemd user unit.

use std::{env, path::Path};

use anyhow::Result;

use super::{Invocation, as_text, run};

pub(super) const UNIT: &str = "agent-bridge.service";

pub(super) async fn is_there() -> bool {
    systemctl(&["show-environment"]).await.is_ok()
}

/// With `KillMode=mixed`, only the service gets SIGTERM, and it stops its runs in good order. With
/// `OOMPolicy=continue`, a build that runs out of memory does not take the hub with it. The colon keeps systemd from
/// expanding a `$` in a path.
pub(super) fn unit(Invocation { program, arguments }: &Invocation) -> String {
    let words: Vec<_> =
        [&format!(":{program}")].into_iter().chain(arguments).map(|it| quote(it)).collect();
    format!(
        "[Unit]
Description=Agent Bridge

[Service]
ExecStart={}
Restart=on-failure
RestartSec=2
KillMode=mixed
OOMPolicy=continue

[Install]
WantedBy=default.target
",
        words.join(" ")
    )
}

/// The unit is named by its path, because the manager may look in another config directory than the shell.
pub(super) async fn start(file: &Path) -> Result<()> {
    systemctl(&["enable", as_text(file)?]).await?;
    systemctl(&["restart", UNIT]).await
}

pub(super) async fn stop() -> Result<()> {
    systemctl(&["disable", "--now", UNIT]).await
}

pub(super) async fn reload() -> Result<()> {
    systemctl(&["daemon-reload"]).await
}

/// Whether the user's manager runs with nobody logged in.
pub(super) fn lingers() -> bool {
    env::var_os("USER").is_some_and(|user| Path::new("/var/lib/systemd/linger").join(user).exists())
}

async fn systemctl(arguments: &[&str]) -> Result<()> {
    run("systemctl", &[&["--user"], arguments].concat()).await.map(drop)
}

fn quote(word: &str) -> String {
    let escaped =
        word.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n").replace('%', "%%");
    format!("\"{escaped}\"")
}
