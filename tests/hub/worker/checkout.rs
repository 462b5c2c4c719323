//! A run never touches the user's checkout or branches. `Shop::run` checks that after every script.

use super::{MODEL, rig::*};

#[tokio::test]
async fn work_on_one_of_the_users_branches_goes_to_the_tasks_own() {
    let shop = Shop::open().await;
    for script in [
        "git switch -q develop; echo x >> d",
        "git switch -q develop; echo x >> d; git commit -qam own",
    ] {
        let task = shop.run(script, "DONE").await;
        assert_eq!(shop.files_in_patch(&task).await, "d");
        assert_eq!(task["change"]["base"], shop.sh("git rev-parse develop").await);
    }
}

#[tokio::test]
async fn git_refuses_to_move_or_delete_the_users_refs_and_no_other_repositorys() {
    let shop = Shop::open().await;
    let commands = [
        "git branch -f develop",
        "git branch -D develop",
        "git checkout -B develop",
        "git update-ref refs/heads/main HEAD",
        "git tag -f v1",
        "git tag -d v1",
        "git fetch . +HEAD:develop",
        "git push -f . HEAD:develop",
        "git push -f \"file://$HOME/repo/.git\" HEAD:develop",
        "git branch -m develop renamed",
        "git -C src branch -C develop",
        "git worktree add -q --detach ~/side; git -C ~/side branch -f develop",
    ];
    for command in commands {
        let task =
            shop.run(&format!("git commit -q --allow-empty -m own; {command}"), "FAILED").await;
        assert_mentions(&task["result"], "is the user's");
    }
    let own = "git tag made-1; git tag -d made-1; git branch made-2; git branch -f made-2 HEAD~1; git gc -q";
    let elsewhere =
        "git clone -q ~/repo ~/other; cd ~/other; git commit -q --allow-empty -m x; git tag -d v1";
    shop.run(&format!("{own}; {elsewhere}"), "DONE").await;
}

#[tokio::test]
async fn the_repositorys_own_hooks_still_see_a_runs_commits() {
    let shop = Shop::open().await;
    shop.sh(r#"printf '#!/bin/sh\necho "lint failed" >&2; exit 1\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"#).await;
    assert_mentions(
        &shop.run("git commit --allow-empty -m own", "FAILED").await["result"],
        "lint failed",
    );
}

#[tokio::test]
async fn a_run_has_a_stash_and_settings_of_its_own() {
    let shop = Shop::open().await;
    shop.sh("for entry in 1 2; do echo $entry >> src/c; git stash -q -- src; done").await;
    let scripts = [
        "git stash -q; git stash pop -q || echo x > e",
        "git stash drop -q || git stash clear; echo x > e",
        "echo x > e; echo x > x.log; git -C src stash -qu; test ! -e e; test -e x.log; git stash pop -q",
        "git config --local user.name Bot; git commit -q --allow-empty -m x; git log -1 --format=%an > e; grep -q Bot e",
    ];
    for script in scripts {
        assert_eq!(shop.files_in_patch(&shop.run(script, "DONE").await).await, "e", "{script}");
    }

    let task = shop.give(&format!("echo x >> b; git stash -q; {HALT}; git stash pop -q")).await;
    shop.reaches("halted").await;
    shop.sh("git stash -q -- a; touch ~/go").await;
    assert_eq!(shop.files_in_patch(&shop.ended(&task).await).await, "b");
    assert_eq!(shop.sh("git stash list | wc -l").await, "3");
}

#[tokio::test]
async fn whatever_tells_a_run_where_it_is_says_the_worktree() {
    let mut shop = Shop::closed().await;
    let script = r#"#!/bin/sh
        cd "$(dirname "$0")"; echo formatted > a; git commit -qam own
        echo "$0 $*"; cat ~/environment"#;
    shop.machine.write(
        "repo/fmt.sh",
        script.replace(
            "cat ~/environment",
            "tr '\\0' '\\n' < /proc/$$/environ | grep -v -e ^GIT_CONFIG -e ^PATH=",
        ),
    );
    shop.sh("chmod +x fmt.sh; git add fmt.sh; git commit -qm fmt fmt.sh; ln -s repo ~/link").await;
    let (user, checkout) = (shop.machine.clone(), shop.machine.path("repo").display().to_string());
    for name in ["PWD", "OLDPWD", "INIT_CWD", "CLAUDE_PROJECT_DIR", "PYTHONPATH", "GIT_WORK_TREE"] {
        shop.machine = shop.machine.with_env(name, &checkout);
    }
    shop.machine = shop
        .machine
        .with_env("GIT_DIR", format!("{checkout}/.git"))
        .with_env("GIT_INDEX_FILE", format!("{checkout}/.git/index"));
    let through_link = format!("--out={}/src", user.path("link").display());
    shop.start_with(&["--worktree", "--", "./fmt.sh", &checkout, &through_link]).await;
    shop.machine = user;

    let task = shop.run("", "DONE").await;
    let (result, tree) = (text(&task["result"]), shop.sh_in(&task, "pwd").await);
    assert!(!result.contains(&checkout), "{result}");
    assert_mentions(result, &format!("{tree}/fmt.sh {tree} --out={tree}/src\n"));
    assert_mentions(result, &format!("\nPWD={tree}\n"));
    assert_eq!(shop.files_in_patch(&task).await, "a");
}

#[tokio::test]
async fn a_script_that_no_worktree_would_have_is_refused_and_an_ignored_file_is_the_users() {
    let mut shop = Shop::closed().await;
    shop.sh("echo '#!/bin/sh' > new.sh; chmod +x new.sh").await;
    assert_mentions(
        shop.machine.run(&["worker", "--worktree", "--", "./new.sh"]).await.unwrap_err(),
        "is not committed",
    );
    let ignored = shop.machine.write("repo/env.log", "shared");
    shop.start_with(&["--worktree", "--", "cat", ignored.to_str().unwrap()]).await;
    assert_eq!(shop.run("", "DONE").await["result"], "shared");
}

#[tokio::test]
async fn an_agent_that_may_edit_gets_a_worktree_unless_it_is_told_otherwise() {
    let edit = ["--provider", "claude", "--permissions", "edit"];
    let in_place = [&edit[..], &["--in-place"]].concat();
    for (flags, is_in_place) in
        [(&edit[..], false), (&in_place, true), (&edit[..2], true), (&["--", "claude"], true)]
    {
        let mut shop = Shop::closed().await;
        shop.machine
            .install("claude", &format!("{MODEL}\nreads; echo x > e; decides DONE ok; says ok"));
        shop.start_with(flags).await;
        let task = shop.ended(&shop.give("").await).await;
        assert_eq!(
            (text(&task["status"]), shop.machine.path("repo/e").exists()),
            ("DONE", is_in_place),
            "{flags:?}"
        );
        assert_eq!(task["change"].is_null(), is_in_place);
    }

    let machine = Shop::closed().await.machine;
    let crowded = [&["worker", "--jobs", "2"], &in_place[..]].concat();
    assert_mentions(machine.run(&crowded).await.unwrap_err(), "one job at a time");
    let untracked = machine.in_dir("repo/scratch").run(&[&["worker"], &edit[..]].concat()).await;
    assert_mentions(untracked.unwrap_err(), "has nothing committed");
}
