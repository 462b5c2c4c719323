//! Telling the hub how a job ended. Every step can be repeated, and the journal's entry goes last.

use bridge_protocol::{ErrorKind, News, Remark, TaskStatus, limits, params::Update};
use bridge_text::Excerpt;

use super::{Job, change::CollectedChange};
use crate::{entry::Outcome, journal::STDOUT, verdict};

impl Job {
    /// `None` is for a task that was cancelled, timed out or passed on while its run was under way.
    pub(super) async fn finish(&self, outcome: Option<Outcome>) {
        if outcome.is_some() {
            self.record(|entry| entry.outcome.clone_from(&outcome)).await;
        }
        self.wait_for_processes().await;
        // The hub has turned the worker away, as when its token is rotated. All is left for its next start.
        if self.worker.me().await.is_err() {
            return;
        }
        self.send_notes().await;
        self.send_log().await;
        self.restore_tree().await;
        let change = self.collect_change().await;
        let mut remarks = self.entry().set_aside;
        remarks.extend(change.iter().flat_map(CollectedChange::remarks));
        let report = Update {
            note: change
                .as_ref()
                .and_then(CollectedChange::note)
                .and_then(|note| note.parse().ok()),
            change: change.as_ref().and_then(|change| change.sent.clone().ok()),
            verification: Some(self.entry().verification.findings)
                .filter(|it| it.findings().count() > 0),
            ..self.usage_update()
        };
        match outcome {
            Some(outcome) => {
                let outcome = self.attach_stdout(self.judge(outcome, change.as_ref())).await;
                self.report(outcome, &remarks, report).await;
            }
            None => self.report_late_change(&remarks, report).await,
        }
        self.close(change).await;
    }

    /// Lets go of a task that is no longer this worker's.
    pub(super) async fn abandon(&self) {
        let entry = self.entry();
        let is_last_word = !entry.has_asked && entry.children.is_empty();
        // The hub keeps a late result as a note.
        let verdict = entry.verdict.as_ref().map(|verdict| verdict::qualified(verdict, &entry));
        self.finish(entry.outcome.or(verdict).or(entry.last_words.filter(|_| is_last_word))).await;
    }

    fn judge(&self, outcome: Outcome, change: Option<&CollectedChange>) -> Outcome {
        let outcome =
            verdict::confirm(outcome, &self.entry(), change.and_then(|it| it.taken.as_ref()));
        match change.is_some_and(|change| change.sent.is_err()) {
            true => verdict::overrule(
                outcome,
                "Its run succeeded, but its change did not reach the hub.",
            ),
            false => outcome,
        }
    }

    /// Uploads a command's stdout, if that was too long to be the result.
    async fn attach_stdout(&self, outcome: Outcome) -> Outcome {
        let path = self.worker.journal.path(self.id, STDOUT);
        if !tokio::fs::try_exists(&path).await.unwrap_or(false) {
            return outcome;
        }
        match self.worker.upload(&path).await {
            Ok(file) => {
                self.entry.lock().files.push(file.id.to_string());
                outcome
            }
            Err(error) => verdict::failure(
                &format!("Its stdout could not be attached: {error}"),
                &[&outcome.result],
            ),
        }
    }

    async fn report(&self, outcome: Outcome, remarks: &[String], report: Update) {
        let end = |Outcome { status, result }: &Outcome| {
            let (result, note) = match join([result].into_iter().chain(remarks)).parse() {
                Ok(result) => (Some(result), report.note.clone()),
                // The result alone may just fit.
                Err(_) => (result.parse().ok(), with_remarks(report.note.as_ref(), remarks)),
            };
            Update { status: Some(*status), result, note, ..report.clone() }
        };
        let is_refused = outcome.result.len() > limits::TEXT_BYTES || {
            let reported = self
                .worker
                .link
                .persist(Update { files: Some(self.entry().files), ..end(&outcome) })
                .await;
            reported.is_err_and(|it| matches!(it.kind, ErrorKind::Limit | ErrorKind::InvalidParams))
        };
        // A result that the hub will not take must not leave the task open.
        if is_refused {
            let reason =
                "The result was too large for the hub, or named a file that it does not have.";
            if let Err(error) =
                self.worker.link.persist(end(&verdict::failure(reason, &[&outcome.result]))).await
            {
                tracing::warn!("cannot end {}: {error}", self.id);
            }
        }
        tracing::info!(
            "{} ended as {}",
            self.id,
            if is_refused { TaskStatus::Failed } else { outcome.status }
        );
    }

    async fn report_late_change(&self, remarks: &[String], report: Update) {
        let update = match report.change {
            Some(_) => Update { note: with_remarks(report.note.as_ref(), remarks), ..report },
            None if remarks.is_empty() && report.usage.is_none() => return,
            None if remarks.is_empty() => report,
            // A result is all that the hub keeps from a holder whose task has ended.
            None => Update { result: join(remarks).parse().ok(), ..report },
        };
        if let Err(error) = self.worker.link.persist(update).await {
            tracing::info!("{}: {error}", self.id);
        }
    }

    async fn close(&self, change: Option<CollectedChange>) {
        let detail = self.read(self.id).await;
        // It was turned away just now, and may not have been heard.
        if detail.is_err() && self.worker.me().await.is_err() {
            return;
        }
        if let Some(CollectedChange { worktree, sent, .. }) = change {
            let accepted = detail.as_ref().ok().and_then(|it| it.task.change.as_ref());
            let is_on_hub = sent.is_ok_and(|sent| {
                sent.files_changed == 0
                    || accepted.is_some_and(|accepted| accepted.head == sent.head)
            });
            self.close_worktree(&worktree, is_on_hub).await;
        }
        // Acknowledging the news tells a sender that its order to stop has arrived.
        if let Ok(detail) = detail
            && detail.news != Some(News::Landing)
            && (detail.task.status != TaskStatus::Pending || detail.news == Some(News::Withdrawn))
        {
            self.acknowledge(&detail).await;
        }
        self.worker.journal.close(self.id).await;
    }
}

fn join<'a>(paragraphs: impl IntoIterator<Item = &'a String>) -> String {
    let paragraphs = paragraphs.into_iter().filter(|text| !text.is_empty());
    paragraphs.map(String::as_str).collect::<Vec<_>>().join("\n\n")
}

fn with_remarks(note: Option<&Remark>, remarks: &[String]) -> Option<Remark> {
    let text = join(note.map(ToString::to_string).iter().chain(remarks));
    Excerpt::of(&text, limits::REMARK_CHARS - 100).parse().ok()
}
