//! How long a run is, and which faults it has in which order. The seed fixes the faults and each
//! agent's random choices, but not how the processes interleave.

use std::time::Duration;

use fastrand::Rng;

/// The lease is short, so that a pause of a few seconds costs an agent its tasks.
pub(crate) const LEASE: Duration = Duration::from_millis(1200);
pub(crate) const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Store {
    Sqlite,
    Postgres,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    Server(ServerFault),
    Agent(AgentFault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ServerFault {
    KillHub,
    FreezeHub,
    FullDisk,
    RestartPostgres,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AgentFault {
    KillProxy,
    KillWorker,
    KillService,
    FreezeProxy,
    FreezeWorker,
    /// A holder goes silent in the middle of a task, until another agent has taken the task over.
    PauseHolder,
    /// Some connections break in place of a reply.
    CutLinks,
    /// Some connections pass nothing for longer than the lease.
    DropLinks,
}

/// The faults of one target come one after another, and beside those of the other targets.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    Servers,
    Proxies,
    Workers,
    Links,
}

pub(crate) struct Plan {
    pub(crate) store: Store,
    pub(crate) seed: u64,
    /// The least number of tasks. Work goes on for as long as the faults do.
    pub(crate) tasks: usize,
    /// Each fault has a seed, which picks its victims and its length.
    pub(crate) faults: Vec<(Fault, u64)>,
}

impl Plan {
    pub(crate) fn from_environment(store: Store) -> Self {
        let mut kinds = Fault::all_on(store);
        let seed = setting("FAULT_SEED").unwrap_or(1);
        let count = setting("FAULT_COUNT").unwrap_or(kinds.len());
        assert!(count >= kinds.len(), "FAULT_COUNT must be at least {}", kinds.len());

        // The faults come in shuffled rounds, so that every kind comes equally often.
        let (mut rng, mut faults) = (Rng::with_seed(seed), Vec::new());
        while faults.len() < count {
            rng.shuffle(&mut kinds);
            faults.extend(kinds.iter().map(|kind| (*kind, rng.u64(..))));
        }
        faults.truncate(count);
        Self { store, seed, tasks: setting("FAULT_TASKS").unwrap_or(300), faults }
    }

    /// Whether the run has each kind of fault more than once.
    pub(crate) fn is_long(&self) -> bool {
        self.faults.len() >= 2 * Fault::all_on(self.store).len()
    }

    /// How many tasks a quick sender has open. More make a long run faster, but would keep a debug
    /// build's hub more than a lease behind.
    pub(crate) fn window(&self) -> usize {
        (self.tasks / 1000).clamp(4, 32)
    }
}

impl Fault {
    pub(crate) fn all_on(store: Store) -> Vec<Self> {
        let mut all = vec![
            Self::Server(ServerFault::KillHub),
            Self::Server(ServerFault::FreezeHub),
            Self::Server(ServerFault::FullDisk),
            Self::Agent(AgentFault::KillProxy),
            Self::Agent(AgentFault::KillWorker),
            Self::Agent(AgentFault::KillService),
            Self::Agent(AgentFault::FreezeProxy),
            Self::Agent(AgentFault::FreezeWorker),
            Self::Agent(AgentFault::PauseHolder),
            Self::Agent(AgentFault::CutLinks),
            Self::Agent(AgentFault::DropLinks),
        ];
        if store == Store::Postgres {
            all.push(Self::Server(ServerFault::RestartPostgres));
        }
        all
    }

    pub(crate) fn target(self) -> Target {
        use AgentFault::*;
        match self {
            Self::Server(_) => Target::Servers,
            Self::Agent(KillProxy | FreezeProxy) => Target::Proxies,
            Self::Agent(KillWorker | KillService | FreezeWorker) => Target::Workers,
            Self::Agent(PauseHolder | CutLinks | DropLinks) => Target::Links,
        }
    }
}

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a number, not {text:?}")))
}
