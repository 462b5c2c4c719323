//! `usage` and its route.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

async fn has_done(sender: &mut Socket, holder: &mut Socket, model: Value, cost: f64) -> Value {
    let task = sender.delegate(text(&holder.agent["id"])).await;
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "cost_usd": cost});
    let ran_with = json!({"provider": "claude", "model": model});
    holder.update(&task, json!({"status": "DONE", "usage": usage, "ran_with": ran_with})).await;
    task
}

fn costs(report: &Value) -> Value {
    entries(&report["groups"]).map(|it| json!([it["name"], it["tasks"], it["cost_usd"]])).collect()
}

#[tokio::test]
async fn usage_adds_up_by_project_model_and_day_and_outlasts_its_tasks_and_a_crash() {
    let mut hub = Hub::open().await;
    let mut sender = hub.agent("sender").await;
    let mut api = hub.register(None, json!({"name": "w", "project": "API"})).await;
    let mut web = hub.register(None, json!({"name": "w", "project": "web"})).await;
    let first = has_done(&mut sender, &mut api, json!("opus"), 0.1).await;
    has_done(&mut sender, &mut api, Value::Null, 0.2).await;
    has_done(&mut sender, &mut web, json!("opus"), 2.0).await;
    sender.delegate("web/w").await;
    hub.send(hub.request(Method::POST, &format!("/api/tasks/{}/purge", text(&first["id"])))).await;
    hub.machine = hub.machine.with_env("BRIDGE_RETENTION", "1s");
    hub.crash_and_restart().await;
    eventually("the pruning", async || hub.get("/api/stats").await["completed_tasks"] == 0).await;

    assert_eq!(costs(&hub.get("/api/usage").await), json!([["web", 1, 2.0], ["api", 2, 0.3]]));
    assert_eq!(
        costs(&hub.get("/api/usage?by=model").await),
        json!([["opus", 2, 2.1], ["claude", 1, 0.2]])
    );
    let days = hub.get("/api/usage?by=day&since=2d").await;
    assert_eq!(
        days["total"],
        json!({"tasks": 3, "input_tokens": 300, "output_tokens": 30, "cost_usd": 2.3})
    );
    assert_eq!(days["groups"][0]["name"], text(&first["created_at"])[..10]);

    let shown =
        hub.client_machine().run(&["usage", "--since", "30d", "--by", "Model"]).await.unwrap().0;
    let words: Vec<_> = shown.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(words, ["opus", "2", "200", "20", "$2.10"]);
    assert_mentions(hub.client_machine().run(&["usage", "--by", "week"]).await.unwrap_err(), "day");
}

#[tokio::test]
async fn what_a_cancelled_task_used_counts_once_however_often_it_is_reported() {
    let hub = Hub::open().await;
    let (mut sender, mut holder) = (hub.agent("sender").await, hub.agent("holder").await);
    let task = sender.delegate("holder").await;
    holder.update(&task, json!({"status": "IN_PROGRESS", "usage": {"cost_usd": 1}})).await;
    sender.update(&task, json!({"status": "CANCELLED"})).await;
    for _ in 0..2 {
        holder
            .update(&task, json!({"usage": {"cost_usd": 1.5}, "ran_with": {"provider": "codex"}}))
            .await;
    }
    assert_eq!(costs(&hub.get("/api/usage?by=model").await), json!([["codex", 1, 1.5]]));
}

#[tokio::test]
async fn an_agents_token_sees_only_what_it_sent_or_held_and_no_report_overflows_a_sum() {
    let mut hub = Hub::guarded().await;
    let (ann, bob) =
        (hub.machine.token("ann", "agent").await, hub.machine.token("bob", "agent").await);
    let mut sender = hub.agent("sender").await;
    let mut anns = hub.register(Some(&ann), json!({"name": "w", "project": "a"})).await;
    let mut bobs = hub.register(Some(&bob), json!({"name": "w", "project": "b"})).await;
    has_done(&mut sender, &mut anns, Value::Null, 1.0).await;
    for _ in 0..2 {
        has_done(&mut sender, &mut bobs, json!("a\0b"), 1e300).await;
    }
    assert_eq!(hub.get("/api/usage").await["total"]["tasks"], 3);
    hub.token = Some(ann);
    assert_eq!(costs(&hub.get("/api/usage").await), json!([["a", 1, 1.0]]));
}
