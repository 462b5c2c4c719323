//! Whether a chain of dependent tasks under one parent costs more for each task as it gets longer.

use std::time::Duration;

use serde_json::json;

use crate::{
    guarded_hub::GuardedHub,
    peer::{Link, Peer, Task, WebSocketPeer},
    plan::Plan,
    report::Report,
};

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let (short, long) = (cpu_for(plan.chain / 4).await, cpu_for(plan.chain).await);
    report.time(format!("a chain of {}: the hub's CPU", plan.chain), long);
    report
        .figure("the same, against a quarter of it", long.div_duration_f64(short), "×")
        .at_most(4.5);
}

/// The whole chain is sent first, and then done.
async fn cpu_for(length: usize) -> Duration {
    let hub = GuardedHub::start().await;
    let mut sender = WebSocketPeer::connect(&hub.as_agent, 0).await;
    let mut holder = WebSocketPeer::connect(&hub.as_agent, 1).await;
    let (me, to) = (sender.address().to_owned(), holder.address().to_owned());
    let (before, parent, mut last) =
        (hub.process().cpu_time(), sender.delegate(&me, "All of it").await, None);
    for _ in 0..length {
        let link =
            json!({"title": "A link", "to_agent": to, "parent_task": parent, "depends_on": last});
        last = Some(sender.link.call::<Task>("task.delegate", link).await.id);
    }
    for _ in 0..length {
        let task = holder.assigned().await;
        holder.update(&task, "IN_PROGRESS", None).await;
        holder.update(&task, "DONE", Some("Done.")).await;
        assert_eq!(sender.result(&task.id).await.id, task.id);
    }
    hub.process().cpu_time() - before
}
