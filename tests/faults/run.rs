//! One run, from starting the servers to the finished history.

use std::{
    collections::HashSet,
    ops::RangeInclusive,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use bridge_checker::history::StoredTask;
use bridge_protocol::{TaskStatus, Time};
use bridge_test_support::{eventually, soon};
use fastrand::Rng;
use futures_util::future::join_all;
use tokio::{
    net::UnixListener,
    sync::Mutex,
    task::JoinSet,
    time::{Instant, sleep},
};

use crate::{
    agents::{self, Agent},
    audit::Auditor,
    client::Client,
    holder,
    injector::Injector,
    people::{self, Webhook},
    plan::Plan,
    programs::Programs,
    report::Report,
    sender,
    servers::Servers,
    shared::Shared,
    sleeper,
};

/// A run in which nothing ends for this long is stuck. The checker then names the open tasks.
const STUCK_AFTER: Duration = Duration::from_secs(60);

pub(crate) async fn run(plan: Plan) -> Report {
    let began = Instant::now();
    let programs = Programs::new(plan.store);
    let webhook = Webhook::start().await;
    let mut servers = Servers::start(plan.store, &programs, &webhook.url).await;
    let (ports, tokens) = (servers.ports(), servers.make_tokens().await);
    let auditor = Auditor::of(ports[0], &tokens.operator);
    let shared = Arc::new(Shared::new(agents::all(&ports).await, programs, tokens).await);
    let people = tokio::spawn(people::attend(shared.clone(), webhook, ports));

    let (mut senders, mut holders) = (JoinSet::new(), JoinSet::new());
    for client in register_all(&shared, &auditor, plan.seed).await {
        let agent = client.agent();
        if agent.is_sender {
            senders.spawn(sender::send(client, plan.window()));
        } else if agent.sleeps {
            let inbox = UnixListener::bind(shared.programs.inbox_of(agent)).unwrap();
            holders.spawn(sleeper::sleep_and_hold(client, inbox));
        } else {
            holders.spawn(holder::hold(client));
        }
    }
    let work = async {
        let servers = Mutex::new(&mut servers);
        Injector { plan: &plan, shared: &shared, auditor: &auditor, servers }.run().await;
        shared.is_closing.store(true, Relaxed);
        senders.join_all().await;
        for worker in workers(&shared).filter(|worker| !worker.process.is_running()) {
            shared.record_anomaly(worker, "it exited without being killed");
        }
        shared.is_over.store(true, Relaxed);
        holders.join_all().await;
        shared.service.finish_jobs().await;
    };
    tokio::select! {
        () = work => {}
        () = get_stuck(&shared) => shared.history().anomalies.push("the run got stuck".into()),
    }
    join_all(workers(&shared).map(|worker| worker.process.kill())).await;
    shared.programs.log("the work is over");

    let (final_tasks, lifetimes): (Vec<_>, Vec<_>) = auditor.tasks().await.into_iter().unzip();
    let final_agents = auditor.agents().await.into_iter().map(|(id, _)| id).collect();
    await_last_alerts(&shared).await;
    assert!(!people.is_finished(), "the people have failed");
    people.abort();

    let mut history = std::mem::take(&mut *shared.history());
    let kills = shared.service_kills.lock().unwrap().clone();
    // A cancelled task's job goes on for a while after the task's end.
    let is_undisturbed = |(task, open): &(&StoredTask, RangeInclusive<Time>)| {
        task.state.status == TaskStatus::Done && !kills.iter().any(|kill| open.contains(kill))
    };
    let undisturbed: HashSet<_> =
        final_tasks.iter().zip(lifetimes).filter(is_undisturbed).map(|it| it.0.state.id).collect();
    shared.service.record_runs(&mut history, |id| undisturbed.contains(&id));
    (history.final_agents, history.final_tasks) = (final_agents, final_tasks);
    history.runs = shared.programs.runs();
    history.anomalies.extend(shared.programs.panics());
    Report::new(plan, &shared, history, began.elapsed())
}

/// Registers all agents, and returns the clients of those that are not workers.
async fn register_all(shared: &Arc<Shared>, auditor: &Auditor, seed: u64) -> Vec<Client> {
    workers(shared).for_each(|worker| shared.start_worker(worker));
    let mut rng = Rng::with_seed(seed);
    let others =
        (0..shared.agents.len()).filter(|number| !shared.agents[*number].makes_its_own_calls());
    let joining = others.map(|number| Client::join(shared.clone(), number, rng.fork()));
    let clients = soon("the agents register", join_all(joining)).await;
    let is_complete = async || auditor.agents().await.len() >= shared.agents.len();
    eventually("the workers register", is_complete).await;

    for (id, name) in auditor.agents().await {
        let mut history = shared.history();
        history.agents.push(id);
        history.workers.extend(workers(shared).any(|it| it.name == name).then_some(id));
    }
    clients
}

fn workers(shared: &Shared) -> impl Iterator<Item = &Agent> {
    shared.agents.iter().filter(|agent| agent.makes_its_own_calls())
}

/// Returns once the webhook has been quiet for a while.
async fn await_last_alerts(shared: &Shared) {
    loop {
        let before = shared.history().alerts.len();
        sleep(Duration::from_secs(1)).await;
        if shared.history().alerts.len() == before {
            return;
        }
    }
}

/// Returns when no task has ended for a long time.
async fn get_stuck(shared: &Shared) {
    loop {
        let before = shared.progress();
        sleep(STUCK_AFTER).await;
        if shared.progress() == before {
            return;
        }
    }
}
