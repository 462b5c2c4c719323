//! What a sender asks of a run, and what holds one up.

use bridge_protocol::{ErrorKind::*, News};
use serde_json::{Value, json};

use crate::world::{World, assert_refused};

fn worker(name: &str, providers: &[&str], budget_usd: Option<f64>) -> Value {
    json!({"name": name, "project": "shop", "is_worker": true, "providers": providers, "budget_usd": budget_usd})
}

#[test]
fn a_task_is_routed_only_to_a_worker_that_can_honour_it_even_if_that_one_is_away() {
    let mut world = World::new();
    let sender = world.agent("sender");
    world.join(json!({"name": "conversation", "project": "shop", "wake": "claude-inbox"}));
    world.join(worker("thrifty", &["claude"], Some(1.0)));
    let (both, _) = world.join(worker("both", &["claude", "Codex"], None));
    for mut asked in [json!({"provider": "CODEX"}), json!({"budget_usd": 2})] {
        asked["to_project"] = "shop".into();
        let task = world.delegate(&sender, asked);
        assert_eq!(world.assignee(task), Some("both"));
    }
    world.leave(&both);
    let task = world.delegate(&sender, json!({"to_project": "shop", "provider": "codex"}));
    assert_eq!(world.assignee(task), None);

    let mut send = |params| world.call(&sender, "task.delegate", params);
    let nobody = json!({"title": "T", "to_project": "shop", "provider": "qwen"});
    assert_refused(send(nobody), AgentNotFound, "shop/both runs claude or codex, and not qwen");
    assert_refused(
        send(json!({"title": "T", "to_agent": "conversation", "model": "m"})),
        Conflict,
        "no worker",
    );
}

#[test]
fn a_dialog_holds_up_the_tasks_that_a_conversation_has_started_until_it_closes_or_the_agent_leaves()
{
    let mut world = World::new();
    let (sender, holder) = (world.agent("sender"), world.agent("holder"));
    let [started, queued] =
        [(); 2].map(|()| world.delegate(&sender, json!({"to_agent": "holder"})));
    world.set(&holder, started, "IN_PROGRESS");
    let dialog = json!({"status": "BUSY", "attention": "A dialog is waiting."});
    for leaves in [false, true] {
        world.call(&holder, "agent.update_status", dialog.clone()).unwrap();
        assert!(world.task(started).is_held_up() && !world.task(queued).is_held_up());
        assert_eq!(world.news(&sender, started), Some(News::Progress));
        match leaves {
            true => world.leave(&holder),
            false => {
                _ = world.call(&holder, "agent.update_status", json!({"status": "BUSY"})).unwrap()
            }
        }
        assert_eq!(world.task(started).attention, None);
    }
}

#[test]
fn a_note_that_is_only_a_note_answers_nothing_and_stays_unread_behind_an_answer() {
    let mut world = World::new();
    let (sender, (holder, _)) = (world.agent("sender"), world.join(worker("w", &["claude"], None)));
    let task = world.delegate(&sender, json!({"to_agent": "w"}));
    world.update(&holder, task, json!({"status": "INPUT_REQUIRED", "note": "Which?"})).unwrap();
    world.update(&sender, task, json!({"note": "Also sort them.", "only_note": true})).unwrap();
    assert!(world.task(task).question.is_some());
    world.update(&sender, task, json!({"note": "The first."})).unwrap();
    assert_eq!((&world.task(task).question, world.news(&holder, task)), (&None, Some(News::Note)));

    world.set(&holder, task, "DONE");
    assert_eq!(world.count(task, "note unread"), 1);
}
