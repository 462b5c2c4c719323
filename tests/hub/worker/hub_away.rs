//! A worker whose hub is asleep.

use super::rig::*;

/// It edits after the hub has gone. If it has been shown the check's failure, it mends that.
const CLAUDE: &str = r#"
    rpc() { curl -s "$BRIDGE_WORKER_URL/rpc" -d "{\"method\": \"$1\", \"params\": {\"task_id\": \"$BRIDGE_TASK_ID\"$2}}"; }
    touch ~/halted; until [ -e ~/go ]; do sleep 0.02; done
    rpc agent.register ', "name": "proxy"' | jq -r .result.name > ~/name
    rpc task.get | grep -q 'is missing' && touch mended
    touch made; rpc task.update ', "note": "Half way"' > /dev/null; decides DONE Made; says bye"#;
const FLAGS: [&str; 2] =
    ["--check", "[ -e mended ] && touch ~/passed || { echo mended is missing; false; }"];

#[tokio::test]
async fn a_run_and_its_check_finish_with_the_hub_away_even_after_a_reboot_and_are_delivered_later()
{
    for is_rebooted in [false, true] {
        let flags = [&FLAGS[..], &["--permissions", "edit"]].concat();
        let mut shop = Shop::with_claude(CLAUDE, &flags).await;
        let task = shop.give("").await;
        shop.reaches("halted").await;
        shop.logs(&task, "starts on the task").await;
        shop.hub.kill().await;
        if is_rebooted {
            shop.worker.take().unwrap().kill().await.unwrap();
            let mut worker = shop.machine.command("agent-bridge");
            worker
                .args(["worker", "--name", "w", "--provider", "claude"])
                .args(&flags)
                .env("LOG_LEVEL", "off");
            shop.worker = Some(worker.spawn().unwrap());
        }
        shop.sh("touch ~/go").await;
        shop.reaches("passed").await;
        assert_eq!(shop.sh("cat ~/name").await, "w");

        shop.hub.start().await;
        let task = shop.ended(&task).await;
        assert_eq!((&task["result"], &task["change"]["check"]), (&json!("Made"), &json!("passed")));
        assert_eq!(shop.files_in_patch(&task).await, "made mended");
        let notes: Vec<_> = entries(&task["notes"]).map(|it| &text(&it["text"])[..8]).collect();
        assert_eq!(notes, ["Half way", "The chec", "Half way", "The chan"]);
        let log = shop.on_task("logs", &task, &[]).await;
        assert!(log.contains("starts on the task") && log.contains("The check passed"), "{log}");
    }
}

#[tokio::test]
async fn a_sender_is_told_that_a_chain_needs_the_hub_awake() {
    let shop = Shop::open().await;
    let first = shop.give(HALT).await;
    let delegate = ["delegate", "Next", "--to", "w", "--depends-on", text(&first["id"])];
    assert_mentions(shop.machine.run(&delegate).await.unwrap().1, "must stay awake");
}

#[tokio::test]
async fn a_change_waits_until_a_hub_with_a_full_disk_has_room_for_it() {
    let mut hub = Hub::stopped(Machine::new().on_sqlite());
    hub.start_ready_for_a_full_disk().await;
    let mut shop = Shop::on(hub).await;
    let mut worker = shop.machine.command("bash");
    worker.args(["-c", "exec agent-bridge worker --name w --worktree -- sh 2> ~/log"]);
    shop.launch(worker).await;
    shop.hub.limit_file_size("2000000").await;

    let task = shop.give("head -c 3000000 /dev/urandom > large").await;
    let log = || std::fs::read_to_string(shop.machine.path("log")).unwrap();
    eventually("the upload is refused", async || log().contains("disk did not take")).await;
    shop.hub.limit_file_size("unlimited").await;
    assert_eq!(shop.ended(&task).await["change"]["files_changed"], 1);
}
