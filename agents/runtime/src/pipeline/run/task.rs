//! The step that delegates a task through the hub, and waits for its result.

use std::time::Duration;

use anyhow::bail;
use bridge_client::Rest;
use bridge_protocol::{
    Call, ErrorKind, Method, Question, QuestionKind, Task, TaskId, TaskStatus, params::Update,
};
use serde_json::json;

use super::Run;
use crate::{
    pipeline::{file::TaskStep, templates::render_within},
    turn::{UserChannel, request_id},
};

const POLL_INTERVAL: Duration = Duration::from_millis(250);

impl Run<'_> {
    /// A resumed run goes on waiting for the task that it delegated before.
    pub(super) async fn run_task(&mut self, step: &TaskStep) -> anyhow::Result<String> {
        let hub = Rest::new(self.hub.clone())?;
        let id = match self.progress.task {
            Some(id) => id,
            None => hub.delegate(self.delegation(step)?).await?.value.id,
        };
        self.progress.task = Some(id);
        self.journal.save(&self.progress)?;
        self.user.notify(format!("Waiting for task {id}.")).await;

        let task = wait_for_end(&hub, id, self.user).await?;
        let result = task.result.as_deref().unwrap_or_default();
        if task.status != TaskStatus::Done {
            self.progress.start_new_attempt();
            self.journal.save(&self.progress)?;
            bail!("task {id} ended as {}: {result}", task.status);
        }
        Ok(result.into())
    }

    fn delegation(&self, step: &TaskStep) -> anyhow::Result<Call> {
        let templates = json!({
            "title": step.title,
            "description": step.description,
            "to_agent": step.to_agent,
            "to_project": step.to_project,
            "skill": step.skill,
        });
        let mut params = render_within(&templates, &self.progress.values)?;
        params["timeout_seconds"] = json!(step.timeout.map(|timeout| timeout.as_secs_f64()));
        params["idempotency_key"] = json!(self.progress.attempt);
        Ok(Method::Delegate.parse(params)?)
    }
}

/// Puts each of the task's questions to the user. A question that is answered elsewhere is given
/// up.
async fn wait_for_end(hub: &Rest, id: TaskId, user: &UserChannel) -> anyhow::Result<Task> {
    let mut question = None;
    loop {
        let task = tokio::select! {
            task = next_change(hub, id, question.as_ref(), user) => task?,
            Err(error) = relay_question(hub, id, question.as_ref(), user) => return Err(error),
        };
        if task.status.has_ended() {
            return Ok(task);
        }
        question = task.question;
    }
}

/// Polls until the task has ended, or its question is no longer the `known` one. An outage of the
/// hub is waited out, and the user is told of each outage once.
async fn next_change(
    hub: &Rest,
    id: TaskId,
    known: Option<&Question>,
    user: &UserChannel,
) -> anyhow::Result<Task> {
    let has_changed = |task: &Task| {
        task.status.has_ended() || task.question.as_ref().map(|it| &it.id) != known.map(|it| &it.id)
    };
    let mut is_hub_down = false;
    loop {
        match hub.task(id).await {
            Ok(detail) if has_changed(&detail.task) => return Ok(detail.task),
            Ok(_) => is_hub_down = false,
            Err(error) if error.kind != ErrorKind::Unavailable => return Err(error.into()),
            Err(_) if is_hub_down => {}
            Err(error) => {
                is_hub_down = true;
                user.notify(format!("{error} Still waiting.")).await;
            }
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// Asks the user the task's question, and sends the hub their answer. An approval is only
/// announced.
async fn relay_question(
    hub: &Rest,
    id: TaskId,
    question: Option<&Question>,
    user: &UserChannel,
) -> anyhow::Result<()> {
    let Some(Question { id: question_id, kind, text, .. }) = question else { return Ok(()) };
    let answer = match kind {
        QuestionKind::Question => user.ask(request_id(), format!("Task {id} asks: {text}")).await,
        QuestionKind::Approval => None,
    };
    let Some(answer) = answer else {
        let notice = format!(
            "Task {id} waits for an answer, on the dashboard or by `agent-bridge answer`: {text}"
        );
        user.notify(notice).await;
        return Ok(());
    };
    let update = Update {
        note: Some(answer.parse()?),
        question_id: Some(question_id.clone()),
        ..Update::of(id)
    };
    match hub.update(update).await {
        Ok(_) => Ok(()),
        // Someone else has answered first.
        Err(error) if error.kind == ErrorKind::Conflict => Ok(()),
        Err(error) => Err(error.into()),
    }
}
