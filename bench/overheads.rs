//! What a token's projects, and runs that log, take from the rate of round trips.

use std::time::Duration;

use bridge_test_support::client::Endpoint;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::{
    guarded_hub::GuardedHub,
    peer::{Link, Peer, WebSocketPeer},
    plan::Plan,
    report::{Report, median},
    subject::Transport,
};

/// A worker sends a run's lines this often.
const LOG_PERIOD: Duration = Duration::from_millis(100);
const LINES_AT_ONCE: usize = 2;

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let [mut plain, mut scoped, mut logged] = [const { Vec::new() }; 3];
    let rate = async |hub: &GuardedHub, at: &Endpoint| {
        Transport::WebSocket.measure(at, hub.process(), plan.usual_pairs, plan.run).await.rate
    };
    for _ in 0..plan.rounds {
        let hub = GuardedHub::start().await;
        plain.push(rate(&hub, &hub.as_agent).await);

        let hub = GuardedHub::start().await;
        scoped.push(rate(&hub, &hub.as_new("scoped", &["--project", "bench"]).await).await);

        let (hub, mut runs) = (GuardedHub::start().await, JoinSet::new());
        for number in 0..plan.runs {
            let mut worker =
                WebSocketPeer::connect(&hub.as_agent, 2 * plan.usual_pairs + number).await;
            let task = start_task(&mut worker).await;
            runs.spawn(log(worker, task));
        }
        logged.push(rate(&hub, &hub.as_agent).await);
        assert!(runs.try_join_next().is_none(), "a run could not log");
        runs.shutdown().await;
    }
    let plain = median(plain);
    report
        .figure("rate with a token for one project, against all", median(scoped) / plain, "×")
        .at_least(0.95);
    let what = format!("rate while {} runs each log 20 lines a second, against none", plan.runs);
    report.figure(what, median(logged) / plain, "×").at_least(0.8);
}

async fn start_task(worker: &mut WebSocketPeer) -> String {
    let me = worker.address().to_owned();
    worker.delegate(&me, "Talk.").await;
    let task = worker.assigned().await;
    worker.update(&task, "IN_PROGRESS", None).await;
    task.id
}

async fn log(mut worker: WebSocketPeer, task: String) {
    let mut ticks = tokio::time::interval(LOG_PERIOD);
    for first in (1..).step_by(LINES_AT_ONCE) {
        ticks.tick().await;
        let line = |seq| json!({"seq": seq, "time": chrono::Utc::now(), "kind": "output", "text": "x".repeat(80)});
        let lines: Value = (first..first + LINES_AT_ONCE).map(line).collect();
        worker.link.call::<Value>("task.log", json!({"task_id": task, "lines": lines})).await;
    }
}
