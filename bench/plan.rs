//! The sizes of the measurements.

use std::time::Duration;

pub(crate) struct Plan {
    pub(crate) rounds: usize,
    /// Of one measurement of a rate, after a warm-up of a quarter of it.
    pub(crate) run: Duration,
    pub(crate) pairs: Vec<usize>,
    /// Parts of the names of the contenders to measure. Empty means all.
    pub(crate) only: Vec<String>,
    /// The pairs wherever their number is not what is varied.
    pub(crate) usual_pairs: usize,
    /// Of a time whose median is reported.
    pub(crate) samples: usize,
    pub(crate) agents: usize,
    pub(crate) idle: Duration,
    pub(crate) ended_tasks: usize,
    pub(crate) open_tasks: usize,
    pub(crate) file_mib: usize,
    /// In the built-in agent's long conversation.
    pub(crate) messages: usize,
    /// The gateway's.
    pub(crate) windows: usize,
    pub(crate) transcript_mb: usize,
    pub(crate) repository_files: usize,
    /// The tasks that wait for two workers.
    pub(crate) backlog: usize,
}

impl Plan {
    pub(crate) fn full() -> Self {
        Self {
            rounds: 5,
            run: Duration::from_secs(2),
            pairs: vec![1, 32, 256],
            only: Vec::new(),
            usual_pairs: 32,
            samples: 21,
            agents: 10_000,
            // Two keep-alives for each stream.
            idle: Duration::from_secs(30),
            ended_tasks: 1_000_000,
            open_tasks: 100_000,
            file_mib: 256,
            messages: 1_000,
            windows: 50,
            transcript_mb: 100,
            repository_files: 50_000,
            backlog: 1_000,
        }
    }

    pub(crate) fn tiny() -> Self {
        Self {
            rounds: 1,
            run: Duration::from_millis(100),
            pairs: vec![1, 4],
            only: Vec::new(),
            usual_pairs: 4,
            samples: 2,
            agents: 20,
            idle: Duration::from_millis(100),
            ended_tasks: 200,
            open_tasks: 200,
            file_mib: 1,
            messages: 10,
            windows: 2,
            transcript_mb: 2,
            repository_files: 100,
            backlog: 20,
        }
    }
}
