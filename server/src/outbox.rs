//! A queue from the hub to one client, which may read slowly. Pushing never waits. A channel would
//! not do, because this queue is bounded in bytes and frees them all when it overflows.

use std::{sync::Arc, vec};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::account::{Account, Reservation};

/// One client that does not read must not take all of its token's share of the budget. Beyond this, or
/// beyond that share, the whole queue is dropped and the client is told.
const OUTBOX_BYTES: usize = 32 << 20;

pub(crate) struct Outbox<T> {
    queue: Mutex<Queue<T>>,
    ready: Notify,
}

struct Queue<T> {
    items: Vec<T>,
    reservation: Reservation,
    overflowed: bool,
}

/// Items on their way to the socket. They count against the budget until this is dropped.
pub(crate) struct Taken<T> {
    items: vec::IntoIter<T>,
    _reservation: Reservation,
}

/// Items were dropped because the client fell too far behind.
pub(crate) struct Overflow;

impl<T> Queue<T> {
    fn take(&mut self) -> Taken<T> {
        let items = std::mem::take(&mut self.items).into_iter();
        Taken { items, _reservation: self.reservation.take() }
    }

    fn overflow(&mut self) {
        self.take();
        self.overflowed = true;
    }
}

impl<T> Outbox<T> {
    pub(crate) fn new(account: &Arc<Account>) -> Self {
        let queue = Queue { items: Vec::new(), reservation: account.hold(0), overflowed: false };
        Self { queue: Mutex::new(queue), ready: Notify::new() }
    }

    /// `weight` is the item's size in bytes, roughly.
    pub(crate) fn push(&self, item: T, weight: usize) -> Result<(), Overflow> {
        let mut queue = self.queue.lock();
        let queued = queue.reservation.bytes();
        if queue.overflowed
            || queued > OUTBOX_BYTES
            || queue.reservation.resize(queued + weight).is_err()
        {
            queue.overflow();
        } else {
            queue.items.push(item);
        }
        self.ready.notify_one();
        if queue.overflowed { Err(Overflow) } else { Ok(()) }
    }

    /// Drops the queue, as if the client had fallen too far behind.
    pub(crate) fn overflow(&self) {
        self.queue.lock().overflow();
        self.ready.notify_one();
    }

    /// Waits for items, and takes all that there are, so that they can share a write. After an
    /// overflow the queue starts afresh.
    pub(crate) async fn take_all(&self) -> Result<Taken<T>, Overflow> {
        loop {
            {
                let mut queue = self.queue.lock();
                if std::mem::take(&mut queue.overflowed) {
                    return Err(Overflow);
                }
                if !queue.items.is_empty() {
                    return Ok(queue.take());
                }
            }
            self.ready.notified().await;
        }
    }
}

impl<T> Iterator for Taken<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.items.next()
    }
}
