//! Two hubs on one PostgreSQL. The other tests of the store also run on PostgreSQL, with one hub.

mod connecting;
mod failures;
mod nginx;

use reqwest::Method;
use serde_json::{Value, json};

use crate::{files::upload, harness::*, mcp::Http};

async fn replicas(settings: &[(&str, &str)]) -> (Postgres, Hub, Hub) {
    let postgres = Postgres::open().await;
    let (one, other) = replicas_on(&postgres, settings).await;
    (postgres, one, other)
}

async fn replicas_on(postgres: &Postgres, settings: &[(&str, &str)]) -> (Hub, Hub) {
    let machine = || {
        settings.iter().fold(postgres.hub_machine(), |it, (name, value)| it.with_env(name, value))
    };
    // The hubs start together, so that both find the database empty.
    tokio::join!(Hub::on(machine()), Hub::on(machine()))
}

#[tokio::test]
async fn a_task_with_its_file_its_wait_and_its_events_crosses_between_replicas() {
    let (_postgres, one, other) = replicas(&[]).await;
    let mut watcher = Socket::open(&other, "/ws", None).await;
    watcher.find(|message| message["type"] == "snapshot").await;
    let (mut web, mut api) = (one.agent("web").await, other.agent("api").await);
    let content = "0123456789".repeat(150_000);
    let file = upload(&one, "name=spec.txt", content.clone()).await.1["id"].take();

    let task =
        web.ok("task.delegate", json!({"title": "T", "to_agent": "api", "files": file})).await;
    let wait = web.begin("task.wait", json!({"task_ids": task["id"]})).await;
    assert_eq!(api.event("task.assigned").await["id"], task["id"]);
    assert!(other.get(&format!("/api/files/{}", text(&file))).await == content);
    api.update(&task, json!({"status": "DONE", "result": "done", "note": "a \0 in a note"})).await;

    let ended = web.finish(wait).await.unwrap()["tasks"][0].take();
    assert_eq!(
        (&ended["result"], &ended["notes"][0]["text"]),
        (&json!("done"), &json!("a \0 in a note"))
    );
    assert_eq!(web.event("task.result").await["id"], task["id"]);
    let mut seen = Vec::new();
    for _ in 0..4 {
        seen.push(watcher.find(|_| true).await.unwrap());
    }
    let seen = Value::from(seen);
    assert_eq!(
        column(&seen, "type"),
        json!(["agent.online", "agent.online", "task.created", "task.updated"])
    );
    assert_eq!(column(&seen, "seq"), json!([1, 2, 3, 4]));
}

#[tokio::test]
async fn names_keys_and_limits_hold_across_replicas() {
    let (_postgres, one, other) = replicas(&[("BRIDGE_TASKS_PER_MINUTE", "1")]).await;
    let registration = json!({"name": "web", "instance": "conversation"});
    let mut old = one.register(None, registration.clone()).await;
    assert_eq!(other.agent("web").await.agent["name"], "web-2");
    let params = json!({"title": "T", "to_agent": "web-2", "idempotency_key": "k"});
    let task = old.ok("task.delegate", params.clone()).await;

    let mut new = other.register(None, registration).await;
    assert_eq!(old.event("superseded").await["id"], new.agent["id"]);
    assert_eq!(new.ok("task.delegate", params).await["id"], task["id"]);
    let second = new.call("task.delegate", json!({"title": "T", "to_agent": "web-2"})).await;
    assert_refused(second, "limit", "1 tasks a minute");
}

#[tokio::test]
async fn a_token_works_and_ends_on_every_replica() {
    let (_postgres, one, other) = replicas(&[("BRIDGE_REQUIRE_TOKEN", "true")]).await;
    let token = one.machine.token("laptop", "agent").await;
    let mut agent = other.register(Some(&token), json!({"name": "a"})).await;

    one.machine.run(&["token", "revoke", "laptop"]).await.unwrap();
    agent.closes().await;
    assert_eq!(
        other.send(other.anonymous(Method::GET, "/api/agents").bearer_auth(token)).await.0,
        401
    );
}

#[tokio::test]
async fn a_session_that_moves_to_another_replica_stays_online_and_keeps_its_lease() {
    let (_postgres, one, other) =
        replicas(&[("BRIDGE_HEARTBEAT_TIMEOUT", "3s"), ("BRIDGE_LEASE", "3s")]).await;
    let session = Http::with_session(&one, "/mcp?agent=roamer").await;
    let task = session
        .tool(&one, "task_delegate", json!({"title": "T", "to_agent": "roamer"}))
        .await
        .unwrap();
    session
        .tool(&one, "task_update", json!({"task_id": task["id"], "status": "IN_PROGRESS"}))
        .await
        .unwrap();
    let roamer = async || one.get("/api/agents").await["agents"][0].take();
    let before = roamer().await;

    for _ in 0..10 {
        session
            .tool(&other, "task_wait", json!({"task_ids": task["id"], "timeout_seconds": 0.5}))
            .await
            .unwrap();
    }
    let after = roamer().await;
    assert_eq!(
        (&after["status"], &after["connected_at"]),
        (&json!("BUSY"), &before["connected_at"])
    );
    assert!(text(&after["last_heartbeat"]) > text(&before["last_heartbeat"]));
    assert_eq!(one.task(&task).await["notes"], json!([]), "a stall would have left a note");
    other.sees("roamer", "OFFLINE").await;
}

#[tokio::test]
async fn one_replica_calls_the_webhook_and_another_takes_over_with_the_same_secret() {
    let mut mock = Mock::start().await;
    let postgres = Postgres::open().await;
    let machine = || postgres.hub_machine().with_env("BRIDGE_WEBHOOK_URL", &mock.url);
    let (mut first, second) = (Hub::on(machine()).await, Hub::on(machine()).await);
    let mut agent = second.agent("a").await;
    for reason in ["one", "two", "three"] {
        agent.ok("agent.update_status", json!({"attention": reason})).await;
        let request = mock.next().await;
        assert_eq!(request.json()["data"]["detail"], reason);
        request.answer(200, json!({}));
        eventually("it is settled", async || {
            postgres.sql("SELECT count(*) FROM alerts").await == "0\n"
        })
        .await;
        if reason == "two" {
            first.stop().await;
        }
    }
    let secret = |hub: &Hub| std::fs::read(hub.machine.data_dir().join("webhook-secret")).unwrap();
    assert_eq!(secret(&first), secret(&second));
}

#[tokio::test]
async fn behind_the_examples_nginx_agents_carry_on_when_either_replica_is_killed() {
    let port = free_port();
    let url = format!("http://127.0.0.1:{port}");
    let (_postgres, mut one, mut other) = replicas(&[("BRIDGE_PUBLIC_URL", &url)]).await;
    let mut nginx = nginx::Nginx::start(port, [&one, &other]).await;
    nginx.finds_the_replicas().await;

    let token = one.machine.token("laptop", "agent").await;
    let laptop = Machine::new().with_env("BRIDGE_URL", &url).with_env("BRIDGE_TOKEN", &token);
    let (mut web, mut api) =
        (Proxy::named(&laptop, "web").await, Proxy::named(&laptop, "api").await);
    let ids = (web.me().await["id"].take(), api.me().await["id"].take());
    let mut front = Hub::stopped(Machine::new());
    (front.port, front.token) = (port, Some(token));
    let stream = Sse::open(&front, "/sse?agent=curl").await;
    for _ in 0..3 {
        assert_eq!(stream.request("agent.heartbeat", json!({})).await.0, 200);
    }

    for replica in [&mut one, &mut other] {
        let task = web.ok("task_delegate", json!({"title": "T", "to_agent": "api"})).await;
        let wait = web.begin_tool("task_wait", json!({"task_ids": [task["id"]]})).await;
        replica.kill().await;
        api.ok(
            "task_update",
            json!({"task_id": task["id"], "status": "DONE", "result": "survived"}),
        )
        .await;
        assert_eq!(tool_result(&web.finish(wait).await).unwrap()["tasks"][0]["result"], "survived");
        replica.start().await;
    }
    assert_eq!((web.me().await["id"].take(), api.me().await["id"].take()), ids);
}
