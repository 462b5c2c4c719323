//! What keeps the worker from working. While there is any, it takes no task and says why, so that
//! one fault of its own does not fail its whole queue.

use std::sync::Arc;

use tokio::sync::watch;

/// The reasons, oldest first.
#[derive(Clone, Default)]
pub(crate) struct Obstacles(watch::Sender<Vec<Arc<str>>>);

/// Dropping it clears the obstacle.
pub(crate) struct Obstacle {
    all: Obstacles,
    reason: Arc<str>,
}

impl Obstacles {
    pub(crate) fn raise(&self, reason: &str) -> Obstacle {
        let reason = Arc::<str>::from(reason);
        self.0.send_modify(|reasons| reasons.push(reason.clone()));
        Obstacle { all: self.clone(), reason }
    }

    pub(crate) fn first(&self) -> Option<Arc<str>> {
        self.0.borrow().first().cloned()
    }

    pub(crate) fn changes(&self) -> watch::Receiver<Vec<Arc<str>>> {
        self.0.subscribe()
    }
}

impl Drop for Obstacle {
    fn drop(&mut self) {
        self.all.0.send_modify(|reasons| reasons.retain(|it| !Arc::ptr_eq(it, &self.reason)));
    }
}
