//! Prunes history that is past its retention, and uploads and sessions that are not in use.

use std::time::Duration;

use bridge_core::Command;
use bridge_protocol::Error;

use crate::{hub::Hub, reserve, store::Cutoffs};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How long an upload waits to be attached to a task, unless the retention is shorter.
const UNUSED_UPLOAD: Duration = DAY;
/// How long a session without an agent is kept. Most clients never end their sessions.
const UNUSED_SESSION: Duration = DAY.saturating_mul(30);
const LONGEST_PERIOD: Duration = Duration::from_secs(60 * 60);
const SHORTEST_PERIOD: Duration = Duration::from_millis(100);

/// Prunes now and then, for as long as the hub runs.
pub(crate) async fn run(hub: &Hub) {
    let period = hub.config.retention.map_or(LONGEST_PERIOD, |retention| retention / 10);
    loop {
        if let Err(error) = prune(hub).await {
            tracing::warn!("cannot prune: {error}");
        }
        tokio::time::sleep(period.clamp(SHORTEST_PERIOD, LONGEST_PERIOD)).await;
    }
}

async fn prune(hub: &Hub) -> Result<(), Error> {
    let (now, retention) = (crate::now(), hub.config.retention);
    let cutoffs = Cutoffs {
        history: retention.map(|retention| now - retention),
        uploads: now - retention.map_or(UNUSED_UPLOAD, |retention| retention.min(UNUSED_UPLOAD)),
        sessions: now - UNUSED_SESSION,
    };
    let mut released = None;
    while let Some(leftovers) = hub.readers.read(move |db| db.leftovers(cutoffs)).await? {
        released = released.or_else(|| reserve::release_if_needed(&hub.config.storage));
        hub.writer.submit_own(Command::Prune(leftovers.into())).await?;
    }
    hub.blobs.sweep().await
}
