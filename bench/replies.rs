//! How much of a model's context the tools' results take.

use bridge_test_support::{Hub, Proxy, text};
use serde_json::{Value, json};

use crate::report::Report;

const DESCRIPTION: &str = "Add POST /refunds to the orders API. It takes an order's id and an amount, refuses more \
                           than was paid, and returns the refund. Follow the style of POST /orders, and add tests.";
const RESULT: &str = "Added POST /refunds in src/routes/refunds.rs, with three tests. It answers 422 if the amount is \
                      above what is left to refund. All 48 tests pass.";

pub(crate) async fn measure(report: &mut Report) {
    let hub = Hub::open().await;
    let mut agents = Vec::new();
    for name in ["web", "api", "docs"] {
        agents.push_mut(Proxy::named(&hub.client_machine(), name).await).me().await;
    }
    let [web, api, _] = &mut agents[..] else { unreachable!() };
    let bytes = |reply: &Value| reply.to_string().len() as f64;

    let mut job = 0.0;
    for _ in 0..6 {
        let roster = web.ok("agent_list", json!({})).await;
        let wish = json!({"title": "Add refunds", "description": DESCRIPTION, "to_agent": "api"});
        let sent = web.ok("task_delegate", wish).await;
        let id = text(&sent["id"]);
        api.ok("task_update", json!({"task_id": id, "status": "IN_PROGRESS"})).await;
        api.ok("task_update", json!({"task_id": id, "status": "DONE", "result": RESULT})).await;
        let waited = web.ok("task_wait", json!({"task_ids": [id]})).await;
        let read = web.ok("task_get", json!({"task_id": id})).await;
        assert_eq!([&waited["tasks"][0]["result"], &read["result"]], [RESULT; 2]);
        job = [&roster, &sent, &waited, &read].map(bytes).iter().sum();
    }
    report.figure("tools' results for a job: list, delegate, wait, read", job, "bytes");
    report.figure(
        "task_list of six such tasks",
        bytes(&web.ok("task_list", json!({})).await),
        "bytes",
    );
}
