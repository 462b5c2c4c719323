//! Running the owner's setup and check in a job's worktree.

use std::time::Duration;

use anyhow::{Context, Result};
use bridge_protocol::{Error, Finding, LogKind};
use bridge_providers::driver::{Event, Input, TurnEnd};
use bridge_text::Excerpt;

use super::{Job, site::Site};
use crate::{
    driver::{Driver, drive_script},
    entry::Opinion,
    steps::shell,
};

/// How much of a failure's output fits in a note.
pub(super) const NOTE_BYTES: usize = 12 << 10;

struct ScriptEnd {
    /// How it failed, with its output, if it did.
    failure: Option<String>,
    output: String,
}

impl Job {
    /// Runs the setup, unless this worktree has had it. An error is the task's own.
    pub(super) async fn set_up(&self, site: &mut Site) -> Result<(), Error> {
        let is_due = site.worktree.as_ref().is_some_and(|it| !it.is_set_up());
        let Some(line) = self.worker.config.steps.setup.as_ref().filter(|_| is_due) else {
            return Ok(());
        };
        let failure = match self.run_script("setup", line, site).await {
            Ok(end) => end.failure,
            Err(error) => Some(format!("Its setup could not be run: {error:#}.")),
        };
        if let Some(worktree) = &mut site.worktree {
            let noted = worktree.note_setup().await;
            noted.map_err(|error| {
                Error::conflict(format!("Its setup could not be recorded: {error:#}."))
            })?;
        }
        failure.map_or(Ok(()), |failure| Err(Error::conflict(failure)))
    }

    pub(super) async fn check(&self) {
        let check = async {
            let Some((site, _)) = self.freeze().await? else { return Ok(None) };
            let line = self.worker.config.steps.check.as_deref().unwrap_or_default();
            let ScriptEnd { failure, output } = self.run_script("check", line, &site).await?;
            let by = self.log.lock().secrets.redact(line.into());
            let finding = Finding::new(&by, failure.is_none(), &output);
            self.entry.lock().verification.findings.check = Some(finding);
            anyhow::Ok(Some(failure.map_or(Opinion::Good, Opinion::Bad)))
        };
        let opinion = check.await.unwrap_or_else(|error| {
            Some(Opinion::Missing(format!("Its check could not be run: {error:#}.")))
        });
        if let Some(Opinion::Bad(failure)) = &opinion {
            self.add_note(failure).await;
        }
        self.record(|entry| entry.verification.check = opinion).await;
    }

    /// Notes the files as the agent has left them, so that whatever judges them can be undone. Returns
    /// them as a tree, or `None` if the agent has changed nothing.
    pub(super) async fn freeze(&self) -> Result<Option<(Site, String)>> {
        self.slot.take().await;
        self.wait_for_processes().await;
        let site = self.prepare_site(None).await?;
        let worktree = site.worktree.as_ref().context("it has no worktree")?;
        let tree = worktree.tree().await?;
        let has_changed = worktree.differs_from_start(&tree).await?;
        self.record(|entry| {
            (entry.verification.is_empty, entry.verification.tree) =
                (!has_changed, has_changed.then(|| tree.clone()))
        })
        .await;
        Ok(has_changed.then_some((site, tree)))
    }

    /// Undoes what a check or a reviewer did to the files, also after a crash in the middle of that.
    pub(super) async fn restore_tree(&self) {
        let entry = self.entry();
        let (Some(tree), Some(worktree)) = (entry.verification.tree, entry.worktree) else {
            return;
        };
        self.wait_for_processes().await;
        if let Err(error) =
            async { self.open_worktree(&worktree).await?.restore(&tree).await }.await
        {
            self.log_status(format!("What the check wrote could not be undone: {error:#}"));
        }
        self.record(|entry| entry.verification.tree = None).await;
    }

    async fn run_script(&self, name: &str, line: &str, site: &Site) -> Result<ScriptEnd> {
        self.gather_secrets(site).await?;
        self.log_status(format!("The {name} runs: {line}"));
        let (child, limit) =
            (self.spawn(shell(line), site, name).await?, self.worker.config.task_timeout);
        let mut driver = Driver::start(|port| drive_script(child, port));
        let mut output = Excerpt::new(NOTE_BYTES);
        let how = match self.read_script(&mut driver, &mut output, limit).await {
            Some(TurnEnd { failure: None, .. }) => {
                self.log_status(format!("The {name} passed."));
                return Ok(ScriptEnd { failure: None, output: output.to_string() });
            }
            Some(TurnEnd { failure: Some(failure), .. }) => format!("failed ({})", failure.message),
            None => {
                driver.controls.send(Input::Interrupt);
                self.read_script(&mut driver, &mut output, Duration::MAX).await;
                format!(
                    "was stopped at the worker's --task-timeout of {}",
                    humantime::format_duration(limit)
                )
            }
        };
        self.log_status(format!("The {name} {how}."));
        let failure = format!("The {name} `{line}` {how}.\n\n{output}").trim_end().into();
        Ok(ScriptEnd { failure: Some(failure), output: output.to_string() })
    }

    /// `None` if it has not ended within `limit`.
    async fn read_script(
        &self,
        driver: &mut Driver,
        output: &mut Excerpt,
        limit: Duration,
    ) -> Option<TurnEnd> {
        let read = async {
            loop {
                let (kind, lines) = match driver.events.recv().await? {
                    Event::End(end) => return Some(end),
                    Event::Output(lines) => (LogKind::Output, lines),
                    Event::Stderr(lines) => (LogKind::Stderr, lines),
                    Event::Started(_)
                    | Event::Text(_)
                    | Event::Tool { .. }
                    | Event::Request { .. }
                    | Event::Withdrawn(_)
                    | Event::Denied { .. }
                    | Event::EditFailed
                    | Event::Usage(_) => continue,
                };
                let lines = self.log.lock().secrets.redact(lines);
                output.add(format!("{}\n", lines.trim_end_matches('\n')).as_bytes());
                self.log(kind, lines);
            }
        };
        tokio::time::timeout(limit, read).await.ok()?
    }
}
