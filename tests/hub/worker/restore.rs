//! A worker meets a hub that was restored from a backup, and its own journal of an older format.

use super::rig::*;

async fn restore(shop: &mut Shop) {
    shop.hub.kill().await;
    let machine = Machine::new();
    machine.run(&["restore", shop.hub.machine.path("backup").to_str().unwrap()]).await.unwrap();
    shop.hub.machine = machine;
    shop.hub.start().await;
}

#[tokio::test]
async fn a_task_that_the_backup_has_as_running_gets_its_outcome_again_and_a_rerun_drops_no_commit()
{
    let mut shop = Shop::open().await;
    let running =
        shop.give(&format!("echo x >> ~/runs; {HALT}; echo x > e; echo -n finished")).await;
    let waiting = shop.give("date +%N > f; git add f; git commit -qm own").await;
    shop.reaches("halted").await;
    shop.hub.machine.run(&["backup", "backup"]).await.unwrap();
    shop.machine.write("go", "");
    let first = [shop.ended(&running).await, shop.ended(&waiting).await];

    restore(&mut shop).await;
    let again = shop.ended(&running).await;
    assert_eq!(
        [&again["result"], &again["change"]["head"]],
        [&first[0]["result"], &first[0]["change"]["head"]]
    );
    assert_eq!(
        (&*shop.files_in_patch(&again).await, &*shop.sh("wc -l < ~/runs").await),
        ("e", "1")
    );

    let (rerun, branch) = (shop.ended(&waiting).await, text(&first[1]["change"]["branch"]));
    assert_eq!(rerun["change"]["branch"], format!("{branch}-2"));
    assert_eq!(shop.sh(&format!("git rev-parse {branch}")).await, first[1]["change"]["head"]);
}

#[tokio::test]
async fn a_run_goes_on_when_the_backup_has_its_task_as_not_started() {
    let mut shop = Shop::open().await;
    shop.kill().await;
    let task = shop.give(&format!("echo x >> ~/runs; {HALT}; echo x > e")).await;
    shop.hub.machine.run(&["backup", "backup"]).await.unwrap();
    shop.start(&[]).await;
    shop.reaches("halted").await;

    restore(&mut shop).await;
    shop.hub.task_reaches(&task, "status", "IN_PROGRESS").await;
    shop.machine.write("go", "");
    assert_eq!(shop.files_in_patch(&shop.ended(&task).await).await, "e");
    assert_eq!(shop.sh("wc -l < ~/runs").await, "1");
}

#[tokio::test]
async fn a_format_1_journal_gives_up_its_worktree_even_one_that_was_half_removed() {
    let half_removed = "git add e; git commit -qm task; touch ../$ID.patch; rm -r .git a src";
    for state in ["", half_removed] {
        let mut shop = Shop::open().await;
        let task = shop.give(HALT).await;
        shop.reaches("halted").await;
        shop.kill().await;
        shop.sh(&format!(
            r#"ID={}; base=$(git rev-parse HEAD); journal=$(echo ~/.local/share/agent-bridge/workers/*)
               rm -r .git/agent-bridge; cd "$journal"; echo 1 > format
               echo '{{"attempt": 1, "base": "'$base'", "outcome": {{"status": "DONE", "result": "old"}}}}' > $ID.json
               cd $ID.tree; echo x > e; {state}"#,
            text(&task["id"])
        ))
        .await;

        shop.start(&[]).await;
        let task = shop.ended(&task).await;
        assert_eq!((text(&task["result"]), &*shop.files_in_patch(&task).await), ("old", "e"));
    }
}
