//! A run's approvals, with a script in the place of the CLI.

use super::rig::*;

/// Asks about each line of `~/commands`, and reports what came of each.
const ASKER: &str = r#"reads; said=
    while read -r command <&3; do asks same-id "$command" && said="$said yes" || said="$said no"; done 3< ~/commands
    decides DONE "$said"; says bye"#;

async fn asking_about(commands: &str, flags: &[&str]) -> (Shop, Value) {
    let shop = Shop::with_claude(ASKER, flags).await;
    shop.machine.write("commands", format!("{commands}\n"));
    let task = shop.give("").await;
    (shop, task)
}

/// The open approval, once it shows `command`.
async fn approval(shop: &Shop, task: &Value, command: &str) -> Value {
    let shows = async || {
        shop.hub.task(task).await["question"]["text"]
            .as_str()
            .is_some_and(|it| it.contains(command))
    };
    shop.hub.until(command, shows).await;
    shop.hub.task(task).await["question"].clone()
}

async fn answer(shop: &Shop, task: &Value, command: &str, words: &str) {
    let question = approval(shop, task, &format!("\n{command}\n")).await;
    assert_eq!(question["kind"], "approval");
    shop.on_task("answer", task, &[words, "--question", text(&question["id"])]).await;
}

#[tokio::test]
async fn yes_yes_for_this_task_no_with_a_reason_and_a_rule() {
    let commands = "make\nmake\nmake\nmake install\nnpm test -- a\nnpm test; rm a";
    let (shop, task) = asking_about(commands, &["--allow", "npm test *"]).await;
    answer(&shop, &task, "make", "yes").await;
    shop.logs(&task, "Approved by").await;
    answer(&shop, &task, "make", "always").await;
    answer(&shop, &task, "make install", "Not on this machine").await;
    answer(&shop, &task, "npm test; rm a", "no").await;

    assert_eq!(shop.ended(&task).await["result"], " yes yes yes no yes no");
    assert_mentions(shop.sh("cat ~/heard").await, "Not on this machine");
    let runs = shop.sh("cat ~/runs").await;
    assert!(runs.contains("--permission-mode manual") && !runs.contains("dangerously"), "{runs}");
}

#[tokio::test]
async fn with_nobody_to_ask_all_but_the_rules_is_denied_and_the_sender_is_warned() {
    let (shop, task) = asking_about("make\nls", &["--approvals", "deny", "--allow", "ls"]).await;
    assert_mentions(
        text(&shop.ended(&task).await["result"]),
        "denied these tools: Bash.]\n\n no yes",
    );
}

#[tokio::test]
async fn a_yes_that_outlasts_its_run_counts_once_and_only_for_the_command_that_was_shown() {
    for ending in ["kill", "stop", "wait"] {
        let flags: &[&str] = if ending == "wait" { &["--approval-wait", "2s"] } else { &[] };
        let (mut shop, task) = asking_about("make", flags).await;
        let shown = approval(&shop, &task, "make").await;
        let journal = async || shop.sh("cat ~/.local/share/agent-bridge/workers/*/*.json").await;
        eventually("the journal", async || journal().await.contains(text(&shown["id"]))).await;
        match ending {
            "kill" => shop.kill().await,
            "stop" => shop.stop().await,
            _ => {
                shop.logs(&task, "The answer resumes it").await;
                shop.stop().await;
            }
        }
        shop.machine.write("commands", "make install\nmake\nmake\n");
        shop.start_claude(&[]).await;
        assert_eq!(shop.hub.task(&task).await["question"], shown, "{ending}");
        answer(&shop, &task, "make", "yes").await;
        answer(&shop, &task, "make install", "no").await;
        answer(&shop, &task, "make", "no").await;

        let task = shop.ended(&task).await;
        assert_eq!(
            (&task["result"], &task["attempt"]),
            (&json!(" no yes no"), &json!(1)),
            "{ending}"
        );
        let resumed = shop.sh("sed -n 2p ~/runs").await;
        assert!(resumed.contains("--resume c1") && resumed.contains("now approved"), "{resumed}");
    }
}

#[tokio::test]
async fn a_request_that_the_cli_withdraws_is_closed_and_its_answer_goes_to_no_other() {
    let withdrawal = r#"echo '{"type": "control_cancel_request", "request_id": "r1"}'"#;
    let script = format!(
        "reads; requests r1 first; requests r2 second; {HALT}; {withdrawal}; hears; decides DONE ok; says bye"
    );
    let shop = Shop::with_claude(&script, &[]).await;
    let task = shop.give("").await;
    let first = approval(&shop, &task, "first").await;
    shop.sh("touch ~/go").await;
    approval(&shop, &task, "second").await;
    let late = shop
        .machine
        .run(&["answer", text(&task["id"]), "yes", "--question", text(&first["id"])])
        .await;
    assert_mentions(late.unwrap_err(), "no longer open");

    answer(&shop, &task, "second", "no").await;
    shop.ended(&task).await;
    assert_eq!(
        shop.sh("jq -r '.response | .request_id, .response.behavior' ~/heard").await,
        "r2\ndeny"
    );
}

#[tokio::test]
async fn a_cli_that_dies_at_an_approval_fails_its_task_and_leaves_nothing_open() {
    let shop =
        Shop::with_claude(&format!("reads; requests r1 make; {HALT}; kill -9 $$"), &[]).await;
    let task = shop.give("").await;
    approval(&shop, &task, "make").await;
    shop.sh("touch ~/go").await;
    let task = shop.ended(&task).await;
    assert_mentions(&task["result"], "ended early (signal: 9");
    assert_eq!((&task["status"], &task["question"]), (&json!("FAILED"), &Value::Null));
}

#[tokio::test]
async fn an_approval_outlasts_the_hub_and_a_note_does_not_answer_it() {
    let mut shop = Shop::with_claude(
        "reads; requests r1 make; hears; reads; hears && decides DONE allowed; says bye",
        &[],
    )
    .await;
    let task = shop.give("").await;
    approval(&shop, &task, "make").await;
    shop.hub.kill().await;
    shop.hub.start().await;
    shop.on_task("note", &task, &["yes"]).await;
    assert_eq!(shop.hub.task(&task).await["status"], "INPUT_REQUIRED");
    shop.reaches("heard").await;
    assert_mentions(shop.sh("cat ~/heard").await, "has a new note");
    answer(&shop, &task, "make", "yes").await;
    assert_eq!(shop.ended(&task).await["result"], "allowed");
}

#[tokio::test]
async fn a_request_too_long_to_show_is_attached_whole() {
    let (shop, task) = asking_about(&format!("echo {}; rm -r ~", "x".repeat(70_000)), &[]).await;
    approval(&shop, &task, "attached file").await;
    let file = shop.hub.task(&task).await["files"][0].clone();
    assert_mentions(
        shop.sh(&format!("curl -s {}/api/files/{}", shop.hub.url(), text(&file["id"]))).await,
        "; rm -r ~\n",
    );
}
