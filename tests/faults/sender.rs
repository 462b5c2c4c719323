//! An agent that keeps a few tasks under way, cancels some, answers their questions, and listens for their outcomes.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use bridge_checker::history::{Intent, Observation, question_number, result_for};
use bridge_protocol::{TaskId, TaskStatus};
use bridge_test_support::{entries, text};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    agents::Transport,
    client::{Client, WAIT_SECONDS},
    service,
};

/// One task in this many is cancelled, in a race with its holder.
const CANCELLATIONS: u32 = 25;
/// One task in this many has a file, depends on the one before it, or comes with a message.
const FILES: u32 = 10;
const DEPENDENCIES: u32 = 10;
const MESSAGES: u32 = 20;
/// One job in this many is cancelled, at any moment of its run.
const CANCELLED_JOBS: u32 = 20;
/// One job in this many starts afresh, and the others go on from one that is DONE.
const FRESH_JOBS: u32 = 4;
/// How many tasks a slow sender has open.
const SLOW_WINDOW: usize = 2;
/// A sender pauses between delegating and listening, so that one look at the inbox finds several outcomes.
const QUICK_PAUSE: Duration = Duration::from_millis(50);
const SLOW_PAUSE: Duration = Duration::from_millis(600);

struct OpenTask {
    id: TaskId,
    /// The index of the holder that the task names, if it names one.
    addressee: Option<usize>,
    is_quick: bool,
}

pub(crate) async fn send(client: Client, quick_window: usize) {
    let (window, pause) = match client.agent().is_quick() && !client.agent().sends_jobs {
        true => (quick_window, QUICK_PAUSE),
        false => (SLOW_WINDOW, SLOW_PAUSE),
    };
    let mut sender = Sender { client, open: Vec::new(), to_follow: None, has_followed: false };
    loop {
        // Even the shortest run has a follow-up.
        let owes_one = sender.client.agent().sends_jobs && !sender.has_followed;
        let is_closing = sender.client.shared.is_closing.load(Relaxed) && !owes_one;
        if is_closing && sender.open.is_empty() {
            return;
        }
        let wanted = if is_closing { 0 } else { window };
        for _ in sender.open.len()..wanted {
            match sender.client.agent().sends_jobs {
                true => sender.send_job().await,
                false => sender.delegate().await,
            }
        }
        tokio::time::sleep(pause).await;
        sender.listen().await;
        sender.cancel_a_job().await;
    }
}

struct Sender {
    client: Client,
    open: Vec<OpenTask>,
    /// The job that the next one goes on from.
    to_follow: Option<TaskId>,
    has_followed: bool,
}

impl Sender {
    async fn delegate(&mut self) {
        let (shared, rng) = (self.client.shared.clone(), &mut self.client.rng);
        // One open task is for a slow holder, so slow holders have work but do not set the pace.
        let is_quick = self.open.iter().any(|open| !open.is_quick);
        let (number, holder) = std::iter::repeat_with(|| rng.usize(..shared.agents.len()))
            .map(|number| (number, &shared.agents[number]))
            .find(|(_, agent)| {
                !agent.is_sender
                    && agent.transport != Transport::Service
                    && agent.is_quick() == is_quick
            })
            .unwrap();
        // Only one open task names each holder, or a paused holder would soon have the whole window.
        let is_free = self.open.iter().all(|open| open.addressee != Some(number));
        let addressee = (rng.bool() && is_free).then_some(number);
        let (max_attempts, cancels) = (rng.u32(1..=3), rng.u32(..CANCELLATIONS) == 0);

        let dependency = self.open.last().filter(|_| rng.u32(..DEPENDENCIES) == 0).map(|it| it.id);
        // A reply of `/mcp` that is lost has marked its messages as read.
        if rng.u32(..MESSAGES) == 0
            && !holder.makes_its_own_calls()
            && holder.transport != Transport::Mcp
        {
            self.send_message(&holder.name).await;
        }
        let (file, content) = self.file().await.unzip();

        let params = |key: &str| {
            let mut params = json!({
                "description": result_for(key), "max_attempts": max_attempts, "depends_on": dependency, "files": file,
            });
            match addressee {
                Some(_) => params["to_agent"] = holder.name.as_str().into(),
                None => params["skill"] = holder.skill().into(),
            }
            params
        };
        let Some(task) = self.client.write(Intent::Delegate { max_attempts }, params).await else {
            return;
        };
        let id = task.id;
        self.open.push(OpenTask { id, addressee, is_quick });
        // Its dependency may have failed already.
        self.close_if_ended(&task);
        shared.history().files.extend(content.map(|content| (id, content)));
        if cancels {
            self.cancel(id).await;
        }
    }

    /// The project is another person's, so each job waits to be accepted.
    async fn send_job(&mut self) {
        let follows = self.to_follow.take();
        self.has_followed |= follows.is_some();
        let project = follows.is_none().then_some(service::PROJECT);
        let params = |key: &str| json!({"description": result_for(key), "to_project": project, "follows": follows});
        let job = self.client.write(Intent::Delegate { max_attempts: 1 }, params).await;
        self.open.extend(job.map(|job| OpenTask { id: job.id, addressee: None, is_quick: false }));
    }

    async fn cancel_a_job(&mut self) {
        let is_time = self.client.agent().sends_jobs && self.client.rng.u32(..CANCELLED_JOBS) == 0;
        if let Some(job) = self.open.first().filter(|_| is_time) {
            self.cancel(job.id).await;
        }
    }

    async fn cancel(&mut self, id: TaskId) {
        let cancel = |_: &str| json!({"status": "CANCELLED"});
        if let Some(task) = self.client.write(Intent::Cancel(id), cancel).await {
            self.close_if_ended(&task);
        }
    }

    /// Now and then makes a file. Returns how a task names it, and its content.
    async fn file(&mut self) -> Option<(String, String)> {
        if self.client.rng.u32(..FILES) != 0 {
            return None;
        }
        let content = self.client.new_key();
        if self.client.agent().transport == Transport::Proxy {
            let folder = self.client.shared.programs.folder_of(self.client.agent());
            std::fs::write(folder.join("spec.txt"), &content).unwrap();
            return Some(("spec.txt".into(), content));
        }
        let file = self.client.rest(Method::POST, "files?name=spec.txt", &content).await;
        Some((text(&file.parse::<Value>().unwrap()["id"]).into(), content))
    }

    async fn send_message(&mut self, to: &str) {
        let key = self.client.new_key();
        let params = json!({"to_agent": to, "text": key, "idempotency_key": key});
        let Some(sent) = self.client.call("agent_message", &params).await else { return };
        let receiver = text(&sent["receipts"][0]["to_agent"]).parse().unwrap();
        self.client.shared.history().sent_messages.push((receiver, key));
    }

    async fn answer_if_asked(&mut self, task: &Value) {
        let (id, question) = (text(&task["id"]).parse().unwrap(), &task["question"]);
        if question["kind"] == "question" {
            let intent = Intent::Answer(id, question_number(&question["id"]));
            self.client.write(intent, |_| json!({"question_id": question["id"]})).await;
        }
    }

    /// A sender never asks for a task by its id, so the checker finds any outcome that misses the
    /// inbox. The exception is `/mcp`, where a reply that is lost has already marked its news as read.
    async fn listen(&mut self) {
        let shared = self.client.shared.clone();
        if self.client.agent().transport != Transport::Mcp {
            for update in entries(&self.client.inbox().await["updates"]) {
                let task = shared.observe(update);
                if update["news"] == "ended" {
                    self.close_if_ended(&task);
                }
                self.answer_if_asked(update).await;
            }
        } else if !self.open.is_empty() {
            let ids: Value = self.open.iter().map(|open| open.id.to_string()).collect();
            let wait = json!({"task_ids": ids, "timeout_seconds": WAIT_SECONDS});
            let waited = self.client.call("task_wait", &wait).await.unwrap_or_default();
            for task in entries(&waited["tasks"]) {
                self.close_if_ended(&shared.observe(task));
                self.answer_if_asked(task).await;
            }
        }
    }

    fn close_if_ended(&mut self, task: &Observation) {
        let index = self.open.iter().position(|open| open.id == task.id);
        if let Some(index) = index.filter(|_| task.status.has_ended()) {
            self.open.swap_remove(index);
            self.client.shared.record_outcome(self.client.id, task);
            if task.status == TaskStatus::Done && self.client.rng.u32(..FRESH_JOBS) != 0 {
                self.to_follow = Some(task.id);
            }
        }
    }
}
