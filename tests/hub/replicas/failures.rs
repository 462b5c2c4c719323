//! A replica or the database stops, freezes or falls behind.

use std::{cell::Cell, time::Duration};

use reqwest::Method;
use serde_json::{Value, json};

use super::{replicas, replicas_on};
use crate::harness::*;

#[tokio::test]
async fn only_the_agents_of_the_replica_that_is_gone_go_offline() {
    let (_postgres, mut one, other) = replicas(&[("BRIDGE_HEARTBEAT_TIMEOUT", "3s")]).await;
    let mut stayer = Proxy::named(&other.client_machine(), "stayer").await;
    let since = stayer.me().await["connected_at"].take();
    let status = async |agent: &Socket| {
        other.get(&format!("/api/agents/{}", text(&agent.agent["id"]))).await["status"].take()
    };

    let restarted = one.agent("restarted").await;
    one.crash_and_restart().await;
    assert_eq!(status(&restarted).await, "OFFLINE");
    let stopped = one.agent("stopped").await;
    one.stop().await;
    assert_eq!(status(&stopped).await, "OFFLINE");
    one.start().await;
    let _killed = one.agent("killed").await;
    one.kill().await;
    other.sees("killed", "OFFLINE").await;

    assert_eq!(other.sees("stayer", "ONLINE").await["connected_at"], since);
}

#[tokio::test]
async fn a_replica_that_freezes_with_the_write_lock_loses_it_and_later_carries_on() {
    let (postgres, one, other) = replicas(&[("BRIDGE_TASKS_PER_MINUTE", "0")]).await;
    let (mut sleeper, mut awake) = (one.agent("sleeper").await, other.agent("awake").await);
    let holders = "SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction'
                   AND backend_xid = (SELECT xmax FROM head) AND state_change < now() - interval '0.2s'";

    let mut freezes = 1..8;
    // The transaction that is caught may be a beat, which has no caller to refuse.
    let (error, task) = loop {
        let is_thawed = Cell::new(false);
        let write = async {
            while !is_thawed.get() {
                sleeper.call("task.delegate", json!({"title": "T", "to_agent": "awake"})).await?;
            }
            Ok::<_, Value>(())
        };
        let freeze = async {
            eventually("it is caught holding the lock", async || {
                one.signal("CONT");
                one.get("/health").await;
                one.signal("STOP");
                tokio::time::sleep(Duration::from_millis(250)).await;
                !postgres.sql(holders).await.is_empty()
            })
            .await;
            let task = awake.delegate("sleeper").await;
            one.signal("CONT");
            is_thawed.set(true);
            task
        };
        let (written, task) = tokio::join!(write, freeze);
        assert_eq!(sleeper.event("task.assigned").await["id"], task["id"]);
        match written {
            Err(error) => break (error, task),
            Ok(()) => assert!(freezes.next().is_some(), "no write was ever refused"),
        }
    };

    assert_eq!(error["data"]["kind"], "unavailable");
    assert_eq!(sleeper.update(&task, json!({"status": "DONE"})).await["status"], "DONE");
}

#[tokio::test]
async fn a_replica_that_has_missed_part_of_the_feed_starts_over() {
    let (postgres, one, other) = replicas(&[]).await;
    let mut watcher = Socket::open(&one, "/ws", None).await;
    watcher.find(|message| message["type"] == "snapshot").await;
    let (mut api, mut web) = (one.agent("api").await, other.agent("web").await);

    one.signal("STOP");
    let task = web.delegate("api").await;
    postgres.sql("DELETE FROM feed").await;
    one.signal("CONT");

    let snapshot = watcher.find(|message| message["type"] == "snapshot").await.unwrap();
    assert_eq!(column(&snapshot["data"]["tasks"], "id"), json!([task["id"]]));
    api.closes().await;
    one.sees("api", "OFFLINE").await;
    assert_eq!(one.agent("api").await.event("task.assigned").await["id"], task["id"]);
}

#[tokio::test]
async fn while_the_database_is_down_writes_are_refused_and_no_lease_runs() {
    let mut postgres = PostgresServer::open().await;
    let (one, other) = replicas_on(&postgres.database, &[("BRIDGE_LEASE", "4s")]).await;
    let (mut web, mut api) = (one.agent("web").await, other.agent("api").await);
    let task = web.delegate("api").await;
    api.update(&task, json!({"status": "IN_PROGRESS"})).await;
    let health = async |hub: &Hub| hub.send(hub.request(Method::GET, "/health")).await.0;

    postgres.crash().await;
    let refused = web.call("task.delegate", json!({"title": "Lost", "to_agent": "api"})).await;
    assert_refused(refused, "unavailable", "database");
    assert_eq!(health(&one).await, 503);
    eventually("the idle one notices", async || health(&other).await == 503).await;
    tokio::time::sleep(Duration::from_secs(4)).await;

    postgres.start().await;
    eventually("health", async || (health(&one).await, health(&other).await) == (200, 200)).await;
    api.update(&task, json!({"status": "DONE"})).await;
    assert_eq!(web.event("task.result").await["id"], task["id"]);
    let history = one.get(&format!("/api/tasks/{}/events", text(&task["id"]))).await;
    assert_eq!(column(&history["events"], "step"), json!(["created", "started", "ended"]));
    assert_eq!(other.get("/api/stats").await["total_tasks"], 1);
}

#[tokio::test]
async fn an_idle_agent_is_back_by_itself_when_its_replica_was_wrongly_given_up() {
    let (_postgres, one, other) = replicas(&[("BRIDGE_HEARTBEAT_TIMEOUT", "3s")]).await;
    let mut agent = one.agent("idle").await;
    one.signal("STOP");
    other.sees("idle", "OFFLINE").await;
    one.signal("CONT");
    tokio::select! {
        () = agent.closes() => panic!("its link should stay open"),
        _ = other.sees("idle", "ONLINE") => {}
    }
}

#[tokio::test]
async fn a_damaged_task_in_the_history_fails_only_what_needs_it() {
    let (postgres, mut one, _other) = replicas(&[]).await;
    let mut agent = one.agent("a").await;
    let parent = agent.delegate("a").await;
    let child = agent
        .ok("task.delegate", json!({"title": "T", "to_agent": "a", "parent_task": parent["id"]}))
        .await;
    agent.update(&parent, json!({"status": "DONE"})).await;
    postgres.sql("UPDATE tasks SET record = '{' WHERE status = 'DONE'").await;

    one.crash_and_restart().await;
    let mut agent = one.agent("a").await;
    assert_refused(
        agent.call("task.get", json!({"task_id": parent["id"]})).await,
        "unavailable",
        "damaged",
    );
    assert_eq!(agent.update(&child, json!({"status": "DONE"})).await["status"], "DONE");
}

#[tokio::test]
async fn a_large_result_with_many_dependents_is_spread_over_commits() {
    let postgres = Postgres::open().await;
    let hub = Hub::on(postgres.hub_machine()).await;
    let (mut web, mut api) = (hub.agent("web").await, hub.agent("api").await);
    let first = web.delegate("api").await;
    drop(web);
    let mut last = json!(null);
    for _ in 0..12 {
        last = api
            .ok(
                "task.delegate",
                json!({"title": "T", "to_agent": "web", "depends_on": first["id"]}),
            )
            .await;
    }
    api.update(&first, json!({"status": "DONE", "result": "x".repeat(1 << 20)})).await;
    eventually("the last is ready", async || {
        hub.task(&last).await["dependency_results"] != json!([])
    })
    .await;
    let largest = postgres.sql("SELECT max(octet_length(record)) >> 20 FROM feed").await;
    assert!(largest.trim().parse::<u32>().unwrap() < 16, "{largest} MiB");
}
