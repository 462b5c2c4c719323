//! A second opinion: another agent reads the checked change, with no right to edit.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use bridge_protocol::{Error, Finding, LogKind, Request, Task, TaskStatus};
use bridge_providers::{
    driver::{Event, Input, Reply, Spending, Tally},
    headless::Permissions,
};
use bridge_text::Excerpt;
use serde_json::{Value, json};

use super::{Job, check::NOTE_BYTES, drivers::Role, relay::Relay, site::Site};
use crate::{
    Engine,
    driver::Driver,
    entry::{Entry, Opinion},
};

/// How much of the diff a reviewer is given.
const DIFF_BYTES: u64 = 200 << 10;

/// A review under way.
pub(super) struct Review {
    diff: String,
    has_read: bool,
    /// Whether the reviewer approves, and its words.
    verdict: Option<(bool, String)>,
}

impl Job {
    pub(super) async fn review(self: &Arc<Self>, task: &Task) {
        let (reviewers, author) =
            (&self.worker.config.reviewers, self.engine().and_then(Engine::provider));
        let engine = reviewers.iter().find(|it| it.provider() != author).unwrap_or(&reviewers[0]);
        let (outcome, title) = (self.have_reviewed(engine, task).await, engine.title());
        self.review.lock().take();
        if let Ok(Some((is_good, words))) = &outcome {
            let text = self.log.lock().secrets.redact(words.clone());
            let finding = Finding::new(&title, *is_good, &text);
            self.entry.lock().verification.findings.review = Some(finding);
        }
        let opinion = match outcome {
            Ok(None) => return,
            Ok(Some((true, _))) => {
                self.tell_sender(&format!(
                    "{title} has reviewed the change, and has no objection."
                ))
                .await;
                Opinion::Good
            }
            Ok(Some((false, words))) => {
                let objections = format!(
                    "{title} has reviewed the change, and objects:\n\n{}",
                    Excerpt::of(&words, NOTE_BYTES)
                );
                self.tell_sender(&objections).await;
                Opinion::Bad(objections)
            }
            Err(error) => {
                let reason = format!("{title} could not review the change: {error:#}");
                let reason = self.log.lock().secrets.redact(reason);
                self.log_status(&reason);
                Opinion::Missing(Excerpt::of(&reason, NOTE_BYTES))
            }
        };
        self.record(|entry| entry.verification.review = Some(opinion)).await;
    }

    /// Answers a reviewer's call. It reads its task, gives its verdict, and changes nothing on the hub.
    pub(super) async fn serve_reviewer(&self, request: &Request) -> Result<Value, Error> {
        let mut detail = self.read_or_recall(true).await?.detail;
        (detail.log, detail.news, detail.inbox_id) = Default::default();
        let mut review = self.review.lock();
        let Some(review) = review.as_mut() else {
            return Err(Error::conflict("The review is over."));
        };
        let mut shown = json!(detail);
        if matches!(request, Request::GetTask(get) if get.task_id == self.id) {
            review.has_read = true;
            let Entry { verdict, earlier_verdict, last_words, .. } = self.entry();
            shown["result"] = json!(verdict.or(earlier_verdict).or(last_words).map(|it| it.result));
            shown["diff"] = json!(review.diff);
            return Ok(shown);
        }
        if let Request::Update(update) = request
            && let Some(status @ (TaskStatus::Done | TaskStatus::Failed)) = update.status
        {
            let words = update.result.as_deref().or(update.note.as_deref()).unwrap_or_default();
            review.verdict = Some((status == TaskStatus::Done, words.into()));
            (shown["status"], shown["notice"]) = (json!(status), "End your turn now.".into());
            return Ok(shown);
        }
        Err(Error::forbidden(
            "A reviewer only reads its task with task_get, and ends with DONE or FAILED.",
        ))
    }

    /// `None` if there is nothing to review.
    async fn have_reviewed(
        self: &Arc<Self>,
        engine: &Engine,
        task: &Task,
    ) -> Result<Option<(bool, String)>> {
        let Some((mut site, tree)) = self.freeze().await? else { return Ok(None) };
        let start = self.entry().start.context("it has no start")?;
        let diff = self.repository().await?.readable_diff(&start, &tree, DIFF_BYTES).await?;
        *self.review.lock() = Some(Review { diff, has_read: false, verdict: None });
        let relay = Relay::open(self.clone()).await?;
        self.connect(&mut site, &relay).await?;
        let mut driver = self.start_reviewer(engine, task, &site).await?;
        let limit = self.worker.config.task_timeout;
        let failure = tokio::time::timeout(limit, self.follow_reviewer(&mut driver, task)).await;
        match self.review.lock().take() {
            Some(Review { has_read: true, verdict: Some(verdict), .. }) => Ok(Some(verdict)),
            Some(_) | None => bail!(
                failure
                    .context("it took too long")?
                    .unwrap_or("it gave no verdict on the diff.".into())
            ),
        }
    }

    async fn start_reviewer(&self, engine: &Engine, task: &Task, site: &Site) -> Result<Driver> {
        let tally = Tally { spent: self.entry().spending, meter: Spending::default() };
        let role =
            Role { engine, permissions: Permissions::Read, model: None, conversation: None, tally };
        let (driver, id) = (self.start_driver(role, task, site).await?, self.id);
        self.log_status(format!("{} starts to review the change.", engine.title()));
        driver.controls.send(Input::Message(format!(
            "You are an unattended Agent Bridge reviewer. Another agent has done task {id} in the current directory. \
             Read that task with the agent-bridge tool task_get: its `diff` is the change. Edit nothing. Look for \
             bugs, for what the task asks and the change lacks, and for weakened tests, but not for matters of taste. \
             If the change can be merged, call task_update with DONE. Otherwise call it with FAILED, and give your \
             objections as `result`."
        )));
        Ok(driver)
    }

    /// Returns why the run failed, if it did.
    async fn follow_reviewer(
        &self,
        Driver { controls, events, .. }: &mut Driver,
        task: &Task,
    ) -> Option<String> {
        loop {
            match events.recv().await? {
                Event::Text(text) => self.log(LogKind::Text, text),
                Event::Output(text) => self.log(LogKind::Output, text),
                Event::Stderr(text) => self.log(LogKind::Stderr, text),
                Event::Tool { summary, .. } => self.log(LogKind::Tool, summary),
                Event::Request { id, .. } => {
                    self.log(LogKind::Approval, "Denied, because a reviewer only reads.".into());
                    controls.send(Input::Answer { id, reply: Reply::Refuse(None) });
                }
                Event::Usage(tally) => {
                    self.record_spending(tally.spent, None).await;
                    if self
                        .budget_for(task)
                        .is_some_and(|budget| tally.spent.cost_usd >= Some(budget))
                    {
                        return Some("the task's budget is spent.".into());
                    }
                }
                Event::End(end) => return end.failure.map(|failure| failure.message),
                Event::Started(_)
                | Event::Withdrawn(_)
                | Event::Denied { .. }
                | Event::EditFailed => {}
            }
        }
    }
}
