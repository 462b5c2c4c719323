//! What a task starts from, across two machines with no shared remote.

use super::{laptop::*, rig::*};
use crate::files::upload;

const UNTIDY: &str = "echo unpushed > u; git add u; git commit -qm unpushed; echo edited >> a; echo staged >> b; git add b
    git rm -q src/c; echo new > new; echo x > debug.log; echo x > forced.log; git add -f forced.log
    echo KEY=hunter2-hunter2 > .env; echo x > tls.key; git add tls.key; git init -q inner; git -C inner commit -q --allow-empty -m x";

fn bundle_size(task: &Value) -> u64 {
    entries(&task["files"])
        .find(|file| file["id"] == task["sent"]["bundle"])
        .map_or(0, |file| file["size"].as_u64().unwrap())
}

#[tokio::test]
async fn the_senders_tree_travels_without_its_secrets_and_stays_as_it_was() {
    let (shop, laptop) = two_machines().await;
    laptop.sh(UNTIDY).await;
    let before = laptop.shell(BELONGINGS).await;
    let script =
        "git ls-files | paste -sd ' '; tail -qn1 a b; jq -r .workspace \"$BRIDGE_TASK_FILE\"";
    let (result, told) =
        laptop.run(&["delegate", "T", script, "--to", "w", "--wait"]).await.unwrap();
    assert_mentions(&result, ".gitignore a b new u\nedited\nstaged\n");
    assert_mentions(&result, "what they had not committed: `git diff ");
    assert_mentions(
        &told,
        "Untracked, and sent: new\nLeft out: forced.log, tls.key, .env, inner/\n",
    );
    assert_eq!(laptop.shell(BELONGINGS).await, before);
    assert_eq!(
        shop.sh("git cat-file --batch-all-objects --batch | grep -c hunter2 || :").await,
        "0"
    );
}

#[tokio::test]
async fn a_model_is_told_what_travelled_and_what_to_do_with_the_change() {
    let (shop, laptop) = two_machines().await;
    laptop.sh(&format!("{UNTIDY}; mkdir .claude; echo x > private.csv; echo '{{\"permissions\": {{\"deny\": [\"Read(*.csv)\"]}}}}' > .claude/settings.json")).await;
    let mut model = Proxy::start(&laptop, "claude-code").await;
    let sent = model
        .ok(
            "task_delegate",
            json!({"title": "T", "to_project": "clone", "description": "echo x > orders_test.go"}),
        )
        .await;
    assert_eq!((&sent["warning"], &sent["files"]), (&Value::Null, &Value::Null));
    assert_mentions(&sent["snapshot"]["left_out"], "private.csv");
    assert_mentions(&sent["snapshot"]["untracked"], "new");

    shop.ended(&sent).await;
    let done = model.ok("task_get", json!({"task_id": sent["id"]})).await;
    assert_eq!(done["change"]["summary"], "1 file, +1 -0, unchecked, touches tests");
    assert_mentions(&done["next"], &format!("agent-bridge merge {}", text(&sent["id"])));
    assert!(done["files"][0]["path"].is_string() && done["files"][1].is_null(), "{done}");
    assert!(!model.ok("agent_list", json!({})).await.to_string().contains("commits"));
}

#[tokio::test]
async fn only_the_commits_that_the_worker_lacks_are_sent() {
    let mut shop = Shop::closed().await;
    shop.sh("head -c 300000 /dev/urandom > big; git add big; git commit -qm big big").await;
    let laptop = Laptop::of(&shop).await;
    shop.sh("for n in 1 2 3; do git commit -qm ahead --allow-empty --only; done").await;
    shop.start(&[]).await;
    assert_eq!(bundle_size(&laptop.has_done(&shop, "true", &[]).await), 0);

    laptop.sh("head -c 300000 /dev/urandom > other; git add other; git commit -qm other").await;
    assert!(bundle_size(&laptop.has_done(&shop, "true", &[]).await) > 300_000);
    let head = laptop.sh("echo more >> a; git rev-parse HEAD").await;
    eventually("the worker's commits", async || {
        shop.hub.get("/api/agents").await.to_string().contains(&head)
    })
    .await;
    let task = laptop.has_done(&shop, "echo x > e", &[]).await;
    assert!(
        entries(&task["files"]).all(|file| file["size"].as_u64() < Some(1_000)),
        "{}",
        task["files"]
    );
}

#[tokio::test]
async fn a_base_is_the_senders_or_else_the_workers_and_never_an_option_or_a_stash() {
    let (shop, laptop) = two_machines().await;
    laptop.sh("git switch -qc feature; echo f > f; git add f; git commit -qm f; git switch -q main; echo dirty > dirty").await;
    shop.sh("git stash -q").await;
    let first = laptop.has_done(&shop, "echo x > e", &["--base", "feature"]).await;
    for (base, files) in [
        ("feature", "a b f src"),
        ("develop", "a b d src"),
        (text(&first["id"]), "a b e f src"),
        ("WORKING", "a b dirty src"),
    ] {
        assert_eq!(
            text(&laptop.has_done(&shop, "echo *", &["--base", base]).await["result"]).trim(),
            files
        );
    }
    for base in ["nowhere", "stash", "main@{1}", "--output=x"] {
        let task = shop.ended(&shop.give_with(json!({"base": base})).await).await;
        assert_mentions(text(&task["result"]), &format!("has no branch, tag or commit {base:?}"));
    }
}

#[tokio::test]
async fn another_repository_sends_nothing_and_is_refused_if_it_insists() {
    let (shop, laptop) = two_machines().await;
    let other = Laptop(laptop.in_dir("other"));
    other.sh("git init -q; echo x > x; git add x; git commit -qm x; echo y > y").await;
    let task = other.has_done(&shop, "echo x > e", &[]).await;
    assert_eq!((&task["sent"], &task["start"]["kind"]), (&Value::Null, &json!("project")));
    let error = other.run(&["delegate", "T", "--to", "w", "--base", "working"]).await.unwrap_err();
    assert_mentions(error, "shares no commit with the worker's");

    let task = laptop.has_done(&shop, "echo x >> a", &[]).await;
    assert_mentions(other.refuses("merge", &task, &[]).await, "which this repository lacks");
    shop.hub.agent("conversation").await;
    let error =
        laptop.run(&["delegate", "T", "--to", "conversation", "--base", "main"]).await.unwrap_err();
    assert_mentions(error, "takes no base");
}

#[tokio::test]
async fn with_no_base_a_task_starts_from_the_upstream_where_that_is_simply_ahead() {
    let shop = Shop::open().await;
    shop.sh("git clone -q --bare . ~/origin; git remote add origin ~/origin; git fetch -q origin; git branch -qu origin/main
             git -C ~/origin branch -f main develop").await;
    let run = async || shop.ended(&shop.give("echo *").await).await["result"].clone();
    assert_eq!(
        (run().await, shop.sh("git log -1 --format=%s").await),
        (json!("a b d src\n"), "second".into())
    );
    shop.sh("git commit -qm own b").await;
    assert_eq!(run().await, "a b src\n");
    shop.sh("rm -rf ~/origin").await;
    assert_eq!(run().await, "a b src\n");
}

#[tokio::test]
async fn a_task_starts_from_its_dependencies_with_their_follow_ups_and_is_told_of_a_conflict() {
    let (shop, laptop) = two_machines().await;
    laptop.sh("echo mine > mine").await;
    let left = laptop.has_done(&shop, "echo left > a", &[]).await;
    shop.ended(&laptop.sends(&["followup", text(&left["id"]), "echo revised > r"]).await).await;
    let right = laptop.has_done(&shop, "echo right > a", &[]).await;
    let script =
        "grep -c '^<<<<<<<' a; cat mine r; jq -r .workspace \"$BRIDGE_TASK_FILE\"; echo both > a";
    let last = laptop
        .has_done(
            &shop,
            script,
            &["--depends-on", text(&left["id"]), "--depends-on", text(&right["id"])],
        )
        .await;
    assert_mentions(
        text(&last["result"]),
        "1\nmine\nrevised\nThe changes that this task starts from conflict in a.",
    );

    laptop.lands("merge", &last, &["--yes"]).await;
    assert_eq!(laptop.sh("git status --short; cat a r mine").await, "both\nrevised\nmine");
    assert_eq!(shop.hub.task(&left).await["change"]["review"], "landed");
}

#[tokio::test]
async fn a_bundle_that_is_not_what_it_claims_fails_its_task_and_makes_no_ref() {
    let (shop, laptop) = two_machines().await;
    let make = "git commit -q --allow-empty -m x; git branch other; git bundle create -q ~/two main other --not main~; git bundle create -q ~/one main~..main
        head -c -9 ~/one > ~/cut; git rev-parse HEAD";
    let (commit, before) = (laptop.sh(make).await, shop.belongings().await);
    for (name, words) in [
        ("two", "does not have just the commit"),
        ("cut", "damaged"),
        (".gitconfig", "no git bundle"),
    ] {
        let file = upload(&shop.hub, "name=b", std::fs::read(laptop.path(name)).unwrap()).await.1;
        let task = shop.give_with(json!({"sent": {"commit": commit, "bundle": file["id"]}})).await;
        assert_mentions(&shop.ended(&task).await["result"], words);
    }
    assert_eq!(shop.belongings().await, before);
}

#[tokio::test]
async fn too_much_uncommitted_work_is_refused_at_once() {
    let (_shop, laptop) = two_machines().await;
    laptop.sh("truncate -s 300M dump").await;
    assert_mentions(
        laptop.run(&["delegate", "T", "--to", "w"]).await.unwrap_err(),
        "the largest is dump",
    );
}

#[tokio::test]
async fn large_files_of_git_lfs_travel_both_ways() {
    let mut shop = Shop::closed().await;
    let laptop = Laptop::of(&shop).await;
    shop.sh("git lfs install").await;
    shop.start(&[]).await;
    laptop.sh("git lfs install; git lfs track '*.bin'; echo sent > in.bin").await;
    let task = laptop.has_done(&shop, "cat in.bin; echo made > out.bin", &[]).await;
    assert_eq!(task["result"], "sent\n");
    laptop.lands("merge", &task, &["--yes"]).await;
    assert_eq!(
        laptop
            .sh("cat out.bin; git show HEAD:out.bin | cut -c1-7 | head -1; git status --short")
            .await,
        "made\nversion"
    );
}

#[tokio::test]
async fn a_worker_that_only_reads_gets_the_senders_tree_too_and_may_see_its_diff_unasked() {
    let script = r#"words=$(curl -s "$BRIDGE_WORKER_URL/rpc" -d "{\"method\": \"task.get\", \"params\": {\"task_id\": \"$BRIDGE_TASK_ID\"}}")
        command=$(printf %s "$words" | grep -o 'git diff [0-9a-f ]*'); asks r1 "$command" && decides DONE "$($command | tail -n1)"; says bye"#;
    let shop = Shop::with_claude(script, &[]).await;
    let laptop = Laptop::of(&shop).await;
    laptop.sh("echo just-written >> a").await;
    assert_eq!(
        laptop.has_done(&shop, "Review what I just wrote", &[]).await["result"],
        "+just-written"
    );
}
