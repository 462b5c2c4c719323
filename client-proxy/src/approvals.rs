//! Puts a conversation's permission dialog to the hub, as an approval on the task that it holds. The first
//! answer, there or at the terminal, closes both.

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use bridge_client::Link;
use bridge_protocol::{
    Decision, Delivery, Error, News, QuestionKind, Task, TaskDetail, TaskId, TaskRole, TaskStatus,
    params::{Ack, GetTask, ListTasks, PageSize, Update},
};
use bridge_providers::{
    driver::{Action, Approval, Reply},
    mcp_client::Dialog,
};
use bridge_workspace::secrets;
use tokio_util::sync::CancellationToken;

/// A shorter value is too likely to stand in a text by chance.
const SHORTEST_SECRET: usize = 8;

pub(crate) struct Approvals {
    link: Arc<Link>,
    /// Where the conversation's `.env` files are.
    folders: Vec<PathBuf>,
    /// What a person has allowed for the whole of a task.
    granted: HashSet<(TaskId, String)>,
}

impl Approvals {
    pub(crate) fn new(link: Arc<Link>, folders: Vec<PathBuf>) -> Self {
        Self { link, folders, granted: HashSet::new() }
    }

    /// Returns whether the dialog has closed. If not, it is left to the terminal, or `is_gone` has said
    /// that it no longer shows.
    pub(crate) async fn relay(
        &mut self,
        dialog: &mut dyn Dialog,
        is_gone: &CancellationToken,
    ) -> anyhow::Result<bool> {
        let Some(task) = is_gone.run_until_cancelled(self.held_task()).await.transpose()?.flatten()
        else {
            return Ok(false);
        };
        let approval = dialog.approval().clone();
        let scope: HashSet<_> = approval.scope().into_iter().map(|it| (task, it)).collect();
        if scope.is_subset(&self.granted) {
            return dialog.answer(Reply::Allow).await.map(|()| true);
        }
        if self.shows_a_secret(&approval) {
            return Ok(false);
        }
        let Some(question) = self.ask(task, &approval).await? else { return Ok(false) };
        let detail = tokio::select! {
            detail = self.wait_while_open(task, &question) => detail?,
            () = dialog.closed() => return self.withdraw(task, &question).await.map(|()| true),
            () = is_gone.cancelled() => return self.withdraw(task, &question).await.map(|()| false),
        };

        let Some(answer) = detail.task.answer.filter(|answer| answer.question_id == question)
        else {
            return Ok(false);
        };
        // The model need not hear of an answer, unless that has words for it.
        if answer.comment.is_none() && detail.news == Some(News::Answered) {
            self.link.persist(Ack { ids: detail.inbox_id.into_iter().collect() }).await?;
        }
        if answer.decision == Some(Decision::ApproveForTask) {
            self.granted.extend(scope);
        }
        let is_yes = answer.decision.is_some_and(Decision::is_yes);
        dialog.answer(if is_yes { Reply::Allow } else { Reply::Refuse(answer.comment) }).await?;
        Ok(true)
    }

    /// Of the tasks that the conversation has read or started, the one that it touched last.
    pub(crate) async fn held_task(&self) -> Result<Option<TaskId>, Error> {
        for status in [TaskStatus::InProgress, TaskStatus::Pending] {
            let (role, limit) = (Some(TaskRole::Assigned), PageSize::LARGEST);
            let tasks = self
                .link
                .persist(ListTasks { role, status: Some(status), limit, ..ListTasks::default() })
                .await?;
            let is_held =
                |task: &&Task| task.status.is_started() || task.delivery == Delivery::Read;
            if let Some(task) = tasks.iter().filter(is_held).max_by_key(|task| task.updated_at) {
                return Ok(Some(task.id));
            }
        }
        Ok(None)
    }

    /// The task's sender would see the approval, so one that shows a secret stays at the terminal.
    fn shows_a_secret(&self, approval: &Approval) -> bool {
        let edits_one = matches!(&approval.action, Action::Edit { paths, .. } if paths.iter().any(|it| secrets::is_usually_secret(it)));
        let (text, known) = (approval.describe(), secrets::known_values(&self.folders));
        edits_one
            || known.iter().any(|(_, value)| value.len() >= SHORTEST_SECRET && text.contains(value))
    }

    /// Returns the id of the question.
    async fn ask(&self, task: TaskId, approval: &Approval) -> Result<Option<String>, Error> {
        let question = Update {
            status: Some(TaskStatus::InputRequired),
            question_kind: Some(QuestionKind::Approval),
            note: Some(approval.describe().parse()?),
            ..Update::of(task)
        };
        Ok(self.link.persist(question).await?.value.question.map(|open| open.id))
    }

    async fn wait_while_open(&self, task: TaskId, question: &str) -> anyhow::Result<TaskDetail> {
        let mut changes = self.link.changes();
        loop {
            let detail = self.read(task).await?;
            if !is_open(&detail, question) {
                return Ok(detail);
            }
            changes.changed().await?;
        }
    }

    async fn withdraw(&self, task: TaskId, question: &str) -> anyhow::Result<()> {
        if is_open(&self.read(task).await?, question) {
            let note = Some("The dialog was closed at the terminal.".parse()?);
            self.link
                .persist(Update { status: Some(TaskStatus::InProgress), note, ..Update::of(task) })
                .await?;
        }
        Ok(())
    }

    async fn read(&self, task_id: TaskId) -> Result<TaskDetail, Error> {
        self.link.persist(GetTask { task_id, offset: None, peek: true }).await
    }
}

fn is_open(detail: &TaskDetail, question: &str) -> bool {
    detail.task.question.as_ref().is_some_and(|open| open.id == question)
}
