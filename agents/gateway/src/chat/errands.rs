//! The hub, from a chat: the tasks that chats have delegated, each followed until it has ended.

use std::{sync::Arc, time::Duration};

use bridge_client::Rest;
use bridge_protocol::{
    Agent, Error, ErrorKind, File, Method, Question, QuestionKind, Task, TaskId, TaskStatus,
    params::Update,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Outbox,
    command::{Choice, first_word},
    front_end::{Button, Card, FILE_BYTES, Tone},
};
use crate::{Channel, Gateway, event::clip, saved::Saved};

const POLL: Duration = Duration::from_secs(1);
const OPEN_TASKS: usize = 100;
const LISTED_AGENTS: usize = 50;
const TITLE_CHARS: usize = 100;
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Errands {
    hub: Rest,
    open: Saved<Open>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Open {
    tasks: Vec<(TaskId, Channel)>,
}

impl Errands {
    pub(super) fn resume(gateway: &Gateway, hub: Rest, service: &str) -> anyhow::Result<Arc<Self>> {
        let open =
            Saved::<Open>::load_or_default(gateway.site.dir.join(format!("{service}-tasks.json")))?;
        let errands = Arc::new(Self { hub, open });
        errands
            .open
            .get()
            .tasks
            .iter()
            .for_each(|(task, channel)| errands.start(gateway, *task, channel));
        Ok(errands)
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
        let title = clip(text.lines().next().unwrap_or_default(), TITLE_CHARS);
        let key = format!("{channel}:{key}");
        let params =
            json!({"title": title, "description": text, "to_agent": agent, "idempotency_key": key});
        let sent = self.hub.delegate(Method::Delegate.parse(params)?).await?;
        let errand = (sent.value.id, channel.clone());
        if !self.open.get().tasks.contains(&errand) {
            self.open.note(|open| open.tasks.push(errand));
            self.start(gateway, sent.value.id, channel);
        }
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
            asking.extend(self.hub.task(task).await?.task.question.map(|it| (task, it.id)));
        }
        match &asking[..] {
            [] => Err(Error::conflict("No question is waiting for an answer.")),
            [(task, question)] => {
                self.reply(*task, question, text).await.map(|()| format!("Answered {task}."))
            }
            [(task, _), ..] => Err(Error::conflict(format!(
                "Several tasks are asking. Name one: #answer {task} TEXT"
            ))),
        }
    }

    pub(super) async fn approve(
        &self,
        task: TaskId,
        question: &str,
        is_granted: bool,
    ) -> Result<String, Error> {
        if self.hub.task(task).await?.task.question.is_none_or(|it| it.id != question) {
            return Err(Error::conflict("That question is settled, so nothing was changed."));
        }
        let verdict = if is_granted { "Approved" } else { "Denied" };
        self.reply(task, question, &format!("{verdict}.")).await?;
        Ok(format!("{verdict} {task}."))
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
    }

    fn tasks_of(&self, channel: &Channel) -> Vec<TaskId> {
        self.open.get().tasks.iter().filter(|it| it.1 == *channel).map(|it| it.0).collect()
    }

    async fn reply(&self, task: TaskId, question: &str, text: &str) -> Result<(), Error> {
        let note = text.parse().map_err(|it| Error::invalid_params(format!("The answer {it}.")))?;
        let update =
            Update { note: Some(note), question_id: Some(question.into()), ..Update::of(task) };
        self.hub.update(update).await.map(drop)
    }

    fn start(self: &Arc<Self>, gateway: &Gateway, task: TaskId, channel: &Channel) {
        let (errands, Some(outbox)) = (self.clone(), gateway.site.router.outbox(channel)) else {
            return;
        };
        gateway.spawn(async move {
            if let Err(error) = errands.follow(task, &outbox).await {
                outbox.say(&format!("I have lost sight of {task}: {error}"));
            }
            outbox.delivered().await;
            errands.open.note(|open| open.tasks.retain(|(it, _)| *it != task));
        });
    }

    async fn follow(&self, id: TaskId, outbox: &Outbox) -> Result<(), Error> {
        let (mut asked, mut was_stalled) = (None, false);
        let task = loop {
            tokio::time::sleep(POLL).await;
            let task = match self.hub.task(id).await {
                // A token that is refused may be mended by a restart, which finds the task again.
                Err(error) if error.kind != ErrorKind::TaskNotFound => continue,
                found => found?.task,
            };
            let question = task.question.as_ref().map(|it| it.id.clone());
            if question != asked {
                outbox.settle(&id.to_string());
                task.question.iter().for_each(|question| ask(&task, question, outbox));
                asked = question;
            }
            if task.stalled && !was_stalled {
                outbox.say(&format!(
                    "{id} has stalled: {} has gone quiet. #cancel {id} calls it off.",
                    holder(&task)
                ));
            }
            was_stalled = task.stalled;
            if task.status.has_ended() {
                break task;
            }
        };
        let tone = if task.status == TaskStatus::Done { Tone::Done } else { Tone::Failed };
        let title =
            format!("{id} with {}: {}", holder(&task), task.status.to_string().to_lowercase());
        let body = task.result.as_deref().unwrap_or_default().into();
        outbox.card(Card { title, body, tone, is_monospaced: false });
        for file in &task.files {
            match self.fetch(file).await {
                Ok(bytes) => outbox.file(&file.name, bytes),
                Err(error) => outbox.say(&format!("Cannot send {}: {error}", file.name)),
            }
            outbox.delivered().await;
        }
        Ok(())
    }

    async fn fetch(&self, file: &File) -> anyhow::Result<Vec<u8>> {
        anyhow::ensure!(
            file.size <= FILE_BYTES,
            "it is too large for a chat. The dashboard has it."
        );
        let dir = tempfile::tempdir()?;
        let path = dir.path().join("file");
        self.hub.download(file, &path, DOWNLOAD_PATIENCE).await?;
        Ok(tokio::fs::read(path).await?)
    }
}

fn ask(task: &Task, question: &Question, outbox: &Outbox) {
    let (id, title) = (task.id, format!("{} asks, about {}", holder(task), task.id));
    let card = |body| Card { title, body, tone: Tone::Asking, is_monospaced: false };
    let button = |label: &str, is_granted| Button {
        label: label.into(),
        value: Choice::Approval { task: id, question: &question.id, is_granted }.to_string(),
    };
    match question.kind {
        QuestionKind::Question => {
            outbox.card(card(format!("{}\n\nReply with #answer TEXT", question.text)))
        }
        QuestionKind::Approval => {
            let buttons = vec![button("Approve", true), button("Deny", false)];
            outbox.ask(&id.to_string(), card(question.text.clone()), buttons);
        }
    }
}

fn holder(task: &Task) -> &str {
    task.to_name.as_deref().unwrap_or("an agent")
}
