//! A person has the worker land a change in its owner's checkout.

use reqwest::Method;

use super::rig::*;

async fn ask(shop: &Shop, task: &Value, land: &str, branch: &str) -> (u16, Value) {
    let request = shop.hub.request(Method::PATCH, &format!("/api/tasks/{}", text(&task["id"])));
    shop.hub.send(request.json(&json!({"land": land, "branch": branch}))).await
}

/// Returns the task once its worker has answered.
async fn merge(shop: &Shop, task: &Value) -> Value {
    assert_eq!(ask(shop, task, "merge", "main").await.0, 200);
    let is_answered = async || shop.hub.task(task).await["landing"]["state"] != "requested";
    shop.hub.until("the worker's answer", is_answered).await;
    shop.hub.task(task).await
}

async fn shows_branch(shop: &Shop, branch: &str) {
    eventually(branch, async || shop.hub.sees("w", "ONLINE").await["branch"] == branch).await;
}

async fn with_a_change(flags: &[&str]) -> (Shop, Value) {
    let mut shop = Shop::closed().await;
    shop.start(&[&["--land", "merge"], flags].concat()).await;
    let task = shop.ended(&shop.give("echo run > e").await).await;
    shows_branch(&shop, "main").await;
    (shop, task)
}

#[tokio::test]
async fn a_merge_lands_a_chain_under_the_owners_edits_and_pushes_nothing() {
    let (shop, first) = with_a_change(&[]).await;
    let remote =
        "git init -q --bare ~/origin; git remote add origin ~/origin; git push -qu origin main";
    shop.machine.shell(remote).await;
    let next =
        shop.give_with(json!({"description": "echo more > f", "follows": first["id"]})).await;
    let next = shop.ended(&next).await;
    let whole = shop
        .hub
        .request(Method::GET, &format!("/api/files/{}", text(&next["change"]["whole_patch"])));
    let whole = whole.send().await.unwrap().text().await.unwrap();
    assert!(whole.contains("+run") && whole.contains("+more"), "{whole}");

    let merged = merge(&shop, &next).await;
    assert_mentions(&merged["landing"]["message"], "into main");
    assert_eq!(shop.hub.task(&first).await["change"]["review"], "landed");
    let state = shop.machine.shell("cat e f; git status -sb").await;
    assert_eq!(state.trim(), "run\nmore\n## main...origin/main [ahead 2]\n M a\nM  b\n?? notes");
}

#[tokio::test]
async fn the_merged_tree_is_checked_and_a_failure_moves_nothing_and_tells_no_secret() {
    let (shop, task) =
        with_a_change(&["--check", "seq 9000; cat key.log; echo looked; test ! -e clash"]).await;
    assert_eq!(task["verification"]["check"]["is_good"], true);
    assert_mentions(&task["verification"]["check"]["text"], "looked");
    let moved = "echo KEY=hunter2hunter2 > key.log; echo key.log > .worktreeinclude
                 touch clash; git add clash; git commit -qm Clash clash";
    shop.machine.shell(moved).await;
    let before = shop.machine.shell(BELONGINGS).await;

    let refused = merge(&shop, &task).await;
    assert_eq!(refused["landing"]["state"], "failed");
    assert_mentions(&refused["landing"]["message"], "KEY=");
    assert!(!refused.to_string().contains("hunter2"), "{refused}");
    assert_eq!(refused["change"]["review"], "waiting");
    assert_eq!(shop.machine.shell(BELONGINGS).await, before);
}

#[tokio::test]
async fn nothing_lands_on_another_branch_than_was_shown_or_in_a_way_that_is_not_allowed() {
    let (mut shop, task) = with_a_change(&[]).await;
    assert_mentions(ask(&shop, &task, "pr", "main").await.1, "in `land`");
    assert_mentions(ask(&shop, &task, "merge", "develop").await.1, "is on main now");
    let mut agent = shop.hub.agent("other").await;
    let asked = json!({"task_id": task["id"], "land": "merge", "branch": "main"});
    assert_eq!(agent.call("task.update", asked).await.unwrap_err()["data"]["kind"], "forbidden");

    // The request waits through a crash, and the owner moves on meanwhile.
    signal(shop.worker.as_ref().unwrap(), "STOP");
    assert_eq!(ask(&shop, &task, "merge", "main").await.0, 200);
    shop.kill().await;
    assert_mentions(ask(&shop, &task, "merge", "main").await.1, "is offline");
    shop.machine.shell("git switch -qc spike").await;
    shop.start(&["--land", "merge"]).await;
    eventually("a refusal", async || shop.hub.task(&task).await["landing"]["state"] == "failed")
        .await;
    assert_mentions(&shop.hub.task(&task).await["landing"]["message"], "is on spike now");
    assert!(!shop.machine.path("repo/e").exists());
    shows_branch(&shop, "spike").await;
}
