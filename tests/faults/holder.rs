//! An agent that does whatever its inbox holds: it starts each task, may report, log or ask, and ends it.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use bridge_checker::history::{Intent, Observation, QUESTION, question_number, result_for};
use bridge_protocol::TaskStatus;
use bridge_test_support::{entries, text};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::{agents::Transport, client::Client, shared::Pause};

/// One task in this many gets a note, a line in its log, a question or an approval, or fails.
const NOTES: u32 = 5;
const LOGS: u32 = 5;
const QUESTIONS: u32 = 8;
const FAILURES: u32 = 10;
/// How long a task takes a slow holder.
const WORK_TIME: Duration = Duration::from_millis(400);

pub(crate) async fn hold(mut client: Client) {
    while !client.shared.is_over.load(Relaxed) {
        work_through_inbox(&mut client).await;
    }
    // A last message may have come since.
    work_through_inbox(&mut client).await;
}

/// Returns whether there was anything in it.
pub(crate) async fn work_through_inbox(client: &mut Client) -> bool {
    let inbox = client.inbox().await;
    for update in entries(&inbox["updates"]) {
        client.shared.observe(update);
    }
    for offer in entries(&inbox["tasks"]) {
        work_on(client, offer).await;
    }
    ["tasks", "updates", "messages"].iter().any(|list| entries(&inbox[list]).next().is_some())
}

async fn work_on(client: &mut Client, offer: &Value) {
    let id = client.shared.observe(offer).id;
    let answer = &offer["answer"];
    if let Some(words) = answer["comment"].as_str() {
        let heard = (id, question_number(&answer["question_id"]), words.into());
        client.shared.history().heard_answers.push(heard);
    }
    for file in entries(&offer["files"]) {
        let content = match file["path"].as_str() {
            Some(path) => {
                std::fs::read_to_string(client.shared.programs.folder_of(client.agent()).join(path))
                    .unwrap()
            }
            None if client.agent().transport == Transport::Proxy => continue,
            None => client.rest(Method::GET, &format!("files/{}", text(&file["id"])), "").await,
        };
        client.shared.history().files.push((id, content));
    }
    let started = client.write(Intent::Start(id), |_| json!({"status": "IN_PROGRESS"})).await;
    // The answer to a retry shows the task as it stands now, when another agent may hold it.
    let is_mine = |task: &Observation| task.status.is_started() && task.holder == Some(client.id);
    let Some(task) = started.filter(is_mine) else { return };
    let attempt = task.attempt;

    if !client.agent().is_quick() {
        tokio::time::sleep(WORK_TIME).await;
    }
    let may_move =
        offer["skill"].is_string() && offer["max_attempts"].as_u64() > Some(attempt.into());
    // A proxy would keep its agent online.
    if may_move && client.agent().transport != Transport::Proxy {
        pause_if_asked(client, task.clone()).await;
    }
    if client.rng.u32(..NOTES) == 0 {
        client.write(Intent::Note(id), |_| json!({"attempt": attempt})).await;
    }
    if client.agent().has_own_link() && client.rng.u32(..LOGS) == 0 {
        log(client, &task).await;
    }
    // The answer brings the task back to the inbox.
    if client.rng.u32(..QUESTIONS) == 0 {
        let (kind, words) =
            if client.rng.bool() { ("question", QUESTION) } else { ("approval", "May I?") };
        let ask = json!({"status": "INPUT_REQUIRED", "question_kind": kind, "note": words, "attempt": attempt});
        client.write(Intent::Ask(id), |_| ask).await;
        return;
    }
    let fails = client.rng.u32(..FAILURES) == 0;
    let outcome = if fails { TaskStatus::Failed } else { TaskStatus::Done };
    let end = |key: &str| json!({"status": outcome, "result": result_for(key), "attempt": attempt});
    client.write(Intent::Finish(id, outcome), end).await;
}

async fn log(client: &mut Client, task: &Observation) {
    let mut params = json!({"task_id": task.id, "lines": []});
    let Some(end) = client.call("task.log", &params).await else { return };
    let (seq, words) = (end["last_seq"].as_i64().unwrap() + 1, client.new_key());
    params["lines"] =
        json!([{"seq": seq, "time": chrono::Utc::now(), "kind": "output", "text": words}]);
    if client.call("task.log", &params).await.is_some() {
        client.shared.history().log_lines.push((task.id, words));
    }
}

async fn pause_if_asked(client: &mut Client, task: Observation) {
    let Some(request) = client.shared.pause_request.lock().unwrap().take() else { return };
    let (_resume, resumed) = oneshot::channel();
    // Dropping the `Pause` ends the wait, whether or not the injector got it.
    let _ = request.send(Pause { task, _resume });
    let _ = resumed.await;
}
