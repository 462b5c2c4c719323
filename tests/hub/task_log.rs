//! A task's log, from a run's output to those who read it.

use crate::worker::rig::*;

async fn lines(shop: &Shop, task: &Value) -> Vec<Value> {
    let (mut lines, mut after) = (Vec::new(), json!(0));
    while !after.is_null() {
        let page =
            shop.hub.get(&format!("/api/tasks/{}/log?after={after}", text(&task["id"]))).await;
        lines.extend(page["lines"].as_array().unwrap().iter().cloned());
        after = page["next"].clone();
    }
    lines
}

#[tokio::test]
async fn a_commands_output_is_followed_live_and_leaves_its_task_alone() {
    let shop = Shop::open().await;
    let (mut watcher, mut sender) =
        (Socket::open(&shop.hub, "/ws", None).await, shop.hub.agent("sender").await);
    let script = format!("printf 'one\\0\\033]0;x\\a\\n'; {HALT}; echo two >&2");
    let task = sender
        .ok("task.delegate", json!({"title": "T", "to_agent": "w", "description": script}))
        .await;
    let following = shop.on_task("logs", &task, &["--follow"]);
    let watching = async {
        watcher
            .find(|it| it["type"] == "task.log" && it["data"]["lines"].to_string().contains("one"))
            .await
            .unwrap();
        let read = sender.ok("task.get", json!({"task_id": task["id"]})).await;
        assert_eq!((&read["log"][1]["kind"], &read["notes"]), (&json!("output"), &json!([])));
        shop.sh("touch ~/go").await;
    };
    let (printed, ()) = tokio::join!(following, watching);

    let printed: Vec<_> = printed.lines().map(|line| &line["00:00:00  ".len()..]).collect();
    assert_eq!(printed, ["status    `bash` starts on the task.", "output    one", "stderr    two"]);
    assert_eq!(lines(&shop, &task).await[1]["text"], "one\0\x1b]0;x\x07");
    assert_eq!(shop.ended(&task).await["log"], Value::Null);
}

#[tokio::test]
async fn a_flood_keeps_both_ends_in_the_log_and_all_of_itself_in_a_file() {
    let shop = Shop::open().await;
    let task = shop.run("seq 2 400000", "DONE").await;
    let lines = lines(&shop, &task).await;
    assert!(
        lines
            .iter()
            .map(|line| line["seq"].as_i64().unwrap())
            .eq((1..=500).chain(398_001..=400_000))
    );
    assert!(lines[1..].iter().all(|line| line["text"] == line["seq"].to_string().as_str()));
    assert_mentions(shop.on_task("logs", &task, &[]).await, "[397500 lines left out]");

    for (task, source) in [
        (task, "seq 2 400000"),
        (shop.run("head -c 900000 /dev/zero", "DONE").await, "head -c 900000 /dev/zero"),
    ] {
        let file = &task["files"][0];
        assert_mentions(&task["result"], &format!("attached as {}", text(&file["name"])));
        shop.sh(&format!(
            "curl -s {}/api/files/{} | cmp - <({source})",
            shop.hub.url(),
            text(&file["id"])
        ))
        .await;
    }
}

#[tokio::test]
async fn lines_outlast_an_outage_and_go_on_after_a_crash_and_go_with_a_purge() {
    let mut shop = Shop::open().await;
    let script = format!(
        "[ -e ~/go ] && exec echo again; echo before; {HALT}; echo during; touch ~/said; sleep 300"
    );
    let task = shop.give_with(json!({"description": script, "max_attempts": 2})).await;
    shop.logs(&task, "before").await;
    shop.hub.kill().await;
    shop.sh("touch ~/go").await;
    shop.reaches("said").await;
    shop.hub.start().await;
    shop.logs(&task, "during").await;
    shop.kill().await;
    shop.start(&[]).await;
    shop.ended(&task).await;

    let all = lines(&shop, &task).await;
    let output: Vec<_> =
        all.iter().filter(|it| it["kind"] == "output").map(|it| text(&it["text"])).collect();
    assert_eq!(output, ["before", "during", "again"]);
    shop.on_task("purge", &task, &[]).await;
    assert!(lines(&shop, &task).await.is_empty());
}

#[tokio::test]
async fn known_secrets_are_blanked() {
    let mut shop = Shop::closed().await;
    shop.machine = shop.machine.with_env("STRIPE_API_KEY", "sk-live-12345678");
    shop.sh("printf 'MODE=development\\r\\nDB=postgres://me:correct-horse@db\\r\\n' > .env").await;
    shop.start(&[]).await;
    let task = shop
        .run("(echo $STRIPE_API_KEY $BRIDGE_WORKER_URL/rpc; cat ~/repo/.env) >&2", "DONE")
        .await;
    let lines = lines(&shop, &task).await;
    let texts: Vec<_> = lines[1..].iter().map(|line| text(&line["text"])).collect();
    assert_eq!(
        texts,
        [
            "[STRIPE_API_KEY] [BRIDGE_WORKER_URL]/rpc",
            "MODE=development",
            "DB=postgres://me:[DB]@db"
        ]
    );
}

#[tokio::test]
async fn only_the_agent_that_started_a_task_writes_its_log_and_a_repeat_adds_nothing() {
    let hub = Hub::open().await;
    let (mut sender, mut holder) = (hub.agent("sender").await, hub.agent("holder").await);
    let task = sender.delegate("holder").await;
    let line = |seq, text: &str| json!({"seq": seq, "time": "2026-01-01T00:00:00Z", "kind": "text", "text": text});
    let append = |lines: &[Value]| json!({"task_id": task["id"], "lines": lines});
    assert_eq!(
        holder.call("task.log", append(&[line(1, "early")])).await.unwrap_err()["data"]["kind"],
        "conflict"
    );
    holder.update(&task, json!({"status": "IN_PROGRESS"})).await;
    assert_eq!(
        sender.call("task.log", append(&[line(1, "forged")])).await.unwrap_err()["data"]["kind"],
        "conflict"
    );
    assert_eq!(
        holder.call("task.log", append(&[line(1, &"x".repeat(2_001))])).await.unwrap_err()["data"]
            ["kind"],
        "limit"
    );

    holder.ok("task.log", append(&[line(1, "a")])).await;
    assert_eq!(
        holder.ok("task.log", append(&[line(1, "other"), line(2, "b")])).await["last_seq"],
        2
    );
    let log = &hub.task(&task).await["log"];
    assert_eq!(
        (&log[0]["text"], &log[1]["text"], &log[2]),
        (&json!("a"), &json!("b"), &Value::Null)
    );
}
