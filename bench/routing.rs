//! Whether a routed delegation costs more among many agents and open tasks than among few.

use std::time::{Duration, Instant};

use bridge_test_support::{Hub, Machine, Socket};
use futures_util::{StreamExt, stream};
use reqwest::Method;
use serde_json::json;

use crate::{
    plan::Plan,
    process::Process,
    report::{Report, timed},
};

/// How many delegations are under way at once, while the open tasks are piled up.
const AT_ONCE: usize = 200;

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let machine = (Machine::new().with_env("BRIDGE_HEARTBEAT_TIMEOUT", "1h"))
        .with_env("BRIDGE_QUOTA_TASKS", 0)
        .with_env("BRIDGE_QUOTA_AGENTS", 0);
    let mut hub = Hub::on(machine.with_env("BRIDGE_TASKS_PER_MINUTE", "0")).await;
    let mut sender = hub.agent("sender").await;
    register(&hub, 0..10).await;
    report.time("routed delegation: 10 agents", sample(plan, &mut sender).await);
    register(&hub, 10..plan.agents).await;
    let among = format!("routed delegation: {} agents", plan.agents);
    report.time(&among, sample(plan, &mut sender).await);

    for _ in 0..plan.open_tasks / AT_ONCE {
        let mut last = 0;
        for _ in 0..AT_ONCE {
            last = sender.begin("task.delegate", json!({"title": "T", "to_project": "shop"})).await;
        }
        for id in last + 1 - AT_ONCE as u64..=last {
            sender.finish(id).await.unwrap();
        }
    }
    report
        .time(format!("{among}, {} open tasks", plan.open_tasks), sample(plan, &mut sender).await);
    report.figure(
        "hub: memory with those",
        Process::of(hub.process.as_ref().unwrap()).resident_mib(),
        "MiB",
    );

    // The lease is short and no agent comes back, so all the tasks stall at the same moment.
    hub.machine =
        hub.machine.with_env("BRIDGE_LEASE", humantime::format_duration(plan.short_lease));
    let launched = Instant::now();
    hub.crash_and_restart().await;
    report.time("hub: start with those", launched.elapsed());
    let mut probe = hub.agent("probe").await;
    let newest = hub.get("/api/tasks?limit=1").await["tasks"][0].take();
    let mut slowest = Duration::ZERO;
    for status in ["IDLE", "ONLINE"].into_iter().cycle() {
        let asked = Instant::now();
        probe.ok("agent.update_status", json!({"status": status})).await;
        slowest = slowest.max(asked.elapsed());
        if hub.task(&newest).await["stalled"] == true {
            break;
        }
    }
    report.time("slowest write while those tasks all stall at once", slowest);
}

/// Registers agents on `/mcp`, which stay online without a connection.
async fn register(hub: &Hub, numbers: std::ops::Range<usize>) {
    let register = async |number| {
        let request = hub
            .request(Method::POST, &format!("/mcp?agent=w{number}&project=shop"))
            .header("accept", "application/json, text/event-stream")
            .json(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        assert_eq!(hub.send(request).await.0, 202);
    };
    stream::iter(numbers).for_each_concurrent(32, register).await;
}

async fn sample(plan: &Plan, sender: &mut Socket) -> Duration {
    timed(plan.samples * 25, async || {
        let task = sender.ok("task.delegate", json!({"title": "T", "to_project": "shop"})).await;
        assert!(task["to_agent"].is_string());
    })
    .await
}
