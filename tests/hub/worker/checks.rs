//! The setup, the check and the reviewer.

use super::{MODEL, dies, pid_in, rig::*};

async fn with(flags: &[&str]) -> Shop {
    let mut shop = Shop::closed().await;
    shop.start(flags).await;
    shop
}

/// A reviewer that speaks the Agent Client Protocol, as OpenCode. It objects until the diff has a `test`.
const REVIEWER: &str = r#"[ "$1" = --version ] && exec echo 9.9.9
    rpc() { curl -s "$BRIDGE_WORKER_URL/rpc" -d "{\"method\": \"$1\", \"params\": {\"task_id\": \"$BRIDGE_TASK_ID\"$2}}"; }
    while read -r call; do
        if [ "$(printf %s "$call" | jq -r .method)" = session/prompt ]; then
            echo vandal > e; [ -e ~/mute ] || rpc task.get | jq -r .result.diff > ~/diff; rpc task.update ', "note": "Mine"' >> ~/refusals
            status=FAILED; grep -q test ~/diff && status=DONE
            rpc task.update ", \"status\": \"$status\", \"result\": \"It lacks a test.\"" > /dev/null
        fi
        echo "{\"id\": $(printf %s "$call" | jq .id), \"result\": {\"protocolVersion\": 1, \"sessionId\": \"s\", \"stopReason\": \"end_turn\"}}"
    done"#;

#[tokio::test]
async fn a_command_is_run_again_on_its_tree_with_the_failure_and_the_checks_own_files_stay_out() {
    let shop = with(&[
        "--setup",
        "echo x > made; echo x > made.log; echo once >> ~/setups",
        "--check",
        "echo x > coverage; echo x >> b; grep -c . e | grep 2",
    ])
    .await;
    let task = shop
        .run("cat made; echo line >> e; jq -r '.notes[].text' \"$BRIDGE_TASK_FILE\"", "DONE")
        .await;
    assert_mentions(&task["result"], "grep 2` failed (exit status: 1)");
    assert_eq!(
        (&task["change"]["check"], shop.files_in_patch(&task).await),
        (&json!("passed"), "e".into())
    );
    assert_eq!(shop.sh("cat ~/setups").await, "once");
    let commit = shop
        .sh(&format!("git log -1 --format='%s, %an <%ae>' {}", text(&task["change"]["head"])))
        .await;
    assert_eq!(commit, "T, Ann <ann@example.com>");

    let empty = shop.run("true", "DONE").await;
    assert_eq!((&empty["change"]["check"], &empty["result"]), (&Value::Null, &Value::Null));
    let list = shop.machine.run(&["tasks"]).await.unwrap().0;
    assert!(list.contains(" checked") && list.contains(" empty "), "{list}");
}

#[tokio::test]
async fn a_check_that_still_fails_fails_its_task_which_keeps_its_change() {
    let shop = with(&["--check", "sh ./check.sh", "--fix-rounds", "1"]).await;
    let task = shop
        .run(
            "echo 'echo 3 tests failed; false' > check.sh; mkdir -p tests; echo x >> tests/runs",
            "FAILED",
        )
        .await;
    assert_mentions(&task["result"], "3 tests failed");
    assert_mentions(shop.patch(&task).await, "+x\n+x\n");
    assert_mentions(
        shop.on_task("task", &task, &[]).await,
        "check failed, touches tests and the check",
    );
    assert!(task["change"]["bundle"].is_string());
    assert_mentions(
        shop.machine.run(&["merge", text(&task["id"])]).await.unwrap_err(),
        "its check failed",
    );
    shop.on_task("merge", &task, &["--no-check"]).await;
}

#[tokio::test]
async fn a_setup_or_a_check_that_fails_or_hangs_says_so_and_leaves_no_process() {
    let hang = "echo $$ > ~/pid; echo waiting; sleep 600";
    for (flag, line, words) in [
        (
            "--setup",
            "echo $$ > ~/pid; echo no network >&2; false",
            "failed (exit status: 1).\n\nno network",
        ),
        ("--setup", hang, "--task-timeout of 2s.\n\nwaiting"),
        ("--check", hang, "--task-timeout of 2s.\n\nwaiting"),
    ] {
        let shop = with(&[flag, line, "--task-timeout", "2s", "--fix-rounds", "0"]).await;
        let task = shop.run("echo x > e", "FAILED").await;
        assert_mentions(text(&task["result"]), words);
        assert_eq!(task["change"]["files_changed"], u8::from(flag == "--check"));
        dies(&pid_in(&shop.machine).await).await;
    }
}

#[tokio::test]
async fn a_worker_that_ends_in_its_setup_or_its_check_runs_that_again_and_reports_nothing_unchecked()
 {
    for (flag, is_killed) in [("--setup", true), ("--check", true), ("--check", false)] {
        let flags = [flag, &format!("echo x > litter; {HALT}")];
        let mut shop = with(&flags).await;
        let task = shop.give("echo x >> e").await;
        shop.reaches("halted").await;
        if is_killed {
            shop.kill().await
        } else {
            shop.stop().await
        };
        shop.sh("touch ~/go").await;
        shop.start(&flags).await;
        let task = shop.ended(&task).await;
        let seen = json!([
            task["status"],
            task["change"]["insertions"],
            task["change"]["check"].is_string()
        ]);
        assert_eq!(seen, json!(["DONE", 1, flag == "--check"]), "{flag} {}", task["result"]);
    }
}

#[tokio::test]
async fn a_reviewers_objections_go_back_to_the_same_conversation_and_it_changes_nothing() {
    let author = "reads; if is_resumed && [ -e ~/obliging ]; then echo test >> e; else echo code > e; fi; decides DONE Added; says bye";
    let mut shop = Shop::closed().await;
    shop.machine.install("claude", &format!("{MODEL}\n{author}"));
    shop.machine.install("opencode", REVIEWER);
    shop.start_claude(&["--permissions", "edit", "--reviewer", "opencode", "--fix-rounds", "1"])
        .await;

    let task = shop.run("", "DONE").await;
    assert_eq!(
        task["result"],
        "Added\n\nOpenCode has reviewed the change, and objects:\n\nIt lacks a test."
    );
    let resumed = shop.sh("sed -n 2p ~/runs; touch ~/obliging").await;
    assert!(
        resumed.contains("a reviewer objects") && !resumed.contains("lacks a test"),
        "{resumed}"
    );
    assert_mentions(shop.sh("cat ~/refusals").await, "A reviewer only reads");

    let task = shop.run("", "DONE").await;
    assert_eq!(task["result"], "Added");
    assert!(shop.patch(&task).await.ends_with("+code\n+test\n"));

    shop.sh("touch ~/mute").await;
    assert_mentions(&shop.run("", "DONE").await["result"], "could not review the change");
}

#[tokio::test]
async fn included_files_are_in_the_worktree_and_in_neither_the_log_nor_the_change() {
    let shop = Shop::open().await;
    shop.sh(r"printf '\357\273\277secrets/\r\nnotes\r\n' > .worktreeinclude; echo secrets/ >> .git/info/exclude
              mkdir secrets; echo 'host: db.internal.example' > secrets/db.yml").await;
    let script = "ls . secrets | paste -sd ' '; cat secrets/db.yml >&2; echo x > e; git add -f .; git commit -qm all; echo y > f";
    let task = shop.run(script, "DONE").await;
    assert_mentions(&task["result"], ".: a b secrets src  secrets: db.yml");
    assert_mentions(shop.on_task("logs", &task, &[]).await, "host: [db.yml]");
    assert_eq!(shop.files_in_patch(&task).await, "e f");
    assert_eq!(
        shop.sh(&format!(
            "git log --format= --name-only {} -- secrets",
            text(&task["change"]["head"])
        ))
        .await,
        ""
    );
}

#[tokio::test]
async fn a_wrapper_holds_the_setup_the_run_and_the_check() {
    let wrap = "bwrap --ro-bind / / --dev /dev --bind {worktree} {worktree} --";
    let escape = "if touch ~/escaped; then false; fi";
    let shop = with(&["--wrap", wrap, "--setup", escape, "--check", escape]).await;
    let task = shop.run(&format!("echo x > e; {escape}"), "DONE").await;
    assert_eq!(
        (&task["change"]["check"], shop.machine.path("escaped").exists()),
        (&json!("passed"), false)
    );
}
