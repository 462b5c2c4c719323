//! The pauses of a front end that cannot hear its service.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tokio::time::sleep;
use tracing::warn;

use super::front_end::Failure;

const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(500))
    .with_max_delay(LONGEST_PAUSE)
    .without_max_times();

#[derive(Default)]
pub(super) struct Outage {
    /// None while the service is heard.
    pauses: Option<ExponentialBackoff>,
}

impl Outage {
    /// Waits until it is time for another try. Only the first failure of an outage is logged.
    pub(super) async fn pause(&mut self, service: &str, failure: &Failure) {
        let pauses = self.pauses.get_or_insert_with(|| {
            warn!("cannot hear {service}, and will keep trying: {failure}");
            PAUSES.build()
        });
        let pause = pauses.next().unwrap_or(LONGEST_PAUSE);
        match failure {
            Failure::Passing { after: Some(after), .. } => sleep(pause.max(*after)).await,
            Failure::Passing { after: None, .. } | Failure::Lasting(_) => sleep(pause).await,
        }
    }

    pub(super) fn end(&mut self) {
        self.pauses = None;
    }
}
