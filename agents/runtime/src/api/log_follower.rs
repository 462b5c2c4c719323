//! Turns a session's log and state into frames, one for each change.

use std::sync::Arc;

use futures_util::{Stream, stream};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{error::ApiError, session::Session, sessions::Sessions};
use crate::{log, session::SessionId};

pub(super) struct LogFollower {
    sessions: Arc<Sessions>,
    id: SessionId,
    /// While it is held, the session is not forgotten, even if it is closed.
    _session: Arc<Session>,
    changes: watch::Receiver<()>,
    offset: u64,
    last_frame: Value,
}

impl LogFollower {
    pub(super) fn new(sessions: Arc<Sessions>, id: SessionId) -> Self {
        let session = sessions.get(&id);
        let mut changes = session.changes.subscribe();
        changes.mark_changed();
        Self { sessions, id, _session: session, changes, offset: 0, last_frame: Value::Null }
    }

    pub(super) fn frames(self) -> impl Stream<Item = Value> {
        stream::unfold(self, async |mut follower| Some((follower.next().await, follower)))
    }

    async fn next(&mut self) -> Value {
        loop {
            let (store, offset) = (self.sessions.store(&self.id), self.offset);
            tokio::select! {
                _ = self.changes.changed() => {}
                () = store.next_poll() => {}
            }
            let frame = self.read().await.unwrap_or_else(ApiError::into_frame);
            if self.offset != offset || frame != self.last_frame {
                self.last_frame = frame.clone();
                return frame;
            }
        }
    }

    async fn read(&mut self) -> Result<Value, ApiError> {
        // A turn may begin or end while the log is read, and must not look broken off.
        let was_busy = self.sessions.pending(&self.id).await?.is_some();
        let excerpt = log::read(&*self.sessions.store(&self.id), self.offset).await?;
        let pending = self.sessions.pending(&self.id).await?;
        self.offset = excerpt.end;
        let mut frame = json!(excerpt);
        frame["type"] = "log".into();
        frame["busy"] = (was_busy || pending.is_some()).into();
        frame["pending"] = json!(pending.unwrap_or_default());
        Ok(frame)
    }
}
