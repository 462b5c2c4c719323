//! What the largest file does to the memory of the programs that it passes through.

use std::time::Instant;

use bridge_test_support::{Hub, Proxy};
use serde_json::json;

use crate::{plan::Plan, process::Process, report::Report};

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let hub = Hub::open().await;
    let machine = hub.client_machine();
    machine.shell(&format!("head -c {}M /dev/urandom > large.bin", plan.file_mib)).await;
    let mut sender = Proxy::named(&machine, "sender").await;
    let receivers_machine = hub.client_machine();
    let mut receiver = Proxy::named(&receivers_machine, "receiver").await;
    sender.me().await;
    receiver.me().await;
    let processes =
        [hub.process.as_ref().unwrap(), &sender.process, &receiver.process].map(Process::of);
    let (before, started) = (processes.map(Process::resident_mib), Instant::now());

    sender
        .ok("task_delegate", json!({"title": "T", "to_agent": "receiver", "files": "large.bin"}))
        .await;
    let inbox = receiver.ok("get_pending_tasks", json!({})).await;
    let path = inbox["tasks"][0]["files"][0]["path"].as_str().unwrap();
    let file = format!("{} MiB file", plan.file_mib);
    report.time(format!("{file}: from one proxy to another"), started.elapsed());
    machine.shell(&format!("cmp large.bin '{path}'")).await;

    let peaks = processes.map(Process::peak_mib);
    for (index, program) in ["hub", "sending proxy", "receiving proxy"].into_iter().enumerate() {
        report
            .figure(
                format!("{file}: rise in peak memory of the {program}"),
                peaks[index] - before[index],
                "MiB",
            )
            .at_most(16.0);
    }
}
