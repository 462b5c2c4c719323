//! Another try at a task, as a new task.

use std::{collections::BTreeMap, iter::successors};

use bridge_protocol::{
    Base, Error, Name, Seconds, Task, TaskId, TaskStatus, limits, params::Delegate,
};

use crate::{TaskRecord, draft::Draft};

/// Fills in what is not given from the task that is repeated.
pub(super) fn complete(draft: &Draft, params: &mut Delegate) -> Result<(), Error> {
    let Some(id) = params.repeats else { return Ok(()) };
    let TaskRecord { task: old, is_purged, .. } = draft.readable_task(id)?;
    if is_purged {
        return Err(Error::conflict(format!("Task {id} was purged, so it cannot be run again.")));
    }
    let name = |text: &Option<String>| text.as_deref().and_then(Name::nearest);
    let holder = old.to_agent.map(|id| id.to_string());
    let sent_files = (old.files.iter())
        .filter(|it| (it.from != holder || holder.is_none()) && !old.is_for_programs(it));
    params.files.get_or_insert_with(|| sent_files.map(|file| file.id.to_string()).collect());
    params.description.get_or_insert(old.description.parse()?);
    params.depends_on.get_or_insert(old.depends_on.iter().map(|id| current(draft, *id)).collect());
    params.max_attempts.get_or_insert(old.max_attempts);
    let timeout = old.deadline.and_then(|it| (it - old.created_at).to_std().ok());
    params.timeout_seconds = params.timeout_seconds.or(timeout.map(Seconds));
    params.budget_usd = params.budget_usd.or(old.budget_usd);
    params.follows = params.follows.or(old.follows);
    params.source = params.source.take().or(old.source.clone());

    if params.to_agent.is_none() && params.to_project.is_none() && params.skill.is_none() {
        (params.to_project, params.skill) = (name(&old.to_project), name(&old.skill));
        let is_routed = params.to_project.is_some() || params.skill.is_some();
        params.to_agent = holder.filter(|_| !is_routed).map(|id| id.parse()).transpose()?;
    }
    // A model's name is meant for one provider.
    if params.provider.is_none() {
        params.provider = name(&old.provider);
        params.model = params.model.take().or(name(&old.model));
    }
    if params.base.is_none() && params.sent.is_none() {
        let base = match old.base() {
            Some(Base::Change(id)) if old.depends_on.contains(&id) => {
                Some(current(draft, id).to_string())
            }
            Some(Base::Change(_) | Base::Working | Base::Name(_)) | None => old.base.clone(),
        };
        (params.base, params.sent) = (base.map(|base| base.parse()).transpose()?, old.sent);
    }
    Ok(())
}

pub(super) fn link(
    draft: &mut Draft,
    new: &mut TaskRecord,
    repeated: Option<TaskId>,
) -> Result<(), Error> {
    let Some(id) = repeated else { return Ok(()) };
    let mut old = draft.task(id)?;
    new.task.original = old.task.original.or(repeated);
    old.task.repeated_as = Some(new.task.id);
    draft.put_task(old, "run again", None);
    Ok(())
}

/// The caller's tasks that never started because this one did not succeed, however indirectly, and that
/// have not been repeated. Each comes after its dependencies.
pub(super) fn failed_through(draft: &Draft, id: TaskId) -> Result<Vec<Task>, Error> {
    let is_cause =
        matches!(draft.task(id)?.task.status, TaskStatus::Failed | TaskStatus::Cancelled);
    let (mut found, mut causes) = (BTreeMap::new(), Vec::from_iter(is_cause.then_some(id)));
    while let Some(cause) = causes.pop() {
        for dependent in draft.view.archive.dependents(cause)? {
            let Ok(TaskRecord { task, .. }) = draft.readable_task(dependent) else { continue };
            let has_failed_by_it = (task.status, task.attempt) == (TaskStatus::Failed, 0)
                && task.dependency_results.iter().all(|it| it.id != cause);
            if has_failed_by_it
                && task.repeated_as.is_none()
                && found.len() < limits::REPEATED_DEPENDENTS
                && found.insert(dependent, task).is_none()
            {
                causes.push(dependent);
            }
        }
    }
    Ok(found.into_values().collect())
}

/// A dependency, or if that did not succeed, the latest try at it.
fn current(draft: &Draft, id: TaskId) -> TaskId {
    let next = |id: &TaskId| {
        let Task { status, repeated_as, .. } = draft.task(*id).ok()?.task;
        repeated_as.filter(|_| matches!(status, TaskStatus::Failed | TaskStatus::Cancelled))
    };
    successors(Some(id), next).last().unwrap_or(id)
}
