use bridge_protocol::{InboxId, Subject};
use bridge_providers::driver::{Action, Approval};
use serde_json::{Value, json};

use super::*;
use crate::entry::{OpenRequest, Opinion, WorktreeRef};

const OWN: &str = "t-1";
const CHILD: &str = "t-2";
const NOW: Time = Time::UNIX_EPOCH;

/// A job with no process, no disk and no hub.
struct Job {
    entry: Entry,
    situation: Situation,
}

fn task(id: &str, fields: Value) -> TaskDetail {
    let mut task = json!({
        "id": id, "title": "T", "description": "", "status": "IN_PROGRESS", "from_name": "web", "delivery": "read",
        "attempt": 1, "max_attempts": 1, "stalled": false, "depends_on": [], "dependency_results": [], "files": [],
        "notes": [], "created_at": NOW, "updated_at": NOW,
    });
    task.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(task).unwrap()
}

fn own(fields: Value) -> TaskDetail {
    task(OWN, fields)
}

fn question(id: &str) -> Value {
    json!({"question": {"id": id, "kind": "question", "text": "?", "needs_person": false}})
}

fn answer(question_id: &str, decision: &str) -> Value {
    json!({"answer": {"question_id": question_id, "decision": decision, "from": "ann", "at": NOW}})
}

fn make() -> Approval {
    Approval { tool: "Bash".into(), action: Action::Command { command: "make".into(), dir: None } }
}

fn done(result: &str) -> Outcome {
    Outcome { status: TaskStatus::Done, result: result.into() }
}

impl Job {
    /// One whose first run is live, and has read its task.
    fn started(is_command: bool) -> Self {
        let situation = Situation {
            own: own(json!({})),
            children: Vec::new(),
            is_command,
            policy: CheckPolicy::default(),
        };
        let mut job = Self { entry: Entry::default(), situation };
        job.runs(RunReason::Start);
        job.entry.conversation = (!is_command).then(|| "c1".into());
        job
    }

    fn step(&self) -> Step {
        next_step(&self.entry, &self.situation)
    }

    #[track_caller]
    fn runs(&mut self, reason: RunReason) {
        assert_eq!(self.step(), Step::Run(reason));
        begin_run(&mut self.entry, reason, &self.situation);
    }

    fn outcome_at_stop(&self) -> Option<Outcome> {
        let Situation { own, is_command, policy, .. } = &self.situation;
        outcome_at_stop(&self.entry, &own.task, *is_command, *policy)
    }

    /// One with a worktree, a check, a reviewer and two rounds of fixes.
    fn demanding(is_command: bool) -> Self {
        let mut job = Self::started(is_command);
        job.entry.worktree = Some(WorktreeRef { name: "t-1".into(), path: "t-1.tree".into() });
        job.situation.policy = CheckPolicy { has_check: true, has_reviewer: true, fix_rounds: 2 };
        job
    }

    #[track_caller]
    fn is_checked(&mut self, opinion: Opinion) {
        assert_eq!((self.step(), self.outcome_at_stop()), (Step::Check, None));
        self.entry.verification.check = Some(opinion);
    }

    #[track_caller]
    fn is_reviewed(&mut self, opinion: Opinion) {
        assert_eq!((self.step(), self.outcome_at_stop()), (Step::Review, None));
        self.entry.verification.review = Some(opinion);
    }

    fn says(&mut self, text: &str) {
        self.ends(TurnEnd { text: text.into(), failure: None });
    }

    fn fails(&mut self, cause: Cause) {
        self.ends(TurnEnd::failed(Failure { message: "It broke.".into(), cause }));
    }

    fn ends(&mut self, end: TurnEnd) {
        end_run(&mut self.entry, end, self.situation.is_command, NOW);
    }

    fn decides(&mut self, result: &str) {
        self.entry.verdict = Some(done(result));
        self.says("Goodbye");
    }

    fn gets_note(&mut self, serial: i64) {
        let own = &mut self.situation.own;
        let id = InboxId {
            subject: Subject::Task(own.task.id),
            serial: Some(serial),
            is_preview: false,
        };
        (own.news, own.inbox_id) = (Some(News::Note), Some(id));
    }

    /// Leaves an approval of `make` open, as a run does that is ended while it waits.
    fn waits_at_approval(&mut self) {
        let mut request = OpenRequest::new("?", Some(&make()));
        request.question_id = Some("q1".into());
        (self.entry.request, self.situation.own) = (Some(request), own(question("q1")));
        assert_eq!(self.step(), Step::Wait);
    }

    #[track_caller]
    fn assert_failed_with(&self, words: &str) {
        let Step::Finish(Outcome { status, result }) = self.step() else {
            panic!("{:?}", self.step())
        };
        assert!(status == TaskStatus::Failed && result.contains(words), "{status}: {result}");
    }
}

#[test]
fn a_model_that_gives_no_verdict_is_asked_once_and_then_fails_with_its_words() {
    let mut job = Job::started(false);
    job.says("I think that is all.");
    job.runs(RunReason::VerdictIsMissing);
    job.says("Bye.");
    job.assert_failed_with("I think that is all.\n\nBye.");
}

#[test]
fn a_run_that_was_cut_short_is_resumed_and_a_verdict_is_not_lost_with_it() {
    let mut job = Job::started(false);
    assert_eq!(job.outcome_at_stop(), None);
    job.runs(RunReason::Interrupted);
    job.entry.verdict = Some(done("Three"));
    assert_eq!(job.outcome_at_stop(), Some(done("Three")));
    assert_eq!(job.step(), Step::Finish(done("Three")));
}

#[test]
fn a_command_that_was_cut_short_starts_afresh_only_while_attempts_are_left() {
    let mut job = Job::started(true);
    job.assert_failed_with("crashed");
    job.situation.own = own(json!({"max_attempts": 2}));
    assert_eq!(job.step(), Step::StartAfresh);
    assert_eq!(job.outcome_at_stop(), None);
    job.entry.reruns = 1;
    job.assert_failed_with("may be partly done");
}

#[test]
fn a_command_is_done_by_its_exit_and_is_not_run_again_for_a_note() {
    let mut job = Job::started(true);
    job.gets_note(1);
    job.says("Its stdout");
    assert_eq!(job.step(), Step::Finish(done("Its stdout")));
}

#[test]
fn a_late_note_gets_one_run_in_which_the_verdict_may_change() {
    let mut job = Job::started(false);
    job.decides("First");
    job.gets_note(1);
    job.runs(RunReason::Note);
    job.says("That changes nothing.");
    assert_eq!(job.step(), Step::Finish(done("First")));
    job.gets_note(2);
    job.runs(RunReason::Note);
    job.decides("Second");
    assert_eq!(job.step(), Step::Finish(done("Second")));
}

#[test]
fn the_answer_to_an_approval_resumes_the_run_and_only_its_own_yes_allows_the_call() {
    let cases = [
        (answer("q1", "approve"), RunReason::Approved, true),
        (answer("q1", "deny"), RunReason::Refused, false),
        (answer("q0", "approve"), RunReason::Interrupted, false),
        (json!({}), RunReason::Interrupted, false),
    ];
    for (fields, reason, is_allowed) in cases {
        let mut job = Job::started(false);
        job.waits_at_approval();
        job.situation.own = own(fields);
        job.runs(reason);
        assert_eq!(job.entry.grants.take(&make()), is_allowed, "{reason:?}");
    }
}

#[test]
fn a_verdict_does_not_end_a_task_whose_approval_is_open() {
    let mut job = Job::started(false);
    job.entry.verdict = Some(done("Early"));
    job.waits_at_approval();
    assert_eq!(job.outcome_at_stop(), None);
}

#[test]
fn an_agent_that_asked_waits_without_a_process_for_its_answer() {
    let mut job = Job::started(false);
    (job.entry.has_asked, job.situation.own) = (true, own(question("q1")));
    job.says("I have asked.");
    assert_eq!(job.step(), Step::Wait);
    job.situation.own = own(json!({}));
    job.runs(RunReason::Answered);
}

#[test]
fn an_agent_is_resumed_once_for_each_question_and_for_the_end_of_its_children() {
    let mut job = Job::started(false);
    job.situation.children = vec![task(CHILD, json!({}))];
    job.says("I have delegated.");
    for news in [question("q1"), question("q2"), json!({"status": "DONE"})] {
        assert_eq!(job.step(), Step::Wait);
        job.situation.children = vec![task(CHILD, news)];
        job.runs(RunReason::ChildrenHaveNews);
        job.says("I see.");
    }
    assert_eq!(job.step(), Step::Run(RunReason::VerdictIsMissing));
}

#[test]
fn an_outage_is_waited_out_but_not_for_ever() {
    let mut job = Job::started(false);
    job.fails(Cause::Outage { resets_at: Some(60) });
    assert_eq!(job.step(), Step::WaitOutOutage(Time::from_timestamp(60, 0).unwrap()));
    for _ in 0..=MAX_BLIND_WAITS {
        assert!(matches!(job.step(), Step::WaitOutOutage(_)));
        job.entry.outage_until = None;
        job.runs(RunReason::Interrupted);
        job.fails(Cause::Outage { resets_at: None });
    }
    job.assert_failed_with("It broke.");
}

#[test]
fn a_lost_conversation_is_replaced_and_a_new_one_that_fails_is_not() {
    let mut job = Job::started(false);
    job.fails(Cause::LostConversation);
    assert!(job.entry.conversation.is_none() && job.entry.is_unread);
    job.runs(RunReason::Interrupted);
    job.fails(Cause::LostConversation);
    job.assert_failed_with("It broke.");
}

#[test]
fn an_error_after_the_verdict_is_told_with_it() {
    let mut job = Job::started(false);
    job.entry.verdict = Some(done("Three"));
    job.fails(Cause::Other);
    assert_eq!(job.step(), Step::Finish(done("[Warning from the worker: It broke.]\n\nThree")));
}

#[test]
fn a_failed_check_and_an_objection_share_the_rounds_and_each_fix_is_checked_again() {
    let mut job = Job::demanding(false);
    job.decides("First");
    job.is_checked(Opinion::Bad("It fails.".into()));
    job.runs(RunReason::CheckFailed);
    job.says("Mended, with no new verdict.");
    job.is_checked(Opinion::Good);
    job.is_reviewed(Opinion::Bad("No.".into()));
    job.runs(RunReason::Objections);
    job.decides("Third");
    job.is_checked(Opinion::Good);
    job.is_reviewed(Opinion::Bad("Still no.".into()));
    assert_eq!(job.step(), Step::Finish(done("Third\n\nStill no.")));
}

#[test]
fn a_check_that_still_fails_fails_the_task_and_a_command_is_run_again_too() {
    let mut job = Job::demanding(true);
    for _ in 0..2 {
        job.says("Its stdout");
        job.is_checked(Opinion::Bad("It fails.".into()));
        job.runs(RunReason::CheckFailed);
    }
    job.says("Its stdout");
    job.is_checked(Opinion::Bad("It fails.".into()));
    job.assert_failed_with("It fails.\n\nIts output:\nIts stdout");
}

#[test]
fn a_note_that_comes_during_the_check_voids_it() {
    let mut job = Job::demanding(false);
    job.decides("First");
    job.is_checked(Opinion::Good);
    job.gets_note(1);
    job.runs(RunReason::Note);
    job.decides("Second");
    assert_eq!((job.step(), job.entry.verification.rounds), (Step::Check, 0));
}
