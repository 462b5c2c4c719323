//! Questions and approvals.

use bridge_core::Caller;
use bridge_protocol::{AlertKind, ErrorKind::*, News, TaskId, TaskStatus};
use serde_json::{Value, json};

use crate::{
    tasks::trade,
    world::{LEASE, World, assert_refused, operator},
};

/// Opens an approval, and returns its id.
fn ask_approval(world: &mut World, holder: &Caller, task: TaskId, text: &str) -> Value {
    let ask = json!({"status": "INPUT_REQUIRED", "note": text, "question_kind": "approval"});
    world.update(holder, task, ask).unwrap()["question"]["id"].take()
}

#[test]
fn the_senders_note_answers_a_question_and_resumes_the_task() {
    let (mut world, sender, holder, task) = trade();
    assert_refused(
        world.update(&holder, task, json!({"status": "INPUT_REQUIRED"})),
        InvalidParams,
        "note",
    );
    world
        .update(&holder, task, json!({"status": "INPUT_REQUIRED", "note": "Which table?"}))
        .unwrap();
    world.update(&holder, task, json!({"note": "Still here"})).unwrap();
    assert_eq!(world.news(&sender, task), Some(News::Question));

    let stale = json!({"note": "users", "question_id": "q-0"});
    assert_refused(world.update(&sender, task, stale), Conflict, "no longer open");
    let answered = world.update(&sender, task, json!({"note": "orders"})).unwrap();
    assert_eq!((&answered["status"], &answered["question"]), (&json!("IN_PROGRESS"), &json!(null)));
    assert_eq!(
        (world.news(&holder, task), world.news(&sender, task)),
        (Some(News::Answered), None)
    );
    assert_eq!(world.alerts(), []);
}

#[test]
fn a_question_suspends_the_lease_and_goes_to_a_person_after_one() {
    let (mut world, _, holder, task) = trade();
    world.update(&holder, task, json!({"status": "INPUT_REQUIRED", "note": "Which?"})).unwrap();
    world.leave(&holder);
    for _ in 0..3 {
        world.pass(LEASE);
    }
    assert_eq!(
        (world.task(task).status, world.task(task).stalled),
        (TaskStatus::InputRequired, false)
    );
    assert_eq!(world.alerts(), [AlertKind::Question]);
}

#[test]
fn only_a_person_answers_an_approval() {
    let (mut world, sender, holder, task) = trade();
    let ask = json!({"status": "INPUT_REQUIRED", "note": "Drop it?", "question_kind": "approval"});
    world.update(&holder, task, ask).unwrap();
    assert_eq!(world.alerts(), [AlertKind::Approval]);

    assert_refused(world.update(&sender, task, json!({"note": "Yes"})), Forbidden, "person");
    world.update(&operator(), task, json!({"note": "Yes"})).unwrap();
    assert_eq!(world.task(task).status, TaskStatus::InProgress);
}

#[test]
fn an_answer_that_also_names_the_holder_is_an_answer() {
    let (mut world, sender, holder, task) = trade();
    world.update(&holder, task, json!({"status": "INPUT_REQUIRED", "note": "Which?"})).unwrap();
    world.update(&sender, task, json!({"note": "orders", "to_agent": "api"})).unwrap();
    assert_eq!(world.news(&holder, task), Some(News::Answered));
}

#[test]
fn an_approvals_answer_is_stored_with_its_question_a_decision_and_a_comment() {
    let (mut world, _, holder, task) = trade();
    let cases = [
        (json!({"decision": "approve"}), "approve", None, "Approved."),
        (
            json!({"decision": "approve", "note": "No rush"}),
            "approve",
            Some("No rush"),
            "Approved. No rush",
        ),
        (
            json!({"decision": "deny", "note": "Approved."}),
            "deny",
            Some("Approved."),
            "Denied. Approved.",
        ),
        (json!({"note": " YES! "}), "approve", None, " YES! "),
        (json!({"note": "no"}), "deny", None, "no"),
        (json!({"note": "Use staging"}), "deny", Some("Use staging"), "Use staging"),
    ];
    for (mut reply, decision, comment, note) in cases {
        let id = ask_approval(&mut world, &holder, task, "Deploy?");
        assert_eq!(world.task(task).answer, None);
        reply["question_id"] = id.clone();
        world.update(&operator(), task, reply).unwrap();
        world.restart();

        let answer = json!(world.task(task).answer);
        let fields = ["question_id", "decision", "comment", "from"].map(|field| &answer[field]);
        assert_eq!(json!(fields), json!([id, decision, comment, "operator:admin"]));
        assert_eq!(world.notes(task).last(), Some(&note));
    }
}

#[test]
fn a_yes_with_more_words_is_neither_taken_nor_turned_into_a_no() {
    let (mut world, _, holder, task) = trade();
    let id = ask_approval(&mut world, &holder, task, "Deploy?");
    for note in ["yes, go ahead", "Yes but not on production", "Approved. Be quick"] {
        let reply = json!({"question_id": id, "note": note});
        assert_refused(world.update(&operator(), task, reply), InvalidParams, "plain yes");
    }
    assert_eq!(world.task(task).status, TaskStatus::InputRequired);
}

#[test]
fn a_note_that_crosses_an_approval_is_kept_as_a_note() {
    let (mut world, sender, holder, task) = trade();
    let id = ask_approval(&mut world, &holder, task, "Deploy?");
    for (author, note) in [
        (operator(), json!({"note": "Approved. That was about the design"})),
        (operator(), json!({"note": "No need to touch the docs"})),
        (sender.clone(), json!({"note": "Use the orders table"})),
        (sender, json!({"note": "And add an index", "to_agent": "api"})),
    ] {
        let reply = world.update(&author, task, note.clone()).unwrap();
        assert_eq!((&reply["question"]["id"], &reply["answer"]), (&id, &Value::Null));
        assert!(reply["notice"].as_str().unwrap().contains("still waits"));
        assert_eq!(world.notes(task).last().copied(), note["note"].as_str());
        assert_eq!(world.news(&holder, task), Some(News::Note));
    }
}

#[test]
fn an_answer_to_one_request_is_never_taken_for_the_next() {
    let (mut world, _, holder, task) = trade();
    let first = ask_approval(&mut world, &holder, task, "Deploy to staging?");
    let second = ask_approval(&mut world, &holder, task, "Deploy to production?");
    for late in [json!({"note": "yes"}), json!({"decision": "approve"})] {
        assert_refused(world.update(&operator(), task, late.clone()), Conflict, "`question_id`");
        let mut named = late;
        named["question_id"] = first.clone();
        assert_refused(world.update(&operator(), task, named), Conflict, "no longer open");
    }
    let reply = json!({"decision": "approve", "question_id": second});
    world.update(&operator(), task, reply.clone()).unwrap();
    assert_refused(world.update(&operator(), task, reply), Conflict, "no longer open");
}

#[test]
fn a_late_yes_to_a_question_does_not_approve() {
    let (mut world, sender, holder, task) = trade();
    world.update(&holder, task, json!({"status": "INPUT_REQUIRED", "note": "Tests too?"})).unwrap();
    let decision = json!({"decision": "approve"});
    assert_refused(world.update(&operator(), task, decision), InvalidParams, "not an approval");
    let answer = world.update(&sender, task, json!({"note": "yes"})).unwrap()["answer"].take();
    assert_eq!((&answer["decision"], &answer["comment"]), (&Value::Null, &json!("yes")));

    ask_approval(&mut world, &holder, task, "Drop the table?");
    assert_refused(world.update(&operator(), task, json!({"note": "yes"})), Conflict, "earlier");
}

#[test]
fn no_agent_decides_an_approval() {
    let (mut world, sender, holder, task) = trade();
    let id = ask_approval(&mut world, &holder, task, "Deploy?");
    for agent in [&sender, &holder] {
        let reply = json!({"question_id": id, "decision": "approve", "status": "IN_PROGRESS"});
        assert_refused(world.update(agent, task, reply), Forbidden, "person");
    }
    world.set(&holder, task, "IN_PROGRESS");
    assert_eq!(world.task(task).answer, None);
}
