//! Who a registering connection turns out to be.

use bridge_core::{Channel, Command, Signal};
use bridge_protocol::{ErrorKind, Parameters, params::Register};
use serde_json::{Value, json};

use crate::world::{World, assert_refused};

fn api(instance: Option<&str>) -> Value {
    json!({"name": "api", "project": "shop", "machine": "m1", "instance": instance})
}

#[test]
fn registering_again_changes_only_what_it_names() {
    let mut world = World::new();
    let (caller, first) = world.join(json!({"name": "a", "project": "shop", "skills": "sql, SQL"}));
    let second = world.call(&caller, "agent.register", json!({"name": "b"})).unwrap();
    assert_eq!((&second["id"], &second["name"]), (&first["id"], &json!("b")));
    assert_eq!(second["project"], "shop");
    assert_eq!(second["capabilities"]["skills"], json!(["sql"]));
}

#[test]
fn a_taken_name_gets_a_number_and_keeps_it() {
    let mut world = World::new();
    world.join(api(None));
    let (caller, second) = world.join(json!({"name": "API", "project": "Shop"}));
    assert_eq!(second["name"], "API-2");
    assert!(second["notice"].as_str().unwrap().contains("API-2"));
    assert_eq!(world.join(json!({"name": "api", "project": "blog"})).1["name"], "api");

    world.leave(&caller);
    assert_eq!(world.join(json!({"name": "api", "project": "shop"})).1["id"], second["id"]);
}

#[test]
fn a_numbered_name_stays_within_the_limit() {
    let mut world = World::new();
    let long = json!({"name": "é".repeat(100)});
    world.join(long.clone());
    assert_eq!(world.join(long).1["name"], "é".repeat(98) + "-2");
}

#[test]
fn a_known_instance_supersedes_its_old_connection_and_keeps_its_name() {
    let mut world = World::new();
    let (old, agent) = world.join(api(Some("one")));
    world.call(&old, "agent.register", json!({"name": "chosen"})).unwrap();

    let (_, resumed) = world.join(api(Some("one")));
    assert_eq!((&resumed["id"], &resumed["name"]), (&agent["id"], &json!("chosen")));
    assert!(matches!(world.signals[..], [Signal::Superseded { .. }]));
    assert_refused(
        world.call(&old, "agent.update_status", json!({})),
        ErrorKind::NotRegistered,
        "",
    );
    world.leave(&old);
    assert!(world.disk.agents.values().all(|record| record.is_online()));
}

#[test]
fn an_offline_agent_is_adopted_only_under_its_token_project_and_machine() {
    let cases = [
        ("team", api(Some("two")), true),
        ("other", api(Some("one")), false),
        ("team", json!({"name": "api", "project": "shop", "machine": "m2"}), false),
        ("team", json!({"name": "api", "project": "blog", "machine": "m1"}), false),
    ];
    for (owner, registration, is_adopted) in cases {
        let mut world = World::new();
        let (old, agent) = world.join(api(Some("one")));
        world.leave(&old);
        let new = world.connect(owner, Channel::Stream);
        let newcomer = world.call(&new, "agent.register", registration.clone()).unwrap();
        assert_eq!(newcomer["id"] == agent["id"], is_adopted, "{owner} {registration}");
    }
}

#[test]
fn a_new_instance_inherits_a_queue_but_nothing_that_was_begun() {
    for (commitment, is_adopted) in [("queued", true), ("started", false), ("delegated", false)] {
        let mut world = World::new();
        let (old, agent) = world.join(api(Some("one")));
        let peer = world.agent("peer");
        let task = world.delegate(&peer, json!({"to_agent": "api"}));
        match commitment {
            "started" => world.set(&old, task, "IN_PROGRESS"),
            "delegated" => _ = world.delegate(&old, json!({"to_agent": "peer"})),
            _ => {}
        }
        world.leave(&old);
        assert_eq!(world.join(api(Some("two"))).1["id"] == agent["id"], is_adopted, "{commitment}");
    }
}

#[test]
fn a_silent_http_agent_is_adopted_only_on_request() {
    for automatic in [true, false] {
        let mut world = World::new();
        let old = world.connect("team", Channel::Requests);
        let agent = world.call(&old, "agent.register", api(None)).unwrap();
        world.fall_silent(&old);

        let new = world.connect("team", Channel::Requests);
        let params = Register::parse(api(None).as_object().unwrap().clone()).unwrap().into();
        let newcomer = world
            .run(&new, Command::Register { params, automatic, names_own_token: false })
            .unwrap();
        assert_eq!(newcomer["id"] == agent["id"], !automatic);
    }
}

#[test]
fn a_fresh_proxy_that_asks_for_an_absent_agents_name_becomes_that_agent() {
    let mut world = World::new();
    let (old, agent) = world.join(api(Some("one")));
    world.leave(&old);
    let defaults =
        json!({"name": "claude-m1", "project": "shop", "machine": "m1", "instance": "two"});
    let (new, _) = world.join(defaults.clone());

    assert_eq!(world.call(&new, "agent.register", api(Some("two"))).unwrap()["id"], agent["id"]);
    assert_eq!(world.join(defaults).1["id"], agent["id"]);
}

#[test]
fn after_a_restart_everyone_is_offline_until_their_next_call() {
    let mut world = World::new();
    let caller = world.agent("a");
    world.restart();
    assert!(!world.who(&caller).unwrap().is_online());
    assert_eq!(world.call(&caller, "agent.update_status", json!({})).unwrap()["status"], "ONLINE");
}

#[test]
fn a_conversation_that_is_left_for_another_can_be_resumed_with_its_work() {
    let mut world = World::new();
    let (other, _) = world.join(api(Some("other")));
    let (process, agent) = world.join(api(Some("one")));
    world.leave(&other);
    world.delegate(&process, json!({"to_agent": "api"}));
    assert_ne!(
        world.call(&process, "agent.register", api(Some("other"))).unwrap()["id"],
        agent["id"]
    );
    assert_eq!(world.join(api(Some("one"))).1["id"], agent["id"]);
}

#[test]
fn a_registration_that_was_held_up_does_not_supersede_its_own_links_later_one() {
    let mut world = World::new();
    let dial = |link, number| json!({"name": "a", "instance": "i", "dial": {"link": link, "number": number}});
    let (later, agent) = world.join(dial("mine", 2));
    let earlier = world.connect("team", Channel::Stream);

    let refusal = world.call(&earlier, "agent.register", dial("mine", 1)).unwrap_err();
    assert_eq!(refusal.kind, bridge_protocol::ErrorKind::Conflict);
    assert!(world.who(&later).is_some());
    assert_eq!(world.join(dial("resumed elsewhere", 1)).1["id"], agent["id"]);
    assert!(world.who(&later).is_none());
}
