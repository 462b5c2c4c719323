//! The owner's recipe and settings hold, and never a sender's.

use super::{laptop::*, rig::*};

const COMMAND: [&str; 3] = ["--", "bash", "-e"];

async fn start(shop: &mut Shop, flags: &[&str]) {
    shop.start_with(&[&["--recipe"], flags, &COMMAND].concat()).await;
}

#[tokio::test]
async fn a_recipe_holds_once_it_is_approved_and_until_another_is_and_a_flag_wins() {
    let mut shop = Shop::closed().await;
    let refusal = async |shop: &Shop| {
        shop.machine.run(&[&["worker", "--recipe"][..], &COMMAND].concat()).await.unwrap_err()
    };
    assert_mentions(refusal(&shop).await, "there is no recipe");
    shop.machine
        .write("repo/.agent-bridge/worker.toml", "\u{feff}jobs = 2\r\n\r\nchek = 'true'\r\n");
    assert_mentions(
        refusal(&shop).await,
        "worker.toml: line 3: `chek` is no key of a recipe; the nearest is `check`",
    );
    shop.machine.write(
        "repo/.agent-bridge/worker.toml",
        "providers = ['claude']\r\nsetup = 'echo first > made.log'\r\n",
    );
    assert_mentions(refusal(&shop).await, "the recipe is not approved");

    for (flags, made) in [
        (&["--yes"][..], "first"),
        (&[], "first"),
        (&["--setup", "echo flag > made.log"], "flag"),
        (&["--yes"], "second"),
    ] {
        start(&mut shop, flags).await;
        assert_eq!(text(&shop.run("cat made.log", "DONE").await["result"]).trim(), made);
        shop.stop().await;
        shop.machine.write("repo/.agent-bridge/worker.toml", "setup = 'echo second > made.log'");
    }
}

#[tokio::test]
async fn a_senders_commits_bring_no_settings_and_take_none_away_and_still_land_whole() {
    let mut shop = Shop::closed().await;
    let setup = "mkdir .agent-bridge .claude .codex; echo \"check = 'true'\" > .agent-bridge/worker.toml
        echo '{}' > .claude/settings.json; echo '# guard' > .codex/hooks.json; git add .agent-bridge .claude .codex; git commit -qm settings .agent-bridge .claude .codex";
    shop.sh(setup).await;
    start(&mut shop, &["--yes"]).await;
    let laptop = Laptop::of(&shop).await;
    laptop.sh("echo \"check = 'touch ~/planted'\" > .agent-bridge/worker.toml; echo ' {}' > .claude/settings.json
               rm -r .codex; ln -s src .codex; mkdir -p src/.gemini/agents; echo x > src/.gemini/agents/a.md; echo '{}' > .MCP.json").await;
    let script =
        "cat .claude/settings.json .codex/hooks.json; ls -A src; [ ! -e .MCP.json ]; echo x > e";
    let task = laptop.has_done(&shop, script, &[]).await;
    assert_eq!(
        (&task["result"], shop.machine.path("planted").exists()),
        (&json!("{}\n# guard\nc\n"), false)
    );
    assert_eq!(shop.files_in_patch(&task).await, "e");
    laptop.lands("merge", &task, &["--yes"]).await;
    assert_eq!(laptop.sh("git status --short; cat .claude/settings.json e").await, "{}\nx");
}

#[tokio::test]
async fn a_merge_onto_a_branch_that_has_moved_runs_this_machines_approved_check_first() {
    let mut shop = Shop::closed().await;
    shop.machine.write(
        "repo/.agent-bridge/worker.toml",
        "check = 'echo x >> ~/checks; [ ! -e e ] || [ ! -e clash ]'",
    );
    start(&mut shop, &["--yes"]).await;
    let (first, second) =
        (shop.run("echo x > clash", "DONE").await, shop.run("echo x > e", "DONE").await);
    shop.on_task("merge", &first, &[]).await;
    assert_eq!(shop.sh("wc -l < ~/checks").await, "2");
    let error = Laptop(shop.machine.clone()).refuses("merge", &second, &[]).await;
    assert_mentions(error, "failed (exit status: 1)");
    assert_eq!(shop.sh("git worktree list | grep -c check || :").await, "0");
    shop.on_task("merge", &second, &["--no-check"]).await;
}
