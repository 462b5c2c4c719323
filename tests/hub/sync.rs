//! What is acknowledged has been synced. `kill -9` cannot show that, because the kernel keeps what
//! was only written, so these tests read the order of the hub's system calls from strace.

use reqwest::Method;
use serde_json::json;

use crate::harness::{strace::Trace, *};

const LOG: &str = "/hub.db-wal";

#[tokio::test]
async fn a_task_is_synced_before_its_reply_and_its_event_are_sent() {
    let hub = traced_hub().await;
    let (mut sender, mut holder) = (hub.agent("sender").await, hub.agent("holder").await);
    sender.ok("task.delegate", json!({"title": "from-an-agent", "to_agent": "holder"})).await;
    holder.event("task.assigned").await;
    let task = json!({"title": "from-a-person", "to_agent": "holder"});
    hub.send(hub.request(Method::POST, "/api/tasks").json(&task)).await;
    holder.event("task.assigned").await;

    let trace = finish(hub).await;
    for (title, reply) in [("from-an-agent", r#"\"result\":{"#), ("from-a-person", "201 Created")] {
        let synced = trace.synced(LOG, trace.written(LOG, title));
        assert!(synced.is_before(trace.sent(&[title, reply])), "the reply to {title}");
        assert!(synced.is_before(trace.sent(&[title, "task.assigned"])), "the event of {title}");
    }
}

#[tokio::test]
async fn a_file_and_its_directory_are_synced_before_its_record_and_that_before_the_reply() {
    let hub = traced_hub().await;
    let upload = hub.request(Method::POST, "/api/files?name=the-name").body("the-content");
    assert_eq!(hub.send(upload).await.0, 201);

    let trace = finish(hub).await;
    let (content, record) =
        (trace.written("/files/", "the-content"), trace.written(LOG, "the-name"));
    assert!(trace.synced(&content.target, content).is_before(record), "the file");
    assert!(trace.synced("/files", content).is_before(record), "its directory");
    assert!(trace.synced(LOG, record).is_before(trace.sent(&["the-name", "201 Created"])));
}

async fn traced_hub() -> Hub {
    let mut hub = Hub::stopped(Machine::new().on_sqlite());
    let mut strace = hub.machine.command("strace");
    // The hub stays our child, so it ends with the test.
    strace.args(["--daemonize", "--follow-forks", "--output=trace"]);
    strace.args(["--decode-fds=path", "--string-limit=65536"]);
    strace.arg("--trace=write,writev,pwrite64,pwritev,sendto,sendmsg,fsync,fdatasync");
    // A slow disk, so that a reply that did not wait for the sync would overtake it.
    strace.arg("--inject=fsync,fdatasync:delay_enter=50ms");
    strace.args(["agent-bridge", "serve"]);
    hub.start_with(strace).await;
    hub
}

async fn finish(mut hub: Hub) -> Trace {
    let pid = hub.process.as_ref().unwrap().id().unwrap().to_string();
    hub.stop().await;
    let read = || std::fs::read_to_string(hub.machine.path("trace")).unwrap();
    let is_last = |line: &str| line.split_whitespace().take(2).eq([&pid, "+++"]);
    eventually("the end of the trace", async || read().lines().any(is_last)).await;
    Trace::read(&read())
}
