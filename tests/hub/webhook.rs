//! The webhook.

use serde_json::json;

use crate::harness::*;

async fn hub_with(mock: &Mock) -> Hub {
    let machine = Machine::new().with_env("BRIDGE_WEBHOOK_URL", format!("{}/hook", mock.url));
    Hub::on(machine.with_env("BRIDGE_LEASE", "2s")).await
}

#[tokio::test]
async fn an_approval_is_announced_signed_and_with_no_agents_words_in_its_text() {
    let mut mock = Mock::start().await;
    let hub = hub_with(&mock).await;
    let mut watcher = Socket::open(&hub, "/ws", None).await;
    watcher.find(|message| message["type"] == "snapshot").await;
    let mut agent = hub.agent("@channel").await;
    let task = agent.delegate("@channel").await;
    agent
        .update(
            &task,
            json!({"status": "INPUT_REQUIRED", "question_kind": "approval", "note": "<!here> rm?"}),
        )
        .await;
    watcher.find(|message| message["data"]["question"]["kind"] == "approval").await.unwrap();

    let request = mock.next().await;
    let alert = request.json();
    assert_eq!(
        (&alert["type"], &alert["data"]["detail"]),
        (&json!("task.approval"), &json!("<!here> rm?"))
    );
    assert_eq!(alert["text"], format!("Task {} needs a person's approval.", text(&task["id"])));

    // Checked as a receiver would, by another implementation.
    let signed = [request.header("webhook-id"), request.header("webhook-timestamp"), &request.body]
        .join(".");
    hub.machine.write("signed", signed);
    let script = r#"python3 -c 'import base64, hmac
key = base64.b64decode(open(".local/share/agent-bridge/webhook-secret").read()[6:])
print("v1," + base64.b64encode(hmac.digest(key, open("signed", "rb").read(), "sha256")).decode())'"#;
    assert_eq!(hub.machine.shell(script).await.trim(), request.header("webhook-signature"));
}

#[tokio::test]
async fn an_alert_is_retried_across_a_crash_and_never_holds_up_a_write() {
    let mut mock = Mock::start().await;
    let mut hub = hub_with(&mock).await;
    let mut agent = hub.agent("a").await;
    agent.ok("agent.update_status", json!({"attention": "A dialog is open"})).await;
    let hanging = mock.next().await;
    let id = hanging.header("webhook-id").to_owned();
    let task = agent.delegate("a").await;
    hub.crash_and_restart().await;

    for status in [500, 204] {
        let mut request = mock.next().await;
        while request.json()["type"] != "agent.attention" {
            request = mock.next().await;
        }
        assert_eq!(request.header("webhook-id"), id);
        request.answer(status, json!(null));
    }
    let stall = mock.next().await.json();
    assert_eq!((&stall["type"], &stall["data"]["task_id"]), (&json!("task.stalled"), &task["id"]));
}

#[tokio::test]
async fn any_refusal_is_retried_and_no_sooner_than_the_receiver_asks() {
    let mut mock = Mock::start().await;
    let hub = hub_with(&mock).await;
    let mut agent = hub.agent("a").await;
    agent.ok("agent.update_status", json!({"attention": "A dialog is open"})).await;
    let sent_at = |request: &Received| request.header("webhook-timestamp").parse::<u64>().unwrap();
    let first = mock.next().await;
    let (id, began) = (first.header("webhook-id").to_owned(), sent_at(&first));
    first.ask_to_wait(3);
    for status in [404, 302, 204] {
        let request = mock.next().await;
        assert_eq!(request.header("webhook-id"), id);
        assert!(sent_at(&request) >= began + 3);
        request.answer(status, json!(null));
    }
}

#[tokio::test]
async fn alerts_that_keep_failing_hold_up_no_later_one() {
    let mut mock = Mock::start().await;
    let hub = hub_with(&mock).await;
    let mut agents = Vec::new();
    for number in 0..=100 {
        let mut agent = hub.agent(&format!("a{number}")).await;
        agent.ok("agent.update_status", json!({"attention": format!("Dialog {number}")})).await;
        agents.push(agent);
    }
    let last_arrives = async {
        loop {
            let request = mock.next().await;
            if request.json()["data"]["detail"] == "Dialog 100" {
                break;
            }
            request.answer(500, json!(null));
        }
    };
    soon("the last alert", last_arrives).await;
}

#[tokio::test]
async fn a_receiver_that_is_gone_is_sent_no_more() {
    let mut mock = Mock::start().await;
    let hub = Hub::on(Machine::new().on_sqlite().with_env("BRIDGE_WEBHOOK_URL", &mock.url)).await;
    let store = rusqlite::Connection::open(hub.machine.data_dir().join("hub.db")).unwrap();
    let is_settled = async || !store.prepare("SELECT * FROM alerts").unwrap().exists([]).unwrap();
    let (mut first, mut second) = (hub.agent("a").await, hub.agent("b").await);
    first.ok("agent.update_status", json!({"attention": "A dialog is open"})).await;
    mock.next().await.answer(410, json!(null));
    eventually("the first alert's end", is_settled).await;
    // The mock would never answer this one.
    second.ok("agent.update_status", json!({"attention": "A dialog is open"})).await;
    eventually("the second alert's end", is_settled).await;
}
