//! DONE means that the agent said so, and a worker that cannot work fails no queue.

use super::{MODEL, rig::*};

/// Plays Codex's app server up to its first turn, once [`MODEL`] has read the first line.
const APP_SERVER: &str = r#"
    echo '{"id": 1, "result": {}}'; read -r; read -r
    echo '{"id": 2, "result": {"thread": {"id": "t"}}}'; read -r
    echo '{"id": 3, "result": {"turn": {"id": "u"}}}'
    ends() { echo "{\"method\": \"turn/completed\", \"params\": {\"threadId\": \"t\", \"turn\": {\"id\": \"u\", $1}}}"; }"#;

async fn with_cli(provider: &str, script: &str, flags: &[&str]) -> Shop {
    let mut shop = Shop::closed().await;
    let prelude = if provider == "codex" { APP_SERVER } else { "" };
    shop.machine.install(provider, &format!("{MODEL}\n{prelude}\n{script}"));
    shop.start_with(&[&["--provider", provider], flags].concat()).await;
    shop
}

#[tokio::test]
async fn a_model_is_asked_once_for_a_verdict() {
    let cases = [
        ("says 'Still no idea'", "FAILED", "Which branch should I use?"),
        ("decides FAILED 'No such branch'; says bye", "FAILED", "No such branch"),
        ("decides DONE 'Used main'; says bye", "DONE", "Used main"),
        ("decides DONE ''; says bye", "DONE", "Which branch should I use?"),
    ];
    for (reminded, status, result) in cases {
        let script = format!(
            "if is_resumed; then {reminded}; else reads; says 'Which branch should I use?'; fi"
        );
        let shop = with_cli("claude", &script, &[]).await;
        assert_mentions(&shop.run("OBEY", status).await["result"], result);
        let runs = shop.sh("cat ~/runs").await;
        assert!(
            runs.lines().count() == 2 && runs.contains("give a verdict") && !runs.contains("OBEY"),
            "{runs}"
        );
    }
}

#[tokio::test]
async fn a_done_that_the_run_does_not_bear_out_is_a_failure() {
    let denied = |tool| format!(r#"says ok '"permission_denials": [{{"tool_name": "{tool}"}}]'"#);
    let edit = &["--permissions", "edit"][..];
    let cases = [
        ("says 'All done'".to_owned(), &[][..], "FAILED", "never read its task"),
        ("decides DONE 'All done'; says ok".into(), &[], "FAILED", "never read its task"),
        (
            format!("reads; decides DONE 'All done'; {}", denied("Write")),
            &[],
            "FAILED",
            "changed nothing",
        ),
        (
            format!("reads; decides DONE 'All done'; {}", denied("Edit")),
            edit,
            "FAILED",
            "changed nothing",
        ),
        (
            format!("reads; echo x > e; decides DONE 'All done'; {}", denied("Edit")),
            edit,
            "DONE",
            "denied these tools: Edit",
        ),
        (
            format!("reads; decides DONE 'All done'; {}", denied("Bash")),
            &[],
            "DONE",
            "denied these tools: Bash",
        ),
        (
            r#"reads; says 'All done, API Error: 400' '"is_error": true'"#.into(),
            &[],
            "FAILED",
            "API Error: 400",
        ),
        ("reads; echo 'All done' >&2".into(), &[], "FAILED", "ended early"),
    ];
    for (script, flags, status, cause) in cases {
        let shop = with_cli("claude", &script, flags).await;
        let task = shop.run("", status).await;
        assert_mentions(&task["result"], cause);
        assert_mentions(&task["result"], "All done");
        assert_mentions(
            shop.sh("cat ~/runs").await,
            if flags.is_empty() { "--permission-mode manual" } else { "acceptEdits" },
        );
    }
}

#[tokio::test]
async fn a_failure_keeps_both_ends_of_its_output() {
    let shop = Shop::open().await;
    for (stream, lines) in [(1, 40_000), (2, 40_000), (1, 400_000)] {
        let task = shop
            .run(
                &format!(
                    "exec >&{stream}; echo 'first line'; seq {lines}; echo 'last line'; exit 1"
                ),
                "FAILED",
            )
            .await;
        assert_mentions(&task["result"], "first line");
        assert_mentions(&task["result"], "last line");
    }
}

#[tokio::test]
async fn a_cli_without_credit_or_a_login_holds_the_queue_and_says_why() {
    let claude = |words| ("claude", format!(r#"says '{words}' '"is_error": true'"#), words);
    let codex = |words| {
        ("codex", format!(r#"ends '"status": "failed", "error": {{"message": "{words}"}}'"#), words)
    };
    let cases = [
        claude("Credit balance is too low"),
        ("claude", "echo 'Invalid API key' >&2; exit 1".into(), "Invalid API key"),
        claude("Not logged in · Please run /login"),
        codex("Quota exceeded. Check your plan and billing details."),
        codex("Your workspace is out of credits. Add credits to continue."),
        codex("You hit your spend cap set in your workspace."),
        codex("To use Codex with your ChatGPT plan, upgrade to Plus"),
    ];
    for (provider, failure, words) in cases {
        let success = r#"reads; decides DONE ok; says ok; ends '"status": "completed"' "#;
        let shop = with_cli(
            provider,
            &format!("if [ -e ~/paid ]; then {success}; else {failure}; fi"),
            &["--jobs", "2"],
        )
        .await;
        let first = shop.give("").await;
        assert_mentions(shop.complaint().await, words.trim_end_matches('.'));
        let second = shop.give("").await;
        eventually("the pause", async || {
            shop.hub.sees("w", "BUSY").await["paused_until"].is_string()
        })
        .await;
        assert_mentions(&shop.hub.task(&first).await["notes"], words.trim_end_matches('.'));
        assert_eq!(shop.hub.task(&second).await["status"], "PENDING");

        shop.sh("touch ~/paid; agent-bridge resume w").await;
        for task in [first, second] {
            assert_eq!(shop.ended(&task).await["status"], "DONE");
        }
    }
}

#[tokio::test]
async fn a_worker_whose_folder_or_program_has_gone_takes_no_task_until_it_is_back() {
    for (what, words) in [
        ("repo", "is not there"),
        ("repo/.git", "needs a git repository"),
        ("bin/tool", "no such program"),
    ] {
        let mut shop = Shop::closed().await;
        shop.machine.install("tool", "echo -n ok");
        shop.start_with(&["--worktree", "--", "tool"]).await;
        std::fs::rename(shop.machine.path(what), shop.machine.path("away")).unwrap();
        let first = shop.give("").await;
        assert_mentions(shop.complaint().await, words);
        let second = shop.give("").await;
        assert_mentions(&second["notice"], words);
        assert_eq!(shop.hub.task(&first).await["status"], "PENDING");

        std::fs::rename(shop.machine.path("away"), shop.machine.path(what)).unwrap();
        for task in [first, second] {
            assert_eq!(shop.ended(&task).await["result"], "ok");
        }
        assert_eq!(shop.hub.sees("w", "ONLINE").await["attention"], Value::Null);
    }
}

#[tokio::test]
async fn a_worktree_that_cannot_be_made_fails_no_task() {
    let shop = Shop::open().await;
    shop.sh(
        "echo 'a filter=broken' > .git/info/attributes; git config filter.broken.required true; git config filter.broken.smudge false",
    )
    .await;
    let queue = [shop.give("cat a").await, shop.give("cat a").await];
    assert_mentions(shop.complaint().await, "cannot make a worktree");
    shop.sh("rm .git/info/attributes").await;
    for task in queue {
        assert_eq!(shop.ended(&task).await["result"], "one\n");
    }
}

#[tokio::test]
async fn a_paused_worker_starts_nothing_more_of_its_queue() {
    let shop = Shop::open().await;
    let (running, queued) = (shop.give(HALT).await, shop.give("true").await);
    shop.reaches("halted").await;
    shop.sh("agent-bridge pause w; touch ~/go").await;
    shop.ended(&running).await;
    assert_eq!(shop.hub.task(&queued).await["delivery"], "queued");
    shop.sh("agent-bridge resume w").await;
    assert_eq!(shop.ended(&queued).await["status"], "DONE");
}

#[tokio::test]
async fn reassigning_a_task_to_its_holder_starts_it_afresh() {
    let shop = Shop::open().await;
    let task = shop
        .give(&format!("[ ! -e ~/halted ] || exec test ! -e first; echo x > first; {HALT}"))
        .await;
    shop.reaches("halted").await;
    shop.amend(&task, json!({"to_agent": "w"})).await;
    let task = shop.ended(&task).await;
    assert_eq!((&task["attempt"], &task["status"]), (&json!(2), &json!("DONE")));
}
