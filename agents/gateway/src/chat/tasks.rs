//! The hub, from a chat: the tasks that chats have delegated or been asked to accept, each followed until it has ended.

mod accepting;

use std::{collections::HashMap, sync::Arc, time::Duration};

use bridge_client::{Rest, TaskEvent};
use bridge_protocol::{
    Agent, Decision, Error, ErrorKind, File, Method, Question, QuestionKind, Task, TaskId,
    TaskStatus, params::Update,
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::command::first_word;
use crate::{
    Channel, Gateway,
    saved::Saved,
    service::{
        Outbox,
        choice::Choice,
        front_end::{Button, Card, FILE_BYTES, Tone},
    },
};

const POLL_PERIOD: Duration = Duration::from_secs(1);
const OPEN_TASKS: usize = 100;
const LISTED_AGENTS: usize = 50;
const TITLE_CHARS: usize = 100;
const DOWNLOAD_OUTAGE_WAIT: Duration = Duration::from_secs(60);

pub(super) struct ChatTasks {
    hub: Rest,
    open: Saved<Open>,
    accepting: Saved<accepting::Accepting>,
    /// The id of the latest question that each task has put to its chat.
    shown: Mutex<HashMap<TaskId, String>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Open {
    tasks: Vec<(TaskId, Channel)>,
}

impl ChatTasks {
    pub(super) fn resume(gateway: &Gateway, hub: Rest, service: &str) -> anyhow::Result<Arc<Self>> {
        let open =
            Saved::<Open>::load_or_default(gateway.site.dir.join(format!("{service}-tasks.json")))?;
        let accepting =
            Saved::load_or_default(gateway.site.dir.join(format!("{service}-accepting.json")))?;
        let tasks = Arc::new(Self { hub, open, accepting, shown: Mutex::default() });
        for (task, channel) in &tasks.open.get().tasks {
            tasks.start(gateway, *task, channel);
        }
        Ok(tasks)
    }

    pub(super) async fn agents(&self) -> Result<String, Error> {
        let mut agents = self.hub.agents(&[]).await?;
        agents.sort_by_key(|agent| std::cmp::Reverse(agent.last_heartbeat));
        let line = |agent: &Agent| {
            let machine = agent.machine.as_ref().unwrap_or(&agent.ip);
            format!("{} on {machine}: {}", agent.address(), agent.status.to_string().to_lowercase())
        };
        let mut lines: Vec<_> = agents.iter().take(LISTED_AGENTS).map(line).collect();
        match agents.len() {
            0 => lines.push("The hub has no agents.".into()),
            all if all > LISTED_AGENTS => {
                lines.push(format!("… and {} more.", all - LISTED_AGENTS))
            }
            _ => {}
        }
        Ok(lines.join("\n"))
    }

    /// A message that comes again has the same `key`, and makes no second task.
    pub(super) async fn delegate(
        self: &Arc<Self>,
        gateway: &Gateway,
        channel: &Channel,
        key: &str,
        agent: &str,
        text: &str,
    ) -> Result<String, Error> {
        if self.open.get().tasks.len() >= OPEN_TASKS {
            return Err(Error::limit(format!(
                "{OPEN_TASKS} tasks from chats are open. #cancel one first."
            )));
        }
        let title = bridge_text::shorten(text.lines().next().unwrap_or_default(), TITLE_CHARS);
        let key = format!("{channel}:{key}");
        let params =
            json!({"title": title, "description": text, "to_agent": agent, "idempotency_key": key});
        let sent = self.hub.delegate(Method::Delegate.parse(params)?).await?;
        self.adopt(gateway, sent.value.id, channel);
        let notice = sent.notice.unwrap_or_default();
        Ok(format!("Sent to {} as {}. {notice}", holder(&sent.value), sent.value.id))
    }

    /// `text` need not name a task if only one of this chat's has a question.
    pub(super) async fn answer(&self, channel: &Channel, text: &str) -> Result<String, Error> {
        let (word, rest) = first_word(text);
        let (candidates, text): (Vec<_>, _) = match word.parse() {
            Ok(task) => (vec![task], rest),
            Err(_) => (self.tasks_of(channel), text),
        };
        let mut asking = Vec::new();
        for task in candidates {
            if self.hub.task(task).await?.task.question.is_some() {
                asking.push(task);
            }
        }
        let task = match asking[..] {
            [] => return Err(Error::conflict("No question is waiting for an answer.")),
            [task] => task,
            [task, ..] => {
                return Err(Error::conflict(format!(
                    "Several tasks are asking. Name one: #answer {task} TEXT"
                )));
            }
        };
        let note = text.parse().map_err(|it| Error::invalid_params(format!("The answer {it}.")))?;
        // The words were written for what the chat has seen, and the task may have asked again since.
        let question_id = self.shown.lock().get(&task).cloned();
        let reply = self.hub.update(Update { note: Some(note), question_id, ..Update::of(task) });
        let reply = reply.await?;
        let decision = reply.value.answer.and_then(|answer| answer.decision);
        let receipt = format!("{} {task}.", decision.map_or("Answered", Decision::past_tense));
        Ok(reply.notice.unwrap_or(receipt))
    }

    pub(super) async fn decide(
        &self,
        task: TaskId,
        question: &str,
        decision: Decision,
    ) -> Result<String, Error> {
        let question_id = Some(question.into());
        let answer = Update { question_id, decision: Some(decision), ..Update::of(task) };
        match self.hub.update(answer).await {
            Ok(_) => Ok(format!("{} {task}.", decision.past_tense())),
            Err(error) if error.kind == ErrorKind::Conflict => {
                Err(Error::conflict("That question is settled, so nothing was changed."))
            }
            Err(error) => Err(error),
        }
    }

    /// `task` need not be named if this chat has only one.
    pub(super) async fn cancel(
        &self,
        channel: &Channel,
        task: Option<TaskId>,
    ) -> Result<String, Error> {
        let ours = self.tasks_of(channel);
        // A task stays ours until the chat has its result, which is a moment after its end.
        let mut open = Vec::new();
        for id in ours.iter().filter(|_| task.is_none()) {
            if !self.hub.task(*id).await?.task.status.has_ended() {
                open.push(*id);
            }
        }
        let task = match (task, &open[..]) {
            (Some(task), _) | (None, &[task]) => task,
            (None, []) => {
                return Err(Error::conflict(
                    "This chat has no open task. #stop interrupts its window.",
                ));
            }
            (None, _) => {
                let choices: String = open.iter().map(|task| format!("\n#cancel {task}")).collect();
                return Err(Error::conflict(format!("Several tasks are open. Name one:{choices}")));
            }
        };
        self.hub.update(Update { status: Some(TaskStatus::Cancelled), ..Update::of(task) }).await?;
        // The end of one of its own tasks reaches the chat as a card.
        Ok(if ours.contains(&task) { String::new() } else { format!("Cancelled {task}.") })
    }

    pub(super) fn move_to(&self, old: &Channel, new: &Channel) {
        self.open.note(|open| {
            let moved = open.tasks.iter_mut().filter(|(_, channel)| channel == old);
            moved.for_each(|(_, channel)| channel.clone_from(new));
        });
        if self.accepting.get().channel.as_ref() == Some(old) {
            self.accepting.note(|accepting| accepting.channel = Some(new.clone()));
        }
    }

    fn tasks_of(&self, channel: &Channel) -> Vec<TaskId> {
        self.open.get().tasks.iter().filter(|it| it.1 == *channel).map(|it| it.0).collect()
    }

    /// Follows a task for a chat, unless that is done already.
    fn adopt(self: &Arc<Self>, gateway: &Gateway, task: TaskId, channel: &Channel) {
        let entry = (task, channel.clone());
        if !self.open.get().tasks.contains(&entry) {
            self.open.note(|open| open.tasks.push(entry));
            self.start(gateway, task, channel);
        }
    }

    fn start(self: &Arc<Self>, gateway: &Gateway, task: TaskId, channel: &Channel) {
        let Some(outbox) = gateway.site.router.outbox(channel) else { return };
        let tasks = self.clone();
        gateway.spawn(async move {
            match tasks.follow(task, &outbox).await {
                Ok(ended) => tasks.show_outcome(&ended, &outbox).await,
                Err(error) => outbox.say(&format!("I have lost sight of {task}: {error}")),
            }
            outbox.delivered().await;
            tasks.shown.lock().remove(&task);
            tasks.open.note(|open| open.tasks.retain(|(it, _)| *it != task));
        });
    }

    /// Passes the task's questions and stalls on to its chat. Returns the task once it has ended.
    async fn follow(&self, id: TaskId, outbox: &Outbox) -> Result<Task, Error> {
        let mut follower = self.hub.follow(id).every(POLL_PERIOD);
        let mut asked_for = None;
        loop {
            match follower.next().await {
                Ok(TaskEvent::Changed(task)) => self.show_hold(&task, &mut asked_for, outbox).await,
                Ok(TaskEvent::Stalled(task)) if task.awaits_acceptance => {}
                Ok(TaskEvent::Asked(task, question)) => {
                    ask(&task, &question, outbox);
                    outbox.delivered().await;
                    self.shown.lock().insert(id, question.id);
                }
                Ok(TaskEvent::QuestionClosed) => outbox.settle(&id.to_string()),
                Ok(TaskEvent::Stalled(task)) => outbox.say(&format!(
                    "{id} has stalled: {} has gone quiet. #cancel {id} calls it off.",
                    holder(&task)
                )),
                Ok(TaskEvent::Ended(detail)) => return Ok(detail.task),
                Ok(TaskEvent::HubAway(_) | TaskEvent::Logged(_) | TaskEvent::Note(_)) => {}
                Err(error) if error.kind == ErrorKind::TaskNotFound => return Err(error),
                // A refused token may be mended by a restart, which must find the task again.
                Err(error) => tracing::debug!("cannot read {id}: {error}"),
            }
        }
    }

    async fn show_outcome(&self, task: &Task, outbox: &Outbox) {
        let id = task.id;
        let tone = if task.status == TaskStatus::Done { Tone::Done } else { Tone::Failed };
        let title =
            format!("{id} with {}: {}", holder(task), task.status.to_string().to_lowercase());
        let body = task.result.as_deref().unwrap_or_default().into();
        outbox.card(Card { title, body, tone, is_monospaced: false });
        for file in &task.files {
            match self.fetch(file).await {
                Ok(bytes) => outbox.file(&file.name, bytes),
                Err(error) => outbox.say(&format!("Cannot send {}: {error}", file.name)),
            }
            outbox.delivered().await;
        }
    }

    async fn fetch(&self, file: &File) -> anyhow::Result<Vec<u8>> {
        anyhow::ensure!(
            file.size <= FILE_BYTES,
            "it is too large for a chat. The dashboard has it."
        );
        let dir = tempfile::tempdir()?;
        let path = dir.path().join("file");
        self.hub.download(file, &path, DOWNLOAD_OUTAGE_WAIT).await?;
        Ok(tokio::fs::read(path).await?)
    }
}

fn ask(task: &Task, question: &Question, outbox: &Outbox) {
    let (id, title) = (task.id, format!("{} asks, about {}", holder(task), task.id));
    let card = |body| Card { title, body, tone: Tone::Asking, is_monospaced: false };
    let button = |label: &str, decision| Button {
        label: label.into(),
        value: Choice::Approval { task: id, question: &question.id, decision }.to_string(),
    };
    match question.kind {
        QuestionKind::Question => {
            outbox.card(card(format!("{}\n\nReply with #answer TEXT", question.text)))
        }
        QuestionKind::Approval => {
            let buttons = vec![
                button("Approve", Decision::Approve),
                button("Approve for this task", Decision::ApproveForTask),
                button("Deny", Decision::Deny),
            ];
            outbox.ask(
                &id.to_string(),
                card(format!("{}\n\nTo deny it with a reason: #answer {id} TEXT", question.text)),
                buttons,
            );
        }
    }
}

fn holder(task: &Task) -> &str {
    task.to_name.as_deref().unwrap_or("an agent")
}
