//! What one token has of the running hub: connections, turns at the store, and a share of the memory for requests
//! and replies. However much a token asks for, some of each is left for the others.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bridge_core::Quotas;
use bridge_protocol::Error;
use bytesize::ByteSize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// How many of a token's commands may wait for the writer. Another token's command waits behind no more.
const WRITE_TURNS: usize = 512;
/// The same for reads.
const READ_TURNS: usize = 4;
/// A token may hold as much of the budget as is still free, and for requests up to this size twice that. So one
/// token gets half of it, two get a third each, and large requests keep no small one out.
const SMALL_BYTES: usize = 64 << 10;

/// The memory that requests and replies may take, in the whole hub.
pub(crate) struct Budget {
    bytes: usize,
    held: AtomicUsize,
}

pub(crate) struct Account {
    token: Arc<str>,
    quotas: Quotas,
    budget: Arc<Budget>,
    held: AtomicUsize,
    connections: Arc<AtomicUsize>,
    uploading: Arc<AtomicUsize>,
    writes: Arc<Semaphore>,
    reads: Semaphore,
}

/// A part of the budget, which is returned when the reservation is dropped.
pub(crate) struct Reservation {
    account: Arc<Account>,
    bytes: usize,
}

/// A part of a count, which is taken off again when the claim is dropped.
pub(crate) struct Claim {
    count: Arc<AtomicUsize>,
    amount: usize,
}

impl Budget {
    pub(crate) fn new(bytes: usize) -> Self {
        Self { bytes, held: AtomicUsize::new(0) }
    }
}

impl Account {
    pub(crate) fn new(token: Arc<str>, quotas: Quotas, budget: Arc<Budget>) -> Arc<Self> {
        let (held, connections, uploading) = Default::default();
        let (writes, reads) = (Semaphore::new(WRITE_TURNS).into(), Semaphore::new(READ_TURNS));
        Arc::new(Self { token, quotas, budget, held, connections, uploading, writes, reads })
    }

    /// Counts a stream, a socket or a request under way.
    pub(crate) fn connect(&self) -> Result<Claim, Error> {
        let mut claim = Claim { count: self.connections.clone(), amount: 0 };
        self.quotas.require_connections(&self.token, claim.raise_to(1))?;
        Ok(claim)
    }

    /// Counts the bytes of an upload that the store does not know of yet.
    pub(crate) fn upload(&self) -> Claim {
        Claim { count: self.uploading.clone(), amount: 0 }
    }

    pub(crate) async fn write_turn(&self) -> Option<OwnedSemaphorePermit> {
        self.writes.clone().acquire_owned().await.ok()
    }

    /// What a read returns takes memory whether or not there is room, so with no room no read begins.
    pub(crate) async fn read_turn(&self) -> Result<impl Sized + use<'_>, Error> {
        let turn = self.reads.acquire().await;
        self.require_room(0).map(|()| turn)
    }

    /// Counts memory that is in use already, such as a reply's.
    pub(crate) fn hold(self: &Arc<Self>, bytes: usize) -> Reservation {
        let mut reservation = Reservation { account: self.clone(), bytes: 0 };
        reservation.set(bytes);
        reservation
    }

    fn require_room(&self, more: usize) -> Result<(), Error> {
        let free = self.budget.bytes.saturating_sub(self.budget.held.load(Relaxed) + more);
        let share = if more <= SMALL_BYTES { free.saturating_mul(2) } else { free };
        if self.held.load(Relaxed) + more <= share {
            return Ok(());
        }
        Err(Error::unavailable(format!(
            "This token has its share of the hub's {} for requests (BRIDGE_MEMORY_BUDGET). Try again soon.",
            ByteSize(self.budget.bytes as u64)
        )))
    }
}

impl Reservation {
    /// Fails at once if there is no room, because a request that waited would hold memory too.
    pub(crate) fn resize(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes > self.bytes {
            self.account.require_room(bytes - self.bytes)?;
        }
        self.set(bytes);
        Ok(())
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn is_small(&self) -> bool {
        self.bytes <= SMALL_BYTES
    }

    /// Moves all that is reserved to a new reservation.
    pub(crate) fn take(&mut self) -> Self {
        Self { account: self.account.clone(), bytes: std::mem::take(&mut self.bytes) }
    }

    /// Moves all that `other` has reserved to this reservation.
    pub(crate) fn merge(&mut self, mut other: Self) {
        self.bytes += std::mem::take(&mut other.bytes);
    }

    /// Gives back a part.
    pub(crate) fn release(&mut self, bytes: usize) {
        self.set(self.bytes - bytes);
    }

    fn set(&mut self, bytes: usize) {
        // An addition that wraps around is a subtraction.
        let change = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        self.account.held.fetch_add(change, Relaxed);
        self.account.budget.held.fetch_add(change, Relaxed);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.set(0);
    }
}

impl Claim {
    /// Returns the whole count.
    pub(crate) fn raise_to(&mut self, amount: usize) -> usize {
        let more = amount.saturating_sub(self.amount);
        self.amount += more;
        self.count.fetch_add(more, Relaxed) + more
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.count.fetch_sub(self.amount, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    /// Reserves `step` bytes after `step` bytes, until that is refused.
    fn fill(account: &Arc<Account>, step: usize) -> Reservation {
        let mut reservation = account.hold(0);
        while reservation.resize(reservation.bytes() + step).is_ok() {}
        reservation
    }

    #[test]
    fn a_token_that_takes_all_it_can_leaves_room_for_others_and_for_its_own_small_requests() {
        let budget = Arc::new(Budget::new(120 * MIB));
        let [greedy, other] =
            ["a", "b"].map(|name| Account::new(name.into(), Quotas::DEFAULT, budget.clone()));
        let large = fill(&greedy, MIB);
        let small = fill(&greedy, SMALL_BYTES);
        assert_eq!((large.bytes(), small.bytes()), (60 * MIB, 20 * MIB));
        assert_eq!(fill(&other, MIB).bytes(), 20 * MIB);
        drop((large, small));
        assert_eq!(fill(&other, MIB).bytes(), 60 * MIB);
    }
}
