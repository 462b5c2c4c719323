//! Waiting, with a bound that turns a hang into a failure.

use std::time::{Duration, Instant};

/// This is far longer than anything should take, so only a failing test reaches it.
const TIMEOUT: Duration = Duration::from_secs(40);
const SHORTEST_POLL: Duration = Duration::from_millis(10);
const LONGEST_POLL: Duration = Duration::from_millis(100);

/// Waits for a future, and panics with `what` if it never completes.
pub async fn soon<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(TIMEOUT, future).await.unwrap_or_else(|_| panic!("timed out: {what}"))
}

/// Polls for a state that no event announces. The polls grow rarer as the wait goes on, because
/// they take CPU time from the programs that the test is waiting for.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let began = Instant::now();
    let poll = async {
        while !holds().await {
            tokio::time::sleep((began.elapsed() / 5).clamp(SHORTEST_POLL, LONGEST_POLL)).await;
        }
    };
    soon(what, poll).await
}
