//! Tasks that wait for other tasks, and take over their results.

use std::collections::HashSet;

use bridge_protocol::{DependencyResult, Error, ErrorKind, TaskId, TaskStatus, limits};

use super::base;
use crate::{TaskRecord, Write, draft::Draft};

/// A longer result is kept once for all its dependents, and a shorter one is copied to each.
const COPIED_BYTES: usize = 4 << 10;

/// Checks a new task's `depends_on`, and returns it without repeats.
pub(super) fn check(
    draft: &Draft,
    asked: Option<Vec<TaskId>>,
    ancestors: &[TaskId],
) -> Result<Vec<TaskId>, Error> {
    let mut seen = HashSet::new();
    let ids: Vec<_> = asked.into_iter().flatten().filter(|id| seen.insert(*id)).collect();
    if ids.len() > limits::DEPENDENCIES {
        let limit = limits::DEPENDENCIES;
        return Err(Error::limit(format!("`depends_on` is over the limit of {limit} tasks.")));
    }
    ids.iter().try_for_each(|id| draft.readable_task(*id).map(drop))?;

    // An ancestor waits for its parts, so a part that waits for it, however indirectly, never starts.
    let mut awaited = if ancestors.is_empty() { Vec::new() } else { ids.clone() };
    while let Some(id) = awaited.pop() {
        if ancestors.contains(&id) {
            return Err(Error::invalid_params(format!(
                "A task cannot depend on {id}, its own ancestor. Leave out `parent_task` or that \
                 dependency."
            )));
        }
        // A task cannot wait for a younger one, and one with the same parent was checked when it was made.
        let is_clear = |it: &&TaskRecord| {
            it.ancestors == ancestors || ancestors.iter().all(|ancestor| id < *ancestor)
        };
        let unchecked = draft.state().open_task(id).filter(|it| !is_clear(it));
        let further = unchecked.into_iter().flat_map(|it| &it.task.depends_on);
        awaited.extend(further.filter(|id| seen.insert(**id)));
    }
    Ok(ids)
}

/// Copies the results of the dependencies that are done, so that pruning those tasks loses nothing.
/// If the task can never start, returns the reason.
pub(super) fn collect(draft: &mut Draft, record: &mut TaskRecord) -> Option<String> {
    let known = record.task.dependency_results.len();
    for id in record.task.depends_on.clone() {
        let (shared, task) = (record.shared_bytes(), &mut record.task);
        let is_collected = task.dependency_results.iter().any(|result| result.id == id);
        if is_collected || draft.is_open(id) {
            continue;
        }
        let ended = match draft.task(id) {
            Err(error) if error.kind == ErrorKind::TaskNotFound => {
                return Some(format!("It depends on task {id}, which no longer exists."));
            }
            Err(_) => return Some(format!("It depends on task {id}, whose record is damaged.")),
            Ok(found) => found.task,
        };
        if ended.status != TaskStatus::Done {
            let status = ended.status;
            return Some(format!("It depends on task {id}, which ended as {status}."));
        }
        let files =
            ended.files.iter().filter(|file| !ended.is_for_programs(file)).cloned().collect();
        let mut result = DependencyResult { id, title: ended.title, result: ended.result, files };
        let weight: usize = task.dependency_results.iter().map(DependencyResult::weight).sum();
        if weight + shared + result.weight() > limits::DEPENDENCY_BYTES {
            return Some(format!(
                "The results of its dependencies are over the limit of {} MiB together. Have them \
                 return files instead.",
                limits::DEPENDENCY_BYTES >> 20
            ));
        }
        if let Some(text) = result.result.take_if(|text| text.len() > COPIED_BYTES) {
            record.shared_results.push((id, text.len()));
            draft.write(Write::SharedResult { task: id, text });
        }
        task.dependency_results.push(result);
    }
    let task = &mut record.task;
    task.dependency_results
        .sort_by_key(|result| task.depends_on.iter().position(|id| *id == result.id));
    (task.dependency_results.len() > known).then(|| base::collect(draft, record))?
}
