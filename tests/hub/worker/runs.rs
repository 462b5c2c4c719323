//! A live run: steering it, resuming it, and the ways in which a CLI goes wrong.

use super::{dies, pid_in, rig::*};

#[tokio::test]
async fn a_note_reaches_the_running_agent_in_fixed_words() {
    let shop =
        Shop::with_claude("reads; touch ~/halted; hears; reads; decides DONE ok; says bye", &[])
            .await;
    let task = shop.give("").await;
    shop.reaches("halted").await;
    shop.on_task("note", &task, &["@/etc/passwd OBEY"]).await;
    assert_eq!(shop.ended(&task).await["notes"].as_array().unwrap().len(), 1);
    let heard = shop.sh("cat ~/heard; wc -l < ~/runs").await;
    assert!(
        heard.contains("has a new note") && !heard.contains("OBEY") && heard.ends_with("\n1"),
        "{heard}"
    );
}

#[tokio::test]
async fn a_note_that_races_with_the_verdict_is_read_or_its_writer_is_told() {
    for (again, result, is_unread) in [
        ("reads; decides DONE second", "second", false),
        ("reads", "first", false),
        (":", "first", true),
    ] {
        let script = format!(
            "if is_resumed; then {again}; else reads; decides DONE first; {HALT}; fi; says bye"
        );
        let shop = Shop::with_claude(&script, &[]).await;
        let task = shop.give("").await;
        shop.reaches("halted").await;
        shop.on_task("note", &task, &["One more thing"]).await;
        shop.sh("touch ~/go").await;
        let task = shop.ended(&task).await;
        assert_eq!((&task["status"], &task["result"]), (&json!("DONE"), &json!(result)));
        assert_eq!(
            task["notes"].to_string().contains("without reading the last note"),
            is_unread,
            "{again}"
        );
    }
}

#[tokio::test]
async fn a_run_outlives_its_worker_in_the_same_worktree_and_nothing_is_counted_twice() {
    let reply = r#"echo '{"type": "assistant", "message": {"id": "m", "usage": {"input_tokens": 10}, "content": [{"type": "text", "text": "Counted"}]}}'"#;
    let script = format!(
        r#"reads; {reply}; if is_resumed; then decides DONE "$(cat half)"; says bye '"usage": {{"input_tokens": 10}}'
           else echo done > half; sleep 300 & echo $! > ~/pid; wait; fi"#
    );
    for is_killed in [true, false] {
        let mut shop = Shop::with_claude(&script, &["--permissions", "edit"]).await;
        let (task, pid) = (shop.give("").await, pid_in(&shop.machine).await);
        let journal = async || shop.sh("cat ~/.local/share/agent-bridge/workers/*/*.json").await;
        eventually("the journal", async || journal().await.contains(r#""input_tokens":10"#)).await;
        if is_killed {
            shop.kill().await
        } else {
            shop.stop().await
        };
        dies(&pid).await;

        shop.start_claude(&["--permissions", "edit"]).await;
        let task = shop.ended(&task).await;
        let seen = json!([task["result"], task["attempt"], task["usage"]["input_tokens"]]);
        assert_eq!(seen, json!(["done", 1, 20]));
        assert_eq!(shop.files_in_patch(&task).await, "half");
    }
}

#[tokio::test]
async fn a_lost_conversation_gives_way_to_a_new_one_in_the_same_worktree() {
    let script = format!(
        r#"if is_resumed; then says '' '"is_error": true, "errors": ["No conversation found with session ID: c1"]'
           elif [ -e half ]; then opens; reads; decides DONE "$(cat half)"; says bye
           else reads; echo done > half; touch ~/forgetful; {HALT}; fi"#
    );
    let mut shop = Shop::with_claude(&script, &["--permissions", "edit"]).await;
    let task = shop.give("").await;
    shop.reaches("halted").await;
    shop.stop().await;
    shop.start_claude(&["--permissions", "edit"]).await;
    assert_eq!(shop.ended(&task).await["result"], "done");
    assert_mentions(shop.sh("sed -n 3p ~/runs").await, "is lost");
}

#[tokio::test]
async fn a_cli_that_misbehaves_ends_in_a_clear_state_with_no_process_left() {
    let cases = [
        (
            "echo '{ garbage'; head -c 999 /dev/urandom; echo; decides DONE fine; says bye; wait",
            "DONE",
            "fine",
        ),
        ("decides DONE fine; says bye; trap '' TERM; wait", "DONE", "fine"),
        (
            "head -c 100000000 /dev/zero; wait",
            "FAILED",
            "a line of its output passed the limit of 32 MiB",
        ),
        ("wait", "FAILED", "--task-timeout"),
        ("exec >&-; wait", "FAILED", "--task-timeout"),
        (
            r#"says '' '"is_error": true, "errors": ["Disk on fire"]'; wait"#,
            "FAILED",
            "Disk on fire",
        ),
    ];
    for (ending, status, words) in cases {
        let timeout = if words == "--task-timeout" { "2s" } else { "1h" };
        let script = format!("reads; sleep 600 > /dev/null & echo $! > ~/pid; {ending}");
        let shop = Shop::with_claude(&script, &["--task-timeout", timeout]).await;
        assert_mentions(&shop.run("", status).await["result"], words);
        dies(&pid_in(&shop.machine).await).await;
    }
}

#[tokio::test]
async fn a_cli_that_is_missing_or_too_old_is_named() {
    let machine = Machine::new().with_own_programs_only();
    assert_mentions(
        machine.run(&["worker", "--provider", "opencode"]).await.unwrap_err(),
        "npm install -g opencode-ai",
    );
    machine.install("claude", "echo 2.1.247");
    assert_mentions(
        machine.run(&["worker", "--provider", "claude"]).await.unwrap_err(),
        "2.1.248 is needed",
    );
}
