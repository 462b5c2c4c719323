//! The step that delegates a task through the hub, and waits for its result.

use std::ops::ControlFlow::{self, Break, Continue};

use anyhow::bail;
use bridge_client::{Follower, Rest, TaskEvent};
use bridge_protocol::{
    Call, ErrorKind, Method, Question, QuestionKind, Task, TaskId, TaskStatus, params::Update,
};
use serde_json::json;

use super::Run;
use crate::{
    pipeline::{file::TaskStep, templates::render_within},
    turn::{UserChannel, request_id},
};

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
    let (mut follower, mut question) = (hub.follow(id), None);
    loop {
        let next = tokio::select! {
            next = end_or_question(&mut follower, user) => next?,
            Err(error) = relay_question(hub, id, question.as_ref(), user) => return Err(error),
        };
        match next {
            Break(task) => return Ok(task),
            Continue(open) => question = open,
        }
    }
}

/// Waits until the task has ended, or a question has opened or closed. The user is told of each outage meanwhile.
async fn end_or_question(
    follower: &mut Follower,
    user: &UserChannel,
) -> anyhow::Result<ControlFlow<Task, Option<Question>>> {
    loop {
        match follower.next().await? {
            TaskEvent::Ended(detail) => return Ok(Break(detail.task)),
            TaskEvent::Asked(_, question) => return Ok(Continue(Some(question))),
            TaskEvent::QuestionClosed => return Ok(Continue(None)),
            TaskEvent::HubAway(error) => user.notify(format!("{error} Still waiting.")).await,
            TaskEvent::Logged(_)
            | TaskEvent::Note(_)
            | TaskEvent::Changed(_)
            | TaskEvent::Stalled(_) => {}
        }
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
