//! No amount of history wedges a hub, or hides what needs action.

use serde_json::json;

use crate::{files::upload, harness::*};

#[tokio::test]
async fn long_results_hide_no_question_or_task_and_every_call_gets_further() {
    let hub = Hub::open().await;
    let (mut holder, mut proxy) =
        (hub.agent("holder").await, Proxy::named(&hub.client_machine(), "reader").await);
    let mut send =
        async || proxy.ok("task_delegate", json!({"title": "T", "to_agent": "holder"})).await;
    for _ in 0..40 {
        holder.update(&send().await, json!({"status": "DONE", "result": "x".repeat(30_000)})).await;
    }
    let asking =
        holder.update(&send().await, json!({"status": "INPUT_REQUIRED", "note": "Which?"})).await;
    let long = holder
        .ok(
            "task.delegate",
            json!({"title": "T", "to_agent": "reader", "description": "x".repeat(30_000)}),
        )
        .await;

    let first = proxy.ok("get_pending_tasks", json!({})).await;
    assert_eq!(
        [&first["updates"][0]["id"], &first["tasks"][0]["id"]],
        [&asking["id"], &long["id"]]
    );
    let second = proxy.ok("get_pending_tasks", json!({})).await;
    assert_eq!(
        [first, second].iter().map(|it| it["updates"].as_array().unwrap().len()).sum::<usize>(),
        41
    );
    assert_eq!(proxy.ok("get_pending_tasks", json!({})).await["updates"], json!([]));
    assert_ne!(hub.task(&long).await["delivery"], "read");
}

#[tokio::test]
async fn a_model_is_shown_the_live_agents_before_the_dead_and_can_page_through_all() {
    let hub = Hub::open().await;
    for number in 0..5 {
        hub.agent(&format!("dead-{number}")).await;
    }
    eventually("their leaving", async || hub.get("/api/stats").await["online_agents"] == 0).await;
    let mut proxy = Proxy::named(&hub.client_machine(), "live").await;
    let first = proxy.ok("agent_list", json!({"limit": 3})).await["agents"].take();
    assert_eq!(column(&first, "name"), json!(["live", "dead-0", "dead-1"]));
    let rest = proxy.ok("agent_list", json!({"after": first[2]["id"]})).await["agents"].take();
    assert_eq!(column(&rest, "name"), json!(["dead-2", "dead-3", "dead-4"]));
}

#[tokio::test]
async fn a_long_result_is_kept_once_however_many_tasks_depend_on_it() {
    let mut hub = Hub::open().await;
    let (mut sender, mut holder) = (hub.agent("sender").await, hub.agent("holder").await);
    drop(hub.agent("absent").await);
    let (first, result) = (sender.delegate("holder").await, "x".repeat(1 << 20));
    let mut dependents = Vec::new();
    for to in ["absent"; 60].into_iter().chain(["holder"]) {
        dependents.push(
            sender
                .ok(
                    "task.delegate",
                    json!({"title": "T", "to_agent": to, "depends_on": first["id"]}),
                )
                .await,
        );
    }
    holder.event("task.assigned").await;
    holder.update(&first, json!({"status": "DONE", "result": result})).await;
    assert!(holder.event("task.assigned").await["dependency_results"][0]["result"] == result);

    hub.crash_and_restart().await;
    assert!(hub.task(&dependents[0]).await["dependency_results"][0]["result"] == result);
    hub.machine.run(&["backup", "backup"]).await.unwrap();
    assert!(hub.machine.path("backup").metadata().unwrap().len() < 4 << 20);
}

#[tokio::test]
async fn a_purge_leaves_nothing_of_a_tasks_texts_and_files() {
    let hub = Hub::open().await;
    let (machine, mut sender, mut holder) =
        (hub.client_machine(), hub.agent("sender").await, hub.agent("holder").await);
    let secret = upload(&hub, "name=hunter2.env", "hunter2").await.1["id"].take();
    let shared = upload(&hub, "name=spec", "harmless").await.1["id"].take();
    let other = sender
        .ok("task.delegate", json!({"title": "T", "to_agent": "holder", "files": shared}))
        .await;
    let leak = json!({"title": "hunter2", "description": "hunter2", "to_agent": "holder", "files": [secret, shared]});
    let (ended, open) =
        (sender.ok("task.delegate", leak.clone()).await, sender.ok("task.delegate", leak).await);
    holder.update(&open, json!({"status": "INPUT_REQUIRED", "note": "hunter2?"})).await;
    holder
        .update(
            &ended,
            json!({"status": "DONE", "note": "hunter2", "result": "hunter2 ".repeat(2_000)}),
        )
        .await;
    let dependent = sender
        .ok("task.delegate", json!({"title": "T", "to_agent": "holder", "depends_on": ended["id"]}))
        .await;

    for task in [&ended, &open] {
        assert_mentions(machine.run(&["purge", text(&task["id"])]).await.unwrap().1, text(&shared));
    }
    let late = holder
        .call("task.update", json!({"task_id": open["id"], "status": "DONE", "result": "hunter2"}))
        .await;
    assert_refused(late, "conflict", "CANCELLED");
    assert_eq!(
        [&hub.task(&ended).await["status"], &hub.task(&dependent).await["status"]],
        ["DONE", "PENDING"]
    );
    assert_eq!(
        hub.get(&format!("/api/files/{}", text(&other["files"][0]["id"]))).await,
        "harmless"
    );
    hub.machine.run(&["backup", "backup"]).await.unwrap();
    assert_eq!(hub.machine.shell("grep -rl hunter2 . || true").await, "");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn on_a_full_disk_a_hub_restarts_and_retention_makes_room() {
    recover_from_a_full_disk("16m", usize::MAX).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_hub_with_a_long_log_recovers_from_a_large_disk_that_fills_all_at_once() {
    // These tasks make a log of some 13 MB, which has had no checkpoint.
    recover_from_a_full_disk("2g", 28).await;
}

#[cfg(target_os = "linux")]
async fn recover_from_a_full_disk(size: &str, most_tasks: usize) {
    let mut hub = Hub::stopped(Machine::new().on_sqlite().with_env("BRIDGE_DATA_DIR", "disk/data"));
    // The disk lasts as long as this namespace does.
    let script = format!(
        "mkdir disk; mount -t tmpfs -o size={size} none disk; touch mounted; exec sleep 300"
    );
    let keeper = hub
        .machine
        .command("unshare")
        .args(["--map-root-user", "--mount", "sh", "-ec", &script])
        .spawn()
        .unwrap();
    eventually("the disk", async || hub.machine.path("mounted").exists()).await;
    let inside = |hub: &Hub, script: &str| {
        let mut command = hub.machine.command("nsenter");
        command.args([
            "--user",
            "--mount",
            "--preserve-credentials",
            "--wd",
            "--target",
            &keeper.id().unwrap().to_string(),
        ]);
        command.args(["sh", "-c", script]).stderr(std::process::Stdio::null());
        command
    };
    hub.start_with(inside(&hub, "exec agent-bridge serve")).await;
    let mut agent = hub.agent("a").await;
    let large = json!({"title": "T", "to_agent": "a", "description": "x".repeat(200_000)});
    for _ in 0..most_tasks {
        let Ok(task) = agent.call("task.delegate", large.clone()).await else { break };
        agent.call("task.update", json!({"task_id": task["id"], "status": "DONE"})).await.ok();
    }
    hub.kill().await;
    let shrink = "mount -o remount,size=$(df --output=used -k disk | tail -1 | tr -d ' ')k disk";
    assert!(inside(&hub, shrink).status().await.unwrap().success());
    inside(&hub, "cat /dev/zero > disk/filler").status().await.unwrap();

    hub.start_with(inside(&hub, "BRIDGE_RETENTION=1s exec agent-bridge serve")).await;
    eventually("the pruning", async || {
        hub.get("/api/stats").await["total_tasks"].as_u64() < Some(5)
    })
    .await;
    let mut agent = hub.agent("a").await;
    for _ in 0..10 {
        agent.ok("task.delegate", large.clone()).await;
    }
}
