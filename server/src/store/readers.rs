//! The pool of connections that read. They see only what is committed, and never take the write lock.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use bridge_protocol::{Error, ErrorKind};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{Snapshot, Storage, engine::Engine};
use crate::{
    account::Account,
    error::{ServerError, unfinished},
};

/// When this many reads are running, further reads wait.
const POOL_SIZE: usize = 4;

#[derive(Clone)]
pub(crate) struct Readers {
    pool: Arc<Pool>,
    /// The token whose turns these reads take. The hub's own take none.
    account: Option<Arc<Account>>,
}

struct Pool {
    storage: Storage,
    idle: Mutex<Vec<Box<dyn Engine>>>,
    permits: Arc<Semaphore>,
    is_failing: AtomicBool,
}

impl Readers {
    pub(crate) fn new(storage: Storage) -> Self {
        let permits = Arc::new(Semaphore::new(POOL_SIZE));
        let pool = Pool { storage, idle: Mutex::default(), permits, is_failing: false.into() };
        Self { pool: pool.into(), account: None }
    }

    pub(crate) fn on_behalf_of(&self, account: Arc<Account>) -> Self {
        Self { pool: self.pool.clone(), account: Some(account) }
    }

    /// Runs queries that all see the same moment.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        queries: impl FnOnce(Snapshot) -> super::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        self.run(|db| Snapshot::take(db, queries)).await
    }

    /// Erases what deleted rows have left in the database's files. Writes wait until that is done.
    pub(crate) async fn scrub(&self) -> Result<(), Error> {
        self.run(|db| db.scrub()).await
    }

    /// Closes the idle connections. The writer's connection is then the last to close, which makes
    /// SQLite merge and remove its write-ahead log.
    pub(crate) fn close(&self) {
        self.pool.idle.lock().clear();
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Engine) -> super::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        // The turn lasts until the caller has the answer, so that answers cannot pile up unseen.
        let _turn = match &self.account {
            Some(account) => Some(account.read_turn().await?),
            None => None,
        };
        let pool = self.pool.clone();
        let permit = pool.permits.clone().acquire_owned().await;
        let running = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let idle = pool.idle.lock().pop();
            let db = idle.map_or_else(|| pool.storage.connect(), Ok)?;
            let answer = work(&*db);
            pool.idle.lock().push(db);
            answer
        });
        let answer = running.await.map_err(unfinished)?;
        self.log_start_of_outage(answer.as_ref().err());
        answer.map_err(ServerError::report)
    }

    /// Background work reads twice a second, so only the first of a run of failures is logged here.
    fn log_start_of_outage(&self, error: Option<&ServerError>) {
        let failure = error.filter(|error| error.public().kind == ErrorKind::Unavailable);
        let was_failing = self.pool.is_failing.swap(failure.is_some(), Ordering::Relaxed);
        if !was_failing && let Some(failure) = failure {
            tracing::error!("cannot read: {failure}");
        }
    }
}
