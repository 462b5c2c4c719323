//! A launchd agent. It runs in the user's graphical session, which has the keychain with the CLIs' logins.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result};
use bridge_text::escape_markup;
use tokio::time::{sleep, timeout};

use super::{Invocation, as_text, run};

pub(super) const LABEL: &str = "dev.agent-bridge.service";
/// How long the service gets to stop before launchd kills it.
const EXIT_SECONDS: u64 = 30;
const UNLOAD_POLL: Duration = Duration::from_millis(100);

pub(super) async fn is_there() -> bool {
    async { run("launchctl", &["print", &domain().await?]).await }.await.is_ok()
}

/// Without `ProcessType`, launchd would throttle the runs' builds.
pub(super) fn agent(Invocation { program, arguments }: &Invocation) -> String {
    let word = |word: &String| format!("<string>{}</string>", escape_markup(word));
    let words: String = [program].into_iter().chain(arguments).map(word).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{words}</array>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>{EXIT_SECONDS}</integer>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
    )
}

/// launchd keeps the definition that it has loaded, so the old one is unloaded first.
pub(super) async fn start(file: &Path) -> Result<()> {
    let target = unload().await?;
    run("launchctl", &["enable", &target]).await?;
    run("launchctl", &["bootstrap", &domain().await?, as_text(file)?]).await.map(drop)
}

pub(super) async fn stop() -> Result<()> {
    run("launchctl", &["disable", &unload().await?]).await.map(drop)
}

/// Returns the service's name in its domain.
async fn unload() -> Result<String> {
    let target = format!("{}/{LABEL}", domain().await?);
    let is_loaded = async || run("launchctl", &["print", &target]).await.is_ok();
    if is_loaded().await {
        run("launchctl", &["bootout", &target]).await?;
    }
    // `bootout` returns before the service is gone, and `bootstrap` fails until it is.
    let unloaded = async {
        while is_loaded().await {
            sleep(UNLOAD_POLL).await;
        }
    };
    let limit = Duration::from_secs(2 * EXIT_SECONDS);
    timeout(limit, unloaded).await.context("launchd has not unloaded the service")?;
    Ok(target)
}

async fn domain() -> Result<String> {
    Ok(format!("gui/{}", run("id", &["-u"]).await?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_text() {
        let service =
            Invocation { program: "/R&D <x>/agent-bridge".into(), arguments: vec!["up".into()] };
        let words =
            "<array><string>/R&amp;D &lt;x&gt;/agent-bridge</string><string>up</string></array>";
        assert!(agent(&service).contains(words));
    }
}
