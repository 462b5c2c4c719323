//! Removing a task's texts and files, as after a secret was sent. The history of who did what and
//! when is kept.

use bridge_protocol::{Error, ErrorKind, File, Noted, Task, TaskId, TaskStatus};

use super::outcome;
use crate::{TaskRecord, Write, draft::Draft};

const TITLE: &str = "(purged)";

pub(super) fn purge(
    draft: &mut Draft,
    id: TaskId,
    dependents: Vec<TaskId>,
) -> Result<Noted<Task>, Error> {
    let mut record = draft.readable_task(id)?;
    let files: Vec<File> = record.task.files.clone();
    erase(draft, &mut record, |task| {
        (task.title, task.description) = (TITLE.into(), "".into());
        (task.result, task.question, task.source, task.change) = (None, None, None, None);
        (task.answer, task.sent, task.base) = (None, None, None);
        (task.verification, task.landing) = (None, None);
        task.built_on.clear();
        task.files.clear();
    });
    record.is_purged = true;
    draft.write(Write::TaskPurged(id));
    draft.amend(record.clone(), "purged", None);
    if !record.task.status.has_ended() {
        outcome::end(draft, record, TaskStatus::Cancelled, None);
    }

    for dependent in dependents {
        let mut record = match draft.task(dependent) {
            Err(error) if error.kind == ErrorKind::TaskNotFound => continue,
            found => found?,
        };
        let is_built_on = record.task.built_on.iter().any(|layer| layer.task == id);
        if is_built_on || record.task.dependency_results.iter().any(|copy| copy.id == id) {
            erase(draft, &mut record, |task| {
                for layer in task.built_on.iter_mut().filter(|layer| layer.task == id) {
                    (layer.title, layer.files) = (TITLE.into(), Vec::new());
                }
                for copy in task.dependency_results.iter_mut().filter(|copy| copy.id == id) {
                    (copy.title, copy.result, copy.files) = (TITLE.into(), None, Vec::new());
                }
            });
            draft.put_task(record, "dependency purged", None);
        }
    }
    let notice = delete_files(draft, &files)?;
    Ok(Noted { value: draft.show(draft.task(id)?)?, notice })
}

/// Changes a task, and lets go of the files that it then no longer has.
fn erase(draft: &mut Draft, record: &mut TaskRecord, change: impl FnOnce(&mut Task)) {
    let before: Vec<_> = record.task.all_files().map(|file| file.id).collect();
    change(&mut record.task);
    for file in before.into_iter().filter(|id| record.task.all_files().all(|it| it.id != *id)) {
        draft.write(Write::FileDetached(file, record.task.id));
    }
}

/// A file that was also sent with another task stays for that one. Returns a notice if any does.
fn delete_files(draft: &mut Draft, files: &[File]) -> Result<Option<String>, Error> {
    let mut notice = None;
    for file in files {
        let has_it = |id: &TaskId| {
            draft.task(*id).is_ok_and(|it| it.task.all_files().any(|it| it.id == file.id))
        };
        match draft.view.archive.tasks_with_file(file.id)?.into_iter().find(has_it) {
            Some(other) if draft.readable_task(other).is_err() => {
                notice =
                    Some(format!("The file {} stays, because another task has it too.", file.id))
            }
            Some(other) => {
                notice = Some(format!(
                    "The file {} stays, because task {other} has it too. Purge that as well.",
                    file.id
                ))
            }
            None => draft.write(Write::FilePruned(file.id)),
        }
    }
    Ok(notice)
}
