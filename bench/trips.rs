//! The round trip, and the load of many pairs that each make one after another.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, future::join_all, stream};
use serde::Serialize;

use crate::{
    peer::Peer,
    process::Process,
    report::{median, millis},
};

const TEXT_BYTES: usize = 200;
/// A trip that takes this long has lost a message.
const TRIP_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Run {
    #[serde(rename = "trips_per_second")]
    pub(crate) rate: f64,
    /// A trip's time runs from the start of the delegation to the result's arrival at the sender.
    pub(crate) p50_ms: f64,
    pub(crate) p99_ms: f64,
    #[serde(rename = "server_cpu_us_per_trip")]
    pub(crate) cpu_us: f64,
}

pub(crate) struct Pairs<P>(Vec<Pair<P>>);

struct Pair<P> {
    sender: P,
    receiver: P,
    trips: usize,
}

impl Run {
    /// The median of each field.
    pub(crate) fn median(runs: &[Self]) -> Self {
        let of = |field: fn(&Self) -> f64| median(runs.iter().map(field));
        Self {
            rate: of(|it| it.rate),
            p50_ms: of(|it| it.p50_ms),
            p99_ms: of(|it| it.p99_ms),
            cpu_us: of(|it| it.cpu_us),
        }
    }
}

impl<P: Peer> Pairs<P> {
    /// `connect` is given 0 and 1 for the first pair, 2 and 3 for the second, and so on.
    pub(crate) async fn connect(count: usize, connect: impl AsyncFn(usize) -> P) -> Self {
        let pair = async |index| Pair {
            sender: connect(2 * index).await,
            receiver: connect(2 * index + 1).await,
            trips: 0,
        };
        Self(stream::iter(0..count).map(pair).buffered(16).collect().await)
    }

    pub(crate) async fn measure(&mut self, length: Duration, servers: &[Process]) -> Run {
        self.run_for(length / 4).await;
        let cpu_time = || servers.iter().map(|it| it.cpu_time()).sum::<Duration>();
        let (started, cpu_before) = (Instant::now(), cpu_time());
        let mut times = self.run_for(length).await;
        let (elapsed, cpu, trips) = (started.elapsed(), cpu_time() - cpu_before, times.len());
        times.sort();
        Run {
            rate: trips as f64 / elapsed.as_secs_f64(),
            p50_ms: millis(times[trips / 2]),
            p99_ms: millis(times[trips * 99 / 100]),
            cpu_us: millis(cpu) * 1e3 / trips as f64,
        }
    }

    /// Makes at least this many trips in all.
    pub(crate) async fn make(&mut self, trips: usize) {
        let each = trips.div_ceil(self.0.len());
        self.run(move |made| made >= each).await;
    }

    async fn run_for(&mut self, length: Duration) -> Vec<Duration> {
        let end = Instant::now() + length;
        self.run(move |made| made > 0 && Instant::now() >= end).await
    }

    async fn run(
        &mut self,
        is_over: impl Fn(usize) -> bool + Copy + Send + 'static,
    ) -> Vec<Duration> {
        let runs = self.0.drain(..).map(|mut pair| {
            tokio::spawn(async move {
                let mut times = Vec::new();
                while !is_over(times.len()) {
                    times.push(
                        tokio::time::timeout(TRIP_TIMEOUT, pair.trip())
                            .await
                            .expect("a trip was lost"),
                    );
                }
                (pair, times)
            })
        });
        let (pairs, times): (_, Vec<_>) =
            join_all(runs).await.into_iter().map(Result::unwrap).unzip();
        self.0 = pairs;
        times.concat()
    }
}

impl<P: Peer> Pair<P> {
    /// The result is the description in capitals, so each trip checks that both texts arrived.
    async fn trip(&mut self) -> Duration {
        self.trips += 1;
        let to = self.receiver.address().to_owned();
        let text = format!("{:x<TEXT_BYTES$}", format!("trip {} to {to} ", self.trips));
        let started = Instant::now();
        let send = async {
            let id = self.sender.delegate(&to, &text).await;
            let task = self.sender.result(&id).await;
            assert_eq!((task.id, task.result), (id, Some(text.to_uppercase())));
            started.elapsed()
        };
        let work = async {
            let task = self.receiver.assigned().await;
            self.receiver.update(&task, "IN_PROGRESS", None).await;
            self.receiver.update(&task, "DONE", Some(&task.description.to_uppercase())).await;
        };
        tokio::join!(send, work).0
    }
}
