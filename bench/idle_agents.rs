//! Many agents that are connected and do nothing.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};

use crate::{guarded_hub::GuardedHub, peer::SsePeer, plan::Plan, report::Report};

/// How long an event about a new agent is given to reach the other agents.
const DELIVERY_TIME: Duration = Duration::from_millis(300);

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let hub = GuardedHub::start().await;
    let (process, count) = (hub.process(), plan.agents);
    let _first = SsePeer::connect(&hub.as_agent, count).await;
    let before = process.resident_mib();
    let arrivals = stream::iter(0..count).map(|number| SsePeer::connect(&hub.as_agent, number));
    let mut agents: Vec<_> = arrivals.buffer_unordered(32).collect().await;

    let cpu_before = process.cpu_time();
    tokio::time::sleep(plan.idle).await;
    let share = (process.cpu_time() - cpu_before).div_duration_f64(plan.idle);
    assert_eq!(hub.hub.get("/api/stats").await["online_agents"], count + 1);
    let each = (process.resident_mib() - before) * 1024.0 / count as f64;
    report.figure(format!("{count} agents on /sse: memory for each"), each, "KiB").at_most(10.0);
    report
        .figure(format!("{count} agents on /sse: CPU when idle"), share * 100.0, "% of a core")
        .at_most(1.0);

    let _newcomer = SsePeer::connect(&hub.as_agent, count + 1).await;
    tokio::time::sleep(DELIVERY_TIME).await;
    let has_news =
        |agent: &mut SsePeer| tokio::task::unconstrained(agent.link.next_event()).now_or_never();
    let told = agents.iter_mut().filter_map(has_news).count();
    report
        .figure(format!("{count} agents on /sse: told of one more"), told as f64, "agents")
        .at_most(0.0);
}
