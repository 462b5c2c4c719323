//! What a task is to start from. The hub reads no commit: it hands each task the bundles that its worker needs.

use bridge_protocol::{
    Base, Error, Layer, Sent, Start, TaskId, TaskStatus, limits, params::Delegate,
};

use super::{change, follow_up};
use crate::{TaskRecord, draft::Draft};

/// Checks a new task's `base`. A task that is still open becomes a dependency.
pub(super) fn check(draft: &Draft, params: &mut Delegate) -> Result<(), Error> {
    match params.base.as_deref().map(Base::of) {
        Some(Base::Working) if params.sent.is_none() => Err(Error::invalid_params(
            "`working` is the sender's own tree, so it takes the proxy or the terminal, in a checkout of the \
             worker's repository.",
        )),
        Some(Base::Change(id)) => {
            let earlier = draft.readable_task(id)?.task;
            if !earlier.status.has_ended() {
                params.depends_on.get_or_insert_default().push(id);
            } else if earlier.change.is_none() {
                return Err(Error::conflict(format!("Task {id} has no change to start from.")));
            }
            Ok(())
        }
        Some(Base::Working | Base::Name(_)) | None => Ok(()),
    }
}

pub(super) fn attach_sent(
    draft: &Draft,
    record: &mut TaskRecord,
    sent: Option<Sent>,
) -> Result<(), Error> {
    let Some(mut sent) = sent else { return Ok(()) };
    [&sent.commit]
        .into_iter()
        .chain(&sent.parent)
        .try_for_each(|id| change::require_commit("sent", id))?;
    let name = format!("{}.base.bundle", record.task.id);
    sent.bundle =
        change::attach(draft, record, sent.bundle.as_deref(), name)?.map(|id| id.to_string());
    record.task.sent = Some(sent);
    Ok(())
}

/// Gives a task the changes that it may start from, as far as those are known. If they are too many,
/// returns the reason.
pub(super) fn collect(draft: &Draft, record: &mut TaskRecord) -> Option<String> {
    let task = &mut record.task;
    // A task that has been pruned since keeps the layers that were copied from it.
    let stack_of = |id: TaskId| draft.task(id).map(|it| it.task.stack()).unwrap_or_default();
    let stacks: Vec<_> = match task.base() {
        Some(Base::Change(id)) => vec![stack_of(id)],
        Some(Base::Working | Base::Name(_)) => Vec::new(),
        None => {
            let of_dependencies =
                task.dependency_results.iter().map(|it| stack_of(last_done(draft, it.id)));
            let has_work = |stack: &Vec<Layer>| stack.iter().any(|it| !it.change.is_empty());
            task.follows.map(stack_of).into_iter().chain(of_dependencies.filter(has_work)).collect()
        }
    };
    for layer in stacks.into_iter().flatten() {
        if task.built_on.len() == limits::LAYERS {
            return Some(format!(
                "It would be built on more than the limit of {} changes. Merge some, and give it a `base`.",
                limits::LAYERS
            ));
        }
        if task.built_on.iter().all(|known| known.task != layer.task) {
            task.built_on.push(layer);
        }
    }
    None
}

/// Records what a worker has started its task from.
pub(super) fn record_start(record: &mut TaskRecord, start: &Start) -> Result<(), Error> {
    change::require_commit("start.commit", &start.commit)?;
    let known = record.task.built_on.iter().map(|layer| layer.task);
    let tasks = known.filter(|id| start.tasks.contains(id)).collect();
    record.task.start = Some(Start { tasks, ..start.clone() });
    Ok(())
}

/// The last of a task and its follow-ups that is DONE.
fn last_done(draft: &Draft, id: TaskId) -> TaskId {
    let done = follow_up::chain(draft, id).filter(|it| it.task.status == TaskStatus::Done);
    done.last().map_or(id, |it| it.task.id)
}
