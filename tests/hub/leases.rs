//! Leases and questions on a real clock, with real processes to kill and freeze.

use std::time::Duration;

use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_killed_holders_task_is_offered_to_another_agent() {
    let hub = Hub::with("BRIDGE_LEASE", "2s").await;
    let mut sender = hub.agent("sender").await;
    let mut doomed =
        Proxy::named(&hub.client_machine().with_env("BRIDGE_SKILLS", "sql"), "doomed").await;
    doomed.me().await;
    let task =
        sender.ok("task.delegate", json!({"title": "T", "skill": "sql", "max_attempts": 2})).await;
    doomed.ok("task_update", json!({"task_id": task["id"], "status": "IN_PROGRESS"})).await;
    let mut heir = hub.register(None, json!({"name": "heir", "skills": "sql"})).await;
    doomed.process.kill().await.unwrap();

    heir.event("task.assigned").await;
    assert_eq!(heir.update(&task, json!({"status": "DONE"})).await["attempt"], 2);
    assert_eq!(sender.event("task.result").await["to_name"], "heir");
}

#[tokio::test]
async fn a_holder_frozen_past_its_lease_loses_no_attempt_and_its_result_counts() {
    let hub = Hub::on(
        Machine::new().with_env("BRIDGE_LEASE", "1s").with_env("BRIDGE_HEARTBEAT_TIMEOUT", "1s"),
    )
    .await;
    let mut sender = Proxy::named(&hub.client_machine(), "sender").await;
    let mut laptop = Proxy::named(&hub.client_machine(), "laptop").await;
    laptop.me().await;
    let task = sender
        .ok("task_delegate", json!({"title": "T", "to_agent": "laptop", "max_attempts": 2}))
        .await;
    laptop.ok("task_update", json!({"task_id": task["id"], "status": "IN_PROGRESS"})).await;

    signal(&laptop.process, "STOP");
    hub.task_reaches(&task, "status", "PENDING").await;
    let waited = sender.ok("task_wait", json!({"task_ids": task["id"]})).await;
    assert_eq!(
        (&waited["timed_out"], &waited["tasks"][0]["news"]),
        (&json!(false), &json!("stalled"))
    );
    signal(&laptop.process, "CONT");
    laptop
        .ok("task_update", json!({"task_id": task["id"], "status": "DONE", "result": "late"}))
        .await;
    let done = hub.task(&task).await;
    assert_eq!((&done["result"], &done["attempt"]), (&json!("late"), &json!(1)));
}

#[tokio::test]
async fn tool_calls_renew_a_lease_and_automatic_heartbeats_do_not() {
    let hub = Hub::with("BRIDGE_LEASE", "3s").await;
    let mut sender = hub.agent("sender").await;
    let (mut beating, mut working) =
        (hub.agent("beating").await, Proxy::named(&hub.client_machine(), "working").await);
    working.me().await;
    let (worked_on, neglected) =
        (sender.delegate("working").await, sender.delegate("beating").await);

    eventually("a stall", async || {
        beating.ok("agent.heartbeat", json!({})).await;
        working.ok("agent_list", json!({})).await;
        hub.task(&neglected).await["stalled"] == true
    })
    .await;
    assert_eq!(hub.task(&worked_on).await["stalled"], false);
}

#[tokio::test]
async fn time_in_which_the_hub_is_frozen_counts_against_no_lease() {
    let hub = Hub::with("BRIDGE_LEASE", "3s").await;
    let mut sender = hub.agent("sender").await;
    let _holder = hub.agent("holder").await;
    let task = sender.delegate("holder").await;
    hub.signal("STOP");
    tokio::time::sleep(Duration::from_secs(4)).await;
    hub.signal("CONT");

    sender.delegate("holder").await;
    assert_eq!(hub.task(&task).await["stalled"], false);
    hub.task_reaches(&task, "stalled", true).await;
}

#[tokio::test]
async fn a_question_ends_the_senders_wait_and_its_answer_ends_the_holders() {
    let hub = Hub::open().await;
    let (mut web, mut api) = (hub.agent("web").await, hub.agent("api").await);
    let task = web.delegate("api").await;
    let wait = json!({"task_ids": [task["id"]], "timeout_seconds": 200});
    let senders_wait = web.begin("task.wait", wait.clone()).await;
    api.update(&task, json!({"status": "input required", "note": "Which table?"})).await;
    assert_eq!(
        web.finish(senders_wait).await.unwrap()["tasks"][0]["question"]["text"],
        "Which table?"
    );

    let holders_wait = api.begin("task.wait", wait).await;
    web.update(&task, json!({"note": "orders"})).await;
    let resumed = &api.finish(holders_wait).await.unwrap()["tasks"][0];
    assert_eq!(
        (&resumed["news"], column(&resumed["notes"], "text")),
        (&json!("answered"), json!(["Which table?", "orders"]))
    );
}

#[tokio::test]
async fn everything_arrives_while_the_hub_and_the_proxies_restart_in_turn() {
    let mut hub = Hub::open().await;
    let resumable = |name: &str| {
        hub.client_machine()
            .with_env("BRIDGE_AGENT_NAME", name)
            .with_env("CLAUDE_CODE_SESSION_ID", name)
    };
    let machines = [resumable("web"), resumable("api")];
    let [mut web, mut api] = [
        Proxy::start(&machines[0], "claude-code").await,
        Proxy::start(&machines[1], "claude-code").await,
    ];
    let to_agent = api.me().await["id"].take();

    // Every order of the three restarts, with a call in flight across the hub's.
    for victim in "hwa haw wha wah ahw awh".chars().filter(|it| *it != ' ') {
        let call =
            web.begin_tool("task_delegate", json!({"title": "T", "to_agent": to_agent})).await;
        if victim == 'h' {
            hub.crash_and_restart().await;
        }
        let task = tool_result(&web.finish(call).await).unwrap();
        match victim {
            'w' => web = Proxy::start(&machines[0], "claude-code").await,
            'a' => api = Proxy::start(&machines[1], "claude-code").await,
            _ => {}
        }
        assert_eq!(
            column(&api.ok("get_pending_tasks", json!({})).await["tasks"], "id"),
            json!([task["id"]])
        );
        api.ok("task_update", json!({"task_id": task["id"], "status": "DONE"})).await;
    }
    assert_eq!(
        column(&web.ok("get_pending_tasks", json!({})).await["updates"], "status"),
        json!(vec!["DONE"; 18])
    );
    assert_eq!(hub.get("/api/stats").await["total_agents"], 2);
}

#[tokio::test]
async fn a_task_is_held_up_for_as_long_as_it_waits_for_an_absent_agent() {
    let hub = Hub::open().await;
    let (mut sender, holder) =
        (hub.agent("sender").await, json!({"name": "w", "project": "api", "instance": "i"}));
    let mut agent = hub.register(None, holder.clone()).await;
    let (started, queued) = (sender.delegate("w").await, sender.delegate("w").await);
    agent.update(&started, json!({"status": "IN_PROGRESS"})).await;
    sender
        .ok("task.delegate", json!({"title": "T", "to_agent": "w", "depends_on": queued["id"]}))
        .await;
    let held_up = async |count| {
        hub.until("the held-up tasks", async || {
            hub.get("/api/tasks?held_up=true").await["count"] == count
        })
        .await
    };
    held_up(0).await;
    drop(agent);
    held_up(2).await;
    let unrouted = sender.ok("task.delegate", json!({"title": "T", "to_project": "api"})).await;
    assert_eq!(unrouted["awaits_agent"], true);
    let _back = hub.register(None, holder).await;
    held_up(0).await;
}
