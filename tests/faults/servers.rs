//! The hubs and their store, and the faults that strike them.

use std::time::Duration;

use bridge_test_support::{Hub, Machine, PostgresServer, eventually, soon};
use fastrand::Rng;
use reqwest::Method;
use tokio::time::sleep;

use crate::{
    plan::{HEARTBEAT_TIMEOUT, LEASE, ServerFault, Store},
    programs::Programs,
};

pub(crate) struct Servers {
    hubs: Vec<Hub>,
    postgres: Option<PostgresServer>,
}

pub(crate) struct Tokens {
    pub(crate) operator: String,
    /// That of all the agents but the service's.
    pub(crate) agents: String,
    pub(crate) anns_machine: String,
    pub(crate) ann: String,
}

impl Servers {
    /// Starts one hub on SQLite, or two replicas on PostgreSQL.
    pub(crate) async fn start(store: Store, programs: &Programs, webhook: &str) -> Self {
        let (machines, postgres) = match store {
            Store::Sqlite => (vec![Machine::new().on_sqlite()], None),
            Store::Postgres => {
                let postgres = PostgresServer::open().await;
                let machine = || postgres.database.hub_machine();
                (vec![machine(), machine()], Some(postgres))
            }
        };
        let hubs = machines.iter().map(|machine| {
            let machine = machine
                .with_env("BRIDGE_LEASE", humantime::format_duration(LEASE))
                .with_env("BRIDGE_HEARTBEAT_TIMEOUT", humantime::format_duration(HEARTBEAT_TIMEOUT))
                .with_env("BRIDGE_REQUIRE_TOKEN", true)
                .with_env("BRIDGE_WEBHOOK_URL", webhook)
                .with_env("BRIDGE_TASKS_PER_MINUTE", 0);
            Hub::stopped(machine)
        });
        let mut servers = Self { hubs: hubs.collect(), postgres };
        for number in 0..servers.hubs.len() {
            servers.start_hub(number, programs).await;
        }
        servers
    }

    pub(crate) async fn make_tokens(&self) -> Tokens {
        let machine = Programs::with_chosen_binaries(self.hubs[0].machine.clone());
        Tokens {
            operator: machine.token("admin", "operator").await,
            agents: machine.token("agents", "agent").await,
            anns_machine: machine.token_with("ann-pc", &["--owner", "ann"]).await,
            ann: machine.token_with("ann", &["--owner", "ann", "--role", "member"]).await,
        }
    }

    pub(crate) fn ports(&self) -> Vec<u16> {
        self.hubs.iter().map(|hub| hub.port).collect()
    }

    /// Returns when the fault is over and every hub can write again.
    pub(crate) async fn inject(&mut self, fault: ServerFault, rng: &mut Rng, programs: &Programs) {
        let number = rng.usize(..self.hubs.len());
        let outage = Duration::from_millis(rng.u64(..600));
        let has_replicas = self.hubs.len() > 1;
        match fault {
            ServerFault::KillHub => {
                self.hubs[number].kill().await;
                // A replica may stay away until the other has declared its agents offline.
                sleep(if has_replicas { outage * 7 } else { outage }).await;
                self.start_hub(number, programs).await;
            }
            ServerFault::FreezeHub => {
                // The freeze may be shorter or longer than the 2 s after which a hub knows that it
                // was frozen, and than the time after which a replica loses the write lock.
                let longest = if has_replicas { 4500 } else { 2500 };
                self.hubs[number].signal("STOP");
                sleep(LEASE.max(Duration::from_millis(rng.u64(..longest)))).await;
                self.hubs[number].signal("CONT");
            }
            ServerFault::FullDisk => match &mut self.postgres {
                Some(postgres) => fill_disk_of_postgres(postgres).await,
                None => fill_disk_of_hub(&self.hubs[number], outage, rng).await,
            },
            ServerFault::RestartPostgres => {
                let postgres = self.postgres.as_mut().expect("the run is on PostgreSQL");
                postgres.crash().await;
                sleep(outage).await;
                postgres.start().await;
            }
        }
        for hub in &self.hubs {
            eventually("the hub recovers", async || health(hub).await == 200).await;
        }
    }

    async fn start_hub(&mut self, number: usize, programs: &Programs) {
        let hub = &mut self.hubs[number];
        hub.start_with(programs.hub(&hub.machine, number)).await;
    }
}

async fn fill_disk_of_hub(hub: &Hub, outage: Duration, rng: &mut Rng) {
    // The first limit is somewhere inside the log, where it tears a commit in two.
    let log = hub.machine.data_dir().join("hub.db-wal").metadata().unwrap();
    hub.limit_file_size(&rng.u64(..=log.len()).to_string()).await;
    sleep(outage).await;
    hub.limit_file_size("0").await;
    eventually("the hub refuses writes", async || health(hub).await == 503).await;
    hub.limit_file_size("unlimited").await;
}

/// PostgreSQL panics when it cannot write its log, and exits when its recovery cannot write either.
async fn fill_disk_of_postgres(postgres: &mut PostgresServer) {
    let mut process = postgres.process.take().unwrap();
    let pid = process.id().unwrap();
    let limit = "prlimit --fsize=0 --core=0 --pid";
    let children = format!("grep -ls '^PPid:[[:space:]]{pid}$' /proc/[0-9]*/status | cut -d/ -f3");
    // A child may exit before the loop reaches it.
    let script = format!("{limit} {pid}; for it in $({children}); do {limit} $it || :; done");
    postgres.database.machine.shell(&script).await;
    soon("PostgreSQL's exit", process.wait()).await.unwrap();
    postgres.start().await;
}

async fn health(hub: &Hub) -> u16 {
    hub.send(hub.request(Method::GET, "/health")).await.0
}
