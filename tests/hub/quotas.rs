//! Each token's quotas. A refusal names the quota and its setting, and other tokens go on.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

const KIB: usize = 1 << 10;

/// A guarded hub with these settings, and an agent's token beside the test's own.
async fn hub_with(settings: &[(&str, &str)]) -> (Hub, String) {
    let machine = Machine::new().with_env("BRIDGE_REQUIRE_TOKEN", true);
    let mut hub =
        Hub::on(settings.iter().fold(machine, |it, (name, value)| it.with_env(name, value))).await;
    hub.token = Some(hub.machine.token("admin", "operator").await);
    let token = hub.machine.token("greedy", "agent").await;
    (hub, token)
}

fn to_itself(description: usize) -> Value {
    json!({"title": "T", "to_agent": "a", "description": "x".repeat(description)})
}

async fn upload(hub: &Hub, token: &str, name: &str, size: usize) -> (u16, Value) {
    let request = hub.anonymous(Method::POST, &format!("/api/files?name={name}"));
    hub.send(request.bearer_auth(token).body(vec![b'x'; size])).await
}

#[tokio::test]
async fn open_tasks_count_by_their_size_until_they_end() {
    let (mut hub, token) = hub_with(&[("BRIDGE_QUOTA_TASKS", "4")]).await;
    let me = json!({"name": "a", "instance": "a"});
    let mut agent = hub.register(Some(&token), me.clone()).await;
    let long = agent.ok("task.delegate", to_itself(40 * KIB)).await;
    let keyed = json!({"title": "T", "to_agent": "a", "idempotency_key": "k"});
    let last = agent.ok("task.delegate", keyed.clone()).await;

    hub.crash_and_restart().await;
    let mut agent = hub.register(Some(&token), me).await;
    let refusal = agent.call("task.delegate", to_itself(0)).await;
    assert_refused(refusal.clone(), "limit", "quota of 4 open tasks");
    assert_refused(refusal, "limit", "raise BRIDGE_QUOTA_TASKS");
    assert_eq!(agent.ok("task.delegate", keyed).await["id"], last["id"]);
    let others = hub.agent("other").await.delegate("a").await;
    for task in [others, long] {
        agent.update(&task, json!({"status": "DONE"})).await;
    }
    agent.ok("task.delegate", to_itself(0)).await;
}

#[tokio::test]
async fn agents_count_while_they_are_on_the_roster_and_a_known_one_may_come_back() {
    let (hub, token) = hub_with(&[("BRIDGE_QUOTA_AGENTS", "2")]).await;
    let mut first = hub.register(Some(&token), json!({"name": "a"})).await;
    drop(hub.register(Some(&token), json!({"name": "b"})).await);
    hub.sees("b", "OFFLINE").await;
    let mut third = Socket::open(&hub, "/ws_proxy", Some(&token)).await;
    assert_refused(
        third.call("agent.register", json!({"name": "c"})).await,
        "limit",
        "BRIDGE_QUOTA_AGENTS",
    );
    third.ok("agent.register", json!({"name": "b"})).await;
    let skills: Vec<_> = (0..100).map(|it| format!("skill-{it}")).collect();
    assert_refused(
        first.call("agent.register", json!({"name": "a", "skills": skills})).await,
        "limit",
        "agents",
    );
    hub.agent("other").await;
}

#[tokio::test]
async fn every_kind_of_connection_counts_until_it_closes() {
    let (hub, token) = hub_with(&[("BRIDGE_QUOTA_CONNECTIONS", "3")]).await;
    let link = Socket::open(&hub, "/ws_proxy", Some(&token)).await;
    let _watcher = Socket::open(&hub, "/ws", Some(&token)).await;
    let _stream = hub.anonymous(Method::GET, "/sse").bearer_auth(&token).send().await.unwrap();
    let (status, refusal) = hub.ask(&token, "GET /api/stats", Value::Null).await;
    assert_eq!((status, &refusal["kind"]), (429, &json!("limit")));
    assert_mentions(refusal, "BRIDGE_QUOTA_CONNECTIONS");
    hub.agent("other").await;
    drop(link);
    eventually("room", async || hub.ask(&token, "GET /api/stats", Value::Null).await.0 == 200)
        .await;
}

#[tokio::test]
async fn a_full_token_starts_nothing_and_finishes_what_it_has_and_a_purge_frees_room() {
    let (mut hub, token) = hub_with(&[("BRIDGE_QUOTA_BYTES", "1MiB")]).await;
    let me = json!({"name": "a", "instance": "a"});
    let mut agent = hub.register(Some(&token), me.clone()).await;
    let mut params = to_itself(300 * KIB);
    params["files"] = upload(&hub, &token, "f", 600 * KIB).await.1["id"].take();
    let task = agent.ok("task.delegate", params).await;
    let (status, refusal) = upload(&hub, &token, "g", 8192 * KIB).await;
    assert_eq!((status, &refusal["kind"]), (400, &json!("limit")));
    assert_mentions(refusal, "quota of 1.0 MiB");

    hub.crash_and_restart().await;
    let mut agent = hub.register(Some(&token), me).await;
    assert_refused(
        agent.call("task.delegate", to_itself(200 * KIB)).await,
        "limit",
        "BRIDGE_QUOTA_BYTES",
    );
    let note = json!({"task_id": task["id"], "status": "IN_PROGRESS", "note": "x".repeat(16_000)});
    let mut notes = 0;
    while agent.call("task.update", note.clone()).await.is_ok() {
        notes += 1;
        assert!(notes < 20, "notes have no bound");
    }
    let outcome = json!({"task_id": task["id"], "status": "DONE", "result": "x".repeat(KIB)});
    agent.ok("task.update", outcome).await;
    let line = json!({"seq": 1, "time": "2026-01-01T00:00:00Z", "kind": "output", "text": "x"});
    for (method, params) in [
        ("task.update", json!({"task_id": task["id"], "status": "DONE", "result": "Another."})),
        ("task.log", json!({"task_id": task["id"], "lines": [line]})),
        ("agent.message", json!({"to_agent": "a", "text": "Hi"})),
    ] {
        assert_refused(agent.call(method, params).await, "limit", "BRIDGE_QUOTA_BYTES");
    }
    assert_eq!(upload(&hub, hub.token.as_ref().unwrap(), "f", 600 * KIB).await.0, 201);

    hub.send(hub.request(Method::POST, &format!("/api/tasks/{}/purge", text(&task["id"])))).await;
    assert_eq!(upload(&hub, &token, "g", 1020 * KIB).await.0, 201);
}

#[tokio::test]
async fn pruning_gives_back_every_byte() {
    let (hub, token) =
        hub_with(&[("BRIDGE_QUOTA_BYTES", "1MiB"), ("BRIDGE_RETENTION", "3s")]).await;
    let mut agent = hub.register(Some(&token), json!({"name": "a"})).await;
    let mut params = to_itself(10 * KIB);
    params["files"] = upload(&hub, &token, "f", KIB).await.1["id"].take();
    params["idempotency_key"] = "k".into();
    upload(&hub, &token, "f", KIB).await;
    let task = agent.ok("task.delegate", params).await;
    agent.update(&task, json!({"status": "IN_PROGRESS", "note": "Started."})).await;
    for batch in 0..3 {
        let line = |seq| json!({"seq": seq, "time": "2026-01-01T00:00:00Z", "kind": "output", "text": "x"});
        let lines: Value = (1..=1000).map(|it| line(batch * 1000 + it)).collect();
        agent.ok("task.log", json!({"task_id": task["id"], "lines": lines})).await;
    }
    agent.ok("agent.message", json!({"to_agent": "a", "text": "Hi"})).await;
    agent.ok("task.pending", json!({})).await;
    agent.update(&task, json!({"status": "DONE", "result": "Done."})).await;
    assert_eq!(upload(&hub, &token, "all", 1024 * KIB).await.0, 400);
    eventually("all the room", async || upload(&hub, &token, "all", 1024 * KIB).await.0 == 201)
        .await;
}
