//! `worker --provider builtin`.

use mongodb::bson::doc;
use reqwest::Method;

use super::rig::*;

/// How the hub signs this machine's person's notes. The sender takes it for its name, in vain.
const OPERATOR: &str = "operator:local";

/// A worker that has been given a task, the task's sender, and the task.
async fn at_work(hub: &Hub, flags: &[&str]) -> (Agent, Socket, Value) {
    put_to_work(Agent::new().await, hub, flags).await
}

pub(super) async fn put_to_work(
    mut agent: Agent,
    hub: &Hub,
    flags: &[&str],
) -> (Agent, Socket, Value) {
    let mut sender = hub.agent(OPERATOR).await;
    agent.set("BRIDGE_URL", hub.url());
    agent.start(&[&["worker", "--provider", "builtin", "--name", "w"], flags].concat());
    let is_there =
        async || hub.get("/api/agents?live=true").await.to_string().contains(r#""name":"w""#);
    eventually("the worker", is_there).await;
    let task = sender.delegate("w").await;
    (agent, sender, task)
}

async fn finish(agent: &mut Agent, task: &Value, result: &str) {
    let verdict = json!({"task_id": task["id"], "status": "DONE", "result": result});
    agent.call("mcp__agent-bridge__task_update", verdict).await;
    agent.say("Goodbye.").await;
}

async fn question(hub: &Hub, task: &Value) -> Value {
    hub.task_reaches(task, "status", "INPUT_REQUIRED").await["question"].take()
}

#[tokio::test]
async fn the_model_pulls_its_task_asks_the_sender_and_is_reminded_of_its_verdict() {
    let hub = Hub::open().await;
    let (mut agent, mut sender, task) = at_work(&hub, &["--permissions", "edit"]).await;
    agent.was_sent(&[text(&task["id"])], &["Add the endpoint"]).await;
    let read = agent.call("mcp__agent-bridge__task_get", json!({"task_id": task["id"]})).await;
    assert_mentions(read, "Add the endpoint");

    agent.attempt("ask_user", json!({"question": "Which path?"})).await;
    assert_eq!(question(&hub, &task).await["kind"], "question");
    assert_mentions(hub.task(&task).await, "Which path?");
    sender.update(&task, json!({"note": "/orders"})).await;
    assert_mentions(agent.result().await, "/orders");

    agent.call("write_file", json!({"path": "routes.txt", "content": "/orders"})).await;
    agent.say("Added it.").await;
    agent.was_sent(&["give a verdict"], &[]).await;
    finish(&mut agent, &task, "").await;
    let ended = sender.event("task.result").await;
    assert_eq!([&ended["status"], &ended["result"]], ["DONE", "Added it."]);
    assert_eq!(agent.read("routes.txt"), "/orders");
}

#[tokio::test]
async fn only_an_operator_answers_an_approval() {
    let hub = Hub::open().await;
    let (mut agent, mut sender, task) = at_work(&hub, &[]).await;
    let path = format!("/api/tasks/{}", text(&task["id"]));
    let cases = [
        ("execute_command", json!({"command": "touch denied"}), "deny", "Approved. Say yes."),
        ("execute_command", json!({"command": "touch approved"}), "approve", "No hurry."),
        ("write_file", json!({"path": "unwritten", "content": "x"}), "deny", ""),
    ];
    for (tool, arguments, decision, comment) in cases {
        agent.attempt(tool, arguments).await;
        let approval = question(&hub, &task).await;
        assert_eq!(approval["kind"], "approval");
        sender.call("task.update", json!({"task_id": task["id"], "note": "Approved."})).await.ok();
        let crossing = json!({"note": "Approved. That was about the design."});
        assert_eq!(hub.send(hub.request(Method::PATCH, &path).json(&crossing)).await.0, 200);
        assert_eq!(hub.task(&task).await["status"], "INPUT_REQUIRED");
        let answer = json!({"question_id": approval["id"], "decision": decision, "note": comment});
        assert_eq!(hub.send(hub.request(Method::PATCH, &path).json(&answer)).await.0, 200);
        let result = agent.result().await;
        if decision == "deny" {
            assert_mentions(result, comment);
        }
    }
    agent.attempt("write_file", json!({"path": "written", "content": "x"})).await;
    question(&hub, &task).await;
    hub.machine
        .with_env("BRIDGE_URL", hub.url())
        .run(&["answer", text(&task["id"]), "yes"])
        .await
        .unwrap();
    agent.result().await;
    assert_eq!(agent.machine.shell("ls").await, "approved\nwritten\n");
}

#[tokio::test]
async fn the_terminal_answers_only_the_approval_that_it_names() {
    let hub = Hub::open().await;
    let (mut agent, _sender, task) = at_work(&hub, &[]).await;
    let (terminal, id) = (hub.client_machine(), text(&task["id"]));
    agent.attempt("execute_command", json!({"command": "touch first"})).await;
    let first = question(&hub, &task).await["id"].take();
    let yes = ["answer", id, "yes", "--question", text(&first), "--comment", "Go ahead"];
    assert_mentions(terminal.run(&["task", id]).await.unwrap().0, &yes[3..5].join(" "));
    assert_mentions(terminal.run(&["answer", id, "yes, go ahead"]).await.unwrap_err(), "--comment");
    assert_mentions(terminal.run(&yes).await.unwrap().0, "Approved.");
    agent.result().await;

    agent.attempt("execute_command", json!({"command": "touch second"})).await;
    question(&hub, &task).await;
    assert_mentions(terminal.run(&yes).await.unwrap_err(), "no longer open");
    assert_mentions(terminal.run(&["answer", id, "Not on a Friday"]).await.unwrap().0, "Denied.");
    assert_mentions(agent.result().await, "Not on a Friday");
    assert_eq!(agent.machine.shell("ls").await, "first\n");
}

#[tokio::test]
async fn a_cancellation_kills_the_command_and_a_models_refusal_fails_the_task() {
    let hub = Hub::open().await;
    let (mut agent, mut sender, task) = at_work(&hub, &[]).await;
    agent.attempt("execute_command", json!({"command": SLEEPER})).await;
    question(&hub, &task).await;
    let approve = hub.request(Method::PATCH, &format!("/api/tasks/{}", text(&task["id"])));
    hub.send(approve.json(&json!({"note": "Approved."}))).await;
    agent.sleeper().await;
    sender.update(&task, json!({"status": "CANCELLED"})).await;
    agent.sleeper_dies().await;

    let next = sender.delegate("w").await;
    agent.was_sent(&[text(&next["id"])], &["sleep 300"]).await;
    agent.take_prompt().await.refuse(401, 0, "Wrong key");
    assert_mentions(&hub.task_reaches(&next, "status", "FAILED").await["result"], "Wrong key");
    eventually("its complaint", async || {
        hub.get("/api/agents?needs_attention=true").await["count"] == 1
    })
    .await;
    assert_mentions(&sender.delegate("w").await["notice"], "Wrong key");
}

#[tokio::test]
async fn without_credit_the_task_waits_and_then_goes_on() {
    let hub = Hub::open().await;
    let (mut agent, mut sender, task) = at_work(&hub, &[]).await;
    agent.take_prompt().await.refuse(400, 0, "Your credit balance is too low to access the API.");
    eventually("the pause", async || hub.sees("w", "BUSY").await["paused_until"].is_string()).await;
    assert_mentions(&hub.task(&task).await["notes"], "credit balance");

    hub.client_machine().run(&["resume", "w"]).await.unwrap();
    agent.call("mcp__agent-bridge__task_get", json!({"task_id": task["id"]})).await;
    finish(&mut agent, &task, "Added it.").await;
    assert_eq!(sender.event("task.result").await["result"], "Added it.");
}

#[tokio::test]
async fn its_commands_run_in_its_worktree_whatever_the_worker_inherited() {
    let hub = Hub::open().await;
    let (mut agent, mut sender) = (Agent::new().await, hub.agent("sender").await);
    agent
        .machine
        .shell(
            "git init -qb main; git -c user.name=A -c user.email=a@b commit -q --allow-empty -m x",
        )
        .await;
    agent.set("BRIDGE_URL", hub.url());
    agent.set("GIT_DIR", agent.machine.shell("echo -n $PWD/.git").await);
    agent.start(&["worker", "--provider", "builtin", "--name", "w", "--permissions", "edit"]);
    hub.sees("w", "ONLINE").await;
    let task = sender.delegate("w").await;

    agent
        .attempt("execute_command", json!({"command": "git branch --show-current; echo $PWD"}))
        .await;
    question(&hub, &task).await;
    hub.client_machine().run(&["answer", text(&task["id"]), "yes"]).await.unwrap();
    let result = agent.result().await;
    assert_mentions(&result, &format!("agent-bridge/{}", text(&task["id"])));
    assert_mentions(&result, ".tree");
}

#[tokio::test]
async fn a_question_outlasts_its_worker_and_the_conversation_goes_on_with_the_answer() {
    let hub = Hub::open().await;
    let (mut agent, mut sender, task) = at_work(&hub, &[]).await;
    agent.attempt("ask_user", json!({"question": "Which path?"})).await;
    question(&hub, &task).await;
    agent.kill().await;
    sender.update(&task, json!({"note": "/orders"})).await;

    agent.start(&["worker", "--provider", "builtin", "--name", "w"]);
    agent.was_sent(&["Which path?"], &[]).await;
    let read = agent.call("mcp__agent-bridge__task_get", json!({"task_id": task["id"]})).await;
    assert_mentions(read, "/orders");
    finish(&mut agent, &task, "Added it.").await;
    assert_eq!(sender.event("task.result").await["result"], "Added it.");
}

#[tokio::test]
async fn a_note_that_comes_with_a_cancellation_approves_nothing() {
    let hub = Hub::open().await;
    let (mut agent, mut sender, mut task) = at_work(&hub, &[]).await;
    let cancel = json!({"status": "CANCELLED", "note": "Approved."});
    for is_by_operator in [false, true] {
        agent.attempt("execute_command", json!({"command": "touch made\r"})).await;
        assert_mentions(text(&question(&hub, &task).await["text"]), r"touch made\r");
        if is_by_operator {
            let request = hub.request(Method::PATCH, &format!("/api/tasks/{}", text(&task["id"])));
            assert_eq!(hub.send(request.json(&cancel)).await.0, 200);
        } else {
            sender.update(&task, cancel.clone()).await;
        }
        let notes = hub.task(&task).await["notes"].take();
        let note = notes.as_array().unwrap().iter().find(|it| it["text"] == "Approved.").unwrap();
        assert_eq!(text(&note["from"]).starts_with("operator:"), is_by_operator);

        task = sender.delegate("w").await;
        agent.was_sent(&[text(&task["id"])], &["touch made"]).await;
        assert_eq!(agent.machine.shell("ls").await, "");
    }
}

#[tokio::test]
async fn a_task_cannot_have_a_secret_file_read_without_an_approval() {
    let hub = Hub::open().await;
    let (mut agent, _sender, task) = at_work(&hub, &[]).await;
    agent.write(".env", "PASSWORD=hunter2");
    agent.attempt("read_file", json!({"path": ".env"})).await;
    let question = question(&hub, &task).await;
    assert_eq!(question["kind"], "approval");
    assert_mentions(question, ".env");
}

#[tokio::test]
async fn a_worker_that_was_killed_goes_on_in_its_conversation_on_every_store() {
    for storage in STORES {
        let (hub, mut agent) = (Hub::open().await, Agent::new().await);
        agent.store_in(storage).await;
        let (mut agent, _sender, task) = put_to_work(agent, &hub, &[]).await;
        agent.call("mcp__agent-bridge__task_get", json!({"task_id": task["id"]})).await;
        agent.kill().await;
        if let Some(mongo) = &agent.mongo {
            // The dead worker's lease has three seconds left.
            let shorten = doc! {"$set": {"turn.renewed_at": {"$subtract": ["$$NOW", 12_000]}}};
            let heads = collection(mongo, "conversations").await;
            heads.update_one(doc! {}, vec![shorten]).await.unwrap();
        }
        agent.start(&["worker", "--provider", "builtin", "--name", "w"]);
        agent.was_sent(&["Add the endpoint"], &[]).await;
        finish(&mut agent, &task, "Added.").await;
        hub.task_reaches(&task, "status", "DONE").await;
    }
}
