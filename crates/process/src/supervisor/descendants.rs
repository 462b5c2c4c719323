//! Finding and ending all that a supervisor's child started, whichever group or session it moved
//! to.

use std::{collections::HashMap, io, time::Duration};

use rustix::{
    io::Errno,
    process::{Pid, Signal, WaitOptions, kill_process, wait},
};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::{
    signal::unix::{self, SignalKind},
    time::{Instant, timeout},
};

/// The time between SIGTERM and SIGKILL.
const GRACE_PERIOD: Duration = Duration::from_secs(2);
/// A process that outlasts SIGKILL for this long is another user's, or is stuck in the kernel.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);
const POLL_PERIOD: Duration = Duration::from_millis(50);
/// On Linux an orphan becomes the supervisor's child, so having no child means having no
/// descendant. Elsewhere an orphan is found only while it stays in the session.
const ADOPTS_ORPHANS: bool = cfg!(target_os = "linux");

pub(super) struct Descendants {
    exits: unix::Signal,
    /// The wait status of the supervisor's own child, once that has ended.
    status: Option<i32>,
}

impl Descendants {
    pub(super) fn adopt() -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        Ok(Self { exits: unix::signal(SignalKind::child())?, status: None })
    }

    pub(super) async fn wait_for(&mut self, child: Pid) {
        while self.reap(child) && self.status.is_none() {
            self.exits.recv().await;
        }
    }

    /// Ends every descendant, and returns the child's wait status.
    pub(super) async fn end(mut self, child: Pid) -> i32 {
        // SIGTERM is sent only once, so that the commands which a handler runs to save its work can
        // finish. SIGCONT follows, because a stopped process handles no signal.
        self.signal_all(child, &[Signal::TERM, Signal::CONT]);
        let asked_at = Instant::now();
        while self.any_is_left(child) && asked_at.elapsed() < GRACE_PERIOD + KILL_TIMEOUT {
            if asked_at.elapsed() >= GRACE_PERIOD {
                self.signal_all(child, &[Signal::KILL]);
            }
            // An exit and a timeout both lead to another look.
            let _ = timeout(POLL_PERIOD, self.exits.recv()).await;
        }
        self.status.unwrap_or(Signal::KILL.as_raw())
    }

    fn signal_all(&mut self, child: Pid, signals: &[Signal]) {
        if !self.any_is_left(child) {
            return;
        }
        for pid in list_descendants() {
            for signal in signals {
                // The process may have exited since it was listed.
                let _ = kill_process(pid, *signal);
            }
        }
    }

    fn any_is_left(&mut self, child: Pid) -> bool {
        self.reap(child) || (!ADOPTS_ORPHANS && !list_descendants().is_empty())
    }

    /// Collects the children that have exited, and returns whether any is still running.
    fn reap(&mut self, child: Pid) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == child => self.status = Some(status.as_raw()),
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }
}

/// Parents come before their children, so that a shell hears SIGTERM before its command dies of it.
fn list_descendants() -> Vec<Pid> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let detail = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, detail);

    let me = sysinfo::Pid::from_u32(std::process::id());
    let mut children: HashMap<_, Vec<_>> = HashMap::new();
    for process in system.processes().values().filter(|process| process.pid() != me) {
        let is_orphan = process.parent() == Some(sysinfo::Pid::from_u32(1));
        let is_ours = is_orphan && process.session_id() == Some(me);
        let parent = if is_ours { Some(me) } else { process.parent() };
        children.entry(parent).or_default().push(process.pid());
    }
    let (mut found, mut visited) = (vec![me], 0);
    while let Some(&parent) = found.get(visited) {
        found.extend(children.remove(&Some(parent)).unwrap_or_default());
        visited += 1;
    }
    found[1..].iter().filter_map(|pid| Pid::from_raw(pid.as_u32().try_into().ok()?)).collect()
}
