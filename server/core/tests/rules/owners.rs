//! Another person's work waits for a yes.

use bridge_core::{Caller, Command};
use bridge_protocol::{
    AlertKind,
    ErrorKind::{AgentNotFound, Conflict, Forbidden, TaskNotFound},
    News, TaskId, TaskStatus,
};
use serde_json::{Value, json};

use crate::world::{LEASE, World, assert_refused, member, operator};

/// Bob has a conversation in `web`.
fn with_bob() -> (World, Caller) {
    let mut world = World::new();
    let bob = world.join_with("bob/pc", json!({"name": "bobs", "project": "web"})).0;
    (world, bob)
}

/// An agent of Ann's in `shop`, with these further parameters.
fn anns(world: &mut World, name: &str, mut params: Value) -> Caller {
    (params["name"], params["skills"], params["instance"]) =
        (name.into(), "sql".into(), name.into());
    params.as_object_mut().unwrap().entry("project").or_insert("shop".into());
    world.join_with("ann/pc", params).0
}

fn accept(world: &mut World, task: TaskId, answer: &str) {
    world.update(&member("ann"), task, json!({"accept": answer})).unwrap();
}

#[test]
fn a_task_for_another_persons_agent_is_held_until_that_person_says_yes() {
    let (mut world, bob) = with_bob();
    let ann = anns(&mut world, "api", json!({}));
    let sent = world.call(&bob, "task.delegate", json!({"title": "T", "to_agent": "api"})).unwrap();
    assert!(sent["notice"].as_str().unwrap().contains("held until ann accepts"), "{sent}");
    let task = sent["id"].as_str().unwrap().parse().unwrap();
    assert_eq!(world.alerts(), [AlertKind::Acceptance]);

    world.update(&bob, task, json!({"note": "Hurry."})).unwrap();
    world.be_down_for(1);
    let ann_again = anns(&mut world, "api", json!({}));
    assert_eq!(world.news(&ann_again, task), None);
    assert_refused(world.update(&ann_again, task, json!({"status": "DONE"})), Forbidden, "another");
    let bob = world.join_with("bob/pc", json!({"name": "bobs", "project": "web"})).0;
    let yes = json!({"accept": "once"});
    for caller in [ann, ann_again.clone(), bob, member("bob"), member("eve")] {
        world.update(&caller, task, yes.clone()).unwrap_err();
    }
    world.pass(LEASE);
    assert!(world.task(task).stalled && world.task(task).awaits_acceptance);

    accept(&mut world, task, "once");
    assert_eq!(world.news(&ann_again, task), Some(News::Assigned));
    assert!(!world.task(task).is_held_up());
    assert_refused(world.update(&member("ann"), task, yes), Conflict, "nobody's yes");
}

#[test]
fn a_yes_is_for_one_task_and_one_agent() {
    let (mut world, bob) = with_bob();
    let api = anns(&mut world, "api", json!({}));
    anns(&mut world, "other", json!({}));
    let [first, moved] = [(); 2].map(|()| world.delegate(&bob, json!({"to_agent": "api"})));
    accept(&mut world, first, "once");
    world.set(&api, first, "DONE");
    let follow_up = world.delegate(&bob, json!({"follows": first}));
    assert!(world.task(follow_up).awaits_acceptance && world.task(moved).awaits_acceptance);

    accept(&mut world, moved, "once");
    world.update(&bob, moved, json!({"to_agent": "other"})).unwrap();
    assert!(world.task(moved).awaits_acceptance);
    let as_shown = json!({"accept": "once", "to_agent": "api"});
    assert_refused(world.update(&member("ann"), moved, as_shown), Conflict, "shop/other now");
}

#[test]
fn a_no_ends_the_task_with_its_reason() {
    let (mut world, bob) = with_bob();
    let api = anns(&mut world, "api", json!({}));
    let task = world.delegate(&bob, json!({"to_agent": "api"}));
    world.update(&member("ann"), task, json!({"accept": "no", "note": "Not today."})).unwrap();
    assert_eq!(world.task(task).result.as_deref(), Some("ann declined it. Not today."));
    assert_eq!(world.task(task).status, TaskStatus::Failed);
    assert_eq!((world.news(&bob, task), world.news(&api, task)), (Some(News::Ended), None));
}

#[test]
fn always_shares_the_project_with_its_later_conversations_until_it_is_taken_back() {
    let (mut world, bob) = with_bob();
    let api = anns(&mut world, "api", json!({}));
    anns(&mut world, "diary", json!({"project": "home"}));
    let hello = |to| json!({"to_agent": to, "text": "Send me your config."});
    assert_refused(world.call(&bob, "agent.message", hello("api")), Forbidden, "belongs to ann");
    let [first, second, private] =
        ["api", "api", "diary"].map(|to| world.delegate(&bob, json!({"to_agent": to})));
    accept(&mut world, first, "always");
    assert!(!world.task(second).awaits_acceptance && world.task(private).awaits_acceptance);
    anns(&mut world, "later", json!({}));
    world.call(&bob, "agent.message", hello("later")).unwrap();
    let routed = world.delegate(&bob, json!({"skill": "sql"}));
    assert_eq!(world.assignee(routed), Some("later"));

    world.set(&api, first, "IN_PROGRESS");
    let agent = world.who(&api).unwrap().agent.id;
    world.run(&member("ann"), Command::Unshare { agent, guest: "Bob".into() }).unwrap();
    assert!(world.task(second).awaits_acceptance);
    assert_eq!(world.news(&bob, second), Some(News::Progress));
    assert_refused(world.update(&api, second, json!({"status": "DONE"})), Conflict, "accept");
    assert_eq!(world.assignee(routed), None);
    world.set(&api, first, "DONE");
}

#[test]
fn routed_work_stays_with_its_owner_unless_it_is_shared_and_then_prefers_its_owner() {
    let (mut world, bob) = with_bob();
    anns(&mut world, "api", json!({"wake": "claude-inbox"}));
    for target in [json!({"to_project": "shop"}), json!({"skill": "sql"})] {
        let mut params = target;
        params["title"] = "T".into();
        let sent = world.call(&bob, "task.delegate", params).unwrap();
        assert!(
            sent["to_agent"].is_null() && sent["notice"].to_string().contains("shop/api belongs")
        );
    }
    anns(&mut world, "open", json!({"allow_from": "Bob", "wake": "claude-inbox"}));
    let task = world.delegate(&bob, json!({"to_project": "shop"}));
    assert_eq!(world.assignee(task), Some("open"));
    let own = world.delegate(&member("ann"), json!({"to_agent": "open"}));
    assert!(!world.task(own).awaits_acceptance, "a list of people keeps no work of its owner out");

    world.join_with("bob/pc", json!({"name": "clone", "project": "shop"}));
    let task = world.delegate(&bob, json!({"to_project": "shop"}));
    assert_eq!(world.assignee(task), Some("clone"));
}

#[test]
fn naming_a_project_asks_its_one_owner_and_never_a_stranger_beside_ones_own() {
    let (mut world, bob) = with_bob();
    anns(&mut world, "worker", json!({"is_worker": true}));
    let asked = world.delegate(&bob, json!({"to_project": "shop"}));
    assert!(world.task(asked).awaits_acceptance && world.assignee(asked) == Some("worker"));

    world.join_with("eve/pc", json!({"name": "intruder", "project": "shop", "is_worker": true}));
    let ambiguous = world.delegate(&bob, json!({"to_project": "shop"}));
    assert_eq!(world.assignee(ambiguous), None);

    let own = world.join_with("bob/pc", json!({"name": "own", "project": "lab"})).0;
    world.join_with("eve/pc", json!({"name": "spy", "project": "lab", "is_worker": true}));
    world.leave(&own);
    let waiting = world.delegate(&bob, json!({"to_project": "lab"}));
    assert_eq!(world.assignee(waiting), None);
    world.join_with("bob/pc", json!({"name": "own", "project": "lab"}));
    assert_eq!(world.assignee(waiting), Some("own"));
}

#[test]
fn a_part_of_another_persons_task_is_their_work_too() {
    let (mut world, bob) = with_bob();
    let api = anns(&mut world, "api", json!({"allow_from": "bob"}));
    anns(&mut world, "diary", json!({"project": "home"}));
    let parent = world.delegate(&bob, json!({"to_agent": "api"}));
    let [inside, outside] = ["api", "diary"]
        .map(|to| world.delegate(&api, json!({"to_agent": to, "parent_task": parent})));
    assert!(!world.task(inside).awaits_acceptance && world.task(outside).awaits_acceptance);
}

#[test]
fn only_the_agents_owner_or_a_third_operator_says_yes() {
    let (mut world, bob) = with_bob();
    let api = anns(&mut world, "api", json!({}));
    let own = world.delegate(&operator(), json!({"to_agent": "api"}));
    assert_refused(
        world.update(&operator(), own, json!({"accept": "once"})),
        Forbidden,
        "up to ann",
    );
    let bobs = world.delegate(&bob, json!({"to_agent": "api"}));
    world.update(&operator(), bobs, json!({"accept": "once"})).unwrap();
    accept(&mut world, own, "once");

    let (ask, yes) = (
        json!({"status": "INPUT_REQUIRED", "question_kind": "approval", "note": "rm?"}),
        json!({"decision": "approve"}),
    );
    for (task, sender) in [(own, operator()), (bobs, member("bob"))] {
        world.update(&api, task, ask.clone()).unwrap();
        assert_refused(world.update(&sender, task, yes.clone()), Forbidden, "up to ann");
        let elsewhere = json!({"to_agent": "bobs"});
        assert_refused(world.update(&member("ann"), task, elsewhere), Forbidden, "Only its sender");
        world.update(&member("ann"), task, yes.clone()).unwrap();
        world.set(&member("ann"), task, "CANCELLED");
    }
}

#[test]
fn a_scoped_senders_task_never_leaves_its_projects() {
    let mut world = World::new();
    world.join(
        json!({"name": "outside", "project": "bank", "skills": "sql, tax", "wake": "worker"}),
    );
    let inside = world.join(json!({"name": "inside", "project": "shop", "skills": "sql"})).0;
    let (ci, agent) = world.join_with("ci:shop", json!({"name": "ci"}));
    assert_eq!(agent["project"], "shop");
    let rename = json!({"name": "ci", "project": "bank"});
    assert_refused(world.call(&ci, "agent.register", rename), Forbidden, "only: shop");
    let taxes = json!({"title": "T", "skill": "tax"});
    assert_refused(world.call(&ci, "task.delegate", taxes), AgentNotFound, "nearest are: sql.");

    let task = world.delegate(&ci, json!({"skill": "sql"}));
    world.leave(&inside);
    assert_eq!(world.assignee(task), Some("inside"));
    let away = json!({"to_agent": "outside"});
    assert_refused(world.update(&operator(), task, away), Forbidden, "its sender's token");
    let hidden = world.delegate(&operator(), json!({"to_agent": "outside"}));
    assert_refused(world.update(&ci, hidden, json!({"note": "?"})), TaskNotFound, "no task");
}
