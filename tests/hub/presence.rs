//! Heartbeats, silence and reconnecting.

use serde_json::{Value, json};

use crate::harness::*;

#[tokio::test]
async fn silence_makes_an_agent_offline_and_its_next_call_revives_it() {
    let hub = Hub::with("BRIDGE_HEARTBEAT_TIMEOUT", "500ms").await;
    let mut watcher = Socket::open(&hub, "/ws", None).await;
    watcher.find(|message| message["type"] == "snapshot").await;
    let session = Sse::open(&hub, "/sse").await;
    session.request("agent.register", json!({"name": "quiet"})).await;
    watcher.find(|message| message["type"] == "agent.offline").await.unwrap();

    assert_eq!(session.request("agent.heartbeat", json!({})).await.1["result"]["status"], "ok");
    for kind in ["agent.online", "agent.online", "agent.offline"] {
        assert_eq!(
            watcher.find(|message| message["type"] == kind).await.unwrap()["data"]["name"],
            "quiet"
        );
    }
}

#[tokio::test]
async fn a_wait_in_progress_and_answered_pings_keep_an_agent_online() {
    let hub = Hub::with("BRIDGE_HEARTBEAT_TIMEOUT", "1500ms").await;
    let waiter = Sse::open(&hub, "/sse?agent=waiter").await;
    let mut ponger = Sse::open(&hub, "/sse?agent=ponger").await;
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}});
    ponger.request("initialize", hello).await;
    let pong = async {
        loop {
            let message = ponger.event("message").await;
            ponger.post(json!({"jsonrpc": "2.0", "id": message["id"], "result": {}})).await;
        }
    };
    let mut watcher = Socket::open(&hub, "/ws", None).await;
    tokio::select! {
        _ = waiter.request("task.pending", json!({"wait_seconds": 4})) => {}
        gone = watcher.find(|message| message["type"] == "agent.offline") => panic!("{gone:?}"),
        _ = pong => {}
    }
    assert_eq!(hub.get("/api/stats").await["online_agents"], 2);
}

#[tokio::test]
async fn a_websocket_that_answers_no_ping_is_dropped() {
    let hub = Hub::with("BRIDGE_HEARTBEAT_TIMEOUT", "500ms").await;
    let mut deaf = hub.agent("deaf").await;
    hub.sees("deaf", "OFFLINE").await;
    deaf.closes().await;
}

#[tokio::test]
async fn closing_a_stream_is_offline_at_once_and_the_next_one_gets_the_waiting_tasks() {
    let hub = Hub::with("BRIDGE_HEARTBEAT_TIMEOUT", "1h").await;
    let mut web = hub.agent("web").await;
    let first = Sse::open(&hub, "/sse?agent=api&project=shop").await;
    first.request("agent.heartbeat", json!({})).await;
    drop(first);
    let api = hub.sees("api", "OFFLINE").await;
    let task = web.delegate("shop/api").await;

    let mut second = Sse::open(&hub, "/sse?agent=api&project=shop").await;
    second.request("agent.heartbeat", json!({})).await;
    let offer = second.event("task.assigned").await;
    assert_eq!((&offer["id"], &offer["to_agent"]), (&task["id"], &api["id"]));
}

#[tokio::test]
async fn a_heartbeat_writes_nothing_to_disk() {
    let hub = Hub::on(Machine::new().on_sqlite()).await;
    let mut agent = hub.agent("a").await;
    let log = || std::fs::read(hub.machine.data_dir().join("hub.db-wal")).unwrap();
    let before = log();
    for _ in 0..200 {
        agent.ok("agent.heartbeat", json!({})).await;
    }
    assert!(log() == before);
    assert!(
        text(&hub.sees("a", "ONLINE").await["last_heartbeat"])
            > text(&agent.agent["last_heartbeat"])
    );
    agent.delegate("a").await;
    assert!(log() != before);
}

#[tokio::test]
async fn time_in_which_the_hub_is_frozen_counts_against_no_heartbeat() {
    let hub = Hub::with("BRIDGE_HEARTBEAT_TIMEOUT", "2s").await;
    let session = Sse::open(&hub, "/sse").await;
    session.request("agent.register", json!({"name": "a"})).await;
    hub.signal("STOP");
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
    hub.signal("CONT");

    // The other agent's wait outlasts the hub's first sweeps.
    hub.agent("b").await.ok("task.pending", json!({"wait_seconds": 0.5})).await;
    assert_eq!(hub.get("/api/agents").await["agents"][0]["status"], "ONLINE");
}

#[tokio::test]
async fn after_a_restart_an_agent_that_is_not_back_was_last_seen_when_the_hub_stopped() {
    let mut hub = Hub::open().await;
    let mut agent = hub.agent("a").await;
    tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    agent.ok("agent.heartbeat", json!({})).await;
    let time = |agent: Value| {
        text(&agent["last_heartbeat"]).parse::<chrono::DateTime<chrono::Utc>>().unwrap()
    };
    let heard = time(hub.sees("a", "ONLINE").await);
    hub.stop().await;
    let stopped = chrono::Utc::now();
    hub.start().await;
    assert!((heard..=stopped).contains(&time(hub.sees("a", "OFFLINE").await)));
}
