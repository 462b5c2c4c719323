//! Whose change a task takes, and when.

use bridge_core::{Caller, Command, FileRecord};
use bridge_protocol::{ErrorKind::*, File, FileId, News, TaskId};
use serde_json::{Value, json};

use crate::{
    tasks::trade,
    world::{World, assert_refused},
};

/// Uploads a patch, and returns a change whose head is made of this digit.
fn change(world: &mut World, holder: &Caller, digit: &str) -> Value {
    let file =
        File { id: FileId(0), name: "upload".into(), size: 1, sha256: digit.into(), from: None };
    let record =
        FileRecord { file, token: "team".into(), blob: uuid::Uuid::nil(), uploaded_at: world.now };
    world.run(holder, Command::AddFile(record.into())).unwrap();
    json!({
        "base": "0".repeat(40), "head": digit.repeat(40), "branch": "b",
        "files_changed": 1, "insertions": 1, "deletions": 0, "patch": world.disk.files.keys().last(),
    })
}

fn head(world: &World, task: TaskId) -> Option<&str> {
    world.task(task).change.as_ref().map(|change| &change.head[..1])
}

fn files(world: &World, task: TaskId) -> Vec<String> {
    world.task(task).files.iter().map(|file| file.name.replace(&task.to_string(), "ID")).collect()
}

#[test]
fn a_cancelled_task_takes_its_holders_change_once_with_or_without_a_late_result() {
    for mut update in [json!({}), json!({"status": "DONE", "result": "late"})] {
        let (mut world, sender, holder, task) = trade();
        world.set(&holder, task, "IN_PROGRESS");
        world.set(&crate::world::operator(), task, "CANCELLED");
        update["change"] = change(&mut world, &holder, "1");
        for _ in 0..2 {
            assert_eq!(
                world.update(&holder, task, update.clone()).is_ok(),
                update["result"].is_null()
            );
            assert_eq!(
                (head(&world, task), files(&world, task)),
                (Some("1"), vec!["ID.patch".into()])
            );
        }
        update["change"] = change(&mut world, &holder, "2");
        world.update(&holder, task, update).ok();
        assert_eq!((head(&world, task), world.news(&sender, task)), (Some("1"), Some(News::Ended)));
    }
}

#[test]
fn the_change_of_an_attempt_that_was_passed_over_never_counts() {
    for has_ended in [false, true] {
        let (mut world, sender, first, task) = trade();
        let second = world.agent("other");
        world.set(&first, task, "IN_PROGRESS");
        world.update(&sender, task, json!({"to_agent": "other"})).unwrap();
        world.set(&second, task, if has_ended { "DONE" } else { "IN_PROGRESS" });

        let late = json!({"change": change(&mut world, &first, "1"), "attempt": 1});
        assert_refused(world.update(&first, task, late), Conflict, "Stop working");
        assert_eq!(
            (head(&world, task), files(&world, task)),
            (None, vec!["ID.attempt-1.refused.patch".into()])
        );
    }
}

#[test]
fn a_change_names_commits_and_comes_from_the_holder() {
    let (mut world, sender, holder, task) = trade();
    let mut new = change(&mut world, &holder, "1");
    world.update(&sender, task, json!({"note": "mine", "change": new})).unwrap();
    new["base"] = "--output=x".into();
    assert_refused(
        world.update(&holder, task, json!({"status": "DONE", "change": new})),
        InvalidParams,
        "change.base",
    );
    assert_eq!((head(&world, task), files(&world, task)), (None, vec![]));
}
