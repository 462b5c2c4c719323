//! A task from one agent to another.

use bridge_core::Caller;
use bridge_protocol::{Delivery, ErrorKind::*, News, Subject, TaskId, TaskStatus};
use serde_json::json;

use crate::world::{World, assert_refused};

/// A sender, a holder, and a task from one to the other.
pub(crate) fn trade() -> (World, Caller, Caller, TaskId) {
    let mut world = World::new();
    let (sender, holder) = (world.agent("web"), world.agent("api"));
    let task = world.delegate(&sender, json!({"to_agent": "api"}));
    (world, sender, holder, task)
}

#[test]
fn an_address_is_an_id_a_name_or_a_project_and_name() {
    let mut world = World::new();
    let sender = world.agent("web");
    let (_, api) = world.join(json!({"name": "api", "project": "acme/shop"}));
    for address in [api["id"].as_str().unwrap(), "API", " acme/shop/api "] {
        let task = world.delegate(&sender, json!({"to_agent": address}));
        assert_eq!(json!(world.task(task).to_agent), api["id"]);
    }
}

#[test]
fn a_target_that_is_missing_unknown_or_ambiguous_is_an_error_with_candidates() {
    let mut world = World::new();
    let sender = world.agent("web");
    world.join(json!({"name": "api", "project": "shop"}));
    world.join(json!({"name": "api", "project": "blog"}));
    let mut send = |to| world.call(&sender, "task.delegate", json!({"title": "T", "to_agent": to}));

    assert_refused(send(""), InvalidParams, "to_agent");
    assert_refused(send("apo"), AgentNotFound, "nearest are: shop/api");
    assert_refused(send("api"), AgentNotFound, "blog/api");
    assert!(world.disk.tasks.is_empty());
}

#[test]
fn a_task_for_an_offline_agent_queues_and_says_so() {
    let (mut world, sender, holder, _) = trade();
    world.leave(&holder);
    let task =
        world.call(&sender, "task.delegate", json!({"title": "T", "to_agent": "api"})).unwrap();
    assert_eq!(task["delivery"], "queued");
    assert!(task["notice"].as_str().unwrap().contains("offline"));

    world.agent("api");
    assert!(world.disk.tasks.values().all(|record| record.task.delivery == Delivery::Notified));
}

#[test]
fn each_side_may_do_only_its_own_part() {
    let (mut world, sender, holder, task) = trade();
    let (third, operator) = (world.agent("third"), crate::world::operator());
    let cases = [
        (&sender, "IN_PROGRESS"),
        (&sender, "DONE"),
        (&operator, "DONE"),
        (&holder, "CANCELLED"),
        (&third, "DONE"),
        (&third, "CANCELLED"),
    ];
    for (caller, status) in cases {
        assert_refused(world.update(caller, task, json!({"status": status})), Forbidden, "");
    }
    world.set(&operator, task, "CANCELLED");
    assert_eq!(world.news(&holder, task), Some(News::Withdrawn));
    assert_eq!(world.news(&sender, task), Some(News::Ended));
}

#[test]
fn an_outcome_may_be_repeated_but_not_changed() {
    let (mut world, sender, holder, task) = trade();
    let done = json!({"status": "DONE", "result": "first"});
    let ended = world.update(&holder, task, done.clone()).unwrap();
    world.pass(1);
    assert_eq!(world.update(&holder, task, done).unwrap(), ended);

    let other = json!({"status": "DONE", "result": "second"});
    assert_refused(world.update(&holder, task, other), Conflict, "kept as a note");
    assert_refused(world.update(&sender, task, json!({"status": "CANCELLED"})), Conflict, "DONE");
    assert_eq!(world.task(task).result.as_deref(), Some("first"));
    assert_eq!(world.notes(task), ["second"]);
}

#[test]
fn a_result_without_an_outcome_is_kept_as_a_note() {
    let (mut world, _, holder, task) = trade();
    let reply = world.update(&holder, task, json!({"result": "half"})).unwrap();
    assert!(reply["notice"].as_str().unwrap().contains("still open"));
    assert_eq!((world.task(task).status, world.notes(task)), (TaskStatus::Pending, vec!["half"]));
}

#[test]
fn a_key_makes_a_retry_harmless_and_belongs_to_one_agent() {
    let (mut world, sender, holder, _) = trade();
    let params = json!({"to_agent": "api", "idempotency_key": "k"});
    let task = world.delegate(&sender, params.clone());
    world.restart();
    assert_eq!(world.delegate(&sender, params.clone()), task);
    assert_ne!(world.delegate(&holder, params), task);

    let other = json!({"title": "Other", "to_agent": "api", "idempotency_key": "k"});
    assert_refused(world.call(&sender, "task.delegate", other), Conflict, "idempotency_key");
}

#[test]
fn acknowledging_old_news_does_not_swallow_newer_news() {
    let (mut world, sender, holder, task) = trade();
    let offer = world.disk.inbox[&(world.task(task).to_agent.unwrap(), Subject::Task(task))].id();
    world.set(&sender, task, "CANCELLED");

    assert_eq!(world.call(&holder, "inbox.ack", json!({"ids": [offer]})).unwrap()["read"], 0);
    assert_eq!(world.task(task).delivery, Delivery::Notified);
    assert_eq!(world.call(&holder, "inbox.ack", json!({"ids": [task]})).unwrap()["read"], 1);
    assert_eq!(world.task(task).delivery, Delivery::Read);
}
