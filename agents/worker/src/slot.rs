//! One of the worker's `--jobs`. A task that is only waiting lends its slot out, so that a worker
//! cannot be filled with parents whose children have nowhere to run.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

/// A number of slots, and the tasks that wait for one.
pub struct Pool {
    free: Arc<Semaphore>,
    waiting: watch::Sender<usize>,
}

/// Counts one task as waiting, until it is dropped.
struct Waiter<'a>(&'a Pool);

/// The limits on one worker: its own, and the one that it shares.
pub(crate) struct Slots {
    own: Pool,
    shared: Option<Arc<Pool>>,
}

/// A slot of each of the worker's pools.
pub(crate) struct Permit {
    _own: OwnedSemaphorePermit,
    _shared: Option<OwnedSemaphorePermit>,
}

pub(crate) struct Slot {
    slots: Arc<Slots>,
    held: Mutex<Option<Permit>>,
    /// Keeps two waits that end together from each queueing for a slot.
    taking: tokio::sync::Mutex<()>,
    loans: AtomicUsize,
}

/// A wait under way. It ends when this is dropped, even if the waiter just went away.
pub(crate) struct Loan<'a>(&'a Slot);

impl Pool {
    pub fn new(count: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(count)), waiting: watch::Sender::new(0) }
    }

    async fn acquire(&self) -> OwnedSemaphorePermit {
        if let Ok(permit) = self.free.clone().try_acquire_owned() {
            return permit;
        }
        self.waiting.send_modify(|count| *count += 1);
        let _waiter = Waiter(self);
        self.free.clone().acquire_owned().await.expect("the semaphore is never closed")
    }

    async fn wanted(&self) {
        // The sender lives as long as the pool does.
        let _ = self.waiting.subscribe().wait_for(|count| *count > 0).await;
    }
}

impl Slots {
    pub(crate) fn new(count: usize, shared: Option<Arc<Pool>>) -> Self {
        Self { own: Pool::new(count), shared }
    }

    /// The worker's own slot comes first, so that a full worker holds none that another could use.
    pub(crate) async fn acquire(self: Arc<Self>) -> Permit {
        let _own = self.own.acquire().await;
        let _shared = OptionFuture::from(self.shared.as_deref().map(Pool::acquire)).await;
        Permit { _own, _shared }
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.waiting.send_modify(|count| *count -= 1);
    }
}

impl Slot {
    pub(crate) fn new(slots: Arc<Slots>, held: Option<Permit>) -> Self {
        Self {
            slots,
            held: Mutex::new(held),
            taking: Default::default(),
            loans: AtomicUsize::new(0),
        }
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.loans.load(Ordering::Relaxed) > 0
    }

    pub(crate) fn lend(&self) -> Loan<'_> {
        self.held.lock().take();
        self.loans.fetch_add(1, Ordering::Relaxed);
        Loan(self)
    }

    pub(crate) async fn take(&self) {
        let _turn = self.taking.lock().await;
        if self.held.lock().is_none() {
            let permit = self.slots.clone().acquire().await;
            *self.held.lock() = Some(permit);
        }
    }

    /// Returns when another task waits for a slot.
    pub(crate) async fn wanted(&self) {
        let Slots { own, shared } = &*self.slots;
        tokio::select! {
            () = own.wanted() => {}
            Some(()) = OptionFuture::from(shared.as_deref().map(Pool::wanted)) => {}
        }
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.loans.fetch_sub(1, Ordering::Relaxed);
    }
}
