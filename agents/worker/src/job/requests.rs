//! A run's approvals and questions. A task has one question at a time, so they are put to the hub in turn.

use std::{collections::VecDeque, path::Path, time::Duration};

use bridge_protocol::{
    Answer, Decision, Error, LogKind, News, QuestionKind, TaskDetail, TaskStatus, limits,
    params::Update,
};
use bridge_providers::driver::{Action, Approval, Input, Reply, Request};
use tokio::{sync::watch, time::sleep};

use super::{Job, changed};
use crate::{Approvals, driver::Controls, entry::OpenRequest, state::RunReason};

/// How long a run that waits for a person keeps its slot from a task that wants it.
const SLOT_GRACE: Duration = Duration::from_secs(10);
/// How much of a request that is attached as a file its question shows.
const SHOWN_CHARS: usize = 2_000;

/// The requests that a run waits on, oldest first, each with the driver's id for it.
#[derive(Default)]
pub(super) struct Requests(watch::Sender<VecDeque<(String, Request)>>);

impl Requests {
    pub(super) fn add(&self, id: String, request: Request) {
        self.0.send_modify(|queue| queue.push_back((id, request)));
    }

    /// Removes only the oldest, because a CLI may use an id again as soon as it has its answer.
    pub(super) fn remove(&self, id: &str) {
        self.0.send_modify(|queue| {
            _ = queue.iter().position(|(other, _)| other == id).and_then(|it| queue.remove(it))
        });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// Waits until the oldest request is another than `current`, and returns that one.
    async fn oldest_other_than(
        &self,
        current: Option<&(String, Request)>,
    ) -> Option<(String, Request)> {
        let mut queue = self.0.subscribe();
        queue.wait_for(|queue| queue.front() != current).await.ok()?.front().cloned()
    }
}

impl Job {
    /// Returns when a request has waited so long that the run should be ended. `dir` is where it works.
    pub(super) async fn answer_requests(
        &self,
        requests: &Requests,
        controls: &Controls,
        dir: &Path,
    ) -> Result<(), Error> {
        loop {
            let Some(oldest) = requests.oldest_other_than(None).await else { continue };
            tokio::select! {
                is_answered = self.answer(&oldest, controls, dir) => match is_answered? {
                    true => requests.remove(&oldest.0),
                    false => return Ok(()),
                },
                _ = requests.oldest_other_than(Some(&oldest)) => {
                    self.withdraw(self.record(|entry| entry.request.take()).await).await?;
                }
            }
        }
    }

    /// Closes the question of a request that the run no longer waits on.
    pub(super) async fn withdraw(&self, request: Option<OpenRequest>) -> Result<(), Error> {
        let Some(request) = request else { return Ok(()) };
        if self.read(self.id).await?.task.question.is_some_and(|open| request.is(&open)) {
            self.log(LogKind::Approval, "The request is withdrawn.".into());
            self.worker
                .link
                .persist(Update { status: Some(TaskStatus::InProgress), ..self.update() })
                .await?;
        }
        Ok(())
    }

    /// Returns whether the run got its answer.
    async fn answer(
        &self,
        (id, request): &(String, Request),
        controls: &Controls,
        dir: &Path,
    ) -> Result<bool, Error> {
        let send = |reply| controls.send(Input::Answer { id: id.clone(), reply });
        let (text, approval) = match request {
            Request::Question(text) => (text.clone(), None),
            Request::Approval(approval) => (approval.describe(), Some(approval)),
        };
        self.log(
            LogKind::Approval,
            text.lines().filter(|it| !it.chars().all(|c| c == '`')).collect::<Vec<_>>().join("\n"),
        );
        if let Some(approval) = approval
            && let Some(reply) = self.decide_unasked(approval, dir).await
        {
            send(reply);
            return Ok(true);
        }
        let (answer, detail) = match self.ask(text, approval).await {
            Ok(Some(answered)) => answered,
            Ok(None) => return Ok(false),
            Err(error) => {
                self.record(|entry| entry.request = None).await;
                self.log(LogKind::Approval, format!("Nobody could be asked: {error}"));
                let reason = format!("Nobody could be asked: {error}");
                send(if approval.is_some() {
                    Reply::Refuse(Some(reason))
                } else {
                    Reply::Words(reason)
                });
                return Ok(true);
            }
        };
        self.record_answer(&answer, approval).await;
        match answer.decision {
            None => send(Reply::Words(answer.comment.unwrap_or_default())),
            Some(Decision::Deny) => send(Reply::Refuse(answer.comment)),
            Some(Decision::Approve | Decision::ApproveForTask) => {
                // A yes has no room for a comment, which the agent reads among the task's notes.
                if answer.comment.is_some() {
                    controls.send(Input::Message(RunReason::Note.news(self.id)));
                }
                send(Reply::Allow);
            }
        }
        if detail.news == Some(News::Answered) {
            self.acknowledge(&detail).await;
        }
        Ok(true)
    }

    /// The reply that needs no person: the owner's rules or an earlier answer allow the call, or the worker
    /// asks nobody.
    async fn decide_unasked(&self, approval: &Approval, work_dir: &Path) -> Option<Reply> {
        let config = &self.worker.config;
        let is_allowed = match &approval.action {
            Action::Command { command, dir } => {
                let is_ours = [&config.steps.check, &self.entry.lock().diff_command]
                    .iter()
                    .any(|it| it.as_deref() == Some(command.trim()));
                (is_ours || config.allow.cover(command))
                    && dir.as_ref().is_none_or(|dir| bridge_disk::confine(work_dir, dir).is_ok())
            }
            Action::Edit { .. } | Action::Other { .. } => false,
        };
        let (reply, remark) = if is_allowed {
            (Reply::Allow, "Allowed by the worker's --allow.")
        } else if self.record(|entry| entry.grants.take(approval)).await {
            (Reply::Allow, "Allowed by an earlier answer.")
        } else if config.approvals == Approvals::Deny {
            let mut entry = self.entry.lock();
            entry.edits.denied += u32::from(is_edit(approval));
            entry.denied.insert(approval.tool.clone());
            (Reply::Refuse(None), "Denied by the worker's --approvals deny.")
        } else {
            return None;
        };
        self.log(LogKind::Approval, remark.into());
        Some(reply)
    }

    /// The journal has the answer before the run does, so that no crash lets one yes count twice.
    async fn record_answer(&self, answer: &Answer, approval: Option<&Approval>) {
        let verb = answer.decision.map_or("Answered", Decision::past_tense);
        let comment = answer.comment.as_ref().map_or(".".into(), |comment| format!(": {comment}"));
        self.log(LogKind::Approval, format!("{verb} by {}{comment}", answer.from));
        self.record(|entry| {
            if let Some((request, decision)) = entry.request.take().zip(answer.decision) {
                entry.edits.denied +=
                    u32::from(!decision.is_yes() && approval.is_some_and(is_edit));
                entry.grants.add(request, decision, true);
            }
        })
        .await;
    }

    /// Puts a request to the hub, and waits for its answer. `None` means that the wait was too long.
    async fn ask(
        &self,
        text: String,
        approval: Option<&Approval>,
    ) -> Result<Option<(Answer, TaskDetail)>, Error> {
        let kind = if approval.is_some() { QuestionKind::Approval } else { QuestionKind::Question };
        let question = self.question(text, kind).await?;
        let mut request = OpenRequest::new(question.note.as_deref().unwrap_or_default(), approval);
        loop {
            // The agent's own question must not be replaced.
            let Some(detail) = self.wait_while_asking().await? else { return Ok(None) };
            if let Some(answer) = request.answer_in(&detail.task) {
                return Ok(Some((answer.clone(), detail)));
            }
            // Either it is new, or it was closed with no answer, as when the task was offered again.
            self.record(|entry| entry.request = Some(request.clone())).await;
            let asked = self.worker.link.persist(question.clone()).await?.value;
            request.question_id =
                asked.question.filter(|open| request.is(open)).map(|open| open.id);
            self.record(|entry| entry.request = Some(request.clone())).await;
        }
    }

    /// The update that asks. A person must be able to see all of a request, so a long one is attached.
    async fn question(&self, text: String, kind: QuestionKind) -> Result<Update, Error> {
        let mut text = self.log.lock().secrets.redact(text);
        let mut files = None;
        if text.chars().count() > limits::REMARK_CHARS {
            let path = self.worker.journal.write(self.id, "request.md", text.clone()).await;
            let path = path.map_err(|error| Error::limit(format!("{error:#}")))?;
            let file = self.worker.upload(&path).await?;
            let start = bridge_text::prefix(&text, SHOWN_CHARS);
            text = format!(
                "This is too long to show. Read all of it in the attached file {} ({}). It starts:\n\n{start}",
                file.name, file.id
            );
            files = Some(vec![file.id.to_string()]);
        } else if text.trim().is_empty() {
            text = "It asks, without saying what.".into();
        }
        let status = Some(TaskStatus::InputRequired);
        Ok(Update {
            status,
            note: Some(text.parse()?),
            question_kind: Some(kind),
            files,
            ..self.update()
        })
    }

    /// Returns the task once it has no open question, or `None` if the run should not wait any longer.
    async fn wait_while_asking(&self) -> Result<Option<TaskDetail>, Error> {
        let closed = async {
            let mut changes = self.worker.link.changes();
            loop {
                let detail = self.read(self.id).await?;
                // A cancellation or a reassignment also closes a question, and ends the job.
                if detail.task.question.is_none() && self.is_mine(&detail.task) {
                    return Ok(Some(detail));
                }
                changed(&mut changes).await;
            }
        };
        let needed_elsewhere = async {
            sleep(SLOT_GRACE).await;
            self.slot.wanted().await;
        };
        tokio::select! {
            detail = closed => detail,
            () = sleep(self.worker.config.approval_wait) => Ok(None),
            () = needed_elsewhere => Ok(None),
        }
    }
}

fn is_edit(approval: &Approval) -> bool {
    matches!(approval.action, Action::Edit { .. })
}
