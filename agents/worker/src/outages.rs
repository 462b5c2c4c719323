//! Which of the worker's providers cannot be used now, because a quota is spent or a vendor is away.

use std::collections::HashMap;

use bridge_protocol::Time;
use parking_lot::Mutex;

use crate::Engine;

/// When each provider's outage ends.
#[derive(Default)]
pub(crate) struct Outages(Mutex<HashMap<Option<&'static str>, Time>>);

impl Outages {
    pub(crate) fn begin(&self, engine: &Engine, until: Time) {
        self.0.lock().insert(engine.provider(), until);
    }

    pub(crate) fn end_all(&self) {
        self.0.lock().clear();
    }

    /// When the engine's outage ends, if it has one.
    pub(crate) fn end_of(&self, engine: &Engine) -> Option<Time> {
        self.0.lock().get(&engine.provider()).copied().filter(|until| *until > chrono::Utc::now())
    }

    /// When the first engine is back, if none can be used now.
    pub(crate) fn first_end_of_all(&self, engines: &[Engine]) -> Option<Time> {
        engines.iter().map(|engine| self.end_of(engine)).min().flatten()
    }
}
