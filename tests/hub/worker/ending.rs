//! Ending a task deletes nothing.

use super::rig::*;
use crate::files::upload;

const KEPT: &str = "kept until you remove it";

#[tokio::test]
async fn a_task_gets_its_change_and_its_worktree_stays_detached() {
    let shop = Shop::open().await;
    let task = shop.run("echo new > e; git mv b moved; git commit -qm own; echo more >> a; rm src/c; echo -n ok", "DONE").await;
    let branch = format!("agent-bridge/{}", text(&task["id"]));
    let expected = json!({
        "base": shop.sh("git rev-parse main").await, "head": shop.sh(&format!("git rev-parse {branch}")).await,
        "branch": branch, "files_changed": 4, "insertions": 2, "deletions": 2,
        "patch": task["files"][0]["id"], "review": "waiting", "url": null,
        "bundle": task["files"][1]["id"], "check": null, "touches_tests": false, "touches_check": false,
        "repository": shop.hub.sees("w", "ONLINE").await["repository"],
    });
    assert_eq!((&task["change"], &task["result"]), (&expected, &json!("ok")));
    assert_eq!(shop.files_in_patch(&task).await, "a b e moved src/c");
    assert_eq!(shop.sh_in(&task, "git status --porcelain --branch").await, "## HEAD (no branch)");
    assert_mentions(
        shop.sh(&format!("agent-bridge task {}", text(&task["id"]))).await,
        "4 files, +2 -2",
    );
}

#[tokio::test]
async fn commits_outlast_wherever_the_run_goes_next() {
    let shop = Shop::open().await;
    let commit = "echo precious > e; git add e; git commit -qm own";
    for after in [
        "git checkout -q HEAD~1",
        "git switch -q develop",
        "git checkout -q --orphan made-new",
        "cd ..; rm -r \"$OLDPWD\"",
        "rm .git",
    ] {
        let task = shop.run(&format!("{commit}; {after}"), "DONE").await;
        assert_eq!(shop.files_in_patch(&task).await, "e", "{after}");
    }
    let scripts = [
        format!("{commit}; git reset -q --hard HEAD~1"),
        format!("{commit}; git checkout -q HEAD~1; echo other > f"),
        format!("git checkout -q --detach; {commit}; git checkout -q -"),
        format!("git switch -qc made-side; {commit}; git switch -q -; git branch -qD made-side"),
        "echo precious > e; git add e; git stash -q".into(),
    ];
    for script in scripts {
        let task = shop.run(&script, "DONE").await;
        let branch = format!("{}-kept-1", text(&task["change"]["branch"]));
        assert_mentions(&task["result"], &branch);
        assert_mentions(&task["result"], KEPT);
        assert_eq!(shop.sh(&format!("git show {branch}:e")).await, "precious", "{script}");
    }
}

#[tokio::test]
async fn commits_that_were_amended_squashed_or_rebased_are_no_loss() {
    let shop = Shop::open().await;
    let commits = "echo 1 > e; git add e; git commit -qm one; echo 2 >> e; git commit -qam two";
    for after in [
        "echo 3 >> e; git commit -qa --amend -m three",
        "git reset -q --soft HEAD~2; git commit -qm both",
        "git rebase -q develop",
    ] {
        let task = shop.run(&format!("{commits}; {after}"), "DONE").await;
        assert_eq!(
            (&*shop.files_in_patch(&task).await, &task["result"]),
            ("e", &Value::Null),
            "{after}"
        );
    }
}

#[tokio::test]
async fn what_no_patch_can_carry_is_named_and_never_removed() {
    let mut shop = Shop::closed().await;
    shop.start(&["--keep", "0"]).await;
    let cases = [
        (
            "git init -q lib; echo x > lib/f; git -C lib add f; git -C lib commit -qm x",
            "lib",
            "lib/f",
        ),
        ("git init -q fresh; echo x > fresh/f; echo y > e", "fresh", "fresh/f"),
        (
            "git init -q inner; cd inner; echo x > f; git add f; git commit -qm x; cd ..; git add -A; git commit -qm x",
            "inner",
            "inner/f",
        ),
        ("git init -q src; git -C src add c; git -C src commit -qm x", "src", "src/.git/HEAD"),
        ("rm .git; git init -q; git add a; git commit -qm x", ".git", ".git/HEAD"),
        (
            "echo x > report.log",
            "Nothing tracked changed. The run wrote only files that git ignores: report.log",
            "report.log",
        ),
    ];
    let mut held = Vec::new();
    for (script, named, file) in cases {
        let task = shop.run(script, "DONE").await;
        assert_mentions(&task["result"], named);
        assert_mentions(&task["result"], &shop.sh_in(&task, "pwd").await);
        held.push((task, file));
    }
    let hidden = "git init -q x.log/lib; git -C x.log/lib commit -q --allow-empty -m x; echo x > e";
    held.push((shop.run(hidden, "DONE").await, "x.log/lib/.git/HEAD"));
    // Beside a tracked edit, an ignored file is only a build's output.
    let ordinary = shop.run("echo x > build.log; echo x > e", "DONE").await;
    eventually("the removal", async || !shop.keeps(&ordinary).await).await;
    assert_eq!(shop.files_in_patch(&ordinary).await, "e");
    for (task, file) in held {
        shop.sh_in(&task, &format!("test -s {file}")).await;
    }
}

#[tokio::test]
async fn the_tasks_own_input_files_are_no_work_unless_the_run_changed_them() {
    let shop = Shop::open().await;
    let input = upload(&shop.hub, "name=in.txt", "text").await.1["id"].take();
    for (script, is_kept) in
        [("cat output/*/in.txt", false), ("echo more >> output/*/in.txt", true)]
    {
        let task =
            shop.ended(&shop.give_with(json!({"description": script, "files": input})).await).await;
        assert_eq!(text(&task["result"]).contains(KEPT), is_kept, "{task}");
    }
}

#[tokio::test]
async fn edits_that_git_was_told_to_overlook_or_that_change_a_paths_kind_are_taken() {
    let shop = Shop::open().await;
    let cases = [
        (
            "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo x | tee -a a b",
            "a b",
        ),
        ("rm a; mkdir a; echo x > a/f; rm -r src; ln -s a src", "a a/f src src/c"),
        (
            "chmod +x a; printf 'x \\r\\n\\0' > ./-odd; echo x > ':(top)*'; git add -N ./-odd",
            "-odd :(top)* a",
        ),
        ("echo x > e; rm \"$(git rev-parse --git-dir)/index\"", "e"),
    ];
    for (script, files) in cases {
        assert_eq!(shop.files_in_patch(&shop.run(script, "DONE").await).await, files);
    }
}

#[tokio::test]
async fn past_twenty_the_oldest_go_unless_someone_has_used_them() {
    let shop = Shop::open().await;
    let mut tasks = Vec::new();
    for script in ["echo x > e"; 4].into_iter().chain(["true"]) {
        tasks.push(shop.ended(&shop.give(script).await).await);
    }
    shop.sh_in(&tasks[0], "echo mine >> e").await;
    shop.sh_in(&tasks[1], "git commit -q --allow-empty -m mine").await;
    shop.sh_in(&tasks[2], "git worktree lock .").await;
    for _ in 0..17 {
        tasks.push(shop.give("true").await);
    }
    shop.ended(&tasks[21]).await;
    eventually("the removals", async || {
        shop.sh("git branch --list 'agent-bridge/*' | wc -l").await == "21"
    })
    .await;

    for (number, task) in tasks.iter().enumerate() {
        assert_eq!(shop.keeps(task).await, ![3, 4].contains(&number), "{number}");
    }
    assert_eq!(shop.files_in_patch(&tasks[3]).await, "e");
}

#[tokio::test]
async fn a_removal_that_is_killed_is_finished_later_and_commits_nothing() {
    let mut shop = Shop::closed().await;
    shop.sh("git init -q ~; git -C ~ commit -q --allow-empty -m dotfiles").await;
    // The worker dies with the files gone and git still knowing of them.
    let real = shop.sh("command -v git").await;
    shop.machine.install("git", &format!(r#"case "$*" in *"worktree remove"*) [ -e ~/go ] || {{ touch ~/halted; kill -9 $PPID; exit 1; }} ;; esac; exec {real} "$@""#));
    shop.start(&["--keep", "0"]).await;
    let task = shop.give("echo x > e").await;
    shop.reaches("halted").await;
    shop.machine.write("go", "");
    shop.kill().await;

    shop.start(&[]).await;
    eventually("the removal", async || !shop.keeps(&task).await).await;
    let task = shop.ended(&task).await;
    assert_eq!((text(&task["status"]), &*shop.files_in_patch(&task).await), ("DONE", "e"));
    assert_eq!(shop.sh("git -C ~ log --oneline | wc -l; git -C ~ ls-files").await, "1");
}

#[tokio::test]
async fn stale_locks_failing_hooks_odd_settings_and_a_branch_in_the_way_cost_nothing() {
    let mut shop = Shop::closed().await;
    shop.sh(r#"git branch agent-bridge
        for hook in post-checkout reference-transaction post-index-change; do
          printf '#!/bin/sh\n[ -n "$BRIDGE_TASK_ID" ]\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook
        done
        for setting in commit.gpgSign=true core.autocrlf=input core.safecrlf=true diff.noprefix=true apply.whitespace=error \
            status.showUntrackedFiles=no core.logAllRefUpdates=false color.ui=always; do git config ${setting/=/ }; done"#)
    .await;
    shop.start(&[]).await;
    let locks = r#"dir=$(git rev-parse --git-dir); touch "$dir/index.lock" "$dir/HEAD.lock" "$dir/../../$(git symbolic-ref HEAD).lock""#;
    let task = shop.run(&format!("printf 'x \\r\\n' > e; {locks}"), "DONE").await;
    assert_eq!(task["change"]["branch"], format!("agent-bridge-{}", text(&task["id"])));
    shop.sh("rm .git/hooks/post-index-change; git config --unset diff.noprefix; git config --unset color.ui").await;
    assert_eq!(shop.files_in_patch(&task).await, "e");
}

#[tokio::test]
async fn with_git_crypt_the_run_reads_plain_text_and_the_patch_has_none() {
    let mut shop = Shop::closed().await;
    shop.sh("git commit -qam tidy; git-crypt init; echo 'key filter=git-crypt diff=git-crypt' > .gitattributes
             echo hunter2 > key; git add .; git commit -qm secret").await;
    shop.start(&[]).await;
    let task = shop.run("grep -q hunter2 key; echo hunter3 >> key", "DONE").await;
    assert!(!shop.patch(&task).await.contains("hunter"));
    assert_eq!(
        shop.sh(&format!("agent-bridge task {} --diff | git apply; cat key", text(&task["id"])))
            .await,
        "hunter2\nhunter3"
    );
}

#[tokio::test]
async fn submodules_are_there_without_a_network_and_work_in_them_is_kept() {
    let mut shop = Shop::closed().await;
    shop.sh("for name in inner lib; do git init -q ~/$name; echo $name > ~/$name/f; git -C ~/$name add f; git -C ~/$name commit -qm x; done
             git -C ~/lib submodule -q add ~/inner; git -C ~/lib commit -qm x
             git submodule -q add ~/lib; git submodule -q update --init --recursive; git commit -qm lib; rm -rf ~/lib ~/inner").await;
    shop.start(&[]).await;
    assert_eq!(shop.run("cat lib/f lib/inner/f", "DONE").await["result"], "lib\ninner\n");
    for script in
        ["echo x >> lib/f", "cd lib/inner; echo x >> f; git commit -qam x; git checkout -q HEAD~1"]
    {
        let task = shop.run(script, "DONE").await;
        assert_mentions(&task["result"], "submodules: lib");
        assert_mentions(&task["result"], KEPT);
    }
}

#[tokio::test]
async fn a_sparse_checkout_deletes_nothing_that_it_leaves_out() {
    let mut shop = Shop::closed().await;
    shop.sh("git sparse-checkout set docs").await;
    shop.start(&[]).await;
    let task = shop.run("test ! -e src; mkdir other; echo x > other/f", "DONE").await;
    assert_eq!(
        shop.sh(&format!("git diff --name-only main {}", text(&task["change"]["head"]))).await,
        "other/f"
    );
}

#[tokio::test]
async fn what_a_run_saves_as_it_is_stopped_is_in_the_change() {
    let mut shop = Shop::closed().await;
    shop.start(&["--task-timeout", "4s", "--jobs", "3"]).await;
    let script = |name| {
        format!(
            "trap 'echo saving; sleep 0.5; echo x > saved; exit 1' TERM; touch ~/{name}; sleep 300 & wait"
        )
    };
    let timed_out = shop.give(&script("first")).await;
    let overdue =
        shop.give_with(json!({"description": script("second"), "timeout_seconds": 3})).await;
    let cancelled = shop.give(&script("third")).await;
    shop.reaches("third").await;
    shop.amend(&cancelled, json!({"status": "CANCELLED"})).await;

    for (task, status) in [(timed_out, "FAILED"), (overdue, "FAILED"), (cancelled, "CANCELLED")] {
        let task = shop.ended(&task).await;
        assert_eq!((text(&task["status"]), &*shop.files_in_patch(&task).await), (status, "saved"));
        assert_mentions(&task["notes"], text(&task["change"]["branch"]));
    }
}

#[tokio::test]
async fn a_task_that_was_cancelled_while_its_worker_was_dead_still_gets_its_change() {
    let mut shop = Shop::open().await;
    let task = shop.give(&format!("echo x > e; {HALT}")).await;
    shop.reaches("halted").await;
    shop.kill().await;
    shop.amend(&task, json!({"status": "CANCELLED"})).await;
    shop.start(&[]).await;
    assert_eq!(shop.files_in_patch(&shop.ended(&task).await).await, "e");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_fails_one_task_keeps_its_work_and_holds_the_queue() {
    for room in ["0", "100k"] {
        let mut shop = Shop::closed().await;
        let mut command = shop.machine.command("unshare");
        let script = "mkdir ~/disk; mount -t tmpfs -o size=2m none ~/disk
                      BRIDGE_DATA_DIR=~/disk/data exec agent-bridge worker --name w --worktree -- bash";
        command.args(["--map-root-user", "--mount", "bash", "-ec", script]);
        shop.launch(command).await;
        let disk = format!("/proc/{}/root$HOME/disk", shop.worker.as_ref().unwrap().id().unwrap());

        let fill = format!("cat /dev/zero > ~/disk/filler; truncate -s -{room} ~/disk/filler");
        let task = shop.ended(&shop.give(&format!("seq 50000 > e; {fill}")).await).await;
        assert_eq!((text(&task["status"]), &task["files"]), ("FAILED", &json!([])), "{task}");
        assert_mentions(&task["result"], "No space left");
        assert_mentions(&task["result"], KEPT);
        assert_eq!(
            shop.sh(&format!("git show agent-bridge/{}:e | wc -l", text(&task["id"]))).await,
            "50000"
        );

        shop.sh(&format!(r#"cat /dev/zero >> "{disk}/filler" || true"#)).await;
        let queue = [shop.give("echo x > e").await, shop.give("echo x > e").await];
        assert_mentions(shop.complaint().await, "No space left");
        shop.sh(&format!(r#"rm "{disk}/filler""#)).await;
        for task in queue {
            assert_eq!(shop.ended(&task).await["status"], "DONE");
        }
    }
}
