//! The sizes of the measurements.

use std::time::Duration;

pub(crate) struct Plan {
    pub(crate) rounds: usize,
    /// How long one measurement of a rate lasts. A warm-up of a quarter of this comes first.
    pub(crate) run: Duration,
    pub(crate) pairs: Vec<usize>,
    /// Only servers whose name holds one of these are measured. If this is empty, all are.
    pub(crate) only: Vec<String>,
    /// The number of pairs in the measurements that vary something else.
    pub(crate) usual_pairs: usize,
    /// How often a time is taken before its median is reported.
    pub(crate) samples: usize,
    pub(crate) agents: usize,
    pub(crate) idle: Duration,
    pub(crate) ended_tasks: usize,
    /// How many runs log at once.
    pub(crate) runs: usize,
    /// The length of a chain of dependent tasks.
    pub(crate) chain: usize,
    pub(crate) open_tasks: usize,
    /// The lease after which all the open tasks stall.
    pub(crate) short_lease: Duration,
    pub(crate) file_mib: usize,
    /// The length of the built-in agent's long conversation.
    pub(crate) messages: usize,
    /// How many idle windows the gateway has.
    pub(crate) windows: usize,
    pub(crate) transcript_mb: usize,
    pub(crate) repository_files: usize,
    pub(crate) repository_commits: usize,
    /// How many tasks wait for two workers.
    pub(crate) backlog: usize,
    /// How much a run prints.
    pub(crate) flood_mb: usize,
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
            idle: Duration::from_secs(50),
            ended_tasks: 1_000_000,
            runs: 100,
            chain: 8_000,
            open_tasks: 100_000,
            short_lease: Duration::from_secs(3),
            file_mib: 256,
            messages: 1_000,
            windows: 50,
            transcript_mb: 100,
            repository_files: 50_000,
            repository_commits: 10_000,
            backlog: 1_000,
            flood_mb: 1_000,
        }
    }

    pub(crate) fn tiny() -> Self {
        Self {
            rounds: 1,
            run: Duration::from_millis(100),
            pairs: vec![1],
            only: Vec::new(),
            usual_pairs: 2,
            samples: 2,
            agents: 20,
            idle: Duration::from_millis(100),
            ended_tasks: 100,
            runs: 2,
            chain: 20,
            open_tasks: 200,
            short_lease: Duration::from_millis(300),
            file_mib: 1,
            messages: 10,
            windows: 2,
            transcript_mb: 2,
            repository_files: 100,
            repository_commits: 20,
            backlog: 10,
            flood_mb: 1,
        }
    }
}
