//! Carries out a plan's faults, spread evenly over its tasks. The servers' faults and the agents'
//! faults run side by side, so that one strikes during the recovery from another.

use std::{pin::pin, time::Duration};

use bridge_test_support::{NetworkFault, eventually, soon};
use fastrand::Rng;
use futures_util::future::join_all;
use tokio::{
    sync::{Mutex, oneshot},
    time::{sleep, timeout},
};

use crate::{
    agents::{Agent, Transport},
    audit::Auditor,
    plan::{AgentFault, Fault, LEASE, Plan, Target},
    servers::Servers,
    shared::Shared,
};

/// However far the run is behind the plan, this many tasks end between two faults of a sequence.
const TASKS_BETWEEN_FAULTS: usize = 20;
const POLL: Duration = Duration::from_millis(50);
/// This is far longer than a takeover needs while no fault strikes the servers.
const TAKEOVER_TIMEOUT: Duration = Duration::from_secs(40);
/// How long a fault waits for its victim to be in the middle of a task.
const BUSY_VICTIM_TIMEOUT: Duration = Duration::from_secs(1);
/// This is long enough for a proxy or a worker to notice by itself that its link is dead.
const LONG_SILENCE: Duration = Duration::from_secs(25);
/// A fault of the network strikes one agent in this many.
const NETWORK_FAULT_ODDS: u32 = 5;

pub(crate) struct Injector<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) shared: &'a Shared,
    pub(crate) auditor: &'a Auditor,
    /// A fault of the servers holds this lock until it is over.
    pub(crate) servers: Mutex<&'a mut Servers>,
}

impl Injector<'_> {
    pub(crate) async fn run(&self) {
        let targets = [Target::Servers, Target::Proxies, Target::Workers, Target::Links];
        join_all(targets.map(|target| self.run_sequence(target))).await;
        self.await_progress(self.plan.tasks).await;
    }

    /// Injects the plan's faults for one target, one after another.
    async fn run_sequence(&self, target: Target) {
        let Plan { tasks, faults, .. } = self.plan;
        let programs = &self.shared.programs;
        for (index, &(fault, seed)) in faults.iter().enumerate() {
            if fault.target() != target {
                continue;
            }
            self.await_progress(tasks * index / faults.len()).await;
            programs.log(format_args!("{fault:?} begins"));
            let rng = &mut Rng::with_seed(seed);
            match fault {
                Fault::Server(fault) => {
                    self.servers.lock().await.inject(fault, rng, programs).await
                }
                Fault::Agent(fault) => self.inject(fault, rng).await,
            }
            programs.log(format_args!("{fault:?} is over"));
            self.shared.faults.lock().unwrap().push(fault);
        }
    }

    async fn await_progress(&self, tasks: usize) {
        let goal = tasks.max(self.shared.progress() + TASKS_BETWEEN_FAULTS);
        while self.shared.progress() < goal {
            sleep(POLL).await;
        }
    }

    async fn inject(&self, fault: AgentFault, rng: &mut Rng) {
        let past_the_lease = LEASE.mul_f64(1.1 + rng.f64());
        match fault {
            // The agent's client starts another proxy.
            AgentFault::KillProxy => self.victim(Transport::Proxy, rng).await.process.kill().await,
            AgentFault::KillWorker | AgentFault::KillService => {
                let is_service = fault == AgentFault::KillService;
                let transport = if is_service { Transport::Service } else { Transport::Worker };
                let worker = self.victim(transport, rng).await;
                worker.process.kill().await;
                self.shared.service_kills.lock().unwrap().extend(is_service.then(chrono::Utc::now));
                sleep(if rng.bool() { past_the_lease } else { Duration::ZERO }).await;
                self.shared.start_worker(worker);
            }
            AgentFault::FreezeProxy | AgentFault::FreezeWorker => {
                let transport = if fault == AgentFault::FreezeProxy {
                    Transport::Proxy
                } else {
                    Transport::Worker
                };
                let victim = self.victim(transport, rng).await;
                victim.process.signal("STOP");
                sleep(past_the_lease).await;
                victim.process.signal("CONT");
            }
            AgentFault::PauseHolder => while !self.pause_a_holder().await {},
            AgentFault::CutLinks => {
                let before = self.shared.retries();
                while self.shared.retries() == before {
                    self.network_victims(rng)
                        .for_each(|agent| agent.relay.inject(NetworkFault::LoseReply));
                    sleep(POLL).await;
                }
            }
            AgentFault::DropLinks => {
                let is_long = self.plan.is_long() && rng.u32(..4) == 0;
                let time = if is_long { LONG_SILENCE } else { LEASE + past_the_lease };
                for agent in self.network_victims(&mut rng.fork()) {
                    let fault = if rng.bool() { NetworkFault::Drop } else { NetworkFault::Delay };
                    agent.relay.inject(fault(time));
                }
            }
        }
    }

    /// Returns false if the holder's task was cancelled before another agent could take it over.
    async fn pause_a_holder(&self) -> bool {
        let (request, answer) = oneshot::channel();
        *self.shared.pause_request.lock().unwrap() = Some(request);
        let pause = soon("a holder to pause", answer).await.unwrap();
        let mut takeover = pin!(async {
            loop {
                sleep(POLL).await;
                match self.auditor.task(pause.task.id).await {
                    Some(now) if now.attempt > pause.task.attempt => return true,
                    Some(now) if now.status.has_ended() => return false,
                    _ => {}
                }
            }
        });
        if let Ok(was_taken_over) = timeout(3 * LEASE, &mut takeover).await {
            return was_taken_over;
        }
        // A fault of the servers starts every lease afresh, so no more of those may strike for now.
        let _no_server_faults = self.servers.lock().await;
        timeout(TAKEOVER_TIMEOUT, takeover).await.unwrap_or_else(|_| {
            self.shared.history().stranded.push(pause.task.id);
            true
        })
    }

    async fn victim(&self, transport: Transport, rng: &mut Rng) -> &Agent {
        let candidates: Vec<_> =
            self.shared.agents.iter().filter(|it| it.transport == transport).collect();
        let victim = rng.choice(candidates).unwrap();
        let is_at_work = async {
            while !victim.is_sender && !self.auditor.is_busy(&victim.name).await {
                sleep(POLL).await;
            }
        };
        // A victim that stays idle is struck all the same.
        let _ = timeout(BUSY_VICTIM_TIMEOUT, is_at_work).await;
        eventually(&format!("{} runs", victim.name), async || victim.process.is_running()).await;
        victim
    }

    fn network_victims(&self, rng: &mut Rng) -> impl Iterator<Item = &Agent> {
        self.shared.agents.iter().filter(|_| rng.u32(..NETWORK_FAULT_ODDS) == 0)
    }
}
