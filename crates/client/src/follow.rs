//! Following a task to its end, through any outage of the hub.

use std::{collections::VecDeque, time::Duration};

use bridge_protocol::{Error, ErrorKind, LogLine, Note, Question, Task, TaskDetail, TaskId};
use tokio::time::{Instant, sleep_until};

use crate::Rest;

const POLL_PERIOD: Duration = Duration::from_millis(250);

/// Something that happened to a followed task. Each is reported once.
#[derive(Clone, Debug, PartialEq)]
pub enum TaskEvent {
    /// An outage has begun. The follower keeps trying.
    HubAway(Error),
    /// A line of the log, if the follower was asked for those.
    Logged(LogLine),
    Note(Note),
    /// The task has a new status or holder, or has stalled or recovered. This is also reported when
    /// the task is first read, and again after each outage.
    Changed(Box<Task>),
    /// The task has gone without progress for a lease.
    Stalled(Box<Task>),
    /// The task's holder waits for an answer to this question.
    Asked(Box<Task>, Question),
    /// The question that was last reported has been answered or withdrawn.
    QuestionClosed,
    /// The last event.
    Ended(Box<TaskDetail>),
}

/// Polls the hub for one task, and turns the differences into events.
pub struct Follower {
    hub: Rest,
    id: TaskId,
    period: Duration,
    next_poll: Instant,
    /// The last line of the log that was read. `None` if the log is not followed.
    log_position: Option<i64>,
    tracker: Tracker,
}

/// Compares each reading of a task with the one before.
#[derive(Default)]
struct Tracker {
    last: Option<TaskDetail>,
    is_hub_away: bool,
    events: VecDeque<TaskEvent>,
}

impl Rest {
    pub fn follow(&self, id: TaskId) -> Follower {
        Follower {
            hub: self.clone(),
            id,
            period: POLL_PERIOD,
            next_poll: Instant::now(),
            log_position: None,
            tracker: Tracker::default(),
        }
    }
}

impl Follower {
    /// Polls at another pace, for a caller that follows many tasks.
    pub fn every(self, period: Duration) -> Self {
        Self { period, ..self }
    }

    /// Also reports each line of the task's log, from its first.
    pub fn with_log(self) -> Self {
        Self { log_position: Some(0), ..self }
    }

    /// Waits for the next event. Dropping the future loses none, so it is safe in a `select!`.
    ///
    /// An error is a refusal by the hub, and never an outage. A caller that expects the refusal to
    /// pass may call again.
    pub async fn next(&mut self) -> Result<TaskEvent, Error> {
        loop {
            if let Some(event) = self.tracker.events.pop_front() {
                return Ok(event);
            }
            sleep_until(self.next_poll).await;
            let reading = self.read().await;
            self.next_poll = Instant::now() + self.period;
            match reading {
                Ok(detail) => self.tracker.record(detail),
                Err(error) if error.kind == ErrorKind::Unavailable => {
                    self.tracker.record_outage(error);
                }
                Err(refusal) => return Err(refusal),
            }
        }
    }

    /// The log is read after the task, so that no line is missed of a task that has ended.
    async fn read(&mut self) -> Result<TaskDetail, Error> {
        let detail = match self.hub.task(self.id).await {
            // A hub replaces its local credentials as it starts, so a request that was sent during
            // the start carried the old ones.
            Err(error) if error.kind == ErrorKind::Forbidden => self.hub.task(self.id).await,
            reading => reading,
        }?;
        while let Some(position) = &mut self.log_position {
            let page = self.hub.log(self.id, *position).await?;
            *position = page.lines.last().map_or(*position, |line| line.seq);
            self.tracker.events.extend(page.lines.into_iter().map(TaskEvent::Logged));
            // A log can grow faster than it is read, and the rest waits for the next poll.
            if page.next.is_none() || !detail.task.status.has_ended() {
                break;
            }
        }
        Ok(detail)
    }
}

impl Tracker {
    fn record_outage(&mut self, error: Error) {
        if !self.is_hub_away {
            self.events.push_back(TaskEvent::HubAway(error));
        }
        self.is_hub_away = true;
    }

    fn record(&mut self, detail: TaskDetail) {
        let last = self.last.take();
        let (before, task) = (last.as_ref().map(|last| &last.task), &detail.task);

        let last_note = last.as_ref().and_then(|last| last.notes.last());
        let notes = notes_after(last_note, &detail.notes);
        self.events.extend(notes.iter().cloned().map(TaskEvent::Note));

        if self.is_hub_away || before.is_none_or(|before| has_changed(before, task)) {
            self.events.push_back(TaskEvent::Changed(task.clone().into()));
        }
        if before.and_then(question_id) != question_id(task) {
            if before.and_then(question_id).is_some() {
                self.events.push_back(TaskEvent::QuestionClosed);
            }
            if let Some(question) = &task.question {
                self.events.push_back(TaskEvent::Asked(task.clone().into(), question.clone()));
            }
        }
        if task.stalled && !before.is_some_and(|before| before.stalled) {
            self.events.push_back(TaskEvent::Stalled(task.clone().into()));
        }
        if task.status.has_ended() {
            self.events.push_back(TaskEvent::Ended(detail.clone().into()));
        }
        self.last = Some(detail);
        self.is_hub_away = false;
    }
}

/// A count would not do, because the hub shows only a task's latest notes.
fn notes_after<'a>(last_reported: Option<&Note>, notes: &'a [Note]) -> &'a [Note] {
    let position = notes.iter().rposition(|note| Some(note) == last_reported);
    &notes[position.map_or(0, |position| position + 1)..]
}

fn has_changed(before: &Task, now: &Task) -> bool {
    before.status != now.status
        || before.to_name != now.to_name
        || before.stalled != now.stalled
        || before.awaits_agent != now.awaits_agent
        || before.awaits_acceptance != now.awaits_acceptance
        || before.attention != now.attention
}

fn question_id(task: &Task) -> Option<&str> {
    task.question.as_ref().map(|question| question.id.as_str())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const TIME: &str = "2026-01-01T00:00:00Z";

    /// A task in progress, but for `changes`.
    fn task(changes: Value) -> TaskDetail {
        let mut task = json!({
            "id": "t-3hdf4", "title": "T", "description": "", "status": "IN_PROGRESS",
            "from_name": "a", "to_name": "b", "delivery": "read", "attempt": 1, "max_attempts": 1,
            "stalled": false, "depends_on": [], "dependency_results": [], "files": [], "notes": [],
            "created_at": TIME, "updated_at": TIME,
        });
        task.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        serde_json::from_value(task).unwrap()
    }

    fn asking(id: &str) -> TaskDetail {
        let question = json!({"id": id, "kind": "question", "text": "?", "needs_person": true});
        task(json!({"status": "INPUT_REQUIRED", "question": question}))
    }

    fn with_notes(texts: &[&str]) -> TaskDetail {
        let notes = texts.iter().map(|text| json!({"from": "hub", "text": text, "at": TIME}));
        task(json!({"notes": notes.collect::<Value>()}))
    }

    /// The events of some polls, in words. `None` is a poll that found the hub away.
    fn events(polls: impl IntoIterator<Item = Option<TaskDetail>>) -> Vec<String> {
        let mut tracker = Tracker::default();
        for poll in polls {
            match poll {
                Some(detail) => tracker.record(detail),
                None => tracker.record_outage(Error::unavailable("away")),
            }
        }
        let describe = |event| match event {
            TaskEvent::HubAway(error) => error.message,
            TaskEvent::Logged(line) => line.text,
            TaskEvent::Note(note) => note.text,
            TaskEvent::Changed(task) => task.status.to_string(),
            TaskEvent::Stalled(_) => "stalled".into(),
            TaskEvent::Asked(_, question) => question.id,
            TaskEvent::QuestionClosed => "closed".into(),
            TaskEvent::Ended(_) => "ended".into(),
        };
        tracker.events.into_iter().map(describe).collect()
    }

    #[test]
    fn each_question_is_reported_once_and_closed_before_the_next() {
        let polls = [asking("q1"), asking("q1"), asking("q2"), task(json!({"status": "DONE"}))];
        let expected = ["INPUT_REQUIRED", "q1", "closed", "q2", "DONE", "closed", "ended"];
        assert_eq!(events(polls.map(Some)), expected);
    }

    #[test]
    fn an_outage_is_reported_once_and_repeats_no_question() {
        let polls = [Some(asking("q1")), None, None, Some(asking("q1")), None];
        assert_eq!(events(polls), ["INPUT_REQUIRED", "q1", "away", "INPUT_REQUIRED", "away"]);
    }

    #[test]
    fn each_note_is_reported_once_even_when_old_ones_drop_out() {
        let polls = [with_notes(&["a", "b"]), with_notes(&["a", "b"]), with_notes(&["b", "c"])];
        assert_eq!(events(polls.map(Some)), ["a", "b", "IN_PROGRESS", "c"]);
    }

    #[test]
    fn each_stall_is_reported_once() {
        let polls = [true, true, false, true].map(|it| Some(task(json!({"stalled": it}))));
        let expected = ["IN_PROGRESS", "stalled", "IN_PROGRESS", "IN_PROGRESS", "stalled"];
        assert_eq!(events(polls), expected);
    }
}
