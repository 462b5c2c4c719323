//! A task that goes on from an ended one. A task has at most one follow-up, so they form a chain.

use std::iter::successors;

use bridge_protocol::{AgentId, Error, Name, TaskId, params::Delegate};

use crate::{Presence, TaskRecord, draft::Draft};

/// How many of the tasks before a follow-up its holder may read.
const READABLE: usize = 20;

/// A task and its follow-ups, oldest first.
pub(super) fn chain(draft: &Draft, id: TaskId) -> impl Iterator<Item = TaskRecord> {
    successors(draft.task(id).ok(), |record| draft.task(record.task.followed_by?).ok())
}

/// Fills in what a follow-up takes from the task before it, which is the last of its chain.
pub(super) fn complete(draft: &Draft, params: &mut Delegate) -> Result<(), Error> {
    let Some(named) = params.follows else { return Ok(()) };
    let last = chain(draft, named).last().map_or(named, |it| it.task.id);
    draft.readable_task(named)?;
    let earlier = draft.readable_task(last)?.task;
    if !earlier.status.has_ended() {
        return Err(Error::conflict(format!(
            "Task {last} is still {}, so it cannot be followed up yet. Steer it with a note, or wait for it.",
            earlier.status
        )));
    }
    params.follows = Some(last);
    // It never started, so what it was to start from still holds.
    if earlier.change.is_none() && params.base.is_none() && earlier.built_on.is_empty() {
        (params.base, params.sent) = (earlier.base.and_then(|it| it.parse().ok()), earlier.sent);
    }
    if params.to_agent.is_some() || params.to_project.is_some() || params.skill.is_some() {
        return Ok(());
    }
    let name = |text: Option<String>| Name::nearest(&text?);
    if params.provider.is_none() {
        params.provider = name(earlier.provider);
        params.model = params.model.take().or(name(earlier.model));
    }
    let holder = earlier.to_agent.and_then(|id| draft.agent(id));
    let project = name(holder.and_then(|it| it.agent.project.clone()).or(earlier.to_project));
    let is_there =
        holder.is_some_and(|it| matches!(it.presence, Presence::Online | Presence::Awaited));
    match holder {
        // Only a change lets another agent go on in the holder's place.
        Some(holder) if is_there || project.is_none() || earlier.change.is_none() => {
            params.to_agent = holder.agent.id.to_string().parse().ok();
        }
        Some(_) | None => {
            (params.to_project, params.skill, params.prefer) =
                (project, name(earlier.skill), earlier.to_agent);
        }
    }
    Ok(())
}

pub(super) fn link(draft: &mut Draft, follow_up: &TaskRecord) -> Result<(), Error> {
    let Some(id) = follow_up.task.follows else { return Ok(()) };
    let mut earlier = draft.task(id)?;
    earlier.task.followed_by = Some(follow_up.task.id);
    draft.put_task(earlier, "followed up", None);
    Ok(())
}

/// Lets the agent that is given a follow-up read the tasks before it.
pub(super) fn open_to(draft: &mut Draft, follow_up: &TaskRecord, agent: AgentId) {
    let before = |record: &TaskRecord| draft.task(record.task.follows?).ok();
    let earlier = successors(before(follow_up), before).take(READABLE);
    for mut record in earlier.filter(|it| !it.involves(agent)).collect::<Vec<_>>() {
        record.given_to.push(agent);
        draft.put_quietly(record);
    }
}
