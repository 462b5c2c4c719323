//! The limit on connections, and the refusal that tells a client beyond it why it is not served.

use std::{io, sync::Arc};

use axum::{
    Json, Router,
    http::{StatusCode, header},
};
use bridge_protocol::Error;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// How many connections beyond the limit are sent a refusal at one time. Further connections are
/// just closed.
const MAX_REFUSALS: usize = 64;
/// File descriptors that connections leave for the database, for files and for refusals.
const SPARE_DESCRIPTORS: usize = 256;

/// All of a hub's listeners share one of these.
pub(crate) struct Admission {
    cap: u32,
    permits: Arc<Semaphore>,
    router: Router,
    refusals: Arc<Semaphore>,
    refusal: Router,
}

impl Admission {
    /// Raises the limit on open files as far as `wanted` connections need and the system allows.
    pub(crate) fn new(router: Router, wanted: usize) -> io::Result<Self> {
        let needed = wanted.saturating_add(SPARE_DESCRIPTORS);
        let descriptors = rlimit::increase_nofile_limit(needed as u64)? as usize;
        let cap = wanted.min(descriptors.saturating_sub(SPARE_DESCRIPTORS).max(descriptors / 2));
        let limit = if cap < wanted {
            format!("its limit of {descriptors} open files (ulimit -n)")
        } else {
            "BRIDGE_MAX_CONNECTIONS".into()
        };
        let error = Error::unavailable(format!(
            "The hub has {cap} connections, the most that {limit} allows. Try again later."
        ));
        let headers = [(header::RETRY_AFTER, "5"), (header::CONNECTION, "close")];
        let refusal =
            Router::new().fallback((StatusCode::SERVICE_UNAVAILABLE, headers, Json(error)));
        Ok(Self {
            cap: cap.try_into().map_err(io::Error::other)?,
            permits: Semaphore::new(cap).into(),
            router,
            refusals: Semaphore::new(MAX_REFUSALS).into(),
            refusal,
        })
    }

    /// Waits until every admitted socket is closed, also those of streams and WebSockets.
    pub(super) async fn all_closed(&self) {
        drop(self.permits.acquire_many(self.cap).await);
    }

    /// Takes a permit, and picks the router for the connection: the hub's own, or beyond the limit
    /// the router that refuses.
    pub(super) fn admit(&self) -> Option<(OwnedSemaphorePermit, Router)> {
        if let Ok(permit) = self.permits.clone().try_acquire_owned() {
            return Some((permit, self.router.clone()));
        }
        Some((self.refusals.clone().try_acquire_owned().ok()?, self.refusal.clone()))
    }
}
