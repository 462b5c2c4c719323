//! Builds the search index behind the writer, which only has to save each finished segment.

use std::time::Duration;

use bridge_protocol::Error;

use crate::hub::Hub;

const PERIOD: Duration = Duration::from_millis(500);

/// Runs for as long as the hub does. A search is right however far this has got, and only slower.
pub(crate) async fn run(hub: &Hub) {
    loop {
        if hub.writer.is_leader()
            && let Err(error) = catch_up(hub).await
        {
            tracing::debug!("cannot add to the search index: {error}");
        }
        tokio::time::sleep(PERIOD).await;
        hub.publisher.changed_tasks.notified().await;
    }
}

async fn catch_up(hub: &Hub) -> Result<(), Error> {
    while let Some(segment) = hub.readers.read(|db| db.next_segment()).await? {
        hub.writer.save_segment(segment).await?;
    }
    Ok(())
}
