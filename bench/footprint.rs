//! How fast the two programs start, and how much memory they hold when idle.

use std::time::Instant;

use bridge_test_support::{Hub, Machine, Proxy};

use crate::{
    plan::Plan,
    process::Process,
    report::{Report, median},
};

pub(crate) async fn measure(plan: &Plan, report: &mut Report) {
    let [mut hub_starts, mut proxy_starts, mut hooks] = [const { Vec::new() }; 3];
    for run in 1..=plan.samples {
        let mut hub = Hub::stopped(Machine::new());
        let launched = Instant::now();
        hub.start().await;
        hub.get("/health").await;
        hub_starts.push(launched.elapsed());

        let (machine, launched) = (hub.client_machine(), Instant::now());
        let mut proxy = Proxy::start(&machine, "claude-code").await;
        proxy_starts.push(launched.elapsed());
        proxy.me().await;
        let payload =
            machine.write("payload", r#"{"hook_event_name": "PostToolUse", "session_id": "s"}"#);
        let mut hook = machine.command("agent-bridge-proxy");
        hook.args(["hook", "claude"]).stdin(std::fs::File::open(payload).unwrap());
        let launched = Instant::now();
        hook.status().await.unwrap();
        hooks.push(launched.elapsed());
        // This proves that the hook reached the proxy.
        hub.sees(proxy.me().await["name"].as_str().unwrap(), "BUSY").await;
        if run == plan.samples {
            report.figure(
                "hub: memory, idle with one agent",
                Process::of(hub.process.as_ref().unwrap()).resident_mib(),
                "MiB",
            );
            report.figure(
                "proxy: memory, idle and registered",
                Process::of(&proxy.process).resident_mib(),
                "MiB",
            );
        }
    }
    report.time("hub: launch to /health, on a new directory", median(hub_starts));
    report.time("proxy: launch to its answer to initialize", median(proxy_starts));
    report.time("hook: launch to exit", median(hooks));
}
