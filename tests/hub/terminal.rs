//! The operator's commands, and the demo.

use std::process::Stdio;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::harness::*;

async fn json_of(machine: &Machine, args: &[&str]) -> Value {
    serde_json::from_str(&machine.run(&[args, &["--json"]].concat()).await.unwrap().0).unwrap()
}

#[tokio::test]
async fn tables_are_aligned_and_agents_text_cannot_reach_the_terminal() {
    let hub = Hub::open().await;
    let (machine, mut agent) = (hub.client_machine(), hub.agent("漢字").await);
    let _other = hub.agent("a-longer-name").await;
    let evil = "\u{1b}]52;c;x\u{7}\u{9b}2J\r\u{202e}";
    let task = agent
        .ok("task.delegate", json!({"title": evil, "description": evil, "to_agent": "漢字"}))
        .await;
    agent
        .update(&task, json!({"status": "DONE", "result": format!("one\n{evil}two"), "note": evil}))
        .await;

    for args in
        [&["tasks"][..], &["task", text(&task["id"])], &["task", text(&task["id"]), "--json"]]
    {
        let (shown, _) = machine.run(args).await.unwrap();
        assert_mentions(&shown, "DONE");
        assert!(!shown.contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']), "{shown:?}");
    }
    assert_eq!(json_of(&machine, &["tasks"]).await["tasks"][0]["title"], evil);
    let (table, _) = machine.run(&["agents"]).await.unwrap();
    let columns: Vec<_> =
        table.replace("漢字", "wide").lines().skip(1).map(|row| row.find("ONLINE")).collect();
    assert!(columns.len() == 2 && columns[0].is_some() && columns[0] == columns[1], "{table}");
}

#[tokio::test]
async fn delegate_wait_prints_the_result_and_exits_by_the_outcome_with_either_kind_of_token() {
    let hub = Hub::guarded().await;
    let mut api = hub.agent("api").await;
    let tokens = [hub.token.clone().unwrap(), hub.machine.token("laptop", "agent").await];
    for (token, status, code) in
        [(&tokens[0], "DONE", "0"), (&tokens[1], "DONE", "0"), (&tokens[1], "FAILED", "1")]
    {
        let machine = hub.client_machine().with_env("BRIDGE_TOKEN", token);
        let delegating = machine.shell("echo 'From stdin' | agent-bridge delegate 'Add it' - --to api --wait 2> log && echo 0 || echo $?");
        let working = async {
            let task = api.event("task.assigned").await;
            assert_eq!(task["description"], "From stdin\n");
            api.update(&task, json!({"status": "INPUT_REQUIRED", "note": "Which table?"})).await;
            let log = || std::fs::read_to_string(machine.path("log")).unwrap();
            eventually("the question is shown", async || log().contains("Which table?")).await;
            machine.run(&["answer", text(&task["id"]), "orders"]).await.unwrap();
            api.update(&task, json!({"status": status, "result": "the result"})).await;
        };
        assert_eq!(tokio::join!(delegating, working).0, format!("the result\n{code}\n"));
    }
}

#[tokio::test]
async fn an_agents_token_cancels_and_pauses_only_its_own() {
    let hub = Hub::guarded().await;
    let token = hub.machine.token("laptop", "agent").await;
    let machine = hub.client_machine().with_env("BRIDGE_TOKEN", &token);
    let (mut theirs, _mine) =
        (hub.agent("theirs").await, hub.register(Some(&token), json!({"name": "mine"})).await);
    let own = json_of(&machine, &["delegate", "T", "--to", "theirs"]).await;
    assert_eq!(json_of(&machine, &["cancel", text(&own["id"])]).await["status"], "CANCELLED");
    let other = theirs.delegate("theirs").await;
    assert_mentions(
        machine.run(&["cancel", text(&other["id"])]).await.unwrap_err(),
        "another agent's",
    );

    assert!(json_of(&machine, &["pause", "MINE", "--for", "1h"]).await["paused_until"].is_string());
    assert!(json_of(&machine, &["resume", "mine"]).await["paused_until"].is_null());
    assert_mentions(machine.run(&["pause", "theirs"]).await.unwrap_err(), "operator");
    assert_mentions(machine.run(&["pause", "nobody"]).await.unwrap_err(), "no agent");
}

#[tokio::test]
async fn watch_follows_changes_across_a_restart() {
    let mut hub = Hub::open().await;
    let machine = hub.client_machine();
    let mut watch = machine
        .command("agent-bridge")
        .args(["watch", "--json"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut next = async || {
        serde_json::from_str::<Value>(&soon("a line", lines.next_line()).await.unwrap().unwrap())
            .unwrap()
    };
    for name in ["before", "after"] {
        while next().await["type"] != "snapshot" {}
        let _agent = hub.agent(name).await;
        assert_eq!(next().await["data"]["name"], name);
        hub.crash_and_restart().await;
    }
}

#[tokio::test]
async fn completions_name_the_commands() {
    assert_mentions(Machine::new().run(&["completions", "bash"]).await.unwrap().0, "delegate");
}

#[tokio::test]
async fn the_demo_asks_fails_its_check_mends_that_merges_and_cleans_up() {
    let machine = Machine::new().in_dir("tmp");
    let machine = machine.with_env("TMPDIR", machine.path("tmp").display());
    let mut hub = Hub::stopped(machine.clone());
    let mut demo = machine.command("agent-bridge");
    demo.args(["demo", "--port", &hub.port.to_string()]);
    hub.start_with(demo).await;

    let task = hub.get("/api/tasks").await["tasks"][0].take();
    let (id, terminal) = (text(&task["id"]), hub.client_machine());
    assert_eq!(
        hub.task_reaches(&task, "status", "INPUT_REQUIRED").await["question"]["kind"],
        "approval"
    );
    terminal.run(&["answer", id, "yes"]).await.unwrap();
    assert_eq!(hub.task_reaches(&task, "status", "DONE").await["change"]["check"], "passed");
    assert_mentions(terminal.run(&["logs", id]).await.unwrap().0, "FAILED: 2 at 50 should cost 90");

    let merge = hub.request(Method::PATCH, &format!("/api/tasks/{id}"));
    assert_eq!(hub.send(merge.json(&json!({"land": "merge", "branch": "main"}))).await.0, 200);
    hub.until("it has landed", async || hub.task(&task).await["change"]["review"] == "landed")
        .await;
    assert_mentions(
        machine.shell("cd agent-bridge-demo-*/shop && sh test.sh").await,
        "ok: 2 at 50 cost 90",
    );

    assert!(hub.stop().await.success());
    assert_eq!(machine.shell("cd; find . -type f").await, "");
}

#[tokio::test]
async fn without_a_hub_each_client_says_how_to_get_one() {
    let mut hub = Hub::open().await;
    let (machine, url) = (hub.client_machine().with_own_programs_only(), hub.url());
    hub.stop().await;
    for args in [&["agents"][..], &["delegate", "T", "--to", "a"], &["join", &url]] {
        assert_mentions(machine.run(args).await.unwrap_err(), "`agent-bridge serve`");
    }
    let mut worker = machine.command("agent-bridge");
    let mut worker =
        worker.args(["worker", "--", "/bin/sh"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(worker.stderr.take().unwrap()).lines();
    let line = soon("a warning", log.next_line()).await.unwrap().unwrap();
    assert_mentions(line, "still trying. Start a hub with `agent-bridge serve`");
}

#[tokio::test]
async fn a_slip_is_answered_with_a_command_to_run() {
    let hub = Hub::open().await;
    let (machine, _agent) = (hub.client_machine(), hub.agent("a").await);
    let cases: [(&[&str], _); 5] = [
        (&["task", "1"], "`agent-bridge tasks`"),
        (&["task", "t-zz"], "`agent-bridge tasks`"),
        (&["cancel", "t-zz"], "`agent-bridge tasks`"),
        (&["worker"], "`-- COMMAND`"),
        (&["worker", "--", "no-such-program"], "on your PATH"),
    ];
    for (args, advice) in cases {
        assert_mentions(machine.run(args).await.unwrap_err(), advice);
    }
    let (listed, _) = machine.run(&["agents", "--project", "shpo"]).await.unwrap();
    assert_mentions(listed, "No agent matches");
}

#[tokio::test]
async fn only_a_pause_with_an_end_is_shown_with_a_date() {
    let hub = Hub::open().await;
    let (machine, _agent) = (hub.client_machine(), hub.agent("a").await);
    for args in [&["pause", "a"][..], &["agents"], &["delegate", "T", "--to", "a"]] {
        let (stdout, stderr) = machine.run(args).await.unwrap();
        assert_mentions(stdout + &stderr, "paused until it is resumed");
    }
    assert_mentions(machine.run(&["pause", "a", "--for", "1h"]).await.unwrap().0, " UTC.");
}
