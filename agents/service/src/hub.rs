//! Keeping the hub running.

use std::time::Duration;

use anyhow::Result;
use bridge_server::{Server, listen};
use tokio::{runtime::Runtime, time::sleep};
use tokio_util::sync::CancellationToken;

use crate::{
    desktop::{Desktop, Notice},
    report::{HubState, SharedReport},
};

const RETRY: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct HubConfig {
    pub host: String,
    pub port: u16,
    pub server: bridge_server::Config,
}

/// Serves until `stop`, and starts again after any failure.
pub(crate) async fn keep(
    config: HubConfig,
    report: SharedReport,
    desktop: Desktop,
    stop: CancellationToken,
) {
    while !stop.is_cancelled() {
        let state = if config.server.storage.is_in_use() {
            HubState::RunByHand
        } else {
            match serve_on_all_cores(config.clone(), report.clone(), stop.clone()).await {
                Ok(()) => return,
                Err(error) => HubState::Failed { problem: format!("{error:#}") },
            }
        };
        let is_new = std::mem::replace(&mut report.lock().hub, state.clone()) != state;
        if let HubState::Failed { problem } = state
            && is_new
        {
            tracing::warn!("the hub is down: {problem}");
            desktop.show(Notice { summary: "The hub is down".into(), body: problem });
        }
        stop.run_until_cancelled(sleep(RETRY)).await;
    }
}

/// The hub has threads of its own, so that no worker holds it up.
async fn serve_on_all_cores(
    config: HubConfig,
    report: SharedReport,
    stop: CancellationToken,
) -> Result<()> {
    let listener = listen(&config.host, config.port)?;
    let serve = async move {
        let server = Server::open(config.server, listener).await?;
        let (url, is_guarded) = (server.url().to_owned(), server.is_guarded());
        tracing::info!("the hub is at {url}");
        report.lock().hub = HubState::Serving { url, is_guarded };
        server.run(stop.cancelled()).await
    };
    tokio::task::spawn_blocking(|| Runtime::new()?.block_on(serve)).await?
}
