//! What `/metrics` reports.

use std::time::Duration;

use bridge_protocol::{ErrorKind, Method, Stats, TaskStatus};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::{ConstGauge, Gauge},
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(crate) struct Metrics {
    operations: Family<Labels<2>, Counter>,
    commit_seconds: Histogram,
    commit_size: Histogram,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            operations: Family::default(),
            commit_seconds: Histogram::new(exponential_buckets(0.000_25, 2.0, 14)),
            commit_size: Histogram::new(exponential_buckets(1.0, 2.0, 9)),
        }
    }
}

impl Metrics {
    pub(crate) fn answered(&self, method: Method, error: Option<ErrorKind>) {
        let outcome = error.map_or("ok", <&str>::from);
        self.operations.get_or_create(&[("method", method.name()), ("outcome", outcome)]).inc();
    }

    pub(crate) fn committed(&self, writes: usize, took: Duration) {
        if writes > 0 {
            self.commit_seconds.observe(took.as_secs_f64());
            self.commit_size.observe(writes as f64);
        }
    }

    /// Renders the metrics in the OpenMetrics text format. Without `connections` they hold
    /// nothing about the hub as a whole.
    pub(crate) fn report(&self, stats: &Stats, connections: Option<usize>) -> String {
        let agents =
            by_status([("online", stats.online_agents), ("offline", stats.offline_agents)]);
        let tasks = by_status([
            (TaskStatus::Pending.as_str(), stats.pending_tasks),
            (TaskStatus::InProgress.as_str(), stats.in_progress_tasks),
            (TaskStatus::InputRequired.as_str(), stats.input_required_tasks),
            (TaskStatus::Done.as_str(), stats.completed_tasks),
            (TaskStatus::Failed.as_str(), stats.failed_tasks),
            (TaskStatus::Cancelled.as_str(), stats.cancelled_tasks),
        ]);
        let mut registry = Registry::with_prefix("bridge");
        registry.register("agents", "Agents by presence", agents);
        registry.register("tasks", "Tasks by status", tasks);
        if let Some(connections) = connections {
            registry.register(
                "connections",
                "Live connections",
                ConstGauge::new(connections as i64),
            );
            registry.register("operations", "Operations answered", self.operations.clone());
            registry.register(
                "commit_seconds",
                "Time to decide and sync",
                self.commit_seconds.clone(),
            );
            registry.register(
                "commit_writes",
                "Writes that shared a sync",
                self.commit_size.clone(),
            );
        }

        let mut report = String::new();
        encode(&mut report, &registry).expect("writing to a string cannot fail");
        report
    }
}

fn by_status<const N: usize>(counts: [(&'static str, u64); N]) -> Family<Labels<1>, Gauge> {
    let family = Family::<_, Gauge>::default();
    for (status, count) in counts {
        family.get_or_create(&[("status", status)]).set(count as i64);
    }
    family
}
