//! `followup`, `retry`, `open`, and tasks that go to several providers or to an open conversation.

use super::{laptop::*, rig::*};

async fn follow_up(shop: &Shop, task: &Value, words: &str) -> Value {
    shop.ended(&Laptop(shop.machine.clone()).sends(&["followup", text(&task["id"]), words]).await)
        .await
}

#[tokio::test]
async fn a_follow_up_goes_on_in_the_same_conversation_branch_and_folder_even_after_a_restart() {
    let script = r#"reads; echo "$BRIDGE_TASK_ID" >> e; decides DONE "$PWD $(is_resumed && echo resumed)"; says bye"#;
    let flags = ["--permissions", "edit", "--setup", "echo x >> ~/setups"];
    let mut shop = Shop::with_claude(script, &flags).await;
    let first = shop.run("", "DONE").await;
    let second = follow_up(&shop, &first, "Sort them").await;
    assert_eq!(shop.sh("wc -l < ~/setups; agent-bridge clean > /dev/null").await, "1");
    shop.kill().await;
    shop.start_claude(&flags).await;
    let third = follow_up(&shop, &first, "Page them").await;

    for (task, earlier) in [(&second, &first), (&third, &second)] {
        assert_eq!(task["result"], format!("{}resumed", text(&first["result"])));
        let [change, before] = [&task["change"], &earlier["change"]];
        assert_eq!(
            json!([task["follows"], change["branch"], change["base"]]),
            json!([earlier["id"], before["branch"], before["head"]])
        );
    }
    shop.machine.install("claude", r#"echo "$* in $PWD""#);
    assert_eq!(
        shop.on_task("open", &third, &[]).await.trim(),
        format!("--resume c1 in {}", text(&first["result"]).trim())
    );
    shop.on_task("merge", &third, &[]).await;
    assert_eq!(shop.sh("git log -3 --format=%s; wc -l < e").await, "Page them\nSort them\nT\n3");
}

#[tokio::test]
async fn if_its_agent_is_gone_another_of_the_project_goes_on_from_the_change() {
    let (mut shop, laptop) = two_machines().await;
    let other = Laptop::of(&shop).await;
    laptop.sh("echo sent > new").await;
    let first = laptop.has_done(&shop, "echo first > e", &[]).await;
    shop.stop().await;
    let _worker = other
        .command("agent-bridge")
        .args(["worker", "--name", "other", "--worktree", "--", "bash", "-e"])
        .env("LOG_LEVEL", "warn")
        .spawn()
        .unwrap();
    let read = format!(
        r#"cat new e; curl -s $BRIDGE_WORKER_URL/rpc -d '{{"method": "task.get", "params": {{"task_id": {}}}}}' | jq -r .result.title"#,
        first["id"]
    );
    assert_eq!(follow_up(&shop, &first, &read).await["result"], "sent\nfirst\nAdd orders\n");
}

#[tokio::test]
async fn an_open_task_takes_no_follow_up_and_a_cancelled_one_keeps_its_work_for_one() {
    let shop = Shop::open().await;
    let task = shop.give(&format!("echo half > e; {HALT}")).await;
    shop.reaches("halted").await;
    for (command, words) in [
        (&["followup", "ID", "More"][..], "is still IN_PROGRESS"),
        (&["open", "ID"], "still its worker's"),
    ] {
        let arguments: Vec<_> =
            command.iter().map(|it| if *it == "ID" { text(&task["id"]) } else { it }).collect();
        assert_mentions(shop.machine.run(&arguments).await.unwrap_err(), words);
    }
    shop.on_task("cancel", &task, &[]).await;
    assert!(shop.ended(&task).await["change"]["bundle"].is_string());
    assert_eq!(follow_up(&shop, &task, "cat e").await["result"], "half\n");
}

#[tokio::test]
async fn retry_sends_the_same_base_again_with_the_dependents_that_failed() {
    let (shop, laptop) = two_machines().await;
    laptop.sh("echo sent > new").await;
    let first = laptop.has_done(&shop, "[ -e ~/go ]; cp new e", &[]).await;
    let second = laptop.has_done(&shop, "cp e f", &["--depends-on", text(&first["id"])]).await;
    laptop.has_done(&shop, "cat f", &["--depends-on", text(&second["id"])]).await;
    laptop.sh("rm new").await;
    shop.sh("touch ~/go").await;

    laptop.lands("retry", &first, &["--wait"]).await;
    let tasks = shop.hub.get("/api/tasks").await;
    assert_eq!(
        (&tasks["count"], &shop.ended(&tasks["tasks"][0]).await["result"]),
        (&json!(6), &json!("sent\n"))
    );
}

#[tokio::test]
async fn a_conversation_says_what_it_changed_gets_its_follow_up_and_may_act_on_its_persons_tasks() {
    let (shop, laptop) = two_machines().await;
    laptop.sh("echo before >> a").await;
    let mut model = Proxy::named(&laptop, "talker").await;
    model.me().await;
    let task = shop.give_with(json!({"to_agent": "talker"})).await;
    model.ok("get_pending_tasks", json!({})).await;
    laptop.sh("git switch -qc orders; echo x > e; git add .; git commit -qm e; echo x >> b").await;
    model
        .ok("task_update", json!({"task_id": task["id"], "status": "DONE", "result": "Done."}))
        .await;
    assert_eq!(
        shop.hub.task(&task).await["result"],
        "Done.\n\n[Changed in its own checkout, on the branch orders: b, e]"
    );
    let next = laptop.sends(&["followup", text(&task["id"]), "More"]).await;
    assert_eq!(next["to_agent"], task["to_agent"]);

    let persons = shop.run("echo x > f", "DONE").await;
    assert_eq!(model.ok("task_get", json!({"task_id": persons["id"]})).await["status"], "DONE");
    let revised = model
        .ok(
            "task_delegate",
            json!({"title": "T", "description": "cat f", "follows": persons["id"]}),
        )
        .await;
    assert_eq!(shop.ended(&revised).await["result"], "x\n");
}
