//! What `/proc` says of a running program.

use std::{fs, time::Duration};

use tokio::process::Child;

/// The unit of the times in `/proc/PID/stat`.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub(crate) struct Process(u32);

impl Process {
    pub(crate) fn of(child: &Child) -> Self {
        Self(child.id().unwrap())
    }

    pub(crate) fn with_id(id: u32) -> Self {
        Self(id)
    }

    /// How much the process and its ended children have read from files, pipes and sockets.
    pub(crate) fn bytes_read(self) -> u64 {
        let counts = fs::read_to_string(format!("/proc/{}/io", self.0)).unwrap();
        counts.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
    }

    pub(crate) fn resident_mib(self) -> f64 {
        self.memory_mib("VmRSS")
    }

    pub(crate) fn peak_mib(self) -> f64 {
        self.memory_mib("VmHWM")
    }

    /// The time that all threads and children of the process have run, in user mode and in the kernel.
    pub(crate) fn cpu_time(self) -> Duration {
        // A child may end while this function reads, and then counts in its parent's own times.
        let read = |file: &str| fs::read_to_string(format!("/proc/{}/{file}", self.0));
        let stat = read("stat").unwrap_or_default();
        let fields = stat.rsplit(") ").next().unwrap().split(' ');
        let ticks: u32 = fields.skip(11).take(4).map(|it| it.parse::<u32>().unwrap()).sum();
        let children = read(&format!("task/{}/children", self.0)).unwrap_or_default();
        let children = children.split_whitespace().map(|pid| Self(pid.parse().unwrap()));
        TICK * ticks + children.map(Self::cpu_time).sum::<Duration>()
    }

    fn memory_mib(self, field: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap();
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
    }
}
