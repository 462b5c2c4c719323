//! Following a live run to its end: its events, its sender's notes, its time and its budget.

use std::{convert::Infallible, time::Duration};

use bridge_protocol::{Error, LogKind};
use bridge_providers::driver::{Cause, Event, Failure, Input, TurnEnd};
use tokio::sync::mpsc;

use super::{Job, changed, launch::Run, requests::Requests};
use crate::{
    Engine,
    driver::{Controls, Driver},
    state::{self, RunReason},
};

const TICK: Duration = Duration::from_millis(200);

/// Why a run is no longer followed.
enum Ending {
    Own(TurnEnd),
    /// It has reached a limit, for this reason.
    Limit(String),
    /// It has waited too long for a person. The answer resumes it.
    Unanswered,
}

impl Job {
    /// Returns when the run's processes are gone, and the entry says what came of it.
    pub(super) async fn follow(&self, live: &mut Option<Run>) -> Result<(), Error> {
        let Some(Run { driver, site, budget_usd, .. }) = live else { return Ok(()) };
        let (Driver { controls, events, .. }, requests) = (driver, Requests::default());
        let ending = tokio::select! {
            ending = self.read_events(events, &requests, *budget_usd) => ending,
            answered = self.answer_requests(&requests, controls, &site.dir) => answered.map(|()| Ending::Unanswered)?,
            reason = self.out_of_time(&requests) => Ending::Limit(reason),
            Err(error) = self.steer(controls) => return Err(error),
        };
        let last_text = self.stop(live.take()).await;
        let end = match ending {
            Ending::Own(end) => end,
            Ending::Limit(reason) => {
                TurnEnd { text: last_text, failure: Some(Failure::other(reason)) }
            }
            Ending::Unanswered => {
                self.log_status("The run is ended while it waits. The answer resumes it.");
                return Ok(());
            }
        };
        self.conclude(end).await
    }

    /// Interrupts a run, and returns its last words once its processes are gone.
    pub(super) async fn stop(&self, live: Option<Run>) -> String {
        let Some(mut run) = live else { return String::new() };
        run.driver.controls.send(Input::Interrupt);
        let unanswered = Requests::default();
        while let Some(event) = run.driver.events.recv().await {
            // What the interruption itself denies is not the worker's doing.
            if matches!(event, Event::Denied { .. } | Event::EditFailed) {
                continue;
            }
            if let Some(end) = self.take_in(event, &unanswered).await {
                return end.text;
            }
        }
        String::new()
    }

    async fn conclude(&self, mut end: TurnEnd) -> Result<(), Error> {
        if let Some(failure) = end.failure.as_mut().filter(|it| it.asks_for_sign_in())
            && let Some(Engine::Cli { provider, .. }) = self.engine()
        {
            failure.message =
                format!("{}. It says: {}", provider.signed_out_advice(), failure.message);
        }
        if let Some(Failure { message, cause }) = &end.failure {
            self.log_status(message.lines().next().unwrap_or_default());
            if *cause == Cause::KeyRefused {
                // The key was read at the start, so only a restart can clear this.
                std::mem::forget(
                    self.worker
                        .obstacles
                        .raise(&format!("{message}. Mend its key, and restart it.")),
                );
            }
        }
        let (request, is_command) = (self.entry().request, self.is_command());
        self.record(|entry| state::end_run(entry, end, is_command, chrono::Utc::now())).await;
        self.withdraw(request).await
    }

    async fn read_events(
        &self,
        events: &mut mpsc::Receiver<Event>,
        requests: &Requests,
        budget_usd: Option<f64>,
    ) -> Ending {
        loop {
            let spent = self.entry.lock().spending.cost_usd;
            if let Some(budget) = budget_usd.filter(|budget| spent >= Some(*budget)) {
                return Ending::Limit(format!("Its budget of ${budget} is spent."));
            }
            let Some(event) = events.recv().await else {
                return Ending::Limit("Its driver failed.".into());
            };
            if let Some(end) = self.take_in(event, requests).await {
                return Ending::Own(end);
            }
        }
    }

    /// Returns the end of the run, if the event is that.
    async fn take_in(&self, event: Event, requests: &Requests) -> Option<TurnEnd> {
        match event {
            Event::Started(id) => self.record(|entry| entry.conversation = Some(id)).await,
            Event::Text(text) => self.log(LogKind::Text, text),
            Event::Output(text) => self.log(LogKind::Output, text),
            Event::Stderr(text) => self.log(LogKind::Stderr, text),
            Event::Tool { summary, is_edit } => {
                self.entry.lock().edits.tried += u32::from(is_edit);
                self.log(LogKind::Tool, summary);
            }
            Event::Request { id, request } => requests.add(id, request),
            Event::Withdrawn(id) => requests.remove(&id),
            Event::Denied { tool, is_edit } => {
                self.log(LogKind::Approval, format!("Its own rules denied {tool}."));
                let mut entry = self.entry.lock();
                entry.edits.denied += u32::from(is_edit);
                entry.denied.insert(tool);
            }
            Event::EditFailed => self.entry.lock().edits.denied += 1,
            Event::Usage(tally) => self.record_spending(tally.spent, Some(tally.meter)).await,
            Event::End(end) => return Some(end),
        }
        None
    }

    /// Tells the agent of each new note. If the run ends before it has read one, the state machine
    /// starts another for that.
    async fn steer(&self, controls: &Controls) -> Result<Infallible, Error> {
        if self.is_command() {
            return std::future::pending().await;
        }
        let (mut changes, mut told) = (self.worker.link.changes(), self.entry().last_note);
        loop {
            let note = state::unread_note(&self.read(self.id).await?);
            if note.is_some() && note != told {
                told = note;
                self.record(state::reopen).await;
                self.log_status("The agent is told of a new note.");
                controls.send(Input::Message(RunReason::Note.news(self.id)));
            }
            changed(&mut changes).await;
        }
    }

    /// Returns the reason. Time does not count while the run waits for other tasks or for a person.
    async fn out_of_time(&self, requests: &Requests) -> String {
        let limit = self.worker.config.task_timeout;
        while self.entry.lock().seconds_run < limit.as_secs_f64() {
            tokio::time::sleep(TICK).await;
            if !self.slot.is_lent() && requests.is_empty() {
                self.entry.lock().seconds_run += TICK.as_secs_f64();
            }
        }
        format!(
            "It was stopped at the worker's --task-timeout of {}.",
            humantime::format_duration(limit)
        )
    }
}
