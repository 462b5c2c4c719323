//! Creating a task.

use bridge_protocol::{Delivery, Error, Noted, Task, TaskId, TaskStatus, limits, params::Delegate};

use super::{addressing, dependencies, files, outcome, placement, review};
use crate::{TaskRecord, draft::Draft};

pub(super) fn delegate(draft: &mut Draft, mut params: Delegate) -> Result<Noted<Task>, Error> {
    let (state, sender, from_owner) = (draft.state(), draft.actor()?, draft.owner()?);
    if let Some(wait) = sender.agent().and_then(|me| state.task_cooldown(me, draft.now)) {
        return Err(Error::limit(format!(
            "You have reached the limit of {} tasks a minute (BRIDGE_TASKS_PER_MINUTE). Try again \
             in {} s.",
            state.policy().tasks_per_minute,
            wait.as_secs() + 1,
        )));
    }
    let project = match &params.to_project {
        Some(name) if params.to_agent.is_none() => Some(addressing::project(state, name)?),
        _ => None,
    };
    let target = match &params.to_agent {
        Some(address) => {
            Some(addressing::assignee(state, address, params.to_project.as_deref(), &from_owner)?)
        }
        None => require_pool(draft, &params).map(|()| None)?,
    };
    let (ancestors, depth) = lineage(draft, params.parent_task)?;
    let depends_on = dependencies::check(draft, params.depends_on.take(), &ancestors)?;

    let task = Task {
        id: TaskId(draft.new_id()),
        title: params.title.into(),
        description: params.description.map(Into::into).unwrap_or_default(),
        status: TaskStatus::Pending,
        result: None,
        from_agent: sender.agent(),
        from_name: draft.me().map_or_else(|_| sender.to_string(), |me| me.agent.address()),
        to_agent: None,
        to_name: None,
        to_project: project
            .as_ref()
            .map(|it| it.name.clone())
            .or(params.to_project.map(|it| it.to_string())),
        skill: params.skill.map(|skill| skill.to_string()),
        delivery: Delivery::Queued,
        attempt: 0,
        max_attempts: max_attempts(params.max_attempts)?,
        stalled: false,
        question: None,
        depends_on,
        dependency_results: Vec::new(),
        parent_task: params.parent_task,
        // Models write 0 for "no timeout".
        deadline: params.timeout_seconds.filter(|it| !it.0.is_zero()).map(|it| draft.now + it.0),
        files: Vec::new(),
        change: None,
        source: params.source,
        usage: None,
        created_at: draft.now,
        updated_at: draft.now,
    };
    let id = task.id;
    let mut record = TaskRecord {
        task,
        given_to: Vec::new(),
        from_owner,
        attempts: Vec::new(),
        depth,
        ancestors,
        routed: target.is_none(),
        repositories: project.map(|it| it.repositories).unwrap_or_default(),
        preferred: params.prefer,
        seeking: false,
        moves: 0,
        offered_at: None,
        lease_from: draft.now,
        is_restarted: false,
        shared_results: Vec::new(),
        is_purged: false,
    };
    files::attach(draft, &mut record, params.files)?;
    if let Some(target) = target {
        placement::assign(draft, &mut record, target);
    }
    if let Some(reason) = dependencies::collect(draft, &mut record) {
        draft.put_task(record.clone(), "created", None);
        outcome::fail(draft, record, reason);
        return Ok(Noted { value: draft.task(id)?.task, notice: None });
    }
    placement::place(draft, &mut record);
    let reply =
        Noted { value: draft.show(record.clone())?, notice: placement::outlook(draft, &record) };
    draft.put_task(record, "created", None);
    Ok(reply)
}

fn require_pool(draft: &Draft, Delegate { to_project, skill, .. }: &Delegate) -> Result<(), Error> {
    if to_project.is_none() && skill.is_none() {
        return Err(Error::invalid_params(
            "Say whom the task is for: `to_agent`, or `to_project` and/or `skill`. agent_list shows \
             who is there.",
        ));
    }
    skill.iter().try_for_each(|skill| addressing::require_skill(draft.state(), skill))
}

/// The new task's ancestors and depth. What the sender has in hand counts towards the depth even if
/// it names no parent, so that a circle of agents cannot go round for ever.
fn lineage(draft: &Draft, parent: Option<TaskId>) -> Result<(Vec<TaskId>, u8), Error> {
    let mut depth = draft.actor()?.agent().map_or(0, |me| draft.state().depth_in_hand(me));
    let mut ancestors = Vec::new();
    if let Some(id) = parent {
        let parent = draft.readable_task(id)?;
        depth = depth.max(parent.depth);
        ancestors = std::iter::once(id).chain(parent.ancestors).collect();
        if let Some(id) = review::cancelled_ancestor(draft, &ancestors) {
            return Err(Error::conflict(format!("Task {id} was cancelled. Stop working on it.")));
        }
    }
    if depth >= limits::DEPTH {
        return Err(Error::limit(format!(
            "This task would pass the limit of {} on delegation depth: the work may be going round \
             in a circle. Do it yourself, or end your task and say what is missing.",
            limits::DEPTH
        )));
    }
    Ok((ancestors, depth + 1))
}

fn max_attempts(asked: Option<u32>) -> Result<u32, Error> {
    match asked.unwrap_or(1) {
        0 => Err(Error::invalid_params("`max_attempts` must be at least 1.")),
        count if count > limits::ATTEMPTS => {
            Err(Error::limit(format!("`max_attempts` is over the limit of {}.", limits::ATTEMPTS)))
        }
        count => Ok(count),
    }
}
