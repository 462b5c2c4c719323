//! The checker can fail: one good history, spoilt in one way at a time.

use bridge_protocol::{
    AgentId, AlertKind, MessageId, TaskId,
    TaskStatus::{self, Done, Failed, InProgress, InputRequired, Pending},
};

use crate::history::{
    Answer, Belongings, History, Intent, Observation, Step, StoredTask, Write, result_for,
};
use crate::{Kind, check};

const SENDER: AgentId = AgentId(1);
const SLOW: AgentId = AgentId(2);
const QUICK: AgentId = AgentId(3);
const WORKER: AgentId = AgentId(4);
const TAKEN_OVER: TaskId = TaskId(10);
const WORKED: TaskId = TaskId(11);

/// One task passes from a slow holder to a quick one, and a worker does another.
fn good() -> History {
    let write = |agent, key: &str, intent, answer| Write {
        agent: Some(agent),
        key: key.into(),
        intent,
        answer,
    };
    let taken = Answer::Acknowledged(TAKEN_OVER);
    let ended = |id, attempt, holder, key| Observation {
        status: Done,
        result: Some(result_for(key)),
        ..held(id, attempt, holder)
    };
    let taken_over = StoredTask {
        state: ended(TAKEN_OVER, 2, QUICK, "finish"),
        title: "first".into(),
        steps: vec![
            step("created", SENDER, Pending, None),
            step("started", SLOW, InProgress, Some("start")),
            step("offered", None, Pending, None),
            step("started", QUICK, InProgress, Some("take over")),
            step("note", QUICK, InProgress, Some("progress")),
            step("ended", QUICK, Done, Some("finish")),
            step("late result", SLOW, Done, Some("late\n\nresult of late")),
        ],
        belongings: Belongings::default(),
    };
    let worked = StoredTask {
        state: ended(WORKED, 1, WORKER, "second"),
        title: "second".into(),
        steps: vec![
            step("created", SENDER, Pending, None),
            step("started", WORKER, InProgress, None),
            step("ended", WORKER, Done, None),
        ],
        belongings: Belongings::default(),
    };
    History {
        agents: vec![SENDER, SLOW, QUICK, WORKER],
        workers: vec![WORKER],
        writes: vec![
            write(SENDER, "first", Intent::Delegate { max_attempts: 2 }, taken),
            write(SLOW, "start", Intent::Start(TAKEN_OVER), taken),
            write(QUICK, "take over", Intent::Start(TAKEN_OVER), taken),
            write(QUICK, "progress", Intent::Note(TAKEN_OVER), taken),
            write(QUICK, "finish", Intent::Finish(TAKEN_OVER, Done), taken),
            write(SLOW, "late", Intent::Finish(TAKEN_OVER, Done), Answer::Refused),
            write(SENDER, "cancel", Intent::Cancel(TAKEN_OVER), Answer::Refused),
            write(
                SENDER,
                "second",
                Intent::Delegate { max_attempts: 1 },
                Answer::Acknowledged(WORKED),
            ),
            write(SENDER, "unanswered", Intent::Delegate { max_attempts: 1 }, Answer::Unknown),
        ],
        observations: vec![
            held(TAKEN_OVER, 1, SLOW),
            held(TAKEN_OVER, 2, QUICK),
            taken_over.state.clone(),
        ],
        delivered_outcomes: vec![(SENDER, TAKEN_OVER), (SENDER, WORKED)],
        runs: vec![WORKED],
        final_agents: vec![SENDER, SLOW, QUICK, WORKER],
        final_tasks: vec![taken_over, worked],
        ..History::default()
    }
}

/// The same, but the worker's task is a whole job: it follows the other and depends on it, is accepted, and has an
/// approval, a file, a log and a change.
fn with_a_job() -> History {
    let mut history = good();
    let job = &mut history.final_tasks[1];
    job.steps.insert(1, step("accepted", None, Pending, Some("accept")));
    job.steps.insert(3, step("asked", WORKER, InputRequired, Some("make")));
    job.steps.insert(4, step("answered", None, InProgress, Some("Approved. approve")));
    job.belongings = Belongings {
        needs_a_yes: true,
        depends_on: Some(TAKEN_OVER),
        dependency_result: Some(result_for("finish")),
        follows: Some(TAKEN_OVER),
        files: vec!["spec".into()],
        log: vec!["line".into()],
        patch: Some("+++ b/old\n+++ b/new\n".into()),
    };
    history.final_tasks[0].belongings.patch = Some("+++ b/old\n".into());
    let steps = history.final_tasks.iter_mut().flat_map(|task| &mut task.steps);
    steps.zip(1..).for_each(|(step, seq)| step.seq = seq);
    for (key, intent) in
        [("accept", Intent::Accept(WORKED)), ("approve", Intent::Answer(WORKED, 11))]
    {
        let answer = Answer::Acknowledged(WORKED);
        history.writes.push(Write { agent: None, key: key.into(), intent, answer });
    }
    History {
        files: vec![(WORKED, "spec".into())],
        log_lines: vec![(WORKED, "line".into())],
        sent_messages: vec![(SLOW, "hello".into())],
        received_messages: vec![(SLOW, MessageId(1), "hello".into()); 2],
        heard_answers: vec![(WORKED, 11, "approve".into())],
        alerts: vec![(WORKED, AlertKind::Acceptance), (WORKED, AlertKind::Approval)],
        edits: vec![(TAKEN_OVER, "old".into()), (WORKED, "new".into())],
        allowed_commands: vec![WORKED],
        ..history
    }
}

fn held(id: TaskId, attempt: u32, holder: AgentId) -> Observation {
    Observation { id, status: InProgress, attempt, holder: Some(holder), result: None }
}

fn step(
    name: &str,
    by: impl Into<Option<AgentId>>,
    status: TaskStatus,
    note: Option<&str>,
) -> Step {
    Step { seq: 0, name: name.into(), actor: by.into(), status, note: note.map(Into::into) }
}

/// The spoilt history must break that promise and no other.
#[track_caller]
fn assert_finds(kind: Kind, spoil: impl FnOnce(&mut History)) {
    assert_finds_in(good(), kind, spoil);
}

#[track_caller]
fn assert_finds_in(mut history: History, kind: Kind, spoil: impl FnOnce(&mut History)) {
    spoil(&mut history);
    let found = check(&history);
    assert!(!found.is_empty() && found.iter().all(|it| it.kind == kind), "{found:#?}");
}

#[test]
fn a_takeover_with_a_late_result_breaks_no_promise() {
    let found = check(&good());
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn an_acknowledged_write_that_is_missing_is_found() {
    assert_finds(Kind::Lost, |it| _ = it.final_tasks.remove(1));
    assert_finds(Kind::Lost, |it| _ = it.final_tasks[0].steps.remove(4));
    assert_finds(Kind::Lost, |it| it.writes[5].answer = Answer::Acknowledged(TAKEN_OVER));
    assert_finds(Kind::Lost, |it| it.writes[6].answer = Answer::Acknowledged(TAKEN_OVER));
    assert_finds(Kind::Lost, |it| _ = it.final_agents.pop());
}

#[test]
fn what_was_published_and_not_stored_is_found() {
    assert_finds(Kind::Lost, |it| it.observations.push(held(TaskId(99), 1, SLOW)));
    assert_finds(Kind::Lost, |it| it.observations.push(held(WORKED, 2, SLOW)));
}

#[test]
fn an_outcome_without_its_event_is_found() {
    assert_finds(Kind::Lost, |it| _ = it.final_tasks[1].steps.pop());
}

#[test]
fn a_late_result_that_was_not_kept_is_found() {
    assert_finds(Kind::ResultDropped, |it| _ = it.final_tasks[0].steps.pop());
    assert_finds(Kind::ResultDropped, |it| it.final_tasks[0].steps[6].note = Some("late".into()));
}

#[test]
fn a_retry_that_took_effect_again_is_found() {
    assert_finds(Kind::Duplicate, |it| {
        let mut twin = it.final_tasks[1].clone();
        twin.state.id = TaskId(12);
        it.delivered_outcomes.push((SENDER, twin.state.id));
        it.final_tasks.push(twin);
    });
    for repeated in [4, 6] {
        assert_finds(Kind::Duplicate, |it| {
            let steps = &mut it.final_tasks[0].steps;
            steps.insert(repeated, steps[repeated].clone());
        });
    }
    assert_finds(Kind::Duplicate, |it| it.final_agents.push(AgentId(5)));
}

#[test]
fn what_nobody_asked_for_is_found() {
    assert_finds(Kind::Unasked, |it| _ = it.writes.remove(7));
    assert_finds(Kind::Unasked, |it| _ = it.writes.remove(4));
    assert_finds(Kind::Unasked, |it| it.writes[4].answer = Answer::Refused);
    assert_finds(Kind::Unasked, |it| it.final_tasks[1].state.result = Some("garbled".into()));
}

#[test]
fn two_holders_at_once_are_found() {
    assert_finds(Kind::TwoHolders, |it| _ = it.final_tasks[0].steps.remove(2));
    assert_finds(Kind::TwoHolders, |it| it.observations.push(held(TAKEN_OVER, 2, SLOW)));
    assert_finds(Kind::TwoHolders, |it| it.final_tasks[1].steps[1].actor = Some(SLOW));
}

#[test]
fn a_second_outcome_is_found() {
    assert_finds(Kind::TwoOutcomes, |it| it.observations[2].status = Failed);
    assert_finds(Kind::TwoOutcomes, |it| it.observations[2].result = Some(result_for("late")));
    assert_finds(Kind::TwoOutcomes, |it| it.final_tasks[1].steps[2].status = Failed);
    assert_finds(Kind::TwoOutcomes, |it| {
        it.final_tasks[1].steps.push(step("ended", WORKER, Done, None));
    });
}

#[test]
fn an_attempt_that_the_sender_did_not_allow_is_found() {
    assert_finds(Kind::TooManyAttempts, |it| {
        it.writes[0].intent = Intent::Delegate { max_attempts: 1 };
    });
    assert_finds(Kind::TooManyAttempts, |it| it.runs.push(WORKED));
}

#[test]
fn a_task_that_never_ended_is_found() {
    assert_finds(Kind::NeverEnded, |it| {
        it.final_tasks[1].state = held(WORKED, 1, WORKER);
        it.final_tasks[1].steps.pop();
    });
}

#[test]
fn a_sender_that_was_not_told_is_found() {
    assert_finds(Kind::SenderNotTold, |it| it.delivered_outcomes[0].0 = SLOW);
}

#[test]
fn what_went_wrong_during_the_run_is_a_violation() {
    assert_finds(Kind::Stranded, |it| it.stranded.push(TAKEN_OVER));
    assert_finds(Kind::Anomaly, |it| it.anomalies.push("the hub panicked".into()));
}

#[test]
fn a_whole_job_breaks_no_promise() {
    let found = check(&with_a_job());
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn what_is_missing_from_a_job_or_is_there_twice_is_found() {
    let finds = |kind, spoil: fn(&mut History)| assert_finds_in(with_a_job(), kind, spoil);
    finds(Kind::Lost, |it| it.final_tasks[1].belongings.files[0].truncate(2));
    finds(Kind::Lost, |it| it.final_tasks[1].belongings.log.clear());
    finds(Kind::Lost, |it| it.final_tasks[1].belongings.dependency_result = None);
    finds(Kind::Lost, |it| it.received_messages.clear());
    finds(Kind::Duplicate, |it| it.final_tasks[1].belongings.log.push("line".into()));
    finds(Kind::Duplicate, |it| it.received_messages[1].1 = MessageId(2));
    finds(Kind::WorkLost, |it| it.edits.push((WORKED, "before-the-kill".into())));
    finds(Kind::WorkLost, |it| it.final_tasks[1].belongings.patch = Some("+++ b/new\n".into()));
    finds(Kind::WorkLost, |it| it.final_tasks[0].belongings.patch = None);
}

#[test]
fn a_wait_that_nobody_hears_of_or_that_ends_wrongly_is_found() {
    let finds = |kind, spoil: fn(&mut History)| assert_finds_in(with_a_job(), kind, spoil);
    finds(Kind::NobodyTold, |it| _ = it.alerts.remove(0));
    finds(Kind::NobodyTold, |it| _ = it.alerts.remove(1));
    finds(Kind::NobodyTold, |it| {
        it.final_tasks[0].steps.insert(1, step("stalled", None, Pending, None))
    });
    finds(Kind::TooEarly, |it| it.allowed_commands.push(WORKED));
    finds(Kind::TooEarly, |it| it.final_tasks[1].steps[1].seq = 99);
    finds(Kind::TooEarly, |it| it.final_tasks[0].steps[5].seq = 99);
    finds(Kind::WrongAnswer, |it| it.heard_answers[0].1 = 12);
    finds(Kind::Unasked, |it| {
        let job = &mut it.final_tasks[1];
        (job.state.status, job.steps[5].status, job.steps[5].actor) = (Failed, Failed, None);
    });
}
