//! The connections that read. They see only what is committed, and never wait for the writer.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use bridge_protocol::{Error, ErrorKind};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{Result, Snapshot, Storage, engine::Engine};

/// Further reads wait their turn.
const READERS: usize = 4;

#[derive(Clone)]
pub(crate) struct Readers(Arc<Pool>);

struct Pool {
    storage: Storage,
    idle: Mutex<Vec<Box<dyn Engine>>>,
    turns: Arc<Semaphore>,
    /// Of failures in a row, only the first is logged.
    is_failing: AtomicBool,
}

impl Readers {
    pub(crate) fn new(storage: Storage) -> Self {
        let turns = Arc::new(Semaphore::new(READERS));
        Self(Arc::new(Pool { storage, idle: Mutex::default(), turns, is_failing: false.into() }))
    }

    /// Runs queries that all see the same moment.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        queries: impl FnOnce(Snapshot) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(|db| Snapshot::take(db, queries)).await
    }

    /// Writes wait for it.
    pub(crate) async fn scrub(&self) -> Result<()> {
        self.run(|db| db.scrub()).await
    }

    /// Closes the idle connections, so that the writer's is the last and tidies the log away.
    pub(crate) fn close(&self) {
        self.0.idle.lock().clear();
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Engine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let pool = self.0.clone();
        let turn = pool.turns.clone().acquire_owned().await;
        let run = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let idle = pool.idle.lock().pop();
            let db = idle.map_or_else(|| pool.storage.connect(), Ok)?;
            let answer = work(&*db);
            pool.idle.lock().push(db);
            answer
        });
        let answer = run.await.map_err(|_| Error::unavailable("The read was interrupted."))?;
        let failure = answer.as_ref().err().filter(|error| error.kind == ErrorKind::Unavailable);
        if !self.0.is_failing.swap(failure.is_some(), Ordering::Relaxed)
            && let Some(error) = failure
        {
            tracing::error!("cannot read: {error}");
        }
        answer
    }
}
