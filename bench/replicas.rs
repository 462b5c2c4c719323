//! The hub on PostgreSQL: its rate, delivery from one replica to another, and the loss of one.

use std::time::{Duration, Instant};

use bridge_test_support::{Balancing, Hub, PostgresServer, Proxy, Relay};
use serde_json::json;

use crate::{
    guarded_hub::GuardedHub,
    peer::SsePeer,
    plan::Plan,
    process::Process,
    report::{Report, median},
    subject::Transport,
    trips::{Pairs, Run},
};

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let pairs = plan.usual_pairs * 8;
    let [mut sqlite, mut one, mut two] = [const { Vec::new() }; 3];
    for _ in 0..plan.rounds {
        sqlite.push(Transport::Sse.measure_hub(&GuardedHub::start().await, pairs, plan.run).await);
        one.push(on_postgres(1, pairs, plan.run).await);
        two.push(on_postgres(2, pairs, plan.run).await);
    }
    let [sqlite, one, two] = [sqlite, one, two].map(|runs| Run::median(&runs));
    report.row("hub /sse, SQLite".into(), pairs, sqlite);
    report.row("hub /sse, PostgreSQL".into(), pairs, one);
    report.row("hub /sse, PostgreSQL, two replicas".into(), pairs, two);
    report.figure("PostgreSQL against SQLite", one.rate / sqlite.rate, "×").at_least(0.4);
    report
        .figure("PostgreSQL with two replicas against SQLite", two.rate / sqlite.rate, "×")
        .at_least(0.4);

    let postgres = PostgresServer::open().await;
    let machine = || postgres.database.hub_machine();
    let mut hubs = [Hub::on(machine()).await, Hub::on(machine()).await];
    report
        .time(
            "from a delegation on one replica to its event on another",
            delivery(&hubs, plan.samples * 20).await,
        )
        .at_most(10.0);
    report
        .time(
            "from the death of a proxy's replica to its next write, at worst",
            failover(&mut hubs, plan.samples).await,
        )
        .at_most(5000.0);
}

/// With two replicas, all senders are on one and all receivers on the other.
async fn on_postgres(replicas: usize, pairs: usize, length: Duration) -> Run {
    let postgres = PostgresServer::open().await;
    let mut hubs = Vec::new();
    for _ in 0..replicas {
        hubs.push(GuardedHub::on(postgres.database.hub_machine()).await);
    }
    let mut servers: Vec<_> = hubs.iter().map(GuardedHub::process).collect();
    servers.push(Process::of(postgres.process.as_ref().unwrap()));
    let mut pairs =
        Pairs::connect(pairs, async |n| SsePeer::connect(&hubs[n % replicas].as_agent, n).await)
            .await;
    pairs.measure(length, &servers).await
}

async fn delivery([one, other]: &[Hub; 2], samples: usize) -> Duration {
    let (mut sender, mut receiver) = (one.agent("sender").await, other.agent("receiver").await);
    let mut times = Vec::new();
    for _ in 0..samples {
        let started = Instant::now();
        let (task, event) =
            tokio::join!(sender.delegate("receiver"), receiver.event("task.assigned"));
        times.push(started.elapsed());
        assert_eq!(task["id"], event["id"]);
    }
    median(times)
}

/// The replicas are killed in turn, so the proxy is always on the one that dies next.
async fn failover(hubs: &mut [Hub; 2], samples: usize) -> Duration {
    let relay = Relay::balancing(vec![hubs[0].port, hubs[1].port], Balancing::Sticky).await;
    let mut proxy = Proxy::named(&relay.client_machine(), "proxy").await;
    let me = proxy.me().await["id"].take();
    let mut slowest = Duration::ZERO;
    for round in 0..samples {
        let killed = Instant::now();
        hubs[round % 2].kill().await;
        proxy.ok("task_delegate", json!({"title": "T", "to_agent": "proxy"})).await;
        slowest = slowest.max(killed.elapsed());
        assert_eq!(proxy.me().await["id"], me);
        hubs[round % 2].start().await;
    }
    slowest
}
