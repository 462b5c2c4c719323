//! The change is the run's own, and only the accepted one counts.

use super::rig::*;
use crate::files::upload;

#[tokio::test]
async fn commits_that_the_run_only_caught_up_with_are_not_in_its_change() {
    for catching_up in [
        "git rebase -q main",
        "git merge -q --no-edit main",
        "git merge -q --no-commit main",
        "git pull -q --rebase . main",
    ] {
        let shop = Shop::open().await;
        let task = shop
            .give(&format!("echo x > e; git add e; git commit -qm own; {HALT}; {catching_up}"))
            .await;
        shop.reaches("halted").await;
        shop.sh("git commit -qam moved; touch ~/go").await;

        let task = shop.ended(&task).await;
        assert_eq!(
            (text(&task["status"]), &*shop.files_in_patch(&task).await),
            ("DONE", "e"),
            "{catching_up}"
        );
        assert_eq!(task["change"]["base"], shop.sh("git rev-parse main").await);
    }
}

#[tokio::test]
async fn a_run_that_goes_back_amends_or_pushes_still_returns_just_its_edits() {
    let shop = Shop::open().await;
    let scripts = [
        "git checkout -q HEAD~1; echo x > e",
        "echo x > e; git add e; git commit -q --amend --no-edit",
        "echo x > e; git add e; git commit -qm own; git branch made-copy",
        "echo x > e; git add e; git reset -q --hard $(git commit-tree -p HEAD -m plumbing $(git write-tree))",
    ];
    for script in scripts {
        assert_eq!(shop.files_in_patch(&shop.run(script, "DONE").await).await, "e", "{script}");
    }
}

#[tokio::test]
async fn to_merge_another_branch_is_a_change() {
    let shop = Shop::open().await;
    for how in ["--ff-only", "--no-ff --no-edit", "--no-ff --no-commit"] {
        let task = shop.run(&format!("git merge -q {how} develop"), "DONE").await;
        assert_eq!(shop.files_in_patch(&task).await, "d", "{how}");
    }
}

#[tokio::test]
async fn a_merge_or_rebase_that_is_left_open_is_not_done_and_commits_no_markers() {
    let shop = Shop::open().await;
    let operations = [
        "git merge develop || true",
        "git merge develop || git add -A",
        "git merge --squash develop || true",
        "git merge --squash develop || git add -A",
        "git cherry-pick develop || true",
        "git rebase develop || true",
        "git rebase develop || { echo resolved > d; git add d; }",
    ];
    for operation in operations {
        let task = shop
            .run(&format!("echo mine > d; git add d; git commit -qm own; {operation}"), "FAILED")
            .await;
        assert_mentions(&task["result"], &shop.sh_in(&task, "pwd").await);
        assert_eq!(
            shop.sh(&format!("git show {}:d", text(&task["change"]["head"]))).await,
            "mine",
            "{operation}"
        );
        assert_ne!(shop.sh_in(&task, "git status --porcelain").await, "");
    }
}

#[tokio::test]
async fn the_patch_of_a_first_holder_that_wakes_too_late_is_told_apart() {
    let shop = Shop::open().await;
    let task = shop
        .give(&format!("[ ! -e ~/halted ] || {{ echo x > second; exit; }}; echo x > first; {HALT}"))
        .await;
    shop.reaches("halted").await;
    signal(shop.worker.as_ref().unwrap(), "STOP");
    let mut second = shop.machine.command("agent-bridge");
    let _second = second
        .args(["worker", "--name", "v", "--worktree", "--", "bash"])
        .env("LOG_LEVEL", "off")
        .spawn()
        .unwrap();
    shop.hub.sees("v", "ONLINE").await;
    shop.amend(&task, json!({"to_agent": "v"})).await;
    shop.hub.task_reaches(&task, "status", "DONE").await;
    shop.machine.write("go", "");
    signal(shop.worker.as_ref().unwrap(), "CONT");

    let (task, id) = (shop.ended(&task).await, text(&task["id"]));
    assert_eq!(
        column(&task["files"], "name"),
        json!([
            format!("{id}.patch"),
            format!("{id}.bundle"),
            format!("{id}.attempt-1.refused.patch")
        ])
    );
    assert_eq!(shop.files_in_patch(&task).await, "second");
    assert_eq!(shop.sh(&format!("git show agent-bridge/{id}:first")).await, "x");
}

#[tokio::test]
async fn a_senders_attachment_is_never_shown_as_the_patch() {
    for (flags, complaint) in
        [(&["--worktree", "--", "true"][..], "changed nothing"), (&["--", "true"], "has no patch")]
    {
        let mut shop = Shop::closed().await;
        shop.start_with(flags).await;
        let file = upload(&shop.hub, "name=mine.patch", "the sender's").await.1["id"].take();
        let task = shop.ended(&shop.give_with(json!({"files": file})).await).await;
        assert_mentions(
            shop.machine.run(&["task", text(&task["id"]), "--diff"]).await.unwrap_err(),
            complaint,
        );
    }
}

#[tokio::test]
async fn a_run_cannot_report_a_change_of_its_own_making() {
    let shop = Shop::open().await;
    let task = shop.run(&format!(
        r#"{}
           echo x > e; id=$(git rev-parse HEAD)
           rpc task.update '{{"task_id": "'$BRIDGE_TASK_ID'", "status": "DONE", "result": "ok", "change":
             {{"base": "'$id'", "head": "'$id'", "branch": "b", "files_changed": 1, "insertions": 0, "deletions": 0, "patch": "f-1"}}}}' | jq -e .result"#,
        super::RPC
    ), "DONE").await;
    assert_eq!((text(&task["result"]), &*shop.files_in_patch(&task).await), ("ok", "e"));
}

#[tokio::test]
async fn a_command_that_is_run_again_after_a_crash_starts_from_the_base() {
    let mut shop = Shop::open().await;
    let script = format!("echo line >> a; [ -e ~/go ] || echo x > half; {HALT}");
    let task = shop.give_with(json!({"description": script, "max_attempts": 2})).await;
    shop.reaches("halted").await;
    shop.kill().await;
    shop.sh("git commit -qam moved; touch ~/go").await;
    shop.start(&["--keep", "0"]).await;

    let task = shop.ended(&task).await;
    assert_eq!((text(&task["status"]), &task["change"]["insertions"]), ("DONE", &json!(1)));
    assert_eq!(task["change"]["base"], shop.sh("git rev-parse main~1").await);
    assert_mentions(&task["result"], &shop.sh_in(&task, "test -s half; pwd").await);
}

#[tokio::test]
async fn a_task_with_as_many_files_as_it_may_have_still_gets_its_patch() {
    let (shop, mut files) = (Shop::open().await, Vec::new());
    for number in 0..100 {
        files.push(upload(&shop.hub, &format!("name={number}"), "x").await.1["id"].take());
    }
    let task = shop
        .ended(&shop.give_with(json!({"description": "echo x > e", "files": files})).await)
        .await;
    assert_eq!((text(&task["status"]), &*shop.files_in_patch(&task).await), ("DONE", "e"));
}
